#version 460
// One triangle over the whole target, at the far plane, with the direction of each corner.
#include "common/view.glsl"

layout(location = 0) out vec3 ray;

void main() {
    gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);
    // The projection's rows are the camera's axes, each divided by half the picture's extent.
    mat4 rows = transpose(view.clip_from_relative);
    vec3 right = rows[0].xyz / dot(rows[0], rows[0]), down = rows[1].xyz / dot(rows[1], rows[1]);
    ray = rows[3].xyz + gl_Position.x * right + gl_Position.y * down;
}
