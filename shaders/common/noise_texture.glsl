// What common/noise.comp makes.
#ifndef NOISE_TEXTURE
#define NOISE_TEXTURE
#include "common/constants.glsl"

layout(binding = SLOT_NOISE) uniform sampler2D noise_texture;

// From about -0.5 to 0.5, blurred over `width`, which is in repeats like `uv`.
vec4 noise_at(vec2 uv, float width) {
    return textureLod(noise_texture, uv, log2(width * NOISE_TEXELS)) - 0.5;
}

#endif
