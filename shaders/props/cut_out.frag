#version 460
// Cuts a model's holes out of its shadow.
#include "props/material.glsl"

void main() {
    if (is_cut_out(surface().albedo.a)) discard;
}
