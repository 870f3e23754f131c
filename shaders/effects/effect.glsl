// What every effect's shader begins with. It also gets `view`, `light` and `outdoors`.
#include "common/light.glsl"
#include "common/view.glsl"

// From 0 to 1 over the picture, from its top left corner.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
