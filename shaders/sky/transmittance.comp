#version 460
// The optical depth from each height to space, for each direction above the horizon.
#include "sky/medium.glsl"

layout(local_size_x = GROUP_SIDE, local_size_y = GROUP_SIDE) in;
layout(binding = SLOT_TARGET, rgba16f) uniform writeonly image2D target;

const int STEPS = 40;

void main() {
    vec2 uv = table_uv(imageSize(target));
    float height_km = AIR_KM * uv.y * uv.y, up = mix(horizon_at(height_km) + 1e-5, 1, uv.x * uv.x);
    float length_km = way_out_km(height_km, up);
    vec3 depth = vec3(0);
    for (int i = 0; i < STEPS; i++) {
        float share = (i + 0.5) / STEPS;
        vec2 at = vec2(0, EARTH_KM + height_km) + vec2(sqrt(max(1 - up * up, 0)), up) * (length_km * share * share);
        depth += medium_at(length(at) - EARTH_KM).extinction * (2 * share * length_km / STEPS);
    }
    imageStore(target, ivec2(gl_GlobalInvocationID), vec4(depth, 0));
}
