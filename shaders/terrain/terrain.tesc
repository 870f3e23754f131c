#version 460
// Culls a patch, and gives it as many triangles as its measured error calls for at its distance.
#include "common/view.glsl"
#include "terrain/surface.glsl"

layout(vertices = 1) out;
layout(binding = SLOT_QUADRANTS) readonly buffer QuadrantBlock { Quadrant quadrants[]; };
layout(binding = SLOT_MEASURES) readonly buffer MeasureBlock { Measure measures[]; };

layout(location = 0) in ivec2 instance_and_patch[];
// The tile's corner, rise and slot.
layout(location = 0) patch out ivec4 tile;
// The patch's first cell, and the edge of the map.
layout(location = 1) patch out vec4 first_and_limit;
// For each edge that meets another level, the number of the coarser level's cells along it; else 0.
layout(location = 2) patch out vec4 seam_cells;
layout(location = 3) patch out vec4 tile_painting;

void bounds(Quadrant quadrant, ivec2 from_patch, ivec2 to_patch, Measure measure, out vec3 low, out vec3 high) {
    low.xz = relative_xz(quadrant.tile_corner, quadrant.rise, from_patch * PATCH_CELLS);
    high.xz = relative_xz(quadrant.tile_corner, quadrant.rise, to_patch * PATCH_CELLS);
    low.y = measure.range_m.x + terrain.anchor_m.y;
    high.y = measure.range_m.y + terrain.anchor_m.y;
}

// The spacing at which the error just meets the limit, interpolated between the measured ones. It changes smoothly
// with distance, and fractional spacing turns that into vertices that slide in rather than pop.
float factor(Measure measure, vec3 low, vec3 high) {
    precise vec3 gap = clamp(vec3(0), low, high);
    precise float allowed_m = view.error_px * footprint_m(sqrt(gap.x * gap.x + gap.y * gap.y + gap.z * gap.z));
    // A mesh that is off the samples at all already has half of the first error.
    vec4 from_m = vec4(0.5 * measure.error_m.x, measure.error_m.xyz);
    precise vec4 gained = vec4(1, 2, 4, 7) * clamp((allowed_m - from_m) / (measure.error_m - from_m), 0, 1);
    precise float level = PATCH_CELLS / (1 + gained.x + gained.y + gained.z + gained.w);
    return level;
}

void main() {
    Quadrant quadrant = quadrants[instance_and_patch[0].x];
    ivec2 within = ivec2(instance_and_patch[0].y % QUADRANT_PATCHES, instance_and_patch[0].y / QUADRANT_PATCHES);
    within = mix(within, QUADRANT_PATCHES - 1 - within, notEqual(quadrant.reversed & ivec2(1, 2), ivec2(0)));
    ivec2 patch_at = quadrant.first_patch + within;
    tile = ivec4(quadrant.tile_corner, quadrant.rise, quadrant.slot);
    tile_painting = quadrant.painting;
    first_and_limit = vec4(patch_at * PATCH_CELLS, quadrant.limit);

    vec3 low, high;
    Measure inside = measures[measure_index(quadrant.slot, patch_at, INSIDE)];
    bounds(quadrant, patch_at, patch_at + 1, inside, low, high);
    bool drawn = in_view(low, high) && all(lessThan(first_and_limit.xy, quadrant.limit));
    float inner = factor(inside, low, high);

    // West, north, east, south.
    vec4 outer = vec4(0), seams = vec4(0);
    if (drawn) {
        for (int side = 0; side < 4; side++) {
            int axis = side & 1, beyond = side >> 1;
            ivec2 across = ivec2(1 - axis, axis), from_patch = patch_at + beyond * across;
            // Both patches along an edge see this measure and these bounds, so they cut it alike and it cannot crack.
            Measure edge = measures[measure_index(quadrant.slot, from_patch, axis == 0 ? WEST_EDGE : NORTH_EDGE)];
            bounds(quadrant, from_patch, from_patch + across.yx, edge, low, high);
            outer[side] = factor(edge, low, high);

            // Where levels meet, both sides put a vertex on every sample of the coarser one.
            int neighbour = within[axis] == beyond * (QUADRANT_PATCHES - 1) ? (quadrant.neighbours >> 2 * side) & 3 : 0;
            seams[side] = neighbour == NEIGHBOUR_FINER ? PATCH_CELLS : neighbour == NEIGHBOUR_COARSER ? PATCH_CELLS / 2 : 0;
            if (neighbour != 0) outer[side] = 2 * ceil(seams[side] / 2);
        }
    }
    seam_cells = seams;
    gl_TessLevelOuter = float[](outer.x, outer.y, outer.z, outer.w);
    gl_TessLevelInner = float[](inner, inner);
}
