// A placed copy of a tree or a model.
#include "common/view.glsl"

struct Object {
    vec3 position;
    float scale;
    // The cosine and sine of its yaw.
    vec2 turn;
    int kind;
};

layout(binding = SLOT_OBJECTS) readonly buffer ObjectBlock { Object objects[]; };

// Forms cross-fade by sharing out the pixels. Each has a number below this, and a form draws those in its share.
const uint WHOLE_SHARE = (1 << SHARE_BITS) - 1;

vec3 relative(vec3 position) {
    precise vec3 result = (position - view.eye_m) - view.eye_rest_m;
    return result;
}

vec3 turned(vec2 turn, vec3 v) {
    precise vec3 result = vec3(turn.x * v.x + turn.y * v.z, v.y, turn.x * v.z - turn.y * v.x);
    return result;
}
