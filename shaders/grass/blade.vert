#version 460
// A blade is three triangles, lit at its vertices. Its edges are geometry, so there is nothing to cut out.
#include "common/noise.glsl"
#include "common/show.glsl"
#include "common/view.glsl"
#include "grass/tuft.glsl"

layout(binding = SLOT_TUFTS) readonly buffer TuftBlock { Tuft tufts[]; };

layout(location = 0) out vec4 colour;

vec4 whole(uvec2 halves) {
    return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y));
}

void main() {
    int index = gl_InstanceIndex * TUFTS_PER_INSTANCE + gl_VertexIndex / (TUFT_BLADES * BLADE_VERTICES);
    gl_Position = vec4(2, 2, 2, 1);
    colour = vec4(0);
    if (tufts[index].height_m == 0) return;

    Tuft tuft = tufts[index];
    ivec2 blade = ivec2(tuft.seed, gl_VertexIndex / BLADE_VERTICES % TUFT_BLADES);
    int corner = gl_VertexIndex % BLADE_VERTICES;
    float up = corner < 2 ? 0 : corner < 4 ? 0.58 : 1, side = corner == 4 ? 0 : (corner & 1) - 0.5;
    vec2 lean = random2(blade, 1), own = random2(blade, 2);
    // Gusts run over the meadow as waves.
    float gust = sin(1.7 * view.seconds - 2 * PI * along(tuft.root, vec3(0.11, 0, 0.08))) + 0.4 * sin(4.3 * view.seconds + 9 * own.x);
    vec2 bend = 0.75 * lean + vec2(0.8, 0.6) * (0.14 + 0.12 * gust);
    float length_m = tuft.height_m * (1 + 0.4 * own.x);
    vec3 rise = vec3(bend.x * up, 1 - 0.35 * dot(bend, bend) * up, bend.y * up);
    // Half way to facing the eye, or a third of the blades would be too thin to see.
    vec3 across = normalize(normalize(vec3(-tuft.root.z, 0, tuft.root.x) + 1e-6) + 0.6 * vec3(lean.y, 0, -lean.x));
    vec2 spread_m = own.yx * (0.03 + 2.5 * tuft.width_m);
    vec3 position = tuft.root + vec3(spread_m.x, -0.02, spread_m.y) + rise * (up * length_m) + across * (side * tuft.width_m * (1 - 0.25 * up));
    gl_Position = view.clip_from_relative * vec4(position, 1);

    vec4 surface = whole(tuft.albedo_and_sunlit), around = whole(tuft.glow_and_openness);
    vec3 ground = vec3(tuft.tilt.x, sqrt(max(1 - dot(tuft.tilt, tuft.tilt), 0)), tuft.tilt.y);
    float distance_m = length(position);
    if (SHOW != SHOW_LIT) {
        colour = shown(ground, surface.a, distance_m, hue(0.8));
        return;
    }
    // On the whole a meadow is as bright as the ground that it gives way to, but the tips stand in the light, and a
    // low sun shines through them.
    vec3 albedo = surface.rgb * exp2(own.y * vec3(0.55, 0.35, 0.1) + up * vec3(0.5, 0.3, 0.1)), face = normalize(vec3(lean.x, 0.5, lean.y));
    float backlit = max(dot(position, outdoors.to_light) / distance_m, 0), on_ground = dot(ground, outdoors.to_light);
    float caught = 0.7 * max(on_ground, 0) + smoothstep(-0.1, 0.1, on_ground) * up * (0.3 * abs(dot(face, outdoors.to_light)) + 0.45 * backlit * backlit);
    vec3 lit = albedo * (light.direct * (caught * surface.a) + ambient_on(ground) * around.a) + around.rgb;
    colour = vec4(through_haze(lit * (0.55 + 0.85 * up), position, distance_m), 1);
}
