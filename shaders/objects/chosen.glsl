// The objects of a view's draws, as the CPU or cull.comp chose them.
#include "objects/object.glsl"

layout(binding = SLOT_CHOSEN) readonly buffer ChosenBlock { uint chosen[]; };

struct Choice {
    Object object;
    // From 0 to 1.
    vec2 share;
};

Choice choice(int index) {
    if (index >= FIRST_UNLISTED) return Choice(objects[index - FIRST_UNLISTED], vec2(0, 1));
    uint entry = chosen[index];
    uvec2 share = uvec2(entry >> OBJECT_BITS & WHOLE_SHARE, entry >> OBJECT_BITS + SHARE_BITS);
    return Choice(objects[entry & (1 << OBJECT_BITS) - 1], vec2(share) / WHOLE_SHARE);
}
