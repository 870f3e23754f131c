// The farthest depth of the terrain in each cell of the picture, at PYRAMID_LEVELS sizes of cell.
#include "common/constants.glsl"

const int BLOCK_PX = GROUP_SIDE << PYRAMID_LEVELS - 1;

// Every level is laid out as wide and high as the first, in a picture that is so many `blocks`.
int pyramid_index(ivec2 blocks, int level, ivec2 cell) {
    return (level * blocks.y * GROUP_SIDE + cell.y) * blocks.x * GROUP_SIDE + cell.x;
}
