#version 460
// Bakes what the ground's look depends on into one texel a cell, so that drawing it takes one fetch:
//   rg  the normal's X and Z
//   b   hollowness: a half on even ground, more in gullies, less on ridges
//   a   variation: noise at every scale down to the texel
// The smaller mips are copies of the parent's, so a tile seen from afar is exactly the tile that it replaces.
#include "common/noise.glsl"
#include "terrain/job.glsl"

layout(local_size_x = GROUP_SIDE, local_size_y = GROUP_SIDE) in;
layout(binding = SLOT_HEIGHTS) uniform sampler2DArray heights;
layout(binding = SLOT_GROUND) uniform sampler2DArray ground;
layout(binding = SLOT_TARGET, rgba8) uniform writeonly image2DArray mip0;
layout(binding = SLOT_TARGET + 1, rgba8) uniform writeonly image2DArray mip1;
layout(binding = SLOT_TARGET + 2, rgba8) uniform writeonly image2DArray mip2;
layout(binding = SLOT_TARGET + 3, rgba8) uniform writeonly image2DArray mip3;

float height(TileJob job, ivec2 texel) {
    return texelFetch(heights, ivec3(clamp(texel, 0, TILE_TEXELS - 1), job.slot), 0).x;
}

// The octave of noise whose lattice is 2^`log_cells` cells of this level, with derivatives per lattice unit. It is
// the same field from whichever level it is asked for.
vec3 octave(TileJob job, ivec2 cell, int log_cells, int salt) {
    int scale = job.level + log_cells;
    vec2 at = (vec2(cell & ((1 << log_cells) - 1)) + 0.5) / float(1 << log_cells) + fract(scale * vec2(0.618, 0.414));
    return gradient_noise((cell >> log_cells) + ivec2(at), fract(at), 2 * scale + salt, -1);
}

// Below the data's resolution the heights are smooth, so small relief is added to the shading alone.
vec2 bump_slope(TileJob job, ivec2 cell) {
    vec2 slope = vec2(0);
    for (int log_cells = 1; log_cells <= -job.level; log_cells++) slope += octave(job, cell, log_cells, 1).yz;
    return slope;
}

void main() {
    TileJob job = jobs[gl_WorkGroupID.z];
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), cell = cell_of(job, texel);
    bool is_root = job.parent_slot < 0;
    vec2 in_parent = (corner_in_parent(job) + (texel + 0.5) / 2) / TILE_TEXELS;
    vec4 inherited = is_root ? vec4(0.5) : textureLod(ground, vec3(in_parent, job.parent_slot), 0);

    vec4 corners = vec4(height(job, texel), height(job, texel + ivec2(1, 0)), height(job, texel + ivec2(0, 1)), height(job, texel + 1));
    vec2 slope = vec2(corners.y - corners.x + corners.w - corners.z, corners.z - corners.x + corners.w - corners.y) / (2 * job.spacing_m);
    float steepness = length(slope), spacing_m = 0.5 * (job.spacing_m.x + job.spacing_m.y);

    // Each level adds the bend at its own scale to its parent's, which sums to about the angle of the horizon.
    vec4 ring = vec4(height(job, texel + ivec2(-1, -1)), height(job, texel + ivec2(2, -1)),
                     height(job, texel + ivec2(-1, 2)), height(job, texel + ivec2(2, 2)));
    float bend = dot(ring - corners, vec4(0.25)) / (spacing_m * (1 + 0.5 * steepness));
    float hollowness = inherited.b + 0.4 * bend / (1 + 2 * abs(bend));

    // Patches of some tens of metres stand out most.
    float variation = inherited.a + 0.13 / (1 + 0.25 * abs(log2(spacing_m / 12))) * octave(job, cell, 1, 0).x;

    slope += mix(0.018, 0.085, smoothstep(0.35, 0.9, steepness)) * bump_slope(job, cell);
    vec4 baked = vec4(0.5 - 0.5 * slope * inversesqrt(1 + dot(slope, slope)), hollowness, variation);
    imageStore(mip0, ivec3(texel, job.slot), baked);

    for (int mip = 1; mip < GROUND_MIPS; mip++) {
        if (((texel.x | texel.y) & ((1 << mip) - 1)) != 0) break;
        ivec3 at = ivec3(texel >> mip, job.slot);
        vec4 copy = is_root ? baked : texelFetch(ground, ivec3((corner_in_parent(job) >> (mip - 1)) + at.xy, job.parent_slot), mip - 1);
        if (mip == 1) imageStore(mip1, at, copy);
        if (mip == 2) imageStore(mip2, at, copy);
        if (mip == 3) imageStore(mip3, at, copy);
    }
}
