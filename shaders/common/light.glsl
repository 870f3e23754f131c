// Sunlight, skylight and haze. Colours are radiances; lights are the radiance of a white surface facing them.
#ifndef LIGHT
#define LIGHT
#include "common/constants.glsl"

struct Light {
    vec3 to_sun;
    // The eye's height above the haze's base, in units of the height over which the haze thins by e.
    float eye_in_haze;
    vec3 sun;
    float haze_thinning_per_m;
    vec4 ambient;
    vec4 zenith;
    vec4 horizon;
    vec4 haze_per_m;
};

layout(binding = SLOT_LIGHT) uniform LightBlock { Light light; };

// Forward scattering, which brightens the air around the sun.
vec3 sun_glow(vec3 direction) {
    float away = 1 - dot(direction, light.to_sun);
    return light.sun * (0.012 / (0.05 + away) + 0.00012 / (0.0006 + away));
}

// The colour of infinitely deep haze.
vec3 haze_colour(vec3 direction) {
    return light.horizon.rgb + sun_glow(direction);
}

// `openness` is the share of the sky that the surroundings leave, `sunlit` the sun's visibility.
vec3 shade(vec3 albedo, vec3 normal, float openness, float sunlit) {
    vec3 direct = light.sun * (max(dot(normal, light.to_sun), 0) * sunlit);
    vec3 sky = light.ambient.rgb * (0.55 + 0.45 * normal.y);
    // What the sunlit land and leaves around throw back, mostly onto steep ground.
    vec3 bounce = light.sun * vec3(0.16, 0.15, 0.07) * (max(light.to_sun.y + 0.15, 0) * (1.3 - 0.7 * normal.y));
    return albedo * (direct + (sky + bounce) * openness);
}

// What reaches the eye of `colour` at `position`, through haze that thins exponentially with height.
vec3 through_haze(vec3 colour, vec3 position, float distance_m) {
    vec2 ends = max(vec2(0, position.y * light.haze_thinning_per_m) + light.eye_in_haze, 0);
    float climb = max(abs(ends.y - ends.x), 0.01);
    float mean_density = exp(-min(ends.x, ends.y)) * (1 - exp(-climb)) / climb;
    return mix(haze_colour(position / distance_m), colour, exp(-light.haze_per_m.rgb * (mean_density * distance_m)));
}

#endif
