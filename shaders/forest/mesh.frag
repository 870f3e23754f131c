#version 460
#include "forest/shading.glsl"
#include "forest/surface.glsl"

layout(constant_id = 1) const int FORM = FORM_FULL;

layout(location = 0) in vec4 position_and_openness;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) flat in vec4 traits;
layout(location = 0) out vec4 colour;

void main() {
    vec3 position = position_and_openness.xyz, n = normalize(normal + 1e-6);
    vec4 surface = texel(traits.z, LAYER, uv);
    bool is_bark = LAYER == LAYER_BARK;
    if (is_bark && FORM == FORM_FULL) n = bumped(position, uv, n, 2 * texel(traits.z, LAYER_BARK_NORMALS, uv).xyz - 1);
    float cover = is_bark ? 1 : edge_cover(surface.a - 0.5, fwidth(surface.a));
    if (cover == 0 || !is_in_share(traits.xy)) discard;
    colour = tree_colour(TreePoint(position, n, surface.rgb, clamp(position_and_openness.w, 0, 1), float(!is_bark), traits.w, FORM));
    cover_samples(cover, int(37 * position_and_openness.w + dot(n, vec3(9)) + 99));
}
