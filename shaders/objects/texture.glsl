// Texturing without tangents, and without anisotropic filtering.
#include "common/filter.glsl"

float mip_at(vec2 texel) {
    return mip_by_area(dFdx(texel), dFdy(texel));
}

// The tangents come from the derivatives of the position and of the texture coordinates (Schüler, "Normal Mapping
// without Precomputed Tangents", 2006), so they agree on both sides of a seam.
vec3 bumped(vec3 position, vec2 uv, vec3 n, vec3 mapped) {
    vec3 across_y = cross(dFdy(position), n), across_x = cross(n, dFdx(position));
    vec3 right = across_y * dFdx(uv.x) + across_x * dFdy(uv.x), down = across_y * dFdx(uv.y) + across_x * dFdy(uv.y);
    // The screen's Y runs down, which turns both around; and a glTF normal map's Y is up.
    float unit = -inversesqrt(max(max(dot(right, right), dot(down, down)), 1e-30));
    return normalize(unit * (mapped.x * right - mapped.y * down) + max(mapped.z, 1e-3) * n);
}
