// Reads a card's pixel from the atlas, which has a colour layer and a shape layer for each kind.
#include "common/constants.glsl"
#include "common/noise.glsl"
#include "common/view.glsl"

layout(binding = SLOT_IMPOSTORS) uniform sampler2DArray impostors;

layout(location = 0) in vec2 corner;
layout(location = 1) flat in vec4 traits;
layout(location = 2) flat in vec4 frame;
layout(location = 3) flat in vec4 middle;
layout(location = 4) flat in vec3 to_viewer;
layout(location = 5) flat in float half_height_m;

layout(constant_id = 3) const int IMPOSTOR_TEXELS = TREE_PORTRAIT_TEXELS;

const int COLOUR_LAYER = 0, SHAPE_LAYER = 1;
// A view has 16 texels a side there. In a smaller card, parallax is under a pixel.
#define BLURRED_MIP log2(IMPOSTOR_TEXELS / 16.0)

// A pixel's place in one view of the atlas.
struct Lookup {
    // From the card's axes to those of the view: right, down, and towards the viewer.
    mat3 view_from_card;
    vec2 half_size_m;
    vec2 cell;
    float mip;
    // From -1 to 1 over the view.
    vec2 at;
};

// Of a viewer who is `elevation` above the horizon, and `aside` to the right of +Z. Both are a cosine and a sine.
mat3 axes_of(vec2 aside, vec2 elevation) {
    vec3 right = vec3(aside.x, 0, -aside.y), back = vec3(aside.y * elevation.x, elevation.y, aside.x * elevation.x);
    return mat3(right, cross(right, back), back);
}

vec2 elevation() {
    return vec2(length(to_viewer.xz), to_viewer.y);
}

mat3 card_axes() {
    return axes_of(normalize(to_viewer.zx), elevation());
}

// Both layers are weighted by coverage, which is the shape's alpha.
vec4 fetch(Lookup where, int layer, float mip) {
    float margin = exp2(mip) / IMPOSTOR_TEXELS;
    vec2 within = 0.5 + 0.5 * clamp(where.at, margin - 1, 1 - margin);
    // A card may be taller than the view, whose top row must not be drawn out. Its bottom row may, into the ground.
    float within_top = clamp(1 + (1 + where.at.y) / margin, 0, 1);
    return within_top * textureLod(impostors, vec3((where.cell + within) / vec2(IMPOSTOR_COLUMNS, IMPOSTOR_ROWS), 2 * traits.z + layer), mip);
}

// From the card's middle, in its axes, to where this pixel's ray has the view's `depth`, which runs from -1 to 1.
vec3 along_ray(Lookup where, float depth) {
    vec3 on_card = vec3(corner * vec2(middle.w, frame.z), 0);
    // With the whole of the view's slant it would be foreshortened like a flat picture; with none, stretched.
    return on_card + vec3(0, 0, (depth * frame.w - 0.5 * (where.view_from_card * on_card).z) / where.view_from_card[2].z);
}

// By the pixel's area, since a card is taller than wide. The last mip kept has four texels a view.
float card_mip() {
    vec2 dx = dFdx(corner), dy = dFdy(corner);
    return clamp(0.5 * log2(abs(dx.x * dy.y - dx.y * dy.x) + 1e-20) + log2(IMPOSTOR_TEXELS / 2.0) - 0.5, 0, BLURRED_MIP + 2);
}

// How far the next column and the next row of views have taken over from those at `floor(frame.xy)`.
vec2 next_shares() {
    return smoothstep(0.3, 0.7, fract(frame.xy));
}

// No view is quite the eye's, so the ray is followed to the crown's blurred surface, as in parallax mapping (Kaneko
// et al., 2001); all views then agree on where a bough is.
Lookup lookup_in(vec2 view, float mip) {
    vec2 angles = radians(vec2((view.x - frame.x) * 360 / IMPOSTOR_COLUMNS, view.y * IMPOSTOR_ROW_DEGREES));
    vec2 cosines = cos(angles), sines = sin(angles);
    Lookup where;
    where.view_from_card = transpose(axes_of(vec2(cosines.x, sines.x), vec2(cosines.y, sines.y))) * axes_of(vec2(1, 0), elevation());
    where.half_size_m = vec2(middle.w, half_height_m * cosines.y + middle.w * sines.y);
    where.cell = vec2(mod(view.x, IMPOSTOR_COLUMNS), view.y);
    where.mip = mip;
    where.at = (where.view_from_card * along_ray(where, 0)).xy / where.half_size_m;
    if (where.mip < BLURRED_MIP) {
        vec4 blurred = fetch(where, SHAPE_LAYER, BLURRED_MIP);
        where.at = (where.view_from_card * along_ray(where, (2 * blurred.z - blurred.a) / max(blurred.a, 0.1))).xy / where.half_size_m;
    }
    return where;
}

// Between two views, `pick` (from 0 to 1) shares out the pixels.
Lookup lookup(float pick) {
    return lookup_in(floor(frame.xy) + step(vec2(pick, 1 - pick), next_shares() - 1e-4), card_mip());
}

// From the card's middle to the leaf that this pixel shows.
vec3 offset_of(Lookup where, vec4 shape) {
    return card_axes() * along_ray(where, 2 * shape.z / shape.a - 1);
}

// With the depth of its leaves and not of its card, a crown mingles with its neighbours, and shades itself.
float depth_of(vec3 offset) {
    vec4 clip = view.clip_from_relative * vec4(middle.xyz + offset, 1);
    return clamp(clip.z / clip.w, 0, 1);
}

// A fixed threshold would let small crowns dissolve, or clot. A random one, tied to the card in cells of about a
// pixel, covers just what the leaves would (Wyman and McGuire, "Hashed Alpha Testing", 2017).
float above_threshold(float coverage, float mip) {
    ivec2 cell = ivec2((0.5 + 0.5 * corner) * IMPOSTOR_TEXELS) >> int(mip + 1);
    // Measured against the meshes, sparse crowns come out a few percent too thin.
    return 1.07 * coverage - 0.5 - mix(0.3, 0.49, min(mip, 1)) * random(cell, floatBitsToInt(traits.w));
}

// The same for several samples a pixel. They take over half of the randomness, and the crown is that much less grainy.
float soft_cover(float coverage, float mip) {
    return clamp(1.07 * coverage + min(coverage, 1 - coverage) * (above_threshold(coverage, mip) + 0.1), 0, 1);
}
