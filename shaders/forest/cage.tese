#version 460
// Rounds the cage by Phong tessellation (Boubekeur and Alexa, 2008): each point is projected onto the tangent plane of
// each corner, and the projections are blended.
#include "common/view.glsl"
#include "forest/mesh_out.glsl"

layout(quads, fractional_odd_spacing, cw) in;

layout(location = 0) patch in vec4 corners[4];
layout(location = 4) patch in vec3 normals[4];
layout(location = 8) patch in vec2 uvs[4];
layout(location = 12) patch in vec4 plant_traits;

// A circle needs 0.62 from six sides and 0.83 from four. Trunks, which show most, have six.
const float SHAPE = 0.66;

// On an edge the other two corners have a weight of exactly zero, so both quads add the same two terms.
#define BLEND(of) ((w.x * of[0] + w.y * of[1]) + (w.z * of[2] + w.w * of[3]))

void main() {
    vec2 t = gl_TessCoord.xy;
    precise vec4 w = vec4(1 - t.x, t.x, t.x, 1 - t.x) * vec4(1 - t.y, 1 - t.y, t.y, t.y);
    precise vec4 flat_point = BLEND(corners);
    vec3 lifts[4];
    for (int i = 0; i < 4; i++) {
        precise vec3 lift = dot(corners[i].xyz - flat_point.xyz, normals[i]) * normals[i];
        lifts[i] = lift;
    }
    precise vec3 position = flat_point.xyz + SHAPE * BLEND(lifts);

    position_and_openness = vec4(position, flat_point.w);
    normal = BLEND(normals);
    uv = BLEND(uvs);
    traits = plant_traits;
    precise vec4 clip = view.clip_from_relative * vec4(position, 1);
    gl_Position = clip;
}
