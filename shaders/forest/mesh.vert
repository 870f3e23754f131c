#version 460
#include "forest/mesh_out.glsl"
#include "forest/vertex.glsl"

layout(constant_id = 1) const int FORM = FORM_FULL;

void main() {
    Plant plant = plants[chosen[gl_InstanceIndex]];
    Placed vertex = placed(plant, gl_VertexIndex);
    position_and_openness = vec4(vertex.position, vertex.openness);
    normal = vertex.normal;
    uv = vertex.uv;
    traits = traits_of(plant, FORM);
    gl_Position = view.clip_from_relative * vec4(vertex.position, 1);
}
