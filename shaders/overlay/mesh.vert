#version 460
#include "common/constants.glsl"

// egui's vertices: a position in points, texture coordinates, and a premultiplied sRGB colour.
layout(binding = SLOT_VERTICES) readonly buffer VertexBlock { uint words[]; };
// The corner and size of the viewport, in points.
layout(binding = SLOT_VIEW) uniform AreaBlock { vec4 area; };

layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;

void main() {
    int first = 5 * gl_VertexIndex;
    uv = uintBitsToFloat(uvec2(words[first + 2], words[first + 3]));
    tint = unpackUnorm4x8(words[first + 4]);
    gl_Position = vec4(2 * (uintBitsToFloat(uvec2(words[first], words[first + 1])) - area.xy) / area.zw - 1, 0, 1);
}
