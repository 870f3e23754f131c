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

struct Lookup {
    vec3 at;
    float mip;
};

// Between two views, `pick` (from 0 to 1) shares out the pixels.
Lookup lookup(float pick) {
    vec2 view = floor(frame.xy) + step(vec2(pick, 1 - pick), smoothstep(0.1, 0.9, fract(frame.xy)) - 1e-4);
    vec2 dx = dFdx(corner), dy = dFdy(corner);
    // By the pixel's area, since a card is taller than wide. The last mip kept has four texels a view.
    float mip = clamp(0.5 * log2(abs(dx.x * dy.y - dx.y * dy.x) + 1e-20) + log2(IMPOSTOR_TEXELS / 2.0) - 0.5, 0, IMPOSTOR_MIPS - 1);
    vec2 within = clamp(0.5 + 0.5 * corner, 0.5 * exp2(mip) / IMPOSTOR_TEXELS, 1 - 0.5 * exp2(mip) / IMPOSTOR_TEXELS);
    vec2 uv = (vec2(mod(view.x, IMPOSTOR_COLUMNS), view.y) + within) / vec2(IMPOSTOR_COLUMNS, IMPOSTOR_ROWS);
    return Lookup(vec3(uv, 2 * traits.z), mip);
}

// The card's right and down, and the way to the viewer.
mat3 card_axes() {
    vec3 right = normalize(vec3(to_viewer.z, 0, -to_viewer.x));
    return mat3(right, cross(right, to_viewer), to_viewer);
}

vec4 shape_at(Lookup where, float coverage) {
    return textureLod(impostors, where.at + vec3(0, 0, 1), where.mip) / coverage;
}

// From the card's middle to the leaf that this pixel shows.
vec3 offset_of(vec4 shape) {
    return card_axes() * vec3(corner * vec2(middle.w, frame.z), (2 * shape.w - 1) * frame.w);
}

// With the depth of its leaves and not of its card, a crown mingles with its neighbours, and shades itself.
float depth_of(vec3 offset) {
    vec4 clip = view.clip_from_relative * vec4(middle.xyz + offset, 1);
    return clamp(clip.z / clip.w, 0, 1);
}

// A fixed threshold would let small crowns dissolve, or clot. A random one, tied to the card in cells of about a
// pixel, covers just what the leaves would (Wyman and McGuire, "Hashed Alpha Testing", 2017).
bool is_covered(float coverage, float mip) {
    ivec2 cell = ivec2((0.5 + 0.5 * corner) * IMPOSTOR_TEXELS) >> int(mip + 1);
    return coverage > 0.5 + mix(0.3, 0.49, min(mip, 1)) * random(cell, floatBitsToInt(traits.w));
}
