// What the passes that make a tile share with those that draw it.
#ifndef TILE
#define TILE
#include "common/constants.glsl"

const int PATCH_CELLS = TILE_CELLS / TILE_PATCHES;

// The roughness of a patch, or of one edge of it.
struct Measure {
    // How far the ground strays from a mesh whose vertices are twice MEASURE_REACH cells apart.
    vec4 error_m;
    vec2 range_m;
};
const ivec4 MEASURE_REACH = ivec4(1, 2, 4, 7);

// Each patch has three measures. A row and a column more hold the south and east edges of the last ones.
const int INSIDE = 0, NORTH_EDGE = 1, WEST_EDGE = 2;

int measure_index(int slot, ivec2 patch_at, int part) {
    return ((slot * (TILE_PATCHES + 1) + patch_at.y) * (TILE_PATCHES + 1) + patch_at.x) * 3 + part;
}

#endif
