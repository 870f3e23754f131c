// The water's surface: a few long waves that move the mesh, and ripples that only tilt the normal.
#include "water/optics.glsl"

const int WAVE_COUNT = 5;

// The height and its slopes along X and Z, without waves that are too short for samples `spacing_m` apart.
vec3 waves(vec3 position, float spacing_m) {
    vec3 sum = vec3(0);
    float longest_m = 3 + 28 * outdoors.waves_m;
    for (int i = 0; i < WAVE_COUNT; i++) {
        float length_m = longest_m * pow(0.71, i), number = 2 * PI / length_m, turn = 0.64 + 1.6 * (fract(0.618 * i + 0.5) - 0.5);
        float height_m = 0.2 * outdoors.waves_m * pow(0.71, i) * (1 - smoothstep(length_m / 8, length_m / 3, spacing_m));
        vec2 heading = vec2(cos(turn), sin(turn));
        // In deep water the frequency goes with the root of the wave number. Whole tenths repeat as the clock does.
        float phase = 2 * PI * along(position, vec3(heading.x, 0, heading.y) / length_m) - round(10 * sqrt(9.81 * number)) / 10 * view.seconds;
        sum += height_m * vec3(sin(phase), heading * (number * cos(phase)));
    }
    return sum;
}

vec2 ripples(vec3 position, vec2 heading, float period_m, vec2 laps, float width_m) {
    vec2 slope = noise_at(level_uv(position, heading, period_m) - lap() * laps, width_m / period_m).ba;
    return heading * slope.x + vec2(-heading.y, heading.x) * slope.y;
}
