#version 460
#include "props/vertex.glsl"

void main() {
    gl_Position = view.clip_from_relative * vec4(placed(choice(gl_InstanceIndex).object), 1);
}
