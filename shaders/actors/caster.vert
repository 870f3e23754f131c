#version 460
#include "actors/moving.glsl"

void main() {
    gl_Position = view.clip_from_relative * vec4(placed().position, 1);
}
