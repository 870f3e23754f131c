// The water's surface: a few long waves that move the mesh, and ripples that only tilt the normal.
#include "water/optics.glsl"

layout(binding = SLOT_PARAMETERS) uniform WaterBlock {
    // Of the water in view, from the eye: west, north, east and south.
    vec4 area_m;
    // Each wave's radians a metre along X and Z, its phase under the eye, and its height.
    vec4 swell[WAVE_COUNT];
};

// The height and its slopes along X and Z, without waves that are too short for samples `spacing_m` apart.
vec3 waves(vec3 position, float spacing_m) {
    vec3 sum = vec3(0);
    // Leaving this loop early crashes Mesa 22's lavapipe.
    for (int i = 0; i < WAVE_COUNT; i++) {
        vec4 wave = swell[i];
        float height_m = wave.w * (1 - smoothstep(2 * PI / 8, 2 * PI / 3, spacing_m * length(wave.xy)));
        float phase = dot(position.xz, wave.xy) + wave.z;
        sum += height_m * vec3(sin(phase), wave.xy * cos(phase));
    }
    return sum;
}

vec2 ripples(vec3 position, vec2 heading, float period_m, vec2 laps, float width_m) {
    vec2 slope = noise_at(level_uv(position, heading, period_m) - lap() * laps, width_m / period_m).ba;
    return heading * slope.x + vec2(-heading.y, heading.x) * slope.y;
}
