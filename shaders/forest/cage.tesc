#version 460
// Cuts each edge of a cage's quad by its length on the screen, and by how much it has to bend.
#include "forest/vertex.glsl"

layout(vertices = 1) out;
layout(binding = SLOT_QUADS) readonly buffer QuadBlock { uvec4 quads[]; };

layout(location = 0) in ivec2 instance_and_quad[];
layout(location = 0) patch out vec4 corners[4];
layout(location = 4) patch out vec3 normals[4];
layout(location = 8) patch out vec2 uvs[4];
layout(location = 12) patch out vec4 plant_traits;

// An arc of this length and turn, cut in n, strays about length * turn / (8 n²) from the true one.
const float ERROR_PX = 0.4;

// Both quads along an edge see these two corners, so their shared edge cannot crack.
float edge_level(Placed a, Placed b) {
    precise vec3 along = b.position - a.position, turn = b.normal - a.normal, middle = 0.5 * (a.position + b.position);
    precise float length_px = length(along) / max(footprint_m(length(middle)), 1e-6);
    precise float level = sqrt(length_px * length(turn) / (8 * ERROR_PX));
    return clamp(level, 1, CAGE_MAX_LEVEL);
}

void main() {
    Object plant = choice(instance_and_quad[0].x).object;
    uvec4 quad = quads[instance_and_quad[0].y];
    Placed corner[4];
    vec3 low = vec3(1e30), high = -low;
    for (int i = 0; i < 4; i++) {
        corner[i] = placed(plant, quad[i]);
        corners[i] = vec4(corner[i].position, corner[i].openness);
        normals[i] = corner[i].normal;
        uvs[i] = corner[i].uv;
        low = min(low, corner[i].position);
        high = max(high, corner[i].position);
    }
    plant_traits = traits_of(choice(instance_and_quad[0].x));

    float bulge = 0.3 * distance(low, high);
    vec4 outer = vec4(0);
    if (in_view(low - bulge, high + bulge)) {
        outer = vec4(edge_level(corner[0], corner[3]), edge_level(corner[0], corner[1]),
                     edge_level(corner[1], corner[2]), edge_level(corner[3], corner[2]));
    }
    gl_TessLevelOuter = float[](outer.x, outer.y, outer.z, outer.w);
    gl_TessLevelInner = float[](max(outer.y, outer.w), max(outer.x, outer.z));
}
