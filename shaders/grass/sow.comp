#version 460
// Grows the tufts of one plot in each work group, as the ground's materials ask, and lights them.
#include "common/noise.glsl"
#include "decals/decals.glsl"
#include "grass/tuft.glsl"
#include "shadows/sunlit.glsl"
#include "terrain/cover.glsl"

layout(local_size_x = GROUP_SIDE * GROUP_SIDE) in;

struct Plot {
    // From the eye, and in the cells of the tile that it lies in.
    vec2 corner_m;
    vec2 corner_cells;
    vec2 cells_per_m;
    // The edge of the map.
    vec2 limit_cells;
    vec4 painting;
    int seed;
    int slot;
    // Its stretch of the tufts.
    int first;
    int count;
};

struct Meadow {
    // Buildings: three rows to a box from -1 to 1, in which nothing grows.
    mat3x4 clearings[CLEARING_CAPACITY];
    int clearing_count;
    // Up to this distance, it has all its tufts.
    float whole_m;
};

layout(binding = SLOT_JOBS) readonly buffer PlotBlock { Plot plots[]; };
layout(binding = SLOT_PARAMETERS) uniform MeadowBlock { Meadow meadow; };
layout(binding = SLOT_GROUND) uniform sampler2DArray baked;
layout(binding = SLOT_TUFTS) writeonly buffer TuftBlock { Tuft tufts[]; };

uvec2 halves(vec3 colour, float more) {
    return uvec2(packHalf2x16(colour.rg), packHalf2x16(vec2(colour.b, more)));
}

Tuft grown(Plot plot, int number) {
    // However many of the first points of the R2 sequence (Roberts, 2018) are taken, they cover the plot evenly.
    vec2 own = random2(ivec2(number), plot.seed), dice = 0.5 + 0.5 * random2(ivec2(plot.seed), number);
    vec2 within_m = PLOT_M * fract(number * vec2(0.7548777, 0.5698403) + random2(ivec2(0), plot.seed) + 0.02 * own);
    vec2 cells = plot.corner_cells + within_m * plot.cells_per_m;
    Tuft tuft = Tuft(vec3(0), 0, uvec2(0), uvec2(0), vec2(0), 0, hash(ivec2(number), plot.seed));
    tuft.root.xz = plot.corner_m + within_m;
    tuft.root.y = height_at(plot.slot, cells) + terrain.anchor_m.y;

    // A tuft sinks into the ground before it is dropped, and those that stay grow wider.
    float distance_m = length(tuft.root), far = max(distance_m / meadow.whole_m, 1), footprint = footprint_m(distance_m);
    float size = clamp(4 * (1 - number * far * far / PLOT_TUFTS), 0, 1) * smoothstep(0, 0.45, 1 - far / GRASS_REACH);
    bool is_barred = any(greaterThan(cells, plot.limit_cells)) || tuft.root.y < outdoors.water_y + 0.1;
    for (int i = 0; i < meadow.clearing_count; i++) {
        is_barred = is_barred || all(lessThan(abs(vec4(tuft.root, 1) * meadow.clearings[i]), vec3(1)));
    }
    if (is_barred || size == 0 || !in_view(tuft.root - vec3(0.6, 0, 0.6), tuft.root + 0.7)) return tuft;

    Ground ground = unpacked(textureLod(baked, vec3((cells + TILE_BORDER) / TILE_TEXELS, plot.slot), 0), tuft.root);
    Cover cover = cover_at(ground, tuft.root, plot.painting, cells, footprint);
    float thickness = cover.albedo_and_grass.a;
    if (dice.x >= 1.2 * thickness - 0.1) return tuft;

    vec2 drifts = mask_at(tuft.root, 13, 0.2);
    vec3 albedo = cover.albedo_and_grass.rgb * cover.tint * exp2(vec3(0.9, 0.6, 0.3) * (drifts.y + 0.25 * own.x));
    Decorated surface = decorated(albedo, tuft.root, ground.normal, vec3(0.1, 0, 0), vec3(0, 0, 0.1), 1);
    float sunlit = sun_visibility(tuft.root + vec3(0, 0.1, 0), ground.normal, distance_m, footprint);
    tuft.height_m = size * (0.12 + 0.2 * thickness) * exp2(2.2 * drifts.x) * (0.6 + 0.9 * dice.y * dice.y);
    tuft.albedo_and_sunlit = halves(surface.albedo, sunlit);
    tuft.glow_and_openness = halves(surface.glow, openness_of(ground) * sky_visibility(tuft.root));
    tuft.tilt = ground.normal.xz;
    tuft.width_m = max(0.012, 1.7 * footprint);
    return tuft;
}

void main() {
    Plot plot = plots[gl_WorkGroupID.x];
    for (int number = int(gl_LocalInvocationIndex); number < plot.count; number += GROUP_SIDE * GROUP_SIDE) {
        tufts[plot.first + number] = grown(plot, number);
    }
}
