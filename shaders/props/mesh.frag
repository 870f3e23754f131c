#version 460
#include "common/show.glsl"
#include "common/view.glsl"
#include "objects/share.glsl"
#include "props/shading.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 albedo;
layout(location = 3) flat in vec4 share_and_finish;
layout(location = 0) out vec4 colour;

void main() {
    if (!is_in_share(share_and_finish.xy)) discard;
    vec3 n = normalize(normal + 1e-6);
    float distance_m = length(position), sunlit = sun_visibility(position, n, distance_m, footprint_m(distance_m));
    vec3 lit = reflected(albedo, share_and_finish.z, share_and_finish.w, n, -position / distance_m, sunlit);
    colour = SHOW == SHOW_LIT ? vec4(through_haze(lit, position, distance_m), 1) : shown(n, sunlit, distance_m, hue(0.05));
}
