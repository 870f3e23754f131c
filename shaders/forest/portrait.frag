#version 460
// Draws one view of a kind into its impostor atlas. The atlas is cleared to zero, so its mips come out weighted by
// coverage, which is the shape layer's alpha.
#include "common/view.glsl"
#include "forest/surface.glsl"

// The layer with the colour and the openness, or the one with the normal's X and Y in the picture and the depth.
layout(constant_id = 0) const bool IS_SHAPE = false;

layout(location = 0) in vec4 position_and_openness;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) flat in vec4 traits;
layout(location = 0) out vec4 stored;

void main() {
    vec4 surface = texel(traits.z, LAYER, uv);
    // Roots are underground, but would show on a card.
    if (surface.a < 0.5 || position_and_openness.y < -0.1) discard;
    mat4 rows = transpose(view.clip_from_relative);
    vec2 tilt = normalize(normal + 1e-6) * mat2x3(normalize(rows[0].xyz), normalize(rows[1].xyz));
    stored = IS_SHAPE ? vec4(0.5 + 0.5 * tilt, gl_FragCoord.z, 1) : vec4(surface.rgb, position_and_openness.w);
}
