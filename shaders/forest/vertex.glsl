// The vertices of all kinds' meshes, and what a vertex hands on to the pixels.
#include "forest/plant.glsl"

// Plain floats, since a struct with a vec3 in it would be padded.
struct Vertex {
    float position[3];
    float openness;
    float normal[3];
    float looseness;
    float uv[2];
};

layout(binding = SLOT_VERTICES) readonly buffer VertexBlock { Vertex vertices[]; };

struct Placed {
    vec3 position;
    float openness;
    vec3 normal;
    vec2 uv;
};

Placed placed(Object plant, uint i) {
    vec3 at = vec3(vertices[i].position[0], vertices[i].position[1], vertices[i].position[2]);
    vec3 normal = vec3(vertices[i].normal[0], vertices[i].normal[1], vertices[i].normal[2]);
    precise vec3 position = relative(plant.position) + plant.scale * (turned(plant.turn, at) + blown(plant, at, vertices[i].looseness));
    return Placed(position, vertices[i].openness, turned(plant.turn, normal), vec2(vertices[i].uv[0], vertices[i].uv[1]));
}
