#version 460
// The sky as the eye sees it, with a layer for the sun and one for the moon. Alpha is the dust's share, without its phase.
#include "sky/exposed.glsl"
#include "sky/scattered.glsl"

layout(local_size_x = GROUP_SIDE, local_size_y = GROUP_SIDE) in;
layout(binding = SLOT_LIGHT) uniform LightBlock { Light light; };
layout(binding = SLOT_TARGET, rgba16f) uniform writeonly image2DArray target;

void main() {
    ivec3 texel = ivec3(gl_GlobalInvocationID);
    float horizon = horizon_at(job.eye_km);
    vec3 direction = sky_direction((texel.xy + 0.5) / imageSize(target).xy, horizon), to_light = light_along_x(job.rise[texel.z]);
    // Past the map's edge there is no land to show, so the horizon's haze goes on downwards and slowly gives way.
    float is_below = float(direction.y < horizon), sunk = smoothstep(0, 0.9, horizon - direction.y);
    vec3 lifted = mix(direction, sky_direction(vec2((texel.x + 0.5) / imageSize(target).x, 0.26), horizon), is_below);
    Marched ray = march(job.eye_km, lifted, to_light, 20);
    vec3 colour = light.exposure * colour_of(texel.z);
    vec4 sky = vec4(colour * ray.broad, dot(colour * ray.dust, LUMINANCE));
    imageStore(target, texel, mix(min(sky, 6e4), vec4(light.all_around.rgb * (1 - texel.z), 0), sqrt(sunk)));
}
