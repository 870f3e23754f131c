#version 460
// Copies the shadows of what stands still.
#include "common/constants.glsl"

layout(binding = SLOT_SOURCE) uniform sampler2DArray kept;

layout(location = 0) flat in int cascade;

void main() {
    gl_FragDepth = texelFetch(kept, ivec3(gl_FragCoord.xy, cascade), 0).r;
}
