// What the ground looks like. From afar it is its materials' mean colour. The pictures of the two heaviest are
// fetched only where they are near enough to show.
#include "common/filter.glsl"
#include "terrain/cover.glsl"

// Albedo and height; and roughness, with the normal's V in green and its U in alpha.
layout(binding = SLOT_MATERIALS) uniform sampler2DArray material_colours;
layout(binding = SLOT_SURFACES) uniform sampler2DArray material_surfaces;

// Of two things that meet, the higher wins by a factor of two for each this much of height.
const float HEIGHT_DOUBLING = 0.07;
// A fractal is drawn at two sizes, this far apart, and the smaller repeats at most every so many pixels.
const float FRACTAL_STEP = 3.7, FRACTAL_PX = 520;

struct Spot {
    vec3 position, dx, dy;
    float footprint_m;
};

// Each part but the height is a difference from the material's mean.
struct Grain {
    vec4 albedo_and_height;
    vec4 bump_and_roughness;
};

struct Look {
    vec3 albedo;
    vec3 bump;
    float roughness;
    // Less than 1 in the crevices.
    float openness;
};

// How much is left of a material's pictures.
float nearness(int material, float footprint_m) {
    GroundMaterial it = rules.materials[material];
    return it.is_fractal ? 1 : 1 - smoothstep(it.size_m / 50, it.size_m / 20, footprint_m);
}

// Projects from above, and on steep ground from the east or west and the north or south. Those two lean back by 20
// degrees, so that no slope is more than 47 degrees from its projection, and nothing stretches by 1.5.
Grain projected(Spot spot, vec3 normal, int material, float roughness, float period_m, vec2 offset) {
    const vec2 LEAN = vec2(0.94, 0.342);
    normal.y = max(normal.y, 1e-3);
    vec3 weights = vec3(abs(normal.xz) * LEAN.x + normal.y * LEAN.y, 1.1 * normal.y);
    weights = max(weights - 0.93 * max(weights.x, max(weights.y, weights.z)), 0);
    weights /= weights.x + weights.y + weights.z;
    Grain sum = Grain(vec4(0), vec4(0));
    for (int i = 0; i < 3 && weights != vec3(0); i++) {
        vec3 axis = weights.z > 0 ? vec3(0, 0, 1) : weights.x > 0 ? vec3(1, 0, 0) : vec3(0, 1, 0);
        float weight = dot(weights, axis), side = textureSize(material_colours, 0).x;
        weights *= 1 - axis;
        vec2 out_of = axis.xy * sign(normal.xz);
        vec3 u = vec3(out_of.y + axis.z, 0, -out_of.x), v = vec3(LEAN.y * out_of.x, LEAN.x * (axis.z - 1), LEAN.y * out_of.y + axis.z);
        vec2 uv = vec2(along(spot.position, u / period_m), along(spot.position, v / period_m)) + offset;
        mat2x3 plane = mat2x3(u, v) * (side / period_m);
        // One probe each. Four along the footprint would cost a third of the pass, for detail that grass mostly hides.
        float mip = mip_by_area(spot.dx * plane, spot.dy * plane);
        sum.albedo_and_height += weight * textureLod(material_colours, vec3(uv, material), mip);
        // In smaller mips than these, the normals have all but averaged out.
        float relief = weight * smoothstep(0, 1, log2(side / 16) - mip);
        if (relief > 0) {
            vec4 surface = textureLod(material_surfaces, vec3(uv, material), mip);
            sum.bump_and_roughness += relief * vec4((2 * surface.a - 1) * u + (2 * surface.g - 1) * v, surface.r - roughness);
        }
    }
    return sum;
}

// No repeat shows, because the pictures are shifted by amounts that change along the contours of `shuffle` (after
// Quilez, "Texture Repetition", 2015). Across a contour, the higher of the two copies wins.
Grain shuffled(Spot spot, vec3 normal, int material, float period_m, float shuffle) {
    GroundMaterial it = rules.materials[material];
    float second = smoothstep(0.4, 0.6, fract(shuffle)), total = 0;
    Grain sum = Grain(vec4(0), vec4(0));
    for (int i = int(second == 1); i < 1 + int(second > 0); i++) {
        Grain one = projected(spot, normal, material, it.roughness, period_m, (floor(shuffle) + i) * vec2(0.7549, 0.5698));
        float weight = (i == 0 ? 1 - second : second) * exp2((one.albedo_and_height.a - 0.5) / HEIGHT_DOUBLING);
        sum.albedo_and_height += weight * one.albedo_and_height;
        sum.bump_and_roughness += weight * one.bump_and_roughness;
        total += weight;
    }
    return Grain(sum.albedo_and_height / total - vec4(it.albedo_and_grass.rgb, 0.5), sum.bump_and_roughness / total);
}

