// The vertices of all models.
#include "objects/chosen.glsl"

// Plain floats, since a struct with a vec3 in it would be padded.
struct PropVertex {
    float position[3];
    float uvs[4];
    // A byte each: the square roots of the colour, and alpha.
    uint colour;
    // Sixteen bits for each of the normal's parts, then a byte each for metalness and roughness.
    uint normal_and_finish[2];
};

layout(binding = SLOT_VERTICES) readonly buffer VertexBlock { PropVertex vertices[]; };

#define VERTEX vertices[gl_VertexIndex]

vec3 placed(Object object) {
    precise vec3 position = relative(object.position) + object.scale * turned(object.turn, vec3(VERTEX.position[0], VERTEX.position[1], VERTEX.position[2]));
    return position;
}
