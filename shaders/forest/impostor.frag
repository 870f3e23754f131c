#version 460
#include "impostors/card.glsl"
#include "forest/shading.glsl"

layout(location = 0) out vec4 colour;
// The card lies in front of the crown, so the depth test can still run early.
layout(depth_less) out float gl_FragDepth;

void main() {
    Lookup where = lookup(0.5 + 0.5 * random(ivec2(gl_FragCoord.xy), 1));
    vec4 shape = fetch(where, SHAPE_LAYER, where.mip);
    float cover = HAS_SOFT_EDGES ? soft_cover(shape.a, where.mip) : step(0, above_threshold(shape.a, where.mip));
    if (cover < 0.1 || !is_in_share(traits.xy)) discard;
    vec4 surface = fetch(where, COLOUR_LAYER, where.mip) / shape.a;
    vec3 offset = offset_of(where, shape);
    gl_FragDepth = min(depth_of(offset), gl_FragCoord.z);

    vec2 tilt = 2 * shape.xy / shape.a - 1;
    // Normals lean out of the crown, so those seen through it, behind the trunk, point away.
    float in_front = dot(offset.xz, to_viewer.xz) / middle.w + abs(to_viewer.y);
    float towards = sqrt(max(1 - dot(tilt, tilt), 0.01)) * clamp(2.5 * in_front - 0.6, -1, 1);
    vec3 normal = normalize(card_axes() * (vec3(tilt, towards) * where.view_from_card) + 1e-6);
    // There is no channel left to say what is leaf, but bark is never green.
    float leafiness = smoothstep(0, 0.05, surface.g - surface.r);
    colour = tree_colour(TreePoint(middle.xyz + offset, normal, surface.rgb, surface.a, leafiness, traits.w, FORM_IMPOSTOR));
    cover_samples(cover, int(64 * abs(traits.w)));
}
