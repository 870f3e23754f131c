// A tile that is being made. The dispatch has a layer of groups for each.
#include "terrain/tile.glsl"

struct TileJob {
    // The tile's column and row in its level.
    ivec2 at;
    vec2 spacing_m;
    int level;
    int slot;
    // Negative for the root.
    int parent_slot;
    float displacement_m;
};

layout(binding = SLOT_JOBS) readonly buffer JobBlock { TileJob jobs[]; };

// The number in its level of the sample, or of the cell, that a texel of the tile holds.
ivec2 cell_of(TileJob job, ivec2 texel) {
    return job.at * TILE_CELLS + texel - TILE_BORDER;
}

// Where the tile's first texel lies in its parent.
ivec2 corner_in_parent(TileJob job) {
    return (job.at & 1) * (TILE_CELLS / 2) + TILE_BORDER / 2;
}
