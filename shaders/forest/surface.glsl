// The textures of all kinds, LAYERS_PER_KIND to each.
#include "common/constants.glsl"

layout(constant_id = 2) const int LAYER = LAYER_BARK;
layout(binding = SLOT_TEXTURES) uniform sampler2DArray tree_textures;

// In smaller mips than this, 16 texels a side, a card could only be too full or too empty.
const float LAST_LEAF_MIP = 4;

vec4 texel(float kind, int layer, vec2 uv) {
    vec2 side = textureSize(tree_textures, 0).xy, dx = dFdx(uv) * side, dy = dFdy(uv) * side;
    // Cards are often seen edge-on, where the usual mip, for the footprint's long axis, would blur them to blobs.
    float mip = 0.5 * log2(max(abs(dx.x * dy.y - dx.y * dy.x), 0.25 * max(dot(dx, dx), dot(dy, dy))) + 1e-20);
    return textureLod(tree_textures, vec3(uv, kind * LAYERS_PER_KIND + layer), layer < LAYER_SPRAY ? mip : min(mip, LAST_LEAF_MIP));
}
