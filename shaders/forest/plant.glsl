// A plant: where it stands, how the wind moves it, and which of its forms is drawn.
#include "common/noise.glsl"
#include "common/view.glsl"

struct Forest {
    // The eye as the sum of two floats, so that the difference from a plant keeps its precision.
    vec3 eye_m;
    float seconds;
    vec3 eye_rest_m;
    // Zero in a shadow view: the cascades keep each plant's rest pose.
    float wind;
    // The heights on the screen above which a plant is drawn in full, and as a mesh at all.
    vec2 form_px;
    // Each form fades in over this share of its height.
    float fade;
};

struct Plant {
    vec3 position;
    float scale;
    // The cosine and sine of its yaw.
    vec2 turn;
    int kind;
};

struct Kind {
    float height_m;
    float radius_m;
    // How far its leaves reach near the ground, as a share of the radius.
    float skirt;
};

layout(binding = SLOT_FOREST) uniform ForestBlock { Forest forest; };
layout(binding = SLOT_PLANTS) readonly buffer PlantBlock { Plant plants[]; };
layout(binding = SLOT_KINDS) readonly buffer KindBlock { Kind kinds[]; };

vec3 foot_of(Plant plant) {
    precise vec3 foot = (plant.position - forest.eye_m) - forest.eye_rest_m;
    return foot;
}

vec3 turned(vec2 turn, vec3 v) {
    precise vec3 result = vec3(turn.x * v.x + turn.y * v.z, v.y, turn.x * v.z - turn.y * v.x);
    return result;
}

// Forms cross-fade by sharing out the pixels: each has a number from 0 to 1, and a form draws those in its range.
vec2 share_of(Plant plant, int form) {
    float height_m = plant.scale * kinds[plant.kind].height_m;
    float size_px = height_m / footprint_m(length(foot_of(plant) + vec3(0, 0.5 * height_m, 0)));
    vec2 reached = clamp((size_px / forest.form_px - 1) / forest.fade, 0, 1);
    return form == FORM_FULL ? vec2(0, reached.x) : form == FORM_REDUCED ? reached : vec2(reached.y, 1);
}

// The whole tree leans with the gusts, and its loose parts swing about on their own.
vec3 blown(Plant plant, vec3 at, float looseness) {
    float t = forest.seconds, height_m = kinds[plant.kind].height_m, rise = max(at.y, 0) / height_m;
    float phase = dot(plant.position.xz, vec2(0.045, 0.03)) + 2 * plant.turn.x;
    float gust = 0.6 * sin(0.9 * t - phase) + 0.4 * sin(2.1 * t - 1.7 * phase);
    vec3 swing = sin(vec3(2.9, 3.7, 3.3) * t + 1.3 * at.yzx + phase);
    return forest.wind * (vec3(0.8, 0, 0.6) * (0.012 * height_m * rise * rise * gust) + swing * (0.07 * looseness * looseness));
}

// What is the same all over a plant: its share of the pixels, its kind, and a number from -1 to 1 of its own.
vec4 traits_of(Plant plant, int form) {
    return vec4(share_of(plant, form), plant.kind, random(floatBitsToInt(plant.position.xz), 0));
}
