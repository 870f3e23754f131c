#version 460
// Sums the sky into the light that it sheds on the land, and meters that light as a photographer would.
#include "sky/exposed.glsl"
#include "sky/scattered.glsl"

const int DIRECTIONS = GROUP_SIDE * GROUP_SIDE;
const float SUN_LUX = 1.2e5;
// The night sky with no moon.
const vec3 AIRGLOW = vec3(1.0, 1.5, 2.7) * 2e-8;

layout(local_size_x = DIRECTIONS) in;
layout(binding = SLOT_TARGET) writeonly buffer LightBlock { Light result; };

shared vec3 skies[DIRECTIONS][2];

void main() {
    int index = int(gl_LocalInvocationIndex);
    for (int source = 0; source < 2; source++) {
        vec3 direction = spread_direction(index, DIRECTIONS), to_light = light_along_x(job.rise[source]);
        Marched ray = march(job.land_km, direction, to_light, 16);
        // So few rays would miss the dust's peak, or make too much of it.
        skies[index][source] = colour_of(source) * (ray.broad + ray.dust * forward_phase(dot(direction, to_light), 0.35));
    }
    barrier();
    if (index > 0) return;

    vec3 on_clouds[2], above = vec3(0), aside = vec3(0), sunward = vec3(0), all_around = vec3(0);
    for (int source = 0; source < 2; source++) on_clouds[source] = colour_of(source) * arriving(job.cloud_km, job.rise[source]);
    vec3 clouds = 0.09 * job.clouds * (on_clouds[0] + on_clouds[1]);
    for (int i = 0; i < DIRECTIONS; i++) {
        vec3 direction = spread_direction(i, DIRECTIONS), sky = (skies[i][0] + skies[i][1] + AIRGLOW) / DIRECTIONS;
        all_around += sky;
        if (direction.y < 0) continue;
        sky += clouds / DIRECTIONS;
        above += sky * (4 * direction.y);
        aside += sky * (4 / PI * length(direction.xz));
        sunward += skies[i][0] * (2 * direction.x / DIRECTIONS);
    }

    int source = job.rise.x > 0 ? 0 : 1;
    // Shadows end at the horizon, and so must the light that casts them.
    vec3 direct = colour_of(source) * arriving(job.land_km, job.rise[source]) * smoothstep(0, 0.02, job.rise[source]);
    float metered = dot(direct * (0.35 + 0.65 * job.rise[source]) + 1.5 * above, LUMINANCE);
    // Eyes never wholly make up for the dark, or night would look like day.
    float level = pow(metered, 0.145), exposure = 2.3 * level / metered, darkness = 1 - smoothstep(0.17, 0.36, level);

    result.direct = exposure * direct;
    result.exposure = exposure;
    result.above = exposure * above;
    result.expected = 0.17 * level * (1 - 0.6 * darkness);
    result.aside = exposure * aside;
    result.darkness = darkness;
    result.sunward = exposure * sunward;
    // By the full exposure of a night, a street lamp would burn out its pool.
    result.per_lux = 1 / (SUN_LUX / exposure + 14);
    result.all_around = vec4(exposure * all_around, 0);
    // Shown in full beside the land that it lights, a black sky would be grey.
    result.airglow = vec4(0.3 * exposure * AIRGLOW, 0);
    for (int i = 0; i < 2; i++) {
        result.discs[i] = vec4(arriving(job.eye_km, job.rise[i]), 0);
        result.on_clouds[i] = vec4(exposure * on_clouds[i], 0);
    }
}
