#version 460
// Cuts leaves out of their cards in the cascades. Bark needs no fragment shader there.
#include "forest/surface.glsl"

layout(location = 0) in vec3 uv_and_kind;

void main() {
    if (texel(uv_and_kind.z, LAYER, uv_and_kind.xy).a < 0.5) discard;
}
