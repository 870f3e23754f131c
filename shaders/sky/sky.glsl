// The sky's colour in any direction, from the table that sky/table.comp fills.
#ifndef SKY
#define SKY
#include "common/light.glsl"

layout(binding = SLOT_SKY) uniform sampler2DArray sky_table;

vec3 sky_lit_by(int source, vec3 direction, vec3 to_source, vec2 bearing) {
    vec4 sky = textureLod(sky_table, vec3(sky_uv(direction, bearing, outdoors.horizon), source), 0);
    // The glow around a light has the colour that the light itself arrives with.
    vec3 hue = light.discs[source].rgb + 1e-3 * vec3(1, 0.4, 0.15);
    return sky.rgb + hue * (sky.a * dust_phase(dot(direction, to_source)) / dot(hue, LUMINANCE));
}

vec3 clear_sky(vec3 direction) {
    vec3 sky = light.airglow.rgb * (1.3 - 0.7 * abs(direction.y)) + sky_lit_by(0, direction, outdoors.to_sun, outdoors.sun_bearing);
    if (outdoors.is_moonlit) sky += sky_lit_by(1, direction, outdoors.to_moon, outdoors.moon_bearing);
    return sky;
}

#endif
