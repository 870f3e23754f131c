#version 460
#define SAMPLER sampler2DMS
#define SAMPLES 4
#define SIZE_OF textureSize
#include "objects/reduce.glsl"
