#version 460
// The view from within the water: it wavers, loses its red, and fades into the glow of the water between.
#include "effects/effect.glsl"
#include "water/optics.glsl"

layout(binding = SLOT_INPUTS) uniform sampler2D colour;
layout(binding = SLOT_INPUTS + 1) uniform sampler2D depth;
layout(binding = SLOT_PARAMETERS) uniform ParametersBlock { float waver; float murk; };

void main() {
    vec2 at = uv + waver * sin(vec2(23, 31) * uv.yx + vec2(1.3, 1.7) * view.seconds);
    vec3 position = position_at(at, textureLod(depth, at, 0).r), ray = normalize(position);
    float distance_m = length(position), below_m = outdoors.water_y - position.y;
    vec3 seen = textureLod(colour, at, 0).rgb * mix(vec3(1), light_on_bed(position, 1), smoothstep(0.5, 1, below_m / (0.01 + outdoors.waves_m)));

    // The water between is lit as it is a few metres along the ray, and most of all towards the light.
    float lit_at_m = max(outdoors.water_y - ray.y * min(distance_m, 6), 0);
    vec3 to_light = -refract(-outdoors.to_light, vec3(0, 1, 0), 1 / WATER_INDEX);
    vec3 glow = deep_colour(1) * exp(-0.6 * WATER_PER_M * lit_at_m) * (1 + 3 * forward_phase(dot(ray, to_light), 0.55));
    result = vec4(mix(glow, seen, exp(-WATER_PER_M * (murk * distance_m))), 1);
}
