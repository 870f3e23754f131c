#version 460
// Smooths the finished picture's edges: it finds where a step begins and ends, and blends across it by how far along
// the pixel lies. The method is that of Lottes, "FXAA", 2009.
#include "common/constants.glsl"

layout(binding = SLOT_SOURCE) uniform sampler2D picture;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

float brightness(vec2 offset_px) {
    return dot(textureLod(picture, uv + offset_px / textureSize(picture, 0), 0).rgb, vec3(0.3, 0.59, 0.11));
}

// The pixels from `start` along `way` to where the edge's two sides no longer average to `level`, and by how much they miss it.
vec2 end_of_edge(vec2 start, vec2 way, float level, float contrast) {
    vec2 end = vec2(0);
    for (float stride = 1; stride < 9 && abs(end.y) < 0.25 * contrast; stride *= 1.45) {
        end.x += stride;
        end.y = brightness(start + end.x * way) - level;
    }
    return end;
}

void main() {
    colour = textureLod(picture, uv, 0);
    float here = brightness(vec2(0));
    vec4 around = vec4(brightness(vec2(-1, 0)), brightness(vec2(1, 0)), brightness(vec2(0, -1)), brightness(vec2(0, 1)));
    vec4 steps = abs(around - here);
    float contrast = max(max(steps.x, steps.y), max(steps.z, steps.w));
    if (contrast < max(0.04, 0.12 * here)) return;

    // Half a pixel towards each corner averages four pixels, which tells an edge's run better than its neighbours alone.
    vec4 corners = vec4(brightness(vec2(-0.5)), brightness(vec2(0.5, -0.5)), brightness(vec2(-0.5, 0.5)), brightness(vec2(0.5)));
    bool is_level = steps.z + steps.w + abs(dot(corners, vec4(1, 1, -1, -1))) >= steps.x + steps.y + abs(dot(corners, vec4(1, -1, 1, -1)));
    vec2 sides = is_level ? around.zw : around.xy, way = is_level ? vec2(1, 0) : vec2(0, 1);
    bool is_before = abs(sides.x - here) > abs(sides.y - here);
    vec2 across = is_before ? -way.yx : way.yx;
    float other = is_before ? sides.x : sides.y, level = 0.5 * (here + other);

    vec2 back = end_of_edge(0.5 * across, -way, level, abs(other - here)), on = end_of_edge(0.5 * across, way, level, abs(other - here));
    vec2 nearer = back.x < on.x ? back : on;
    // Only the side of the step that the true edge cuts through is blended.
    float along_step = nearer.y * (here - level) < 0 ? 0.5 - nearer.x / (back.x + on.x) : 0;
    float speck = smoothstep(0.3, 1, abs(dot(around, vec4(0.25)) - here) / contrast);
    colour = textureLod(picture, uv + across * max(along_step, 0.4 * speck) / textureSize(picture, 0), 0);
}
