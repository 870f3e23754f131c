// Rays with all orders of scattering.
#include "sky/march.glsl"

layout(binding = SLOT_SCATTERING) uniform sampler2D scattering;

vec3 scattered_before(float height_km, float rise) {
    return exp2(table(scattering, sqrt(clamp(vec2((rise - LOWEST_RISE) / (1 - LOWEST_RISE), height_km / AIR_KM), 0, 1))));
}

// Moonlight is a little warmer than sunlight, but eyes that are used to the dark see it as blue.
vec3 colour_of(int source) {
    return job.strength[source] * (source == 0 ? vec3(1) : vec3(0.72, 0.95, 1.35));
}
