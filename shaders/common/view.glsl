// The view being drawn: the camera's, or part of a shadow cascade. In both, positions are relative to the camera's eye.
#ifndef VIEW
#define VIEW
#include "common/constants.glsl"

struct View {
    mat4 clip_from_relative;
    vec4 planes[5];
    float least_footprint_m;
    float footprint_per_m;
    // The limits, in pixels of this view, on the geometry's error and on the size of a ground texel.
    float error_px;
    float texel_px;
    // The eye as the sum of two floats, so that the difference from an object keeps its precision.
    vec3 eye_m;
    float seconds;
    vec3 eye_rest_m;
    // Zero in a shadow view: the cascades keep each plant's rest pose.
    float wind;
    // The eye as a fraction of WRAP_M, in 32 bits.
    uvec3 eye_wrapped;
};

layout(binding = SLOT_VIEW) uniform ViewBlock { View view; };

// The width of a pixel at this distance from the eye.
float footprint_m(float distance_m) {
    return max(view.least_footprint_m, distance_m * view.footprint_per_m);
}

// A texture coordinate that grows by about `repeats_per_m`. The eye's part is an integer product that wraps around,
// so it is as exact far from the origin as near it.
float along(vec3 position, vec3 repeats_per_m) {
    vec3 repeats = round(repeats_per_m * WRAP_M);
    uvec3 at_eye = uvec3(ivec3(repeats)) * view.eye_wrapped;
    return float(int(at_eye.x + at_eye.y + at_eye.z)) * exp2(-32.0) + dot(position, repeats) / WRAP_M;
}

// The same for a texture that lies level, with its U towards `heading`.
vec2 level_uv(vec3 position, vec2 heading, float period_m) {
    vec3 u = vec3(heading.x, 0, heading.y) / period_m;
    return vec2(along(position, u), along(position, vec3(-u.z, 0, u.x)));
}

// From 0 to 1 while `view.seconds` goes round. Whatever drifts a whole number of repeats in that time never jumps.
float lap() {
    return view.seconds / radians(3600.0);
}

// Through a point of a perspective view, given from 0 to 1. It is 1 long towards the front.
vec3 ray_at(vec2 uv) {
    // The projection's rows are the camera's axes, each divided by half the picture's extent.
    mat4 rows = transpose(view.clip_from_relative);
    vec3 right = rows[0].xyz / dot(rows[0], rows[0]), down = rows[1].xyz / dot(rows[1], rows[1]);
    return rows[3].xyz + (2 * uv.x - 1) * right + (2 * uv.y - 1) * down;
}

// What a value of the depth buffer there stands for. The sky is ten thousand kilometres away.
vec3 position_at(vec2 uv, float depth) {
    return ray_at(uv) * min(view.clip_from_relative[3].z / depth, 1e7);
}

bool in_view(vec3 low, vec3 high) {
    bool inside = true;
    for (int i = 0; i < 5; i++) {
        vec4 plane = view.planes[i];
        inside = inside && dot(plane.xyz, mix(low, high, greaterThan(plane.xyz, vec3(0)))) + plane.w >= 0;
    }
    return inside;
}

#endif
