#version 460
// egui blends sRGB values as they are, which is what the picture holds by now.
#include "common/constants.glsl"

layout(binding = SLOT_SOURCE) uniform sampler2D image;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 colour;

void main() {
    colour = tint * texture(image, uv);
}
