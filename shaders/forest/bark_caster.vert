#version 460
#include "forest/vertex.glsl"

void main() {
    gl_Position = view.clip_from_relative * vec4(placed(choice(gl_InstanceIndex).object, gl_VertexIndex).position, 1);
}
