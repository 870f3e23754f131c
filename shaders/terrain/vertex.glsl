// The evaluation stage, for the view and for shadows alike.
#include "common/view.glsl"
#include "terrain/surface.glsl"

// U runs east and V south, as X and Y do on a map; so anticlockwise in the domain is anticlockwise from above.
layout(quads, fractional_even_spacing, ccw) in;

layout(location = 0) patch in ivec4 tile;
layout(location = 1) patch in vec4 first_and_limit;
layout(location = 2) patch in vec4 seam_cells;
layout(location = 3) patch in vec4 tile_painting;

// Sets gl_Position, and gives the vertex relative to the eye and in cells of its tile.
void place_vertex(out vec3 position, out vec2 cells) {
    vec2 uv = gl_TessCoord.xy;
    vec4 on_seam = seam_cells * vec4(uv.x == 0, uv.y == 0, uv.x == 1, uv.y == 1);
    vec2 steps = on_seam.yx + on_seam.wz;
    vec2 snapped = round(round(uv * steps) * (PATCH_CELLS / max(steps, 1)));
    precise vec2 at = first_and_limit.xy + mix(uv * PATCH_CELLS, snapped, greaterThan(steps, vec2(0)));

    cells = min(at, first_and_limit.zw);
    position.xz = relative_xz(tile.xy, tile.z, cells);
    position.y = height_at(tile.w, at) + terrain.anchor_m.y;
    precise vec4 clip = view.clip_from_relative * vec4(position, 1);
    gl_Position = clip;
}
