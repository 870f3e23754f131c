// The debug views that are the same for everything that is drawn.
#include "common/light.glsl"
#include "shadows/sunlit.glsl"

layout(constant_id = 0) const int SHOW = SHOW_LIT;

vec3 hue(float turns) {
    return 0.55 + 0.45 * cos(6.2832 * (turns - vec3(0, 1, 2) / 3));
}

// `level_colour` stands for the level of detail.
vec4 shown(vec3 normal, float sunlit, float distance_m, vec3 level_colour) {
    float relief = 0.45 + 0.55 * max(dot(normal, outdoors.to_light), 0), cascade = cascade_at(distance_m);
    vec3 cascade_colour = mix(hue(0.25 * cascade), vec3(0.8), max(cascade - (CASCADE_COUNT - 1), 0));
    if (SHOW == SHOW_SHADOW) return vec4(vec3(sunlit), 1);
    if (SHOW == SHOW_WIREFRAME) return vec4(0, 0, 0, 0.6);
    if (SHOW == SHOW_LOD) return vec4(level_colour * relief, 1);
    if (SHOW == SHOW_CASCADES) return vec4(cascade_colour * relief * (0.45 + 0.55 * sunlit), 1);
    if (SHOW == SHOW_NORMALS) return vec4(0.5 + 0.5 * normal, 1);
    // Added up for each fragment that is shaded: brown for one, through yellow, to white for eight.
    return vec4(0.5, 0.25, 0.125, 1);
}
