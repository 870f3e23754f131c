// The vertices of all models.
#include "common/view.glsl"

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
#define VEC3(floats) vec3(floats[0], floats[1], floats[2])
#define NORMAL(words) vec3(unpackSnorm2x16(words[0]), unpackSnorm2x16(words[1]).x)

// A vertex of one of a draw's instances. Its position is relative to the eye.
struct Placed {
    vec3 position;
    vec3 normal;
    // Of the pixels.
    vec2 share;
};
