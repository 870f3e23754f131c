#version 460
// Makes the heights of a tile finer than the data from its parent's. src/world/subdivision.rs is the same function in
// Rust, with the reasons, and a test holds the two equal.
#include "common/noise.glsl"
#include "terrain/job.glsl"

layout(local_size_x = GROUP_SIDE, local_size_y = GROUP_SIDE) in;
layout(binding = SLOT_TARGET, r32f) uniform image2DArray heights;

float midpoint(vec4 h) {
    precise float bend_b = (h.x - h.y) + (h.z - h.y), bend_c = (h.y - h.z) + (h.w - h.z);
    precise float slack = min(abs(bend_b), abs(bend_c)) * 0.125;
    precise float middle = (h.y + h.z) * 0.5 - (bend_b + bend_c) * 0.0625;
    return clamp(middle, min(h.y, h.z) - slack, max(h.y, h.z) + slack);
}

// Each invocation makes the four samples of one parent cell.
void main() {
    TileJob job = jobs[gl_WorkGroupID.z];
    ivec2 base = ivec2(gl_GlobalInvocationID.xy);
    vec4 even_column, odd_column;
    for (int row = 0; row < 4; row++) {
        vec4 coarse;
        for (int column = 0; column < 4; column++) {
            coarse[column] = imageLoad(heights, ivec3(corner_in_parent(job) + base + ivec2(column, row) - 1, job.parent_slot)).x;
        }
        even_column[row] = coarse.y;
        odd_column[row] = midpoint(coarse);
    }
    vec4 fine = vec4(even_column.y, odd_column.y, midpoint(even_column), midpoint(odd_column));
    for (int i = 0; i < 4; i++) {
        ivec2 texel = 2 * base + ivec2(i & 1, i >> 1);
        precise float height = fine[i] + (i == 0 ? 0 : job.displacement_m * random(cell_of(job, texel), job.level));
        imageStore(heights, ivec3(texel, job.slot), vec4(height));
    }
}
