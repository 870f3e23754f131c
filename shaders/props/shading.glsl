// glTF's metallic-roughness model under the sun and the sky.
#include "common/show.glsl"
#include "common/view.glsl"
#include "decals/decals.glsl"
#include "objects/share.glsl"
#include "sky/sky.glsl"

vec3 reflected(vec3 albedo, float metallic, float roughness, vec3 normal, vec3 to_eye, float openness, float sunlit) {
    // The rougher it is, the more its mirror image of the sky and the ground blurs into the light on it.
    vec3 head_on = mix(vec3(0.04), albedo, metallic), mirrored = reflect(-to_eye, normal), around = ambient_on(mirrored);
    if (roughness < 0.6 && mirrored.y > 0) around = mix(clear_sky(mirrored), around, roughness / 0.6);
    vec3 fresnel = mix(head_on, max(head_on, 1 - roughness), grazing(dot(normal, to_eye)));
    return shade(albedo * (1 - metallic), normal, openness, sunlit) + highlight(head_on, roughness, normal, to_eye) * sunlit + openness * fresnel * around;
}

struct PropPoint {
    vec3 position;
    vec3 plain_normal;
    vec3 normal;
    vec3 albedo;
    vec2 finish;
    float openness;
    vec3 glow;
    vec3 level_colour;
};

// `dx` and `dy` span the pixel.
vec4 prop_colour(PropPoint point, vec3 dx, vec3 dy) {
    float distance_m = length(point.position);
    float sunlit = sun_visibility(point.position, point.plain_normal, distance_m, footprint_m(distance_m));
    if (SHOW != SHOW_LIT) return shown(point.normal, sunlit, distance_m, point.level_colour);
    Decorated surface = decorated(point.albedo, point.position, point.plain_normal, dx, dy, 1);
    float openness = point.openness * sky_visibility(point.position);
    vec3 lit = reflected(surface.albedo, point.finish.x, point.finish.y, point.normal, -point.position / distance_m, openness, sunlit);
    return vec4(through_haze(lit + point.glow + surface.glow, point.position, distance_m), 1);
}
