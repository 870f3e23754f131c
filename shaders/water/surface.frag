#version 460
#include "common/show.glsl"
#include "sky/sky.glsl"
#include "water/waves.glsl"

// All that was drawn before the water, and what water/mirror.frag made of it.
layout(binding = SLOT_SOURCE) uniform sampler2D scene;
layout(binding = SLOT_DEPTH) uniform sampler2D depth;
layout(binding = SLOT_INPUTS) uniform sampler2D mirror;

layout(location = 0) in vec3 position;
layout(location = 0) out vec4 colour;

float depth_at(vec2 uv) {
    return textureLod(depth, uv, 0).r;
}

// How far a slope moves what is seen through the surface, or in it, as a share of the picture.
vec2 shift(vec2 slope) {
    mat4 rows = transpose(view.clip_from_relative);
    vec2 right = normalize(rows[0].xz), ahead = vec2(right.y, -right.x);
    return vec2(dot(slope, right) * length(rows[0].xyz), -dot(slope, ahead) * length(rows[1].xyz));
}

// The whole sky is squeezed into Snell's window, and around it the surface mirrors the deep.
vec3 from_below(vec3 ray, vec3 normal, vec2 uv, float sunlit) {
    vec3 leaving = refract(ray, -normal, WATER_INDEX), deep = 1.6 * deep_colour(sunlit) * (1 + 6 * normal.x);
    if (leaving == vec3(0)) return deep;
    vec3 beyond = depth_at(uv) > 0 ? textureLod(scene, uv, 0).rgb : clear_sky(leaving);
    beyond += light.direct * (sunlit * 0.05 * forward_phase(dot(leaving, outdoors.to_light), 0.95));
    return mix(beyond, deep, grazing(dot(leaving, normal)));
}

void main() {
    float distance_m = length(position), footprint = footprint_m(distance_m);
    vec3 ray = position / distance_m;
    vec2 uv = gl_FragCoord.xy / textureSize(depth, 0);
    float width_m = footprint * inversesqrt(max(abs(ray.y), 0.02));

    // The wind comes in patches, and leaves lanes of calm between them.
    float breeze = sqrt(outdoors.waves_m) * smoothstep(-0.35, 0.25, noise_at(level_uv(position, vec2(0.8, 0.6), 900), width_m / 900).r);
    vec2 slope = 0.3 * ripples(position, vec2(0.8, 0.6), 47, vec2(1, 0), width_m);
    if (width_m < 0.5) slope += 0.75 * (1 - 2 * width_m) * ripples(position, vec2(0.28, 0.96), 7.3, vec2(3, -2), width_m);
    slope *= breeze;
    if (width_m < 1 + 10 * outdoors.waves_m) slope += 0.6 * waves(position, width_m).yz;
    vec3 normal = normalize(vec3(-slope.x, 1, -slope.y));
    float sunlit = sun_visibility(position, vec3(0, 1, 0), distance_m, footprint);
    if (SHOW != SHOW_LIT) {
        colour = shown(normal, sunlit, distance_m, hue(0.6));
        return;
    }
    if (outdoors.water_y > 0) {
        colour = vec4(from_below(ray, normal, uv + 0.15 * shift(slope), sunlit), 1);
        return;
    }

    // Refraction moves the bed the more, the deeper it lies, but never brings in what stands before the water.
    vec3 bed = position_at(uv, depth_at(uv));
    float under_m = abs(position.y - bed.y);
    vec2 bent = uv + shift(slope) * (0.3 * min(under_m, 2) / distance_m);
    float bent_depth = depth_at(bent);
    if (bent_depth < gl_FragCoord.z) bed = position_at(bent, bent_depth); else bent = uv;
    vec3 clear = exp(-WATER_PER_M * (abs(position.y - bed.y) / steepened(-ray.y)));
    vec3 body = through_haze(deep_colour(0.3 + 0.7 * sunlit), position, distance_m);
    if (clear.b > 0.02) body = mix(body, textureLod(scene, bent, 0).rgb * light_on_bed(bed, sunlit), clear * smoothstep(0.02, 0.1, clear.b));

    // Ripples that are too small to see still tilt the surface towards the eye, and blur what it mirrors.
    float unseen = breeze * smoothstep(0, 2, width_m), facing = dot(normal, -ray) + 0.12 * unseen;
    vec2 moved = shift(slope) * vec2(0.1 - 0.4 * ray.y, 0.1 - 0.7 * ray.y) * min(-6 * ray.y, 1);
    vec4 mirrored = textureLod(mirror, uv + moved, 0);
    // A ripple may have moved it onto the shore.
    if (mirrored.a < 0.98) mirrored += 0.02 * (0.98 - mirrored.a) * textureLod(mirror, uv, 0);
    float of_sky = max(clamp(0.45 * unseen - 0.004, 0, 0.6), 1 - 250 * mirrored.a);
    vec3 reflected = mirrored.rgb / max(mirrored.a, 1e-4);
    if (of_sky > 0) {
        vec3 upward = reflect(ray, normalize(normal - 0.15 * breeze * ray));
        reflected = mix(reflected, clear_sky(vec3(upward.x, abs(upward.y), upward.z)), of_sky);
    }
    vec3 lit = mix(body, reflected, 0.02 + 0.98 * grazing(facing));
    lit += highlight(vec3(0.02), 0.1 + 0.35 * unseen, normal, -ray) * sunlit;

    // A thin line of foam comes and goes with the waves, and the water's edge fades out under it.
    float edge_m = 0.05 + 0.3 * footprint;
    if (under_m < 3 * outdoors.waves_m && footprint < 0.5) {
        float lace = noise_at(level_uv(position, vec2(1, 0), 3), width_m / 3).g, surge = 0.5 + 0.5 * sin(1.3 * view.seconds + 9 * under_m / (0.1 + outdoors.waves_m));
        float foam = smoothstep(0.75, 1.1, surge * (1 - under_m / (3 * outdoors.waves_m)) + 1.5 * lace) * (1 - 2 * footprint);
        lit = mix(lit, shade(vec3(0.6), normal, 1, sunlit), 0.5 * foam);
    }
    colour = vec4(lit, 1) * smoothstep(0, edge_m, under_m);
}
