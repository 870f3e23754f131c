// One thin layer of cloud, above the summits.
#include "common/noise_texture.glsl"
#include "sky/sky.glsl"

// `at_km` is in the clouds' own coordinates. Positive inside a cloud.
float cloud_shape(vec2 at_km, float width_km) {
    vec4 banks = noise_at(at_km / 32, width_km / 32);
    return banks.r + 0.3 * banks.g + 0.55 * (outdoors.clouds - 0.5);
}

// Premultiplied. `pixel` is the angle to blur over.
vec4 clouds_towards(vec3 direction, float pixel) {
    float above_km = -outdoors.eye_in_clouds_km.y;
    if (outdoors.clouds == 0 || direction.y <= 0 || above_km <= 0) return vec4(0);
    // The layer curves with the earth, so it meets the horizon at a finite distance.
    float slant = sqrt(direction.y * direction.y + 2 * above_km / EARTH_KM), way_km = 2 * above_km / (direction.y + slant);
    vec2 at_km = outdoors.eye_in_clouds_km.xz + direction.xz * way_km;
    float width_km = pixel * way_km * inversesqrt(slant), shape = cloud_shape(at_km, width_km);
    if (shape < -0.1) return vec4(0);

    vec4 puffs = noise_at(at_km.yx / 4, width_km / 4);
    float thickness = max(shape + 0.2 * puffs.r + 0.2 * puffs.g - 0.02, 0);
    // Where the cloud thins out towards the light, this part of it is lit from the side.
    float shaded = clamp(0.5 + 7 * (cloud_shape(at_km + 0.5 * outdoors.to_light.xz, 0.25) - shape) + 2.5 * thickness, 0, 1.5);
    vec3 direct = vec3(0);
    for (int source = 0; source < 2; source++) {
        float cosine = dot(direction, source == 0 ? outdoors.to_sun : outdoors.to_moon);
        direct += light.on_clouds[source].rgb * (0.36 + 0.5 * forward_phase(cosine, 0.65) * exp(-9 * thickness));
    }
    float cover = (1 - exp(-70 * thickness * thickness - 2 * thickness)) * smoothstep(0, 0.5, above_km) * smoothstep(0, 0.05, direction.y);
    // Far clouds are lost in the air before them.
    return vec4(direct * exp(-1.1 * shaded) + 0.9 * light.above, 1) * (cover * exp(-way_km * (0.012 + 0.004 * outdoors.dust)));
}
