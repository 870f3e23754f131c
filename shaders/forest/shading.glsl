// The light on a tree. Meshes and impostors both end here, which is why a change of form keeps its brightness.
#include "common/light.glsl"
#include "common/show.glsl"
#include "common/view.glsl"
#include "decals/decals.glsl"
#include "objects/share.glsl"

struct TreePoint {
    vec3 position;
    vec3 normal;
    // As the textures store it.
    vec3 srgb;
    float openness;
    // 1 for leaves, 0 for bark.
    float leafiness;
    // The plant's own number, from -1 to 1.
    float tint;
    int form;
};

vec4 tree_colour(TreePoint point) {
    float distance_m = length(point.position);
    // Lifting the point towards the sun keeps a card from shadowing itself.
    vec3 lifted = point.position + outdoors.to_light * (0.1 + 0.3 * point.leafiness);
    float sunlit = sun_visibility(lifted, outdoors.to_light, distance_m, footprint_m(distance_m));
    // Past the cascades, a leaf gets as much of the sun as it sees of the sky.
    sunlit *= mix(1, point.openness, max(cascade_at(distance_m) - (CASCADE_COUNT - 1), 0));
    if (SHOW != SHOW_LIT) return shown(point.normal, sunlit, distance_m, hue(0.31 * point.form + 0.05));

    vec3 albedo = pow(point.srgb, vec3(2.2)) * (1 + point.tint * point.leafiness * vec3(0.28, 0.14, 0.04));
    // A leaf's waxy skin reflects a little white light, whatever its colour.
    albedo = mix(albedo, 0.72 * albedo + vec3(0.011, 0.009, 0.007), point.leafiness);
    // Leaves face every way about the crown's normal, and pass light through, most of all straight towards the eye.
    float facing = dot(point.normal, outdoors.to_light);
    float backlit = max(dot(point.position, outdoors.to_light) / distance_m, 0);
    vec3 through = vec3(1.1, 1.1, 0.45) * (0.3 * (1 - max(facing, 0)) + 0.8 * backlit * backlit * backlit);
    // Light that has bounced about among the leaves keeps the inside of a crown from going black.
    float open = 0.2 + 1.05 * point.openness;
    vec3 lit = shade(albedo, point.normal, open * sky_visibility(point.position), sunlit * open);
    if (point.form != FORM_IMPOSTOR) lit += decorated(albedo, point.position, point.normal, vec3(0.1, 0, 0), vec3(0, 0, 0.1), 0).glow;
    lit += albedo * light.direct * through * (point.leafiness * open * (0.2 + 0.8 * sunlit * point.openness));
    return vec4(through_haze(lit, point.position, distance_m), 1);
}
