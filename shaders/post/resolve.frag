#version 460
#define SAMPLER sampler2DMS
#define SAMPLES 4
#include "post/resolve.glsl"
