#version 460
// A far plant or model is one card that faces the viewer. src/render/objects/impostors.rs frames the atlas's views alike.
#include "forest/plant.glsl"

// In the card, from -1 to 1, Y down.
layout(location = 0) out vec2 corner;
layout(location = 1) flat out vec4 traits;
// The view's column and row in the atlas, with fractions; the card's half height; and half the atlas's depth.
layout(location = 2) flat out vec4 frame;
// The card's middle, and its half width.
layout(location = 3) flat out vec4 middle;
layout(location = 4) flat out vec3 to_viewer;
// Of the plant.
layout(location = 5) flat out float half_height_m;

void main() {
    Object plant = choice(gl_VertexIndex >> 2).object;
    vec2 half_m = plant.scale * vec2(kinds[plant.kind].radius_m, 0.5 * kinds[plant.kind].height_m);
    middle = vec4(relative(plant.position) + vec3(0, plant.scale * kinds[plant.kind].base_m + half_m.y, 0), half_m.x);
    traits = traits_of(choice(gl_VertexIndex >> 2));
    traits.z = kinds[plant.kind].portrait;

    mat4 rows = transpose(view.clip_from_relative);
    bool is_parallel = rows[3].w == 1;
    to_viewer = normalize((is_parallel ? rows[2].xyz : -middle.xyz) + vec3(0, 0, 1e-5));
    vec3 right = normalize(vec3(to_viewer.z, 0, -to_viewer.x)), down = cross(right, to_viewer);
    float level = length(to_viewer.xz), half_card_m = half_m.y * level + half_m.x * abs(to_viewer.y);
    vec3 local = turned(plant.turn * vec2(1, -1), to_viewer);
    float column = atan(local.x, local.z) / radians(360.0 / IMPOSTOR_COLUMNS) + IMPOSTOR_COLUMNS;
    float row = clamp(atan(to_viewer.y, level) / radians(IMPOSTOR_ROW_DEGREES), 0, IMPOSTOR_ROWS - 1);
    frame = vec4(column, row, half_card_m, length(half_m));
    half_height_m = half_m.y;

    corner = vec2(gl_VertexIndex & 1, (gl_VertexIndex >> 1) & 1) * 2 - 1;
    vec3 position = middle.xyz + right * (corner.x * half_m.x) + down * (corner.y * half_card_m);
    // A card can only shear with the wind, where a mesh bends.
    position += plant.scale * kinds[plant.kind].sway * blown(plant, vec3(0, kinds[plant.kind].height_m, 0), 0) * (0.4 - 0.55 * corner.y);
    // The card stands up along the trunk: from above, its top is nearer than its foot.
    float slant = 1 / max(level, 0.67);
    // In perspective its lower edge stands for the foot, but also for any low branches, which are much nearer.
    float recess = is_parallel ? corner.y : min(corner.y, 1 - 0.6 * kinds[plant.kind].skirt);
    position -= to_viewer * (recess * half_card_m * to_viewer.y * slant);
    // Sliding it along the rays changes only its depth, and puts it in front of the crown.
    if (!is_parallel) position *= max(1 - 1.6 * half_m.x * slant / length(middle.xyz), 0.5);
    gl_Position = view.clip_from_relative * vec4(position, 1);
}
