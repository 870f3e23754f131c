#version 460
#include "props/standing.glsl"
#include "props/mesh_out.glsl"
