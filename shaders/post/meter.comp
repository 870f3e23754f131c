#version 460
// The exposure follows the light that falls on the land (sky/light.comp). This corrects it for a view that is much
// darker or brighter than open country, such as the inside of a wood. It keeps nothing from the frames before.
#include "common/finite.glsl"
#include "common/light.glsl"

const int THREADS = GROUP_SIDE * GROUP_SIDE, ROWS = 40;
// In stops: what is left alone, and the most that is made up for.
const float SLACK = 0.9, MOST = 1.5;

layout(local_size_x = THREADS) in;
layout(binding = SLOT_SOURCE) uniform sampler2D scene;
layout(binding = SLOT_PARAMETERS) uniform WishBlock { float stops; };
layout(binding = SLOT_EXPOSURE) writeonly buffer GainBlock { float gain; };

shared float sums[THREADS];

void main() {
    // The mean of the square roots heeds neither the sun nor the darkest corner too much.
    float sum = 0;
    for (int row = 0; row < ROWS; row++) {
        vec2 uv = (vec2(gl_LocalInvocationIndex, row) + 0.5) / vec2(THREADS, ROWS);
        sum += sqrt(clamp(dot(finite(textureLod(scene, uv, 0).rgb), LUMINANCE) / light.expected, 0, 16));
    }
    sums[gl_LocalInvocationIndex] = sum;
    barrier();
    if (gl_LocalInvocationIndex > 0) return;
    for (int i = 1; i < THREADS; i++) sum += sums[i];
    float off = -2 * log2(sum / (THREADS * ROWS) + 1e-6);
    gain = exp2(stops + clamp(0.7 * (off - clamp(off, -SLACK, SLACK)), -MOST, MOST));
}
