// Rays through the atmosphere, for the passes that fill its tables.
#include "common/constants.glsl"
#include "sky/air.glsl"

struct SkyJob {
    // Of the sun and of the moon: the sine of the elevation, and the light above the air.
    vec2 rise;
    vec2 strength;
    float dust;
    float clouds;
    float land_km;
    float cloud_km;
    float eye_km;
};

layout(binding = SLOT_JOBS) uniform JobBlock { SkyJob job; };

const vec3 OZONE_PER_KM = vec3(0.65, 1.881, 0.085) * 1e-3;
const vec3 LAND_ALBEDO = vec3(0.16, 0.18, 0.15);

struct Medium {
    vec3 gas;
    float dust;
    vec3 extinction;
};

Medium medium_at(float height_km) {
    vec2 density = exp(-max(height_km, 0) / THINNING_KM);
    vec3 gas = GAS_PER_KM * density.x, ozone = OZONE_PER_KM * max(1 - abs(height_km - 25) / 15, 0);
    float dust = DUST_PER_KM * job.dust * density.y;
    return Medium(gas, dust, gas + 1.1 * dust + ozone);
}

// To the ground or to space, from this height, along a ray whose elevation has the sine `up`.
float way_out_km(float height_km, float up) {
    float radius = EARTH_KM + height_km, ahead = -radius * up, far_km = AIR_KM - height_km;
    if (up < horizon_at(height_km)) return ahead - sqrt(max(ahead * ahead - height_km * (radius + EARTH_KM), 0));
    return ahead + sqrt(ahead * ahead + far_km * (2 * radius + far_km));
}

// From 0 to 1 between the centres of the outermost texels.
vec2 table_uv(ivec2 size) {
    return vec2(gl_GlobalInvocationID) / (size - 1);
}

vec3 table(sampler2D image, vec2 uv) {
    vec2 size = textureSize(image, 0);
    return textureLod(image, (uv * (size - 1) + 0.5) / size, 0).rgb;
}
