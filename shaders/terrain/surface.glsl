// Where the drawn surface lies. Two patches that share a vertex must find the very same position for it, whichever
// tiles they are in: so the large part of a coordinate is an integer, and the arithmetic is `precise`.
#ifndef SURFACE
#define SURFACE
#include "terrain/tile.glsl"

struct Terrain {
    // From the eye to the anchor, a sample of the finest level near it.
    vec3 anchor_m;
    float low_m;
    vec2 finest_spacing_m;
    float high_m;
    int finest_level;
    // The scale and the offset from a position relative to the eye to a drape's texture coordinates.
    vec4 drape_from_xz;
    bool has_materials;
};

// A quarter of a tile: one instance, of 4x4 patches.
struct Quadrant {
    // From the anchor to the tile's corner, in cells of the finest level.
    ivec2 tile_corner;
    // The edge of the map, in cells of the tile.
    vec2 limit;
    ivec2 first_patch;
    // How many levels the tile is above the finest.
    int rise;
    int slot;
    int neighbours;
    // Bits 0 and 1 reverse the order of columns and rows, so that near patches are drawn first.
    int reversed;
    // The scale and the offset from its cells to the texels of the finest tile with paint, and that one's slot or -1.
    vec4 painting;
};

layout(binding = SLOT_TERRAIN) uniform TerrainBlock { Terrain terrain; };
layout(binding = SLOT_HEIGHTS) uniform sampler2DArray heights;

// From cells of a tile to metres from the eye.
vec2 relative_xz(ivec2 tile_corner, int rise, vec2 cells) {
    vec2 whole = floor(cells);
    precise vec2 finest = vec2(tile_corner + (ivec2(whole) << rise)) + (cells - whole) * float(1 << rise);
    precise vec2 metres = finest * terrain.finest_spacing_m + terrain.anchor_m.xz;
    return metres;
}

// Bilinear, and by hand, because texture units have only eight bits for their weights.
float height_at(int slot, vec2 cells) {
    vec2 whole = floor(cells), t = cells - whole;
    vec4 h = textureGather(heights, vec3((whole + (TILE_BORDER + 1)) / TILE_TEXELS, slot));
    precise vec2 rows = h.wx + (h.zy - h.wx) * t.x;
    precise float height = rows.x + (rows.y - rows.x) * t.y;
    return height;
}

#endif
