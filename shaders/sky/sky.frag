#version 460
#include "common/view.glsl"
#include "sky/clouds.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

const float SUN_RADIUS = radians(0.267);
// In J2000 equatorial coordinates.
const vec3 GALACTIC_POLE = vec3(-0.8677, -0.1981, 0.456), GALACTIC_CENTRE = vec3(-0.0549, -0.8734, -0.4838);

float disc(vec3 direction, vec3 centre, float radius) {
    return clamp((radius - distance(direction, centre)) / view.footprint_per_m + 0.5, 0, 1);
}

// A sphere that the sun lights, which gives the phase and the tilt of its horns.
vec3 moon(vec3 direction) {
    vec3 across = (direction - outdoors.to_moon) / outdoors.moon_radius;
    float facing = sqrt(max(1 - dot(across, across), 0.01)), lit = max(dot(across - facing * outdoors.to_moon, outdoors.to_sun), 0);
    vec3 east = normalize(cross(outdoors.world_from_stars[2].xyz, outdoors.to_moon));
    vec2 on_face = across * mat2x3(east, cross(outdoors.to_moon, east));
    float seas = smoothstep(-0.06, 0.08, noise_at(0.2 * on_face + vec2(0.3, 0.55), 0.2 * view.footprint_per_m / outdoors.moon_radius).r);
    // Dust reflects by the law of Lommel and Seeliger, so a full moon has no dark rim. The earth lights the rest.
    float radiance = (2 * lit / (lit + facing) + 0.004 * light.darkness) * mix(1, 0.5, seas);
    // Exposed as the land is, it would be a blank disc.
    return light.discs[1].rgb * (radiance / (1 / (0.14 * light.exposure) + 0.28));
}

vec3 milky_way(vec3 direction) {
    vec3 galactic = direction * mat3(outdoors.world_from_stars) * mat3(GALACTIC_CENTRE, cross(GALACTIC_POLE, GALACTIC_CENTRE), GALACTIC_POLE);
    vec4 wisps = noise_at(vec2(atan(galactic.y, galactic.x) / PI, 0.55 * galactic.z), 1e-3);
    float bulge = exp(4 * (galactic.x - 1)), off = galactic.z / (0.13 + 0.1 * bulge), rift = (galactic.z + 0.1 * wisps.g) / 0.035;
    float glow = exp(-off * off) * (0.5 + 1.6 * bulge) * max(1 + 2.4 * wisps.r, 0) * (1 - 0.7 * exp(-rift * rift) * smoothstep(0, 0.5, galactic.x));
    return light.airglow.g * mix(vec3(0.9, 1, 1.2), vec3(1.25, 1.05, 0.9), bulge) * (glow * smoothstep(0, 0.3, direction.y));
}

void main() {
    vec3 direction = normalize(ray_at(uv)), sky = clear_sky(direction);
    if (direction.y > outdoors.horizon) {
        sky += light.discs[0].rgb * (min(light.exposure, 30) * 80 * disc(direction, outdoors.to_sun, SUN_RADIUS));
        float in_moon = outdoors.moon_radius > 0 ? disc(direction, outdoors.to_moon, outdoors.moon_radius) : 0;
        if (in_moon > 0) sky += in_moon * moon(direction);
        if (light.darkness > 0) sky += milky_way(direction);
    }
    vec4 clouds = clouds_towards(direction, view.footprint_per_m);
    colour = vec4(sky * (1 - clouds.a) + clouds.rgb, 1);
}
