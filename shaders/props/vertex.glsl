// The vertices of all models.
#include "objects/chosen.glsl"

// Plain floats, since a struct with a vec3 in it would be padded.
struct PropVertex {
    float position[3];
    float normal[3];
    // The square roots of the colour, and the metalness and roughness, in a byte each.
    uint colour;
    uint finish;
};

layout(binding = SLOT_VERTICES) readonly buffer VertexBlock { PropVertex vertices[]; };

vec3 placed(Object object, PropVertex vertex) {
    return relative(object.position) + object.scale * turned(object.turn, vec3(vertex.position[0], vertex.position[1], vertex.position[2]));
}
