#version 460
// From the scene's radiance to the display's sRGB.
#include "common/constants.glsl"
#include "common/noise.glsl"

// The debug views hold display values already.
layout(constant_id = 0) const bool IS_RADIANCE = true;

layout(binding = SLOT_SOURCE) uniform sampler2D scene;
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
    vec3 value = texelFetch(scene, pixel, 0).rgb;
    // Half a step of noise keeps bands out of the sky.
    colour = vec4(IS_RADIANCE ? to_srgb(film(value)) + random(pixel, 0) * (0.5 / 255) : value, 1);
}
