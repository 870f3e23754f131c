#version 460

layout(location = 0) in vec2 from_centre;
layout(location = 1) flat in vec3 peak;
layout(location = 0) out vec4 colour;

void main() {
    colour = vec4(peak * exp(-1.3 * dot(from_centre, from_centre)), 0);
}
