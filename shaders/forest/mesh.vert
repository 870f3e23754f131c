#version 460
#include "forest/mesh_out.glsl"
#include "forest/vertex.glsl"

void main() {
    Object plant = choice(gl_InstanceIndex).object;
    Placed vertex = placed(plant, gl_VertexIndex);
    position_and_openness = vec4(vertex.position, vertex.openness);
    normal = vertex.normal;
    uv = vertex.uv;
    traits = traits_of(choice(gl_InstanceIndex));
    gl_Position = view.clip_from_relative * vec4(vertex.position, 1);
}
