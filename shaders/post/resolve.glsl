// Copies the scene and its depth to images with one sample a pixel, for later passes to read.
#include "common/constants.glsl"
#include "common/finite.glsl"

layout(constant_id = 0) const bool HAS_DEPTH = false;

layout(binding = SLOT_SOURCE) uniform SAMPLER scene;
layout(binding = SLOT_DEPTH) uniform SAMPLER depth;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 sum = vec4(0);
    float farthest = 1;
    for (int i = 0; i < SAMPLES; i++) {
        // Bright samples count for less, as they will after tone mapping, or an edge against the sun would stay jagged.
        vec3 radiance = finite(texelFetch(scene, pixel, i).rgb);
        sum += vec4(radiance, 1) / (SAMPLES > 1 ? 1 + radiance.g : 1);
        if (HAS_DEPTH) farthest = min(farthest, texelFetch(depth, pixel, i).r);
    }
    colour = sum / sum.a;
    gl_FragDepth = farthest;
}
