#version 460
#include "forest/impostor.glsl"

void main() {
    Lookup where = lookup(0.5);
    if (!is_covered(textureLod(impostors, where.at, where.mip).a, where.mip)) discard;
}
