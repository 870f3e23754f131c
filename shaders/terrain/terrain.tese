#version 460
#include "terrain/vertex.glsl"

layout(location = 0) out vec3 position;
layout(location = 1) out vec2 cells;
layout(location = 2) flat out ivec2 rise_and_slot;
layout(location = 3) flat out vec4 painting;

void main() {
    place_vertex(position, cells);
    rise_and_slot = tile.zw;
    painting = tile_painting;
}
