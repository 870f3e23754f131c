#version 460
#include "forest/surface.glsl"
#include "impostors/portrait.glsl"

layout(location = 0) in vec4 position_and_openness;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) flat in vec4 traits;

void main() {
    vec4 surface = texel(traits.z, LAYER, uv);
    // Roots are underground, but would show on a card.
    if (surface.a < 0.5 || position_and_openness.y < -0.1) discard;
    portray(vec4(surface.rgb, position_and_openness.w), normal);
}
