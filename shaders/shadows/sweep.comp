#version 460
// Terrain shadows without geometry. Each invocation walks one line away from the sun, carrying the height of the
// shadow's upper surface, and stores it with the distance to the ridge that casts it. The idea is the line sweep of
// Timonen and Westerholm ("Scalable Height Field Self-Shadowing", 2010), for one direction and with no hull to keep.
#include "common/constants.glsl"

layout(local_size_x = GROUP_SIDE * GROUP_SIDE) in;

// Each matrix, from the right, takes this window's (u, v, 1, 0) to other coordinates from 0 to 1.
struct SweepJob {
    mat2x4 heights_from_sweep;
    mat2x4 coarser_from_sweep;
    // The part of the heights image that is in use.
    vec4 heights_area;
    // How far a ray falls in one step, as a share of the range of heights.
    float drop;
    // One step, as a share of the longest distance that is stored.
    float stride;
    int layer;
    bool has_coarser;
};

layout(binding = SLOT_JOBS) uniform JobBlock { SweepJob job; };
layout(binding = SLOT_SOURCE) uniform sampler2DArray heights;
layout(binding = SLOT_SWEEP) uniform sampler2DArray coarser;
layout(binding = SLOT_TARGET, rg16) uniform writeonly image2DArray sweep;

// Heights are fetched this many steps ahead, so that a GPU waits for them together and not one by one.
const int BATCH = 8;

vec4 sweep_uv(int along) {
    return vec4((vec2(gl_GlobalInvocationID.x, along) + 0.5) / SWEEP_TEXELS, 1, 0);
}

void main() {
    vec2 shadow = vec2(-1, 0);
    bool entered = false;
    for (int first = 0; first < SWEEP_TEXELS; first += BATCH) {
        float ahead[BATCH];
        for (int i = 0; i < BATCH; i++) {
            vec2 at = sweep_uv(first + i) * job.heights_from_sweep;
            float height = textureLod(heights, vec3(at, job.layer), 0).x;
            ahead[i] = at == clamp(at, job.heights_area.xy, job.heights_area.zw) ? height : -1;
        }
        for (int i = 0; i < BATCH; i++) {
            // What lies between this window and the sun has been swept at a lower resolution.
            if (job.has_coarser && !entered) {
                shadow = textureLod(coarser, vec3(sweep_uv(first + i) * job.coarser_from_sweep, job.layer + 1), 0).rg;
            }
            entered = entered || ahead[i] >= 0;
            imageStore(sweep, ivec3(gl_GlobalInvocationID.x, first + i, job.layer), vec4(shadow, 0, 0));
            shadow = (ahead[i] >= shadow.x ? vec2(ahead[i], 0) : shadow) + vec2(-job.drop, job.stride);
        }
    }
}
