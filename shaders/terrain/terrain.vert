#version 460
// A patch has one control point, which only says which patch it is.

layout(location = 0) out ivec2 instance_and_patch;

void main() {
    instance_and_patch = ivec2(gl_InstanceIndex, gl_VertexIndex);
}
