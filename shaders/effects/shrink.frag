#version 460
// To a quarter of the size: four bilinear probes average sixteen pixels.
#include "common/finite.glsl"
#include "effects/effect.glsl"

layout(binding = SLOT_INPUTS) uniform sampler2D source;
layout(binding = SLOT_PARAMETERS) uniform ParametersBlock { float brightest; };

void main() {
    vec3 sum = vec3(0);
    for (int i = 0; i < 4; i++) {
        vec3 probe = finite(textureLod(source, uv + (2 * vec2(i & 1, i >> 1) - 1) / textureSize(source, 0), 0).rgb);
        sum += probe / (1 + dot(probe, LUMINANCE) / brightest);
    }
    result = vec4(sum / 4, 1);
}
