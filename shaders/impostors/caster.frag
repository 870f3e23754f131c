#version 460
#include "impostors/card.glsl"

void main() {
    Lookup where = lookup(0.5);
    vec4 shape = fetch(where, SHAPE_LAYER, where.mip);
    if (above_threshold(shape.a, where.mip) <= 0) discard;
    gl_FragDepth = depth_of(offset_of(where, shape));
}
