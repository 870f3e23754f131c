#version 460
#include "effects/effect.glsl"

// In the order of `reads`.
layout(binding = SLOT_INPUTS) uniform sampler2D colour;
layout(binding = SLOT_INPUTS + 1) uniform sampler2D depth;
// Filled by name from [parameters].
layout(binding = SLOT_PARAMETERS) uniform Parameters {
    vec3 ink;
    float least_jump;
};

float depth_beside(vec2 pixels) {
    return texture(depth, uv + pixels / textureSize(depth, 0)).r;
}

void main() {
    // Depth is one over the distance, so on a plane it is the mean of its neighbours'.
    float here = depth_beside(vec2(0));
    float around = (depth_beside(vec2(1, 0)) + depth_beside(vec2(-1, 0)) + depth_beside(vec2(0, 1)) + depth_beside(vec2(0, -1))) / 4;
    float jump = (here - around) / max(here, 1e-12);
    result = vec4(mix(texture(colour, uv).rgb, ink, smoothstep(0.5 * least_jump, least_jump, jump)), 1);
}
