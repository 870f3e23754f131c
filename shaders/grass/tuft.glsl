// A few blades from one root. All that is the same for them is found once, by grass/sow.comp.
#include "common/constants.glsl"

struct Tuft {
    vec3 root;
    // Zero where nothing grows.
    float height_m;
    // Halves: the albedo and the direct light's visibility; lamplight and openness.
    uvec2 albedo_and_sunlit;
    uvec2 glow_and_openness;
    // The ground's normal along X and Z.
    vec2 tilt;
    float width_m;
    uint seed;
};
