// Draws one view of a kind into its impostor atlas. The atlas is cleared to zero, so its mips come out weighted by
// coverage, which is the shape layer's alpha.
#include "common/view.glsl"

// The layer with the colour, or the one with the normal's X and Y in the picture and the depth.
layout(constant_id = 0) const bool IS_SHAPE = false;

layout(location = 0) out vec4 stored;

void portray(vec4 colour, vec3 normal) {
    mat4 rows = transpose(view.clip_from_relative);
    vec2 tilt = normalize(normal + 1e-6) * mat2x3(normalize(rows[0].xyz), normalize(rows[1].xyz));
    stored = IS_SHAPE ? vec4(0.5 + 0.5 * tilt, gl_FragCoord.z, 1) : colour;
}
