#version 460
// A grid around the eye whose cells grow with distance, cut to the water in view.
#include "water/waves.glsl"

layout(location = 0) out vec3 position;

const float GROWTH = 0.085;

void main() {
    vec2 cell = vec2(gl_VertexIndex % (WATER_CELLS + 1), gl_VertexIndex / (WATER_CELLS + 1)) - WATER_CELLS / 2;
    vec2 out_m = (2.5 + 6 * outdoors.waves_m) * (exp(GROWTH * abs(cell)) - 1);
    position.xz = clamp(sign(cell) * mix(out_m, vec2(1e12), equal(abs(cell), vec2(WATER_CELLS / 2))), area_m.xy, area_m.zw);
    position.y = outdoors.water_y;
    // Level at the rim, and beside an eye that is about to dip, which is then wholly on one side or the other.
    float far = max(abs(cell.x), abs(cell.y)) / (WATER_CELLS / 2), clear = length(position) / (0.1 + 6 * outdoors.waves_m);
    position.y += waves(position, GROWTH * (2.5 + length(position.xz))).x * smoothstep(0.2, 1, clear) * (1 - smoothstep(0.8, 0.97, far));
    gl_Position = view.clip_from_relative * vec4(position, 1);
}
