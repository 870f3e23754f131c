#version 460
#include "terrain/vertex.glsl"

void main() {
    vec3 position;
    vec2 cells;
    place_vertex(position, cells);
}
