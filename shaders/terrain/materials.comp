#version 460
// Generates the repeating ground textures. Each channel is a half on average, so a texture fades to nothing with
// distance: r brightness, gb the change to the normal, a height.
#include "common/constants.glsl"
#include "common/noise.glsl"
#include "terrain/material_ids.glsl"

layout(local_size_x = GROUP_SIDE, local_size_y = GROUP_SIDE) in;
layout(binding = SLOT_TARGET, rgba8) uniform writeonly image2DArray materials;

// A height from -1 to 1, its downhill direction, and a brightness.
struct Texel {
    float height;
    vec2 tilt;
    float tone;
};

// Octaves from `cells` across the texture, a power of two: the value, and the mean of the slopes.
vec3 fractal(vec2 uv, int cells, int octaves, float falloff, int salt) {
    vec3 sum = vec3(0);
    float weight = 1;
    for (int i = 0; i < octaves; i++, cells *= 2, weight *= falloff) {
        vec2 at = uv * cells + i * vec2(0.618, 0.414);
        sum += gradient_noise(ivec2(floor(at)), fract(at), salt + i, cells - 1) * vec3(weight, vec2(1.0 / octaves));
    }
    return sum;
}

// The nearest of a scattering of points (Worley, "A Cellular Texture Basis Function", 1996).
struct Cell {
    vec2 offset;
    // To the border with the next cell.
    float margin;
    ivec2 id;
};

Cell nearest_cell(vec2 uv, ivec2 cells, int salt) {
    vec2 at = uv * cells;
    Cell nearest = Cell(vec2(9), 0, ivec2(0));
    float second = 9;
    for (int i = 0; i < 9; i++) {
        ivec2 cell = ivec2(floor(at)) + ivec2(i % 3, i / 3) - 1, id = cell & (cells - 1);
        vec2 offset = at - (cell + 0.5 + 0.45 * random2(id, salt));
        second = min(second, max(length(offset), length(nearest.offset)));
        if (length(offset) < length(nearest.offset)) nearest = Cell(offset, 0, id);
    }
    nearest.margin = second - length(nearest.offset);
    return nearest;
}

// Tufts, under short blades that lie every way.
Texel grass(vec2 uv) {
    vec3 tufts = fractal(uv, 8, 4, 0.8, 10);
    Texel texel = Texel(0.6 * tufts.x, -0.3 * tufts.yz, -0.42);
    float top = -1;
    for (int layer = 0; layer < 14; layer++) {
        vec2 at = uv * 32 + random2(ivec2(layer), 20);
        ivec2 id = ivec2(floor(at)) & 31;
        vec2 along = normalize(random2(id, 30 + layer) + 0.5 * tufts.yz + 1e-3), within = fract(at) - 0.5;
        float run = 2 * dot(within, along), off = dot(within, vec2(-along.y, along.x)) - 0.12 * run * run;
        float cover = 1 - smoothstep(0.5, 1.5, abs(off) / max(0.06 * (1 - run * run), 1e-4));
        float lift = random(id, 50 + layer) + 0.5 * run;
        if (cover > 0.3 && lift > top) {
            top = lift;
            texel.tone = mix(texel.tone, 0.12 + 0.45 * lift, cover);
            texel.tilt = -0.3 * tufts.yz + 0.35 * cover * along;
        }
    }
    texel.tone += 0.16 * tufts.x;
    return texel;
}

// Grit, and angular stones of three sizes, the larger on top.
Texel stones(vec2 uv) {
    vec3 grit = fractal(uv, 32, 4, 0.85, 70);
    vec2 warped = uv + 0.0025 * fractal(uv, 16, 2, 0.5, 80).yz;
    Texel texel = Texel(0.2 * grit.x - 0.3, -0.4 * grit.yz, 0.2 * grit.x - 0.04);
    for (int size = 0; size < 3; size++) {
        Cell cell = nearest_cell(warped, ivec2(64 >> size), 90 + size);
        float inside = min(cell.margin - 0.08, 0.1 + 0.36 * random(cell.id, 100 + size) - length(cell.offset) + 0.3 * abs(dot(cell.offset, random2(cell.id, 105))) + 0.05 * grit.x);
        texel.tone -= 0.3 * smoothstep(-0.1, 0, inside);
        if (inside > 0) {
            vec2 face = 0.3 * random2(cell.id, 110) + 0.6 * normalize(cell.offset) * (1 - smoothstep(0, 0.14, inside));
            texel = Texel(0.3 * size + inside, face - 0.4 * grit.yz, 0.16 + 0.26 * random(cell.id, 120) + 0.17 * grit.x);
        }
    }
    return texel;
}

// Blocks within blocks, each face tilted its own way, with cracks between some of them.
Texel rock(vec2 uv) {
    vec3 rough = fractal(uv, 8, 6, 0.72, 130);
    Texel texel = Texel(0.4 * rough.x, -0.55 * rough.yz, 0.2 * rough.x + 0.03);
    for (int size = 0; size < 3; size++) {
        vec3 warp = fractal(uv, 4 << size, 4, 0.5, 140 + 5 * size), other = fractal(uv, 4 << size, 4, 0.5, 160 + 5 * size);
        Cell cell = nearest_cell(uv + vec2(warp.x, other.x) * 0.03 / (1 << size), ivec2(8, 4) << size, 180 + size);
        vec2 face = random2(cell.id, 190 + size);
        float crack = (1 - smoothstep(0, 0.09, cell.margin)) * smoothstep(-0.1, 0.5, warp.x - other.x);
        texel.tilt += 0.26 * face + 0.3 * crack * normalize(cell.offset);
        texel.height += (0.4 * random(cell.id, 200) - 0.5 * dot(face, cell.offset) - 0.5 * crack) / (1 + size);
        texel.tone += 0.09 * random(cell.id, 210) - 0.4 * crack;
    }
    return texel;
}

Texel snow(vec2 uv) {
    vec3 drifts = fractal(uv, 4, 6, 0.55, 220);
    return Texel(0.7 * drifts.x, -0.22 * drifts.yz, 0.03 * drifts.x);
}

void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    vec2 uv = (at.xy + 0.5) / MATERIAL_TEXELS;
    Texel texel = at.z == GRASS ? grass(uv) : at.z == STONES ? stones(uv) : at.z == ROCK ? rock(uv) : snow(uv);
    imageStore(materials, at, 0.5 + 0.5 * vec4(texel.tone, texel.tilt, texel.height));
}
