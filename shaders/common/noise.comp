#version 460
// Repeating noise for clouds, ripples and ragged borders. Each channel is a half on average: r and g are two
// fractals, and ba the slope of a third.
#include "common/constants.glsl"
#include "common/noise.glsl"

layout(local_size_x = GROUP_SIDE, local_size_y = GROUP_SIDE) in;
layout(binding = SLOT_TARGET, rgba8) uniform writeonly image2D target;

// Octaves from `cells` across the texture down to two texels: the value, and the slope.
vec3 fractal(vec2 uv, int cells, float falloff, int salt) {
    vec3 sum = vec3(0);
    for (float weight = 1; cells < NOISE_TEXELS; cells *= 2, weight *= falloff, salt++) {
        vec2 at = uv * cells + salt * vec2(0.618, 0.414);
        sum += weight * gradient_noise(ivec2(floor(at)), fract(at), salt, cells - 1);
    }
    return sum;
}

void main() {
    vec2 uv = (gl_GlobalInvocationID.xy + 0.5) / NOISE_TEXELS;
    vec4 noise = vec4(fractal(uv, 4, 0.58, 0).x, fractal(uv, 8, 0.5, 10).x, 0.4 * fractal(uv, 16, 0.55, 20).yz);
    imageStore(target, ivec2(gl_GlobalInvocationID), 0.5 + 0.33 * noise);
}
