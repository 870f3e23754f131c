#version 460
// A patch has one control point, which only says which quad of which plant it is.

layout(location = 0) out ivec2 instance_and_quad;

void main() {
    instance_and_quad = ivec2(gl_InstanceIndex, gl_VertexIndex);
}
