// The light that the air scatters along a ray, from a light of unit strength.
#include "sky/medium.glsl"

layout(binding = SLOT_TRANSMITTANCE) uniform sampler2D transmittance;

// Below this sine of its elevation, a light leaves no twilight.
const float LOWEST_RISE = -0.35;

// What is left of a light at this height, in the earth's shadow or out of it.
vec3 arriving(float height_km, float rise) {
    float horizon = horizon_at(height_km), above = (rise - horizon) / (1 - horizon);
    return exp(-table(transmittance, sqrt(clamp(vec2(above, height_km / AIR_KM), 0, 1)))) * smoothstep(-0.005, 0.005, above);
}

// Light that has been scattered before, and comes evenly from all around. The includer says how much.
vec3 scattered_before(float height_km, float rise);

struct Marched {
    // All but the dust's first scattering, which is apart and without its phase, since no table could hold its peak.
    vec3 broad;
    vec3 dust;
    // The share of an even glow all around that would be scattered this way.
    vec3 returned;
};

vec3 light_along_x(float rise) {
    return vec3(sqrt(max(1 - rise * rise, 0)), rise, 0);
}

Marched march(float height_km, vec3 direction, vec3 to_light, int steps) {
    float length_km = way_out_km(height_km, direction.y), phase = gas_phase(dot(direction, to_light)), rise = 0;
    Marched sum = Marched(vec3(0), vec3(0), vec3(0));
    vec3 clear = vec3(1);
    for (int i = 0; i < steps; i++) {
        // The air is densest near the eye.
        float share = (i + 0.5) / steps, step_km = 2 * share * length_km / steps;
        vec3 at = vec3(0, EARTH_KM + height_km, 0) + direction * (length_km * share * share);
        float there_km = max(length(at) - EARTH_KM, 0);
        rise = dot(normalize(at), to_light);
        Medium medium = medium_at(there_km);
        vec3 passed = exp(-medium.extinction * step_km), direct = arriving(there_km, rise);
        vec3 seen_km = clear * (1 - passed) / max(medium.extinction, 1e-9), returned = seen_km * (medium.gas + medium.dust);
        sum.broad += seen_km * medium.gas * phase * direct + returned * scattered_before(there_km, rise);
        sum.dust += seen_km * medium.dust * direct;
        sum.returned += returned;
        clear *= passed;
    }
    if (direction.y < horizon_at(height_km)) {
        sum.broad += clear * LAND_ALBEDO * (arriving(0, rise) * max(rise, 0) + scattered_before(0, rise));
    }
    return sum;
}

// One of `count` directions spread evenly over the half of the sphere that has Z positive. The other half mirrors it.
vec3 spread_direction(int index, int count) {
    float up = 1 - 2 * (index + 0.5) / count, turn = PI * fract(0.618034 * index + 0.3), level = sqrt(1 - up * up);
    return vec3(level * cos(turn), up, level * sin(turn));
}
