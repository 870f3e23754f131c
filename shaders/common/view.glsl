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
};

layout(binding = SLOT_VIEW) uniform ViewBlock { View view; };

// The width of a pixel at this distance from the eye.
float footprint_m(float distance_m) {
    return max(view.least_footprint_m, distance_m * view.footprint_per_m);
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
