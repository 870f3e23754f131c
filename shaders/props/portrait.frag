#version 460
#include "impostors/portrait.glsl"
#include "props/material.glsl"

void main() {
    Surface s = surface();
    if (is_cut_out(s.albedo.a)) discard;
    portray(vec4(sqrt(s.albedo.rgb + s.emissive), s.finish.x), s.normal);
}
