// Decals are boxes that project a picture onto whatever lies in them. Surfaces apply them to themselves, so there is
// no second surface to fight for the depth, and they are lit and shadowed as what they lie on.
#ifndef DECALS
#define DECALS
#include "common/filter.glsl"
#include "common/light.glsl"
#include "common/view.glsl"

struct Decal {
    // Three rows, to a box from -1 to 1.
    mat3x4 box_from_relative;
    vec3 colour;
    float opacity;
    // Where a pool of light comes from.
    vec3 lamp;
    int picture;
    int kind;
};

layout(binding = SLOT_DECALS) readonly buffer DecalBlock { Decal decals[]; };
// Where each bin's list begins in this same array, and where the last one ends. With no decal in view, just a zero.
layout(binding = SLOT_DECAL_BINS) readonly buffer BinBlock { int bins[]; };
layout(binding = SLOT_DECAL_PICTURES) uniform sampler2DArray decal_pictures;

struct Decorated {
    vec3 albedo;
    // Radiance that neither the sun nor the sky has a part in.
    vec3 glow;
};

// `dx` and `dy` span the pixel. `takes_paint` is 0 for what only pools of light may fall on.
Decorated decorated(vec3 albedo, vec3 position, vec3 normal, vec3 dx, vec3 dy, float takes_paint) {
    if (bins[0] == 0) return Decorated(albedo, vec3(0));
    vec4 clip = view.clip_from_relative * vec4(position, 1);
    ivec2 bin = clamp(ivec2((0.5 + 0.5 * clip.xy / clip.w) * DECAL_BINS), 0, DECAL_BINS - 1);
    vec3 lamplight = vec3(0), marks = vec3(0);
    for (int entry = bins[bin.y * DECAL_BINS + bin.x], end = bins[bin.y * DECAL_BINS + bin.x + 1]; entry < end; entry++) {
        int index = bins[entry];
        mat3x4 box_from_relative = decals[index].box_from_relative;
        vec3 at = vec4(position, 1) * box_from_relative;
        if (max(abs(at.x), max(abs(at.y), abs(at.z))) >= 1) continue;

        Decal decal = decals[index];
        vec2 size = textureSize(decal_pictures, 0).xy;
        mat2x3 plane = mat2x3(box_from_relative[0].xyz, box_from_relative[2].xyz) * (0.5 * size.x);
        if (decal.kind == DECAL_RING) {
            float radius = length(at.xz), pixel = length(at.xz * mat2(dx * plane, dy * plane)) / (0.5 * size.x * radius + 1e-6);
            float on_line = takes_paint * decal.opacity * clamp(1.5 - abs((1 - radius) / min(pixel, 0.05) - 1.5), 0, 1);
            albedo *= 1 - on_line;
            marks = mix(marks, 1.5 * decal.colour, on_line);
            continue;
        }
        vec4 texel = anisotropic(decal_pictures, decal.picture, size, (0.5 + 0.5 * at.xz) * size, dx * plane, dy * plane, 1);
        vec3 colour = decal.colour * texel.rgb;
        float share = decal.opacity * texel.a * smoothstep(0, 0.2, 1 - abs(at.y));
        if (decal.kind == DECAL_LIGHT) {
            lamplight += colour * (share * clamp(0.1 + dot(normal, normalize(decal.lamp - position + 1e-6)), 0, 1));
            continue;
        }
        // On a face that the projection only grazes, the picture would be streaks.
        share *= takes_paint * smoothstep(0.1, 0.35, dot(normal, normalize(box_from_relative[1].xyz)));
        albedo = mix(albedo, decal.kind == DECAL_PAINT ? colour : vec3(0), share);
        marks = mix(marks, decal.kind == DECAL_MARK ? 1.5 * colour : vec3(0), share);
    }
    return Decorated(albedo, albedo * lamplight * light.per_lux + marks);
}

#endif
