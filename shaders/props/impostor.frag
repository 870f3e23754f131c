#version 460
#include "impostors/card.glsl"
#include "props/shading.glsl"

layout(location = 0) out vec4 colour;
layout(depth_less) out float gl_FragDepth;

void main() {
    // Neighbouring views are blended. If they shared out the pixels, as a crown's do, a solid outline would fray.
    float mip = card_mip(), cover = 0;
    vec4 surface = vec4(0);
    vec3 offset = vec3(0), facing = vec3(0);
    vec2 shares = next_shares(), first = step(1, shares);
    ivec2 views = 1 + ivec2(ceil(shares) - first);
    for (int i = 0; i < views.x * views.y; i++) {
        vec2 next = first + vec2(i % views.x, i / views.x), weights = mix(1 - shares, shares, next);
        Lookup where = lookup_in(floor(frame.xy) + next, mip);
        vec4 shape = fetch(where, SHAPE_LAYER, mip);
        float share = weights.x * weights.y * (HAS_SOFT_EDGES ? soft_cover(shape.a, mip) : step(0, above_threshold(shape.a, mip)));
        if (share <= 0) continue;
        vec2 tilt = 2 * shape.xy / shape.a - 1;
        surface += share / shape.a * fetch(where, COLOUR_LAYER, mip);
        offset += share * offset_of(where, shape);
        facing += share * (vec3(tilt, sqrt(max(1 - dot(tilt, tilt), 0.01))) * where.view_from_card);
        cover += share;
    }
    if ((HAS_SOFT_EDGES ? cover : round(cover)) < 0.1 || !is_in_share(traits.xy)) discard;
    surface /= cover;
    offset /= cover;
    gl_FragDepth = min(depth_of(offset), gl_FragCoord.z);

    vec3 normal = normalize(card_axes() * facing + 1e-6);
    // A card's depth is too rough for it to lie exactly on the surface that casts.
    vec3 lifted = middle.xyz + offset + outdoors.to_light * (0.12 * frame.w);
    colour = prop_colour(PropPoint(lifted, normal, normal, surface.rgb * surface.rgb, vec2(surface.a, 0.8), 1, vec3(0), hue(0.67)), vec3(0.5, 0, 0), vec3(0, 0, 0.5));
    cover_samples(cover, int(64 * abs(traits.w)));
}
