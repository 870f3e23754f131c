#version 460
#include "actors/moving.glsl"
#include "props/mesh_out.glsl"