// For a fractal, whose sizes are too many for the mask to serve: waves a few repeats long.
float swirl(vec3 position, float period_m) {
    float a = radians(360.0) * along(position, vec3(0.13, 0.07, 0.05) / period_m), b = radians(360.0) * along(position, vec3(-0.04, 0.09, 0.14) / period_m);
    return 2.1 * sin(a + sin(b)) + 2.1 * sin(b + 1) + sin(2 * a - b);
}

Grain grain_of(Spot spot, vec3 normal, int material, float shuffle) {
    GroundMaterial it = rules.materials[material];
    float near = nearness(material, spot.footprint_m);
    float size = it.is_fractal ? clamp(log2(spot.footprint_m * FRACTAL_PX / it.size_m) / log2(FRACTAL_STEP), 0, 4) : 0;
    // Two sizes are unrelated, so their plain mean would lose contrast.
    float larger = smoothstep(0.15, 0.85, fract(size));
    vec2 shares = near * normalize(vec2(1 - larger, larger));
    Grain sum = Grain(vec4(0), vec4(0));
    for (int i = int(shares.x == 0); i < 1 + int(shares.y > 0); i++) {
        float period_m = it.size_m * pow(FRACTAL_STEP, floor(size) + i), share = i == 0 ? shares.x : shares.y;
        if (it.is_fractal) shuffle = swirl(spot.position, period_m);
        Grain one = shuffled(spot, normal, material, period_m, shuffle);
        sum.albedo_and_height += share * one.albedo_and_height;
        sum.bump_and_roughness += share * one.bump_and_roughness;
    }
    return sum;
}

Look look_of(Cover cover, Spot spot, vec3 normal) {
    // Taking away the third's share lets it change places with the second unseen.
    ivec2 pair = cover.heaviest.xy & 31;
    vec2 shares = (cover.heaviest.xy >> 5) - (cover.heaviest.z >> 5) + vec2(1, 0);
    // A trace of the second is not worth its fetches. Its colour still counts, below.
    shares.y = max(shares.y - 0.2 * (shares.x - shares.y), 0);
    shares /= shares.x + shares.y;
    vec2 near = vec2(nearness(pair.x, spot.footprint_m), nearness(pair.y, spot.footprint_m));
    float roughness = dot(shares, vec2(rules.materials[pair.x].roughness, rules.materials[pair.y].roughness));
    if (dot(near, shares) == 0) return Look(cover.albedo_and_grass.rgb * cover.tint, vec3(0), roughness, 1);

    vec2 mask = spot.footprint_m < 0.5 ? mask_at(spot.position, 37, max(spot.footprint_m, 0.15)) : vec2(0);
    Look sum = Look(vec3(0), vec3(0), 0, 0);
    vec3 mean = vec3(0);
    float total = 0;
    for (int i = 0; i < 1 + int(shares.y > 0); i++) {
        int material = i == 0 ? pair.x : pair.y;
        float share = i == 0 ? shares.x : shares.y;
        GroundMaterial it = rules.materials[material];
        Grain grain = grain_of(spot, normal, material, 17 * mask.y + 0.37 * material);
        // High points come through first, and the mask makes larger bays and tongues in the border.
        float height = grain.albedo_and_height.a, masked = mask.x * max(1 - 2 * spot.footprint_m, 0) * (material == min(pair.x, pair.y) ? 0.5 : -0.5);
        float weight = share * share * exp2((height + masked) / HEIGHT_DOUBLING);
        sum.albedo += weight * max(it.albedo_and_grass.rgb + grain.albedo_and_height.rgb, 0.1 * it.albedo_and_grass.rgb);
        sum.bump += weight * grain.bump_and_roughness.xyz;
        sum.roughness += weight * (it.roughness + grain.bump_and_roughness.w);
        sum.openness += weight * clamp(1 + 1.2 * height, 0.4, 1.15);
        mean += share * it.albedo_and_grass.rgb;
        total += weight;
    }
    // What the lesser materials add to the colour.
    vec3 others = cover.albedo_and_grass.rgb / max(mean, 1e-4), albedo = mix(mean, sum.albedo / total, min(4 * dot(near, shares), 1));
    return Look(albedo * others * cover.tint, sum.bump / total, sum.roughness / total, sum.openness / total);
}

// The plain alternative: a colour for each height, as in an atlas.
Look palette_look(Ground ground) {
    float rise = 4 * (ground.height_m - terrain.low_m) / max(terrain.high_m - terrain.low_m, 1e-6);
    vec3 albedo = mix(vec3(0.04, 0.14, 0.05), vec3(0.2, 0.28, 0.07), clamp(rise, 0, 1));
    albedo = mix(albedo, vec3(0.4, 0.3, 0.12), clamp(rise - 1, 0, 1));
    albedo = mix(albedo, vec3(0.22, 0.13, 0.09), clamp(rise - 2, 0, 1));
    return Look(mix(albedo, vec3(0.75), clamp(rise - 3, 0, 1)), vec3(0), 1, 1);
}
