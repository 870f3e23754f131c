// glTF's metallic-roughness model under the sun and the sky.
#include "common/show.glsl"
#include "common/view.glsl"
#include "objects/share.glsl"

// The sun's highlight is GGX (Walter et al., 2007) with Schlick's Fresnel term, and the visibility term of Hammon
// ("PBR Diffuse Lighting for GGX+Smith Microsurfaces", 2017). Lights here already include the factor of pi.
vec3 reflected(vec3 albedo, float metallic, float roughness, vec3 normal, vec3 to_eye, float openness, float sunlit) {
    vec3 halfway = normalize(to_eye + light.to_sun), head_on = mix(vec3(0.04), albedo, metallic);
    float alpha = max(roughness * roughness, 0.01), along = max(dot(normal, halfway), 0);
    float to_light = max(dot(normal, light.to_sun), 0), to_viewer = max(dot(normal, to_eye), 1e-3);
    float spread = alpha / (along * along * (alpha * alpha - 1) + 1);
    float visible = 0.5 / mix(2 * to_light * to_viewer + 1e-5, to_light + to_viewer, alpha);
    vec3 fresnel = mix(head_on, vec3(1), pow(1 - clamp(dot(to_eye, halfway), 0, 1), 5));
    vec3 highlight = light.sun * fresnel * (min(spread * spread * visible, 500) * to_light * sunlit);

    // The rougher it is, the more its mirror image of the sky and the ground blurs into the light on it.
    vec3 mirrored = reflect(-to_eye, normal), blurred = shade(vec3(1), mirrored, 1, 0);
    vec3 sharp = mirrored.y > 0 ? mix(light.horizon.rgb, light.zenith.rgb, sqrt(mirrored.y)) : 0.5 * blurred;
    vec3 grazing = mix(head_on, max(head_on, 1 - roughness), pow(1 - min(to_viewer, 1), 5));
    return shade(albedo * (1 - metallic), normal, openness, sunlit) + highlight + openness * grazing * mix(sharp, blurred, roughness);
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

vec4 prop_colour(PropPoint point) {
    float distance_m = length(point.position);
    float sunlit = sun_visibility(point.position, point.plain_normal, distance_m, footprint_m(distance_m));
    if (SHOW != SHOW_LIT) return shown(point.normal, sunlit, distance_m, point.level_colour);
    vec3 lit = reflected(point.albedo, point.finish.x, point.finish.y, point.normal, -point.position / distance_m, point.openness, sunlit);
    return vec4(through_haze(lit + point.glow, point.position, distance_m), 1);
}
