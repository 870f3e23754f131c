#version 460

// At a sample's own place: a pixel's centre may lie far off so thin a triangle.
layout(location = 0) centroid in vec4 lit;
layout(location = 0) out vec4 colour;

void main() {
    colour = lit;
}
