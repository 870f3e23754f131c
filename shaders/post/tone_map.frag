#version 460
// From the scene's radiance to the display's sRGB.
#include "common/constants.glsl"
#include "common/noise.glsl"

// The debug views hold display values already.
layout(constant_id = 0) const bool IS_RADIANCE = true;
layout(constant_id = 1) const bool HAS_GLASS = false;

layout(binding = SLOT_SOURCE) uniform sampler2D scene;
// The sums of the see-through colours, each times its alpha, and of the alphas.
layout(binding = SLOT_GLASS) uniform sampler2D glass;
layout(location = 0) out vec4 colour;

// A toe for contrast and a long shoulder for snow and sky, on each channel, so that bright colours fade to white.
vec3 film(vec3 x) {
    return x * (x + 0.15) / (x * (x + 0.37) + 0.19);
}

vec3 to_srgb(vec3 x) {
    return mix(12.92 * x, 1.055 * pow(x, vec3(1 / 2.4)) - 0.055, greaterThan(x, vec3(0.0031308)));
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 behind = texelFetch(scene, pixel, 0), sums = HAS_GLASS ? texelFetch(glass, pixel, 0) : vec4(0);
    // The scene has been dimmed by all that covers it, and its alpha says by how much. The rest is the mean colour of
    // those layers, in whatever order they came (McGuire and Bavoil, "Weighted Blended Order-Independent Transparency", 2013).
    vec3 value = behind.rgb + sums.rgb * ((1 - behind.a) / max(sums.a, 1e-4));
    // Half a step of noise keeps bands out of the sky.
    colour = vec4(IS_RADIANCE ? to_srgb(film(value)) + random(pixel, 0) * (0.5 / 255) : value, 1);
}
