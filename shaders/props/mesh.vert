#version 460
#include "props/vertex.glsl"

layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec3 albedo;
layout(location = 3) flat out vec4 share_and_finish;

void main() {
    Choice prop = choice(gl_InstanceIndex);
    PropVertex vertex = vertices[gl_VertexIndex];
    position = placed(prop.object, vertex);
    normal = turned(prop.object.turn, vec3(vertex.normal[0], vertex.normal[1], vertex.normal[2]));
    albedo = unpackUnorm4x8(vertex.colour).rgb;
    albedo *= albedo;
    share_and_finish = vec4(prop.share, unpackUnorm4x8(vertex.finish).xy);
    gl_Position = view.clip_from_relative * vec4(position, 1);
}
