#version 460
#include "common/light.glsl"

layout(location = 0) in vec3 ray;
layout(location = 0) out vec4 colour;

const float SUN_RADIUS = radians(0.27);

void main() {
    vec3 direction = normalize(ray);
    float haze = 1 / (1 + 7 * max(direction.y, 0));
    haze *= haze;
    float disc = 1 - smoothstep(0.85 * SUN_RADIUS, 1.15 * SUN_RADIUS, distance(direction, light.to_sun));
    vec3 sky = mix(light.zenith.rgb + 0.45 * sun_glow(direction), haze_colour(direction), haze);
    colour = vec4(sky + 60 * disc * step(0, direction.y) * light.sun, 1);
}
