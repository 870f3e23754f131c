// Direct light, skylight and haze.
#ifndef LIGHT
#define LIGHT
#include "common/constants.glsl"
#include "sky/air.glsl"
#include "sky/exposed.glsl"

struct Outdoors {
    // The sun, or once it has set the moon. Shadows are drawn for this one.
    vec3 to_light;
    // Above the sea.
    float eye_km;
    vec3 to_sun;
    // Times that of a clear day.
    float dust;
    vec3 to_moon;
    // In radians; zero when it is down, or lost in daylight.
    float moon_radius;
    vec2 sun_bearing;
    vec2 moon_bearing;
    // From the eye to the clouds' own coordinates, in kilometres.
    vec3 eye_in_clouds_km;
    float clouds;
    // The sine of the horizon's elevation in the sky's table.
    float horizon;
    // Whether the table has a layer for the moon.
    bool is_moonlit;
    // The water's level relative to the eye, and the height of its waves.
    float water_y;
    float waves_m;
    // From J2000 equatorial coordinates.
    mat4 world_from_stars;
};

layout(binding = SLOT_OUTDOORS) uniform OutdoorsBlock { Outdoors outdoors; };
layout(binding = SLOT_LIGHT) uniform LightBlock { Light light; };

// From the sky, and from the lit land and leaves around, which falls mostly on steep faces.
vec3 ambient_on(vec3 normal) {
    vec3 wall = light.aside + light.sunward * dot(normal.xz, outdoors.sun_bearing);
    vec3 sky = normal.y > 0 ? mix(wall, light.above, normal.y) : wall * (1 + normal.y);
    vec3 on_land = light.direct * max(outdoors.to_light.y + 0.12, 0) + light.above;
    return max(sky, 0) + on_land * vec3(0.15, 0.14, 0.08) * (1 - 0.65 * normal.y);
}

// `openness` is the share of the sky that the surroundings leave, `sunlit` the direct light's visibility.
vec3 shade(vec3 albedo, vec3 normal, float openness, float sunlit) {
    return albedo * (light.direct * (max(dot(normal, outdoors.to_light), 0) * sunlit) + ambient_on(normal) * openness);
}

// Schlick, 1994.
float grazing(float cosine) {
    float away = 1 - clamp(cosine, 0, 1), squared = away * away;
    return squared * squared * away;
}

// GGX (Walter et al., 2007), with the visibility term of Hammon ("PBR Diffuse Lighting for GGX+Smith Microsurfaces", 2017).
vec3 highlight(vec3 head_on, float roughness, vec3 normal, vec3 to_eye) {
    vec3 halfway = normalize(to_eye + outdoors.to_light + 1e-6);
    float alpha = max(roughness * roughness, 0.01), along = max(dot(normal, halfway), 0);
    float to_light = max(dot(normal, outdoors.to_light), 0), to_viewer = max(dot(normal, to_eye), 1e-3);
    float spread = alpha / (along * along * (alpha * alpha - 1) + 1);
    float visible = 0.5 / mix(2 * to_light * to_viewer + 1e-5, to_light + to_viewer, alpha);
    return light.direct * mix(head_on, vec3(1), grazing(dot(to_eye, halfway))) * (min(spread * spread * visible, 500) * to_light);
}

// Aerial perspective: what reaches the eye of `colour` at `position`. Over the width of a map the air is lit alike all
// along the ray, and then the integral has a closed form.
vec3 through_haze(vec3 colour, vec3 position, float distance_m) {
    vec2 ends_km = max(vec2(0, 1e-3 * position.y) + outdoors.eye_km, 0);
    vec2 climb = max(abs(ends_km.y - ends_km.x) / THINNING_KM, 0.01);
    vec2 way_km = exp(-min(ends_km.x, ends_km.y) / THINNING_KM) * (1 - exp(-climb)) / climb * (1e-3 * distance_m);
    vec3 gas = GAS_PER_KM * way_km.x;
    float dust = DUST_PER_KM * outdoors.dust * way_km.y, cosine = dot(position, outdoors.to_light) / distance_m;
    vec3 depth = gas + 1.1 * dust + 1e-12;
    vec3 glow = light.direct * (gas * gas_phase(cosine) + dust * dust_phase(cosine)) + light.all_around.rgb * (gas + dust);
    return mix(glow / depth, colour, exp(-depth));
}

#endif
