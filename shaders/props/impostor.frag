#version 460
#include "impostors/card.glsl"
#include "props/shading.glsl"

layout(location = 0) out vec4 colour;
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
    vec3 normal = normalize(card_axes() * (vec3(tilt, sqrt(max(1 - dot(tilt, tilt), 0.01))) * where.view_from_card) + 1e-6);
    // A card's depth is too rough for it to lie exactly on the surface that casts.
    vec3 lifted = middle.xyz + offset + outdoors.to_light * (0.12 * frame.w);
    colour = prop_colour(PropPoint(lifted, normal, normal, surface.rgb * surface.rgb, vec2(surface.a, 0.8), 1, vec3(0), hue(0.67)), vec3(0.5, 0, 0), vec3(0, 0, 0.5));
    cover_samples(cover, int(64 * abs(traits.w)));
}
