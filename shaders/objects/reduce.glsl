// Fills the depth pyramid from a depth buffer with this many SAMPLES.
#include "objects/pyramid.glsl"

layout(local_size_x = GROUP_SIDE, local_size_y = GROUP_SIDE) in;

layout(binding = SLOT_SOURCE) uniform SAMPLER depth;
layout(binding = SLOT_PYRAMID) writeonly buffer PyramidBlock { float pyramid[]; };

shared float cells[GROUP_SIDE][GROUP_SIDE];

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID), at = ivec2(gl_LocalInvocationID), last = SIZE_OF(depth) - 1;
    float farthest = 1;
    for (int i = 0; i < GROUP_SIDE * GROUP_SIDE; i++) {
        ivec2 pixel = min(cell * GROUP_SIDE + ivec2(i % GROUP_SIDE, i / GROUP_SIDE), last);
        for (int part = 0; part < SAMPLES; part++) farthest = min(farthest, texelFetch(depth, pixel, part).r);
    }
    for (int level = 0, step = 0; level < PYRAMID_LEVELS; step = 1 << level++) {
        if (((at.x | at.y) & (1 << level) - 1) == 0) {
            if (level > 0) farthest = min(min(farthest, cells[at.y][at.x + step]), min(cells[at.y + step][at.x], cells[at.y + step][at.x + step]));
            cells[at.y][at.x] = farthest;
            pyramid[pyramid_index(ivec2(gl_NumWorkGroups), level, cell >> level)] = farthest;
        }
        barrier();
    }
}
