#version 460
#define SAMPLER sampler2D
#define SAMPLES 1
#include "post/resolve.glsl"
