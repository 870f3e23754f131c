// From the last geometry stage to mesh.frag.
layout(location = 0) out vec4 position_and_openness;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;
// The share of the pixels, the kind, and the plant's own tint.
layout(location = 3) flat out vec4 traits;
