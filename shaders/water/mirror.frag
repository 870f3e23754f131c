#version 460
// What still water would reflect, found by following each mirrored ray through the picture that has been drawn so far.
// Alpha is 0 where there is no water.
#include "common/view.glsl"
#include "sky/clouds.glsl"

layout(binding = SLOT_SOURCE) uniform sampler2D scene;
layout(binding = SLOT_DEPTH) uniform sampler2D depth;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

const int STEPS = 9, HALVINGS = 6;

float depth_at(vec2 at) {
    return textureLod(depth, at, 0).r;
}

void main() {
    vec3 ray = ray_at(uv);
    float surface = view.clip_from_relative[3].z * ray.y / outdoors.water_y;
    colour = vec4(0);
    if (surface <= 0 || depth_at(uv) > 1.01 * surface) return;

    vec3 mirrored = normalize(ray) * vec3(1, -1, 1);
    vec4 beyond = view.clip_from_relative * vec4(mirrored, 0);
    // Seen steeply, water reflects what is overhead and out of the picture.
    if (beyond.w > 0.1) {
        // Place and depth both change linearly across the picture, from here to the ray's vanishing point.
        vec3 start = vec3(uv, surface), way = vec3(0.5 + 0.5 * beyond.xy / beyond.w, 0) - start;
        // Beyond the sides of the picture, their last column stands in.
        float end = min((way.y > 0 ? 1 - uv.y : uv.y) / (abs(way.y) + 1e-9), 1), before = 0, after = end, found = -1;
        for (int i = 1, halved = 0; halved < HALVINGS && (found >= 0 || i <= STEPS); i++) {
            float share = found < 0 ? end * (i * i) / (STEPS * STEPS) : 0.5 * (before + after);
            vec3 at = start + share * way;
            float there = depth_at(at.xy);
            halved += int(found >= 0);
            // The search ends at land that the ray has gone into, or else at the skyline. What stands before the water is no bar.
            if (there == 0 || (there > at.z && there < 1.02 * surface)) {
                after = share;
                found = there;
            } else {
                before = share;
            }
        }
        vec2 hit = uv + after * way.xy;
        if (found > 0) colour = vec4(textureLod(scene, hit, 0).rgb, 1) * smoothstep(0, 0.06, hit.y);
    }
    if (colour.a < 1) {
        vec4 clouds = clouds_towards(mirrored, 4 * view.footprint_per_m);
        colour += vec4(clear_sky(mirrored) * (1 - clouds.a) + clouds.rgb, 1) * (1 - colour.a);
    }
}
