// The direct light's visibility: cascades near the eye, and the sweep at any distance. And the sky's.
#ifndef SUNLIT
#define SUNLIT
#include "common/constants.glsl"

// Each matrix, from the right, takes (x, z, 1, 0), relative to the eye, to other coordinates.
struct SweepWindow {
    // From 0 to 1 over the window's grid. Its spare element [0].w is the size of a texel, in metres.
    mat2x4 sweep_from_xz;
    // From -1 to 1 over the part of the map that the window serves.
    mat2x4 inside_from_xz;
};

struct Shadows {
    // Three rows a cascade, to its texture coordinates and depth. The texture repeats, so that it can scroll.
    vec4 cascade_from_relative[3 * CASCADE_COUNT];
    vec4 cascade_radii_m;
    vec4 cascade_texels_m;
    // The scale and the offset from a position to the horizons' texture coordinates.
    vec4 horizons_from_xz;
    // From the finest to the one that covers the whole map.
    SweepWindow windows[SWEEP_WINDOWS];
    // The sweep's heights run from `sweep_low_m`, relative to the eye, over `sweep_range_m`.
    float sweep_low_m;
    float sweep_range_m;
    // The height of the penumbra where the stored distance to the ridge is 1.
    float penumbra_m;
    int window_count;
    // Zero when neither the sun nor the moon is up.
    float daylight;
    bool sweep_joins_cascades;
};

layout(binding = SLOT_SHADOWS) uniform ShadowsBlock { Shadows shadows; };
layout(binding = SLOT_CASCADES) uniform sampler2DArrayShadow cascades;
layout(binding = SLOT_SWEEP) uniform sampler2DArray sweep;
layout(binding = SLOT_HORIZONS) uniform sampler2D horizons;

// The share of the sky that the hills around leave.
float sky_visibility(vec3 position) {
    return textureLod(horizons, position.xz * shadows.horizons_from_xz.xy + shadows.horizons_from_xz.zw, 0).r;
}

// The cascade for this distance from the eye. The fraction rises over the seam with the next; CASCADE_COUNT is none.
float cascade_at(float distance_m) {
    return dot(clamp((distance_m / shadows.cascade_radii_m - 1) / CASCADE_SEAM + 1, 0, 1), vec4(1));
}

float cascade_visibility(int cascade, vec3 position, vec3 normal, float footprint) {
    // The terrain casts with the slopes that face away from the sun, so lit ground never meets itself. What is left
    // to allow for is that the view's mesh and the cascade's each stray a little from the true surface.
    vec4 lifted = vec4(position + normal * (0.6 * footprint + 1.1 * shadows.cascade_texels_m[cascade]), 1);
    vec3 at;
    for (int row = 0; row < 3; row++) at[row] = dot(shadows.cascade_from_relative[3 * cascade + row], lifted);

    // Four bilinear taps, placed and weighted to make a tent over 4x4 texels (Castaño, "Shadow Mapping Summary", 2013).
    vec2 texel = at.xy * CASCADE_TEXELS - 0.5, whole = floor(texel), t = texel - whole;
    vec2 near_weight = 3 - 2 * t, far_weight = 1 + 2 * t;
    vec4 taps = (whole.xyxy + vec4((2 - t) / near_weight - 0.5, t / far_weight + 1.5)) / CASCADE_TEXELS;
    float sum = 0;
    for (int i = 0; i < 4; i++) {
        bvec2 far = bvec2(i & 1, i & 2);
        vec2 weight = mix(near_weight, far_weight, far);
        sum += weight.x * weight.y * textureGrad(cascades, vec4(mix(taps.xy, taps.zw, far), cascade, at.z), vec2(0), vec2(0));
    }
    return sum / 16;
}

// The visibility by the sweep, and how far it can be trusted where there are cascades to compare it with.
vec2 sweep_visibility(vec3 position, float footprint) {
    vec4 xz = vec4(position.xz, 1, 0);
    vec2 sum = vec2(0);
    float open = 1;
    for (int i = 0; i < shadows.window_count && open > 0; i++) {
        mat2x4 sweep_from_xz = shadows.windows[i].sweep_from_xz;
        vec2 inside = abs(xz * shadows.windows[i].inside_from_xz);
        float share = open * clamp(8 * (1 - max(inside.x, inside.y)), 0, 1), texel_m = sweep_from_xz[0].w;
        vec2 shadow = textureLod(sweep, vec3(xz * sweep_from_xz, i), 0).rg;
        float above_m = position.y - (shadows.sweep_low_m + shadow.x * shadows.sweep_range_m);
        // The penumbra lies outside the sharp shadow, so that it can soften the cascades' edge too.
        float doubt_m = 0.6 * footprint + 0.12 * texel_m;
        float visibility = smoothstep(-2 * doubt_m, shadow.y * shadows.penumbra_m - 0.5 * doubt_m, above_m);
        sum += share * vec2(visibility, smoothstep(2 * doubt_m, 4 * doubt_m, shadow.y * shadows.penumbra_m));
        open -= share;
    }
    return sum;
}

float sun_visibility(vec3 position, vec3 normal, float distance_m, float footprint) {
    float cascade = cascade_at(distance_m), seam = fract(cascade);
    vec2 swept = sweep_visibility(position, footprint);
    float beyond = max(cascade - (CASCADE_COUNT - 1), 0);
    float visibility = shadows.daylight * mix(1, swept.x, max(beyond, shadows.sweep_joins_cascades ? swept.y : 0));

    // One cascade, or the two of a seam. The last one fades out, as the sweep fades in.
    float cascaded = 1, share = 1 - seam;
    for (int i = int(cascade); i < CASCADE_COUNT && i < cascade + 1 && visibility > 0; i++, share = seam) {
        cascaded -= share * (1 - cascade_visibility(i, position, normal, footprint));
    }
    return beyond > 0 ? max(visibility + cascaded - 1, 0) : min(visibility, cascaded);
}

#endif
