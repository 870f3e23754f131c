#version 460
#include "forest/impostor.glsl"

void main() {
    Lookup where = lookup(0.5);
    float coverage = textureLod(impostors, where.at, where.mip).a;
    if (!is_covered(coverage, where.mip)) discard;
    gl_FragDepth = depth_of(offset_of(shape_at(where, coverage)));
}
