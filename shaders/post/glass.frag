#version 460
// The scene has been dimmed by all the glass that covers it, and its alpha says by how much. The rest is the mean colour
// of those layers, in whatever order they came (McGuire and Bavoil, "Weighted Blended Order-Independent Transparency", 2013).
#include "common/constants.glsl"

// The sums of the see-through colours, each times its alpha, and of the alphas.
layout(binding = SLOT_SOURCE) uniform sampler2D glass;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    vec4 sums = texelFetch(glass, ivec2(gl_FragCoord.xy), 0);
    colour = sums / max(sums.a, 1e-4);
}
