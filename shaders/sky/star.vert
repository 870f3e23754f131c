#version 460
// A star is a triangle a few pixels wide, at the far plane.
#include "common/view.glsl"
#include "sky/clouds.glsl"

struct Star {
    vec3 direction;
    float magnitude;
    vec4 hue;
};

layout(binding = SLOT_VERTICES) readonly buffer StarBlock { Star stars[]; };

layout(location = 0) out vec2 from_centre;
layout(location = 1) flat out vec3 peak;

void main() {
    Star star = stars[gl_VertexIndex / 3];
    vec3 direction = mat3(outdoors.world_from_stars) * star.direction;
    // Flatter than the true scale of magnitudes, which no display could show.
    float brightness = 5 * exp2(-star.magnitude) / (1 + 3e4 / light.exposure);
    float through_air = exp(-(0.1 + 0.04 * outdoors.dust) / max(direction.y, 1e-3));
    float past_moon = step(outdoors.moon_radius, distance(direction, outdoors.to_moon));
    peak = star.hue.rgb * (brightness * through_air * past_moon * max(1 - 1.6 * clouds_towards(direction, view.footprint_per_m).a, 0));

    float turn = radians(120.0) * (gl_VertexIndex % 3);
    from_centre = 4.5 * vec2(cos(turn), sin(turn));
    mat4 rows = transpose(view.clip_from_relative);
    vec2 pixel = view.footprint_per_m * vec2(length(rows[0].xyz), length(rows[1].xyz));
    vec4 clip = view.clip_from_relative * vec4(direction, 0);
    gl_Position = vec4(clip.xy + from_centre * pixel * clip.w, 0, clip.w);
}
