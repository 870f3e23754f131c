// What the air is made of. The figures are those of Hillaire, "A Scalable and Production Ready Sky and Atmosphere
// Rendering Technique", 2020, but for more dust. Lengths are kilometres.
#ifndef AIR
#define AIR

const float PI = 3.14159265;
const float EARTH_KM = 6360;
const float AIR_KM = 100;
// At sea level, and the heights over which the gas (Rayleigh) and the dust (Mie) thin by e.
const vec3 GAS_PER_KM = vec3(5.802, 13.558, 33.1) * 1e-3;
const float DUST_PER_KM = 0.024;
const vec2 THINNING_KM = vec2(8, 1.5);
const vec3 LUMINANCE = vec3(0.2126, 0.7152, 0.0722);

// Both phase functions are times pi, since lights are given as the radiance of a white surface that faces them.
float gas_phase(float cosine) {
    return 3.0 / 16 * (1 + cosine * cosine);
}

// Henyey and Greenstein, 1941.
float forward_phase(float cosine, float g) {
    float spread = inversesqrt(1 + g * g - 2 * g * cosine);
    return 0.25 * (1 - g * g) * spread * spread * spread;
}

float dust_phase(float cosine) {
    return forward_phase(cosine, 0.7);
}

// The sine of the horizon's elevation.
float horizon_at(float height_km) {
    return -sqrt(height_km * (2 * EARTH_KM + height_km)) / (EARTH_KM + height_km);
}

// The sky's table has columns from a light's bearing to its opposite, and its rows crowd towards the horizon.
vec2 sky_uv(vec3 direction, vec2 bearing, float horizon) {
    float away = 0.5 - 0.5 * dot(direction.xz, bearing) * inversesqrt(dot(direction.xz, direction.xz) + 1e-12);
    float rise = (direction.y - horizon) / (direction.y > horizon ? 1 - horizon : 1 + horizon);
    return vec2(sqrt(max(away, 0)), 0.25 + (rise > 0 ? 0.75 : -0.25) * sqrt(abs(rise)));
}

// The inverse, for a light that lies along X.
vec3 sky_direction(vec2 uv, float horizon) {
    float rise = (uv.y - 0.25) / (uv.y > 0.25 ? 0.75 : 0.25), towards = 1 - 2 * uv.x * uv.x;
    float up = horizon + rise * abs(rise) * (rise > 0 ? 1 - horizon : 1 + horizon), level = sqrt(max(1 - up * up, 0));
    return vec3(level * towards, up, level * sqrt(1 - towards * towards));
}

#endif
