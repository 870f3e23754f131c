// The textures of all kinds, LAYERS_PER_KIND to each.
#include "common/constants.glsl"
#include "objects/texture.glsl"

layout(constant_id = 2) const int LAYER = LAYER_BARK;
layout(binding = SLOT_TEXTURES) uniform sampler2DArray tree_textures;

// In smaller mips than this, 16 texels a side, a card could only be too full or too empty.
const float LAST_LEAF_MIP = 4;

vec4 texel(float kind, int layer, vec2 uv) {
    float mip = mip_at(uv * textureSize(tree_textures, 0).xy);
    return textureLod(tree_textures, vec3(uv, kind * LAYERS_PER_KIND + layer), layer < LAYER_SPRAY ? mip : min(mip, LAST_LEAF_MIP));
}
