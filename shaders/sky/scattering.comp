#version 460
// Multiple scattering by height and by the light's elevation: the second order from all around, then all the others
// as a geometric series (Hillaire, 2020). Twilight spans many powers of ten, so the logarithm is stored.
#include "sky/march.glsl"

layout(local_size_x = GROUP_SIDE, local_size_y = GROUP_SIDE) in;
layout(binding = SLOT_TARGET, rgba16f) uniform writeonly image2D target;

const int DIRECTIONS = 32;

vec3 scattered_before(float height_km, float rise) {
    return vec3(0);
}

void main() {
    vec2 uv = table_uv(imageSize(target));
    vec3 to_light = light_along_x(mix(LOWEST_RISE, 1, uv.x * uv.x)), once = vec3(0), returned = vec3(0);
    for (int i = 0; i < DIRECTIONS; i++) {
        Marched ray = march(0.01 + 0.99 * AIR_KM * uv.y * uv.y, spread_direction(i, DIRECTIONS), to_light, 16);
        once += (ray.broad + 0.25 * ray.dust) / DIRECTIONS;
        returned += ray.returned / DIRECTIONS;
    }
    imageStore(target, ivec2(gl_GlobalInvocationID), vec4(log2(once / (1 - returned) + 1e-12), 0));
}
