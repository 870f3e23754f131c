#version 460
// Measures each patch of a new tile and its edges, a group to a patch. An edge's measure rests only on samples that
// both tiles along it hold, so both come to the same number.
#include "terrain/job.glsl"

const int THREADS = 32;
layout(local_size_x = THREADS) in;
layout(binding = SLOT_HEIGHTS) uniform sampler2DArray heights;
layout(binding = SLOT_MEASURES) writeonly buffer MeasureBlock { Measure measures[]; };

// A wide chord's error changes slowly from place to place, so it is tried at fewer.
const ivec4 STRIDE = ivec4(1, 2, 3, 5);
const Measure NOTHING = Measure(vec4(0), vec2(1e30, -1e30));

shared Measure found[3][THREADS];

Measure merged(Measure a, Measure b) {
    return Measure(max(a.error_m, b.error_m), vec2(min(a.range_m.x, b.range_m.x), max(a.range_m.y, b.range_m.y)));
}

// The distance from a sample to the chord between its neighbours `reach` away: across the slope, not straight up.
float off_chord(TileJob job, ivec2 texel, float height, ivec2 reach) {
    float a = texelFetch(heights, ivec3(texel - reach, job.slot), 0).x - height;
    float b = texelFetch(heights, ivec3(texel + reach, job.slot), 0).x - height;
    float slope = (b - a) / (2 * length(reach * job.spacing_m));
    return abs(a + b) * 0.5 * inversesqrt(1 + slope * slope);
}

void main() {
    TileJob job = jobs[gl_WorkGroupID.z];
    ivec2 patch_at = ivec2(gl_WorkGroupID.xy);
    int thread = int(gl_LocalInvocationIndex);
    ivec2 cells = PATCH_CELLS * ivec2(lessThan(patch_at, ivec2(TILE_PATCHES)));

    Measure inside = NOTHING, north = NOTHING, west = NOTHING;
    for (int scale = 0; scale < 4; scale++) {
        ivec2 points = cells / STRIDE[scale] + 1;
        int reach = MEASURE_REACH[scale];
        for (int i = thread; i < points.x * points.y; i += THREADS) {
            int row = int((i + 0.5) / points.x);
            ivec2 point = ivec2(i - row * points.x, row);
            ivec2 texel = TILE_BORDER + patch_at * PATCH_CELLS + point * STRIDE[scale];
            float height = texelFetch(heights, ivec3(texel, job.slot), 0).x;
            float straight = max(off_chord(job, texel, height, ivec2(reach, 0)), off_chord(job, texel, height, ivec2(0, reach)));
            float diagonal = max(off_chord(job, texel, height, ivec2(reach)), off_chord(job, texel, height, ivec2(reach, -reach)));
            Measure here = Measure(max(straight, diagonal) * vec4(equal(ivec4(scale), ivec4(0, 1, 2, 3))), vec2(height));
            inside = merged(inside, here);
            if (point.y == 0) north = merged(north, here);
            if (point.x == 0) west = merged(west, here);
        }
    }
    found[INSIDE][thread] = inside;
    found[NORTH_EDGE][thread] = north;
    found[WEST_EDGE][thread] = west;
    barrier();

    if (thread < 3) {
        Measure all = NOTHING;
        for (int i = 0; i < THREADS; i++) all = merged(all, found[thread][i]);
        // Errors that strictly grow make the tessellation factor a continuous function of distance.
        all.error_m.x += 1e-6;
        for (int scale = 1; scale < 4; scale++) all.error_m[scale] = max(all.error_m[scale], 1.2 * all.error_m[scale - 1]);
        measures[measure_index(job.slot, patch_at, thread)] = all;
    }
}
