// What water does to light, seen from above it or from within.
#ifndef OPTICS
#define OPTICS
#include "common/light.glsl"
#include "common/noise_texture.glsl"
#include "common/view.glsl"

const float WATER_INDEX = 1.333;
// A clear mountain lake: red is gone within metres.
const vec3 WATER_PER_M = vec3(0.4, 0.115, 0.1);
const vec3 DEEP_ALBEDO = vec3(0.004, 0.026, 0.034);

// The cosine of a ray to the vertical once it has entered the water, from that before.
float steepened(float cosine) {
    return sqrt(1 - (1 - cosine * cosine) / (WATER_INDEX * WATER_INDEX));
}

// The colour of water with no bed in sight.
vec3 deep_colour(float sunlit) {
    return shade(DEEP_ALBEDO, vec3(0, 1, 0), 1, sunlit);
}

// The share of its light that a point on the bed gets, with the net of caustics that the ripples focus on it.
vec3 light_on_bed(vec3 position, float sunlit) {
    float depth_m = max(outdoors.water_y - position.y, 0), footprint = footprint_m(length(position));
    float focus = sunlit * smoothstep(0, 0.2, outdoors.to_light.y) * min(depth_m, 1) * (1 - smoothstep(0.04, 0.2, footprint)), caustics = 1;
    if (focus > 0) {
        float width = max(footprint, 0.1) / 7;
        float a = noise_at(level_uv(position, vec2(1, 0), 7) + lap() * vec2(2, 1), width).g;
        float b = noise_at(level_uv(position, vec2(0.6, 0.8), 6) - lap() * vec2(1, 2), width).g;
        caustics += focus * min(8 * outdoors.waves_m, 1) * (1.3 * exp(-22 * abs(a + b)) - 0.25);
    }
    return exp(-WATER_PER_M * (depth_m / steepened(outdoors.to_light.y))) * caustics;
}

#endif
