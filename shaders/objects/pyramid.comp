#version 460
#define SAMPLER sampler2D
#define SAMPLES 1
#define SIZE_OF(image) textureSize(image, 0)
#include "objects/reduce.glsl"
