// What the ground looks like: grass, then loose stones, rock and snow over it, by slope, height and hollowness.
// From afar each material is its mean colour. Its texture is fetched only where it is near enough to show.
#include "common/filter.glsl"
#include "terrain/material_ids.glsl"
#include "terrain/surface.glsl"

layout(binding = SLOT_MATERIALS) uniform sampler2DArray materials;

// A baked texel, unpacked.
struct Ground {
    vec3 normal;
    float hollowness;
    float variation;
    float height_m;
    // On the map. Too coarse far from the origin for anything but broad features.
    vec2 xz_m;
};

// A position in the materials' repeating space, with its screen derivatives and the width of a pixel there.
struct Spot {
    vec3 at, dx, dy;
    float footprint_m;
};

// A material's texel, each part about zero: brightness, the change to the normal, and height.
struct Grain {
    float tone;
    vec3 bump;
    float height;
};

struct Look {
    vec3 albedo;
    vec3 bump;
};

// How much is left of a texture that repeats every `period_m`. It goes before the repeats can be seen.
float nearness(Spot spot, float period_m) {
    return 1 - smoothstep(period_m / 60, period_m / 24, spot.footprint_m);
}

// Adds the material as projected onto the plane of the axes `u` and `v`.
void project(inout Grain grain, Spot spot, int material, float period_m, vec3 u, vec3 v, float weight) {
    if (weight <= 0) return;
    mat2x3 plane = mat2x3(u, v) * (MATERIAL_TEXELS / period_m);
    vec4 texel = anisotropic(materials, material, vec2(MATERIAL_TEXELS), spot.at * plane, spot.dx * plane, spot.dy * plane, 1);
    texel = weight * (2 * texel - 1);
    grain.tone += texel.r;
    grain.bump += texel.g * u + texel.b * v;
    grain.height += texel.a;
}

const vec3 X = vec3(1, 0, 0), Y = vec3(0, 1, 0), Z = vec3(0, 0, 1);

Grain from_above(Spot spot, int material, float period_m) {
    Grain grain = Grain(0, vec3(0), 0);
    project(grain, spot, material, period_m, X, Z, nearness(spot, period_m));
    return grain;
}

void project_all_ways(inout Grain grain, Spot spot, int material, float period_m, vec3 weights) {
    weights *= nearness(spot, period_m);
    project(grain, spot, material, period_m, X, Z, weights.y);
    project(grain, spot, material, period_m, Z, Y, weights.x);
    project(grain, spot, material, period_m, X, Y, weights.z);
}

// Triplanar, with sharp weights so that most pixels need one projection. Rock looks alike at every size, so it is
// drawn at the two of 1.5, 6, 24, 96 and 384 m that suit the distance.
Grain rock_grain(Spot spot, vec3 normal) {
    vec3 facing = abs(normal);
    vec3 weights = max(facing - 0.8 * max(facing.x, max(facing.y, facing.z)), 0);
    weights /= weights.x + weights.y + weights.z;
    float size = clamp(0.5 * log2(spot.footprint_m * 450 / 1.5), 0, 4), period_m = 1.5 * exp2(2 * floor(size));
    vec2 shares = normalize(vec2(1 - fract(size), fract(size)));
    Grain grain = Grain(0, vec3(0), 0);
    project_all_ways(grain, spot, ROCK, period_m, shares.x * weights);
    project_all_ways(grain, spot, ROCK, 4 * period_m, shares.y * weights);
    return grain;
}

// Lays a material under those already there. It begins where `reach` is -1 and is whole at 1, and its high points
// come through first.
void lay(inout Look look, inout float open, float reach, vec3 albedo, Grain grain) {
    float share = open * smoothstep(-0.5, 0.5, reach + 0.5 * clamp(grain.height, -1, 1));
    look.albedo += share * albedo * max(1 + grain.tone, 0.1);
    look.bump += share * grain.bump;
    open -= share;
}

Look ground_materials(Ground ground, Spot spot) {
    float steep = length(ground.normal.xz), hollow = ground.hollowness, varied = ground.variation;
    // From 0 in the valleys to 1 on the summits. Low hills never reach the snow.
    float alpine = (ground.height_m - terrain.low_m) / max(terrain.high_m - terrain.low_m, 1300);
    float snow = min(alpine - 0.74 + 0.55 * hollow + 0.25 * varied - 0.08 * ground.normal.z, 0.6 * (0.5 + 0.36 * alpine - steep + 0.55 * hollow)) * 45;
    float rock = (steep - 0.66 + 0.2 * alpine * alpine - 0.4 * hollow + 0.35 * varied) * 14;
    float stones = (0.62 * steep + 0.7 * alpine * alpine - 0.58 + 0.15 * hollow + 0.45 * varied) * 8;

    Look look = Look(vec3(0), vec3(0));
    float open = 1;
    if (snow > -1) lay(look, open, snow, vec3(0.8, 0.83, 0.88), from_above(spot, SNOW, 6));
    if (open > 0 && rock > -1) {
        Grain grain = rock_grain(spot, ground.normal);
        // Beds some tens of metres thick, each of its own shade, dipping a little and showing only in cliffs.
        float bed = (ground.height_m + dot(ground.xz_m, vec2(0.21, 0.09))) / 37 + 2.4 * varied + 0.3 * grain.height;
        float banding = sin(2.3 * bed + 2 * sin(1.3 * bed)) * (0.6 * sin(7.9 * bed) + 0.7) * smoothstep(0.6, 0.85, steep);
        float pale = 0.45 - 1.2 * varied - 0.8 * hollow + 0.11 * banding * nearness(spot, 400);
        lay(look, open, rock, mix(vec3(0.06, 0.063, 0.066), vec3(0.235, 0.21, 0.17), clamp(pale, 0, 1)), grain);
    }
    if (open > 0 && stones > -1) {
        vec3 albedo = mix(vec3(0.13, 0.1, 0.065), vec3(0.21, 0.19, 0.16), clamp(alpine + hollow - varied, 0, 1));
        lay(look, open, stones, albedo, from_above(spot, STONES, 4));
    }
    if (open > 0) {
        Grain grain = from_above(spot, GRASS, 3);
        // Hollows and shaded slopes stay moist, and grow dark and thick. Ridges and sunny slopes dry to straw.
        float dry = 0.25 + 0.45 * alpine - 1.5 * hollow + 1.1 * varied + 0.45 * ground.normal.z + 0.2 * grain.height;
        vec3 green = mix(vec3(0.028, 0.052, 0.024), vec3(0.08, 0.112, 0.036), smoothstep(-0.3, 0.3, dry));
        lay(look, open, 1, mix(green, vec3(0.185, 0.155, 0.07), smoothstep(0.25, 1, dry)), grain);
    }
    return look;
}

// The plain alternative: a colour for each height, as in an atlas.
Look ground_palette(Ground ground) {
    float rise = 4 * (ground.height_m - terrain.low_m) / max(terrain.high_m - terrain.low_m, 1e-6);
    vec3 albedo = mix(vec3(0.04, 0.14, 0.05), vec3(0.2, 0.28, 0.07), clamp(rise, 0, 1));
    albedo = mix(albedo, vec3(0.4, 0.3, 0.12), clamp(rise - 1, 0, 1));
    albedo = mix(albedo, vec3(0.22, 0.13, 0.09), clamp(rise - 2, 0, 1));
    return Look(mix(albedo, vec3(0.75), clamp(rise - 3, 0, 1)), vec3(0));
}
