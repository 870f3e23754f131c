#version 460
// The glare of a lens: ever wider and fainter blurs of the picture.
#include "effects/effect.glsl"

layout(binding = SLOT_INPUTS) uniform sampler2D near;
layout(binding = SLOT_INPUTS + 1) uniform sampler2D middle;
layout(binding = SLOT_INPUTS + 2) uniform sampler2D far;
layout(binding = SLOT_PARAMETERS) uniform ParametersBlock { float strength; };

// A cubic B-spline from four bilinear probes (Sigg and Hadwiger, "Fast Third-Order Texture Filtering", 2005).
vec3 smoothed(sampler2D image) {
    vec2 size = textureSize(image, 0), at = uv * size - 0.5, t = fract(at), s = 1 - t;
    vec2 outer_before = s * s * s / 6, outer_after = t * t * t / 6;
    vec2 before = outer_before + 2.0 / 3 - t * t * (1 - 0.5 * t), after = 1 - before;
    vec4 probes = (floor(at).xyxy + vec4(0.5 - outer_before / before, 1.5 + outer_after / after)) / size.xyxy;
    vec3 top = mix(textureLod(image, probes.xy, 0).rgb, textureLod(image, probes.zy, 0).rgb, after.x);
    return mix(top, mix(textureLod(image, probes.xw, 0).rgb, textureLod(image, probes.zw, 0).rgb, after.x), after.y);
}

void main() {
    result = vec4(strength * (0.3 * textureLod(near, uv, 0).rgb + 0.4 * smoothed(middle) + 0.3 * smoothed(far)), 1);
}
