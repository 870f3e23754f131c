// A plant, and how the wind moves it.
#include "common/noise.glsl"
#include "objects/chosen.glsl"

struct Kind {
    float height_m;
    float radius_m;
    // How far its leaves reach near the ground, as a share of the radius.
    float skirt;
    // Where its height begins, and how much the wind moves it: a model may have an impostor too.
    float base_m;
    float sway;
    int portrait;
};

layout(binding = SLOT_KINDS) readonly buffer KindBlock { Kind kinds[]; };

// The whole tree leans with the gusts, and its loose parts swing about on their own.
vec3 blown(Object plant, vec3 at, float looseness) {
    float t = view.seconds, height_m = kinds[plant.kind].height_m, rise = max(at.y, 0) / height_m;
    float phase = dot(plant.position.xz, vec2(0.045, 0.03)) + 2 * plant.turn.x;
    float gust = 0.6 * sin(0.9 * t - phase) + 0.4 * sin(2.1 * t - 1.7 * phase);
    vec3 swing = sin(vec3(2.9, 3.7, 3.3) * t + 1.3 * at.yzx + phase);
    return view.wind * (vec3(0.8, 0, 0.6) * (0.012 * height_m * rise * rise * gust) + swing * (0.07 * looseness * looseness));
}

// What is the same all over a plant: its share of the pixels, its kind, and a number from -1 to 1 of its own.
vec4 traits_of(Choice plant) {
    return vec4(plant.share, plant.object.kind, random(floatBitsToInt(plant.object.position.xz), 0));
}
