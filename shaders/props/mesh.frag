#version 460
#include "props/material.glsl"
#include "props/shading.glsl"

layout(location = 0) out vec4 colour;

void main() {
    Surface s = surface();
    vec3 dx = dFdx(position), dy = dFdy(position);
    // The cut-off may be all but 1, and what reaches it is whole.
    float cover = edge_cover(s.albedo.a - material.cutoff + 1e-3, fwidth(s.albedo.a));
    // Soft edges cut by their samples alone: Mesa 22 crashes if `cover` decides a discard.
    if (!is_in_share(share_and_finish.xy) || (HAS_SOFT_EDGES ? false : is_cut_out(s.albedo.a))) discard;
    cover_samples(cover, int(dot(s.plain_normal, vec3(9)) + 99));
    if (has(STYLE_DIM)) {
        colour = s.albedo;
        return;
    }
    vec3 albedo = has(STYLE_UNLIT) ? vec3(0) : s.albedo.rgb, glow = has(STYLE_UNLIT) ? 0.7 * s.albedo.rgb : s.emissive;
    vec2 finish = has(STYLE_UNLIT) ? vec2(1) : s.finish;
    colour = prop_colour(PropPoint(position, s.plain_normal, s.normal, albedo, finish, s.openness, glow, hue(0.05)), dx, dy);
    if (has(STYLE_GLASS)) colour *= s.albedo.a;
}
