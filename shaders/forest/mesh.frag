#version 460
#include "forest/shading.glsl"
#include "forest/surface.glsl"

layout(constant_id = 1) const int FORM = FORM_FULL;

layout(location = 0) in vec4 position_and_openness;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) flat in vec4 traits;
layout(location = 0) out vec4 colour;

// The tangents come from the derivatives of the position and of the texture coordinates (Schüler, "Normal Mapping
// without Precomputed Tangents", 2006), so they agree on both sides of a seam.
vec3 bumped(vec3 position, vec3 n) {
    vec3 across_y = cross(dFdy(position), n), across_x = cross(n, dFdx(position));
    vec3 right = across_y * dFdx(uv.x) + across_x * dFdy(uv.x), down = across_y * dFdx(uv.y) + across_x * dFdy(uv.y);
    // The screen's Y runs down, which turns both around; and a glTF normal map's Y is up.
    float unit = -inversesqrt(max(max(dot(right, right), dot(down, down)), 1e-30));
    vec3 mapped = 2 * texel(traits.z, LAYER_BARK_NORMALS, uv).xyz - 1;
    return normalize(unit * (mapped.x * right - mapped.y * down) + mapped.z * n);
}

void main() {
    vec3 position = position_and_openness.xyz, n = normalize(normal + 1e-6);
    vec4 surface = texel(traits.z, LAYER, uv);
    bool is_bark = LAYER == LAYER_BARK;
    if (is_bark && FORM == FORM_FULL) n = bumped(position, n);
    if (surface.a < 0.5 || !is_in_share(traits.xy)) discard;
    colour = tree_colour(TreePoint(position, n, surface.rgb, position_and_openness.w, float(!is_bark), traits.w, FORM));
}
