// Reads a card's pixel from the atlas, which has a colour layer and a shape layer for each kind.
#include "common/constants.glsl"
#include "common/noise.glsl"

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
    vec2 view = floor(frame.xy) + step(vec2(pick, 1 - pick), smoothstep(0.35, 0.65, fract(frame.xy)) - 1e-4);
    vec2 dx = dFdx(corner), dy = dFdy(corner);
    // By the pixel's area, since a card is taller than wide. The last mip kept has four texels a view.
    float mip = clamp(0.5 * log2(abs(dx.x * dy.y - dx.y * dy.x) + 1e-20) + log2(IMPOSTOR_TEXELS / 2.0) - 0.5, 0, IMPOSTOR_MIPS - 1);
    vec2 within = clamp(0.5 + 0.5 * corner, 0.5 * exp2(mip) / IMPOSTOR_TEXELS, 1 - 0.5 * exp2(mip) / IMPOSTOR_TEXELS);
    vec2 uv = (vec2(mod(view.x, IMPOSTOR_COLUMNS), view.y) + within) / vec2(IMPOSTOR_COLUMNS, IMPOSTOR_ROWS);
    return Lookup(vec3(uv, 2 * traits.z), mip);
}

// A fixed threshold would let small crowns dissolve, or clot. A random one, tied to the card in cells of about a
// pixel, covers just what the leaves would (Wyman and McGuire, "Hashed Alpha Testing", 2017).
bool is_covered(float coverage, float mip) {
    ivec2 cell = ivec2((0.5 + 0.5 * corner) * IMPOSTOR_TEXELS) >> int(mip + 1);
    return coverage > 0.5 + mix(0.3, 0.49, min(mip, 1)) * random(cell, floatBitsToInt(traits.w));
}
