#version 460
#include "forest/vertex.glsl"

layout(location = 0) out vec3 uv_and_kind;

void main() {
    Object plant = choice(gl_InstanceIndex).object;
    Placed vertex = placed(plant, gl_VertexIndex);
    uv_and_kind = vec3(vertex.uv, plant.kind);
    gl_Position = view.clip_from_relative * vec4(vertex.position, 1);
}
