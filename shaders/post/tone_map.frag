#version 460
// From the scene's radiance to the display's sRGB.
#include "common/light.glsl"
#include "common/noise.glsl"

// The debug views hold display values already.
layout(constant_id = 0) const bool IS_RADIANCE = true;
layout(constant_id = 1) const bool HAS_GLOW = false;

layout(binding = SLOT_SOURCE) uniform sampler2D scene;
layout(binding = SLOT_INPUTS) uniform sampler2D glow;
layout(binding = SLOT_EXPOSURE) uniform GainBlock { float gain; };

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

// A toe for contrast and a long shoulder for snow and sky, on each channel, so that bright colours fade to white.
vec3 film(vec3 x) {
    return x * (x + 0.15) / (x * (x + 0.37) + 0.19);
}

vec3 to_srgb(vec3 x) {
    return mix(12.92 * x, 1.055 * pow(x, vec3(1 / 2.4)) - 0.055, greaterThan(x, vec3(0.0031308)));
}

// At night the eye's rods see what is dim, with no colour but a cast of blue. Lamplight keeps its own.
vec3 by_rods(vec3 radiance) {
    float luminance = dot(radiance, LUMINANCE);
    return mix(radiance, luminance * vec3(0.72, 1, 1.6), 0.6 * light.darkness * (1 - smoothstep(0.03, 0.2, luminance)));
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    colour = vec4(texelFetch(scene, pixel, 0).rgb, 1);
    if (HAS_GLOW) colour.rgb += textureLod(glow, uv, 0).rgb;
    // Half a step of noise keeps bands out of the sky.
    if (IS_RADIANCE) colour.rgb = to_srgb(film(gain * by_rods(clamp(colour.rgb, 0, 1e4)))) + random(pixel, 0) * (0.5 / 255);
}
