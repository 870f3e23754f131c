#version 460
// Each instance covers a run of a cascade's blocks.
#include "common/constants.glsl"

// Its first column, the column after its last, its row, and the cascade.
layout(binding = SLOT_JOBS) readonly buffer RunBlock { ivec4 runs[]; };

layout(location = 0) flat out int cascade;

void main() {
    ivec4 run = runs[gl_InstanceIndex];
    int corner = gl_VertexIndex % 3 + gl_VertexIndex / 3;
    cascade = run.w;
    gl_Position = vec4(vec2(run[corner & 1], run.z + corner / 2) * (2.0 * CASCADE_BLOCK / CASCADE_TEXELS) - 1, 0, 1);
}
