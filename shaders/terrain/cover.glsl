// Which materials cover a point of the ground: what is painted there, and under that the rules.
#include "common/view.glsl"
#include "terrain/surface.glsl"

struct Rule {
    // Its limits on steepness, height, moisture and patchiness, as two lines that are positive within them.
    vec4 rise;
    vec4 rise_offset;
    vec4 fall;
    vec4 fall_offset;
    // The material's, repeated here to save a dependent read.
    vec4 albedo_and_grass;
    // How much further it reaches in hollows, and where the variation is high.
    vec2 drift;
    int material;
};

struct GroundMaterial {
    // The means of its pictures.
    vec4 albedo_and_grass;
    float roughness;
    float size_m;
    bool is_fractal;
};

struct Rules {
    // From the topmost down.
    Rule list[RULE_CAPACITY];
    GroundMaterial materials[MATERIAL_CAPACITY];
};

layout(binding = SLOT_RULES) uniform RulesBlock { Rules rules; };
layout(binding = SLOT_MASK) uniform sampler2D mask_texture;
layout(binding = SLOT_PAINT) uniform usampler2DArray paint;
layout(binding = SLOT_TINT) uniform sampler2DArray tint;

layout(constant_id = 1) const int RULE_COUNT = 1;
layout(constant_id = 2) const bool HAS_PAINT = false;
layout(constant_id = 3) const bool HAS_TINT = false;

// A baked texel, unpacked.
struct Ground {
    vec3 normal;
    float hollowness;
    float variation;
    float height_m;
};

Ground unpacked(vec4 baked, vec3 position) {
    vec2 tilt = 2 * baked.rg - 1;
    vec3 normal = vec3(tilt.x, sqrt(max(1 - dot(tilt, tilt), 1e-4)), tilt.y);
    return Ground(normal, baked.b - 0.5, baked.a - 0.5, position.y - terrain.anchor_m.y);
}

// The share of the sky that the ground nearby leaves.
float openness_of(Ground ground) {
    return clamp(0.98 - 1.1 * ground.hollowness, 0.35, 1);
}

struct Cover {
    // The mean of all the materials, which is all that shows from afar.
    vec4 albedo_and_grass;
    // The three with the largest shares, each as its share above its number's five bits.
    ivec3 heaviest;
    vec3 tint;
};

void add(inout Cover cover, int material, vec4 albedo_and_grass, float share) {
    int key = int(share * 65535) << 5 | material;
    cover.albedo_and_grass += share * albedo_and_grass;
    cover.heaviest = max(cover.heaviest, ivec3(key, min(cover.heaviest.xy, key)));
}

// The alpha mask, twice, from about -0.5 to 0.5.
vec2 mask_at(vec3 position, float period_m, float footprint) {
    return textureLod(mask_texture, level_uv(position, vec2(0.8, 0.6), period_m), log2(footprint / period_m * textureSize(mask_texture, 0).x)).rg - 0.5;
}

// Adds what is painted at these texels, and returns the share that is not. It is the materials' shares that are
// interpolated, never their numbers, so nothing shows between two materials but those two.
float add_paint(inout Cover cover, vec2 at, float slot) {
    vec2 whole = floor(at), t = at - whole;
    ivec4 texels = ivec4(textureGather(paint, vec3((whole + 1) / TILE_TEXELS, slot)));
    ivec4 under = texels & 31, over = texels >> 5 & 31;
    vec4 nearness = vec4(1 - t.x, t.x, t.x, 1 - t.x) * vec4(t.y, t.y, 1 - t.y, 1 - t.y);
    vec4 of_over = nearness * (texels >> 10) / 63, of_under = nearness - of_over;
    float open = 1;
    for (int last = 32;;) {
        ivec4 left = max(under * ivec4(lessThan(under, ivec4(last))), over * ivec4(lessThan(over, ivec4(last))));
        last = max(max(left.x, left.y), max(left.z, left.w));
        if (last == 0) return max(open, 0);
        float share = dot(of_under, vec4(equal(under, ivec4(last)))) + dot(of_over, vec4(equal(over, ivec4(last))));
        add(cover, last - 1, rules.materials[last - 1].albedo_and_grass, share);
        open -= share;
    }
}

// `painting` is a quadrant's, and `cells` are those of its tile.
Cover cover_at(Ground ground, vec3 position, vec4 painting, vec2 cells, float footprint) {
    // Noise at every scale keeps a wide field of one material from looking like paint.
    Cover cover = Cover(vec4(0), ivec3(0), exp2(ground.variation * vec3(-1.25, -1.1, -0.9)));
    float open = 1;
    if (painting.w >= 0) {
        vec2 at = cells * painting.x + painting.yz;
        if (HAS_TINT) cover.tint *= textureLod(tint, vec3((at + 0.5) / TILE_TEXELS, painting.w), 0).rgb;
        // The mask pushes borders about by up to half a texel, so that they do not follow the grid.
        if (HAS_PAINT) open = add_paint(cover, at + 1.5 * mask_at(position, 23, footprint), painting.w);
    }

    // Hollows and shaded slopes stay moist. Ridges and sunny slopes dry out.
    float moisture = 2.2 * ground.hollowness - 2 * ground.variation - 0.45 * ground.normal.z;
    vec4 site = vec4(length(ground.normal.xz), ground.height_m, moisture, ground.variation);
    for (int i = 0; i < RULE_COUNT; i++) {
        Rule rule = rules.list[i];
        vec4 within = min(site * rule.rise + rule.rise_offset, site * rule.fall + rule.fall_offset);
        float reach = min(min(within.x, within.y), min(within.z, within.w)) + dot(rule.drift, vec2(ground.hollowness, ground.variation));
        if (reach <= -1 || open == 0) continue;
        float share = open * smoothstep(-1, 1, reach);
        add(cover, rule.material, rule.albedo_and_grass, share);
        open -= share;
    }
    return cover;
}
