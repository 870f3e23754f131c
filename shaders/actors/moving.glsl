// Where a model's vertex is, in a copy that may be turned any way and posed by its joints.
#include "props/vertex.glsl"

struct Actor {
    vec4 rotation;
    // Relative to the eye.
    vec3 position;
    float scale;
    // It is -1 in the rest pose, which is that of the plain vertices.
    int first_joint;
    // From a vertex's number to that of its skin.
    int skin_offset;
};

// All but the position has sixteen bits a number.
struct SkinVertex {
    float position[3];
    uint normal[2];
    uint joints[2];
    uint weights[2];
};

layout(binding = SLOT_CHOSEN) readonly buffer ChosenBlock { uint chosen[]; };
layout(binding = SLOT_OBJECTS) readonly buffer ActorBlock { Actor actors[]; };
layout(binding = SLOT_SKINS) readonly buffer SkinBlock { SkinVertex skins[]; };
layout(binding = SLOT_JOINTS) readonly buffer JointBlock { mat3x4 joints[]; };

// Some compilers would give a copy of it an explicit layout, which a local variable may not have.
#define SKIN skins[gl_VertexIndex + actor.skin_offset]

vec3 rotated(vec4 q, vec3 v) {
    precise vec3 result = v + 2 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
    return result;
}

Placed placed() {
    uint entry = chosen[gl_InstanceIndex];
    Actor actor = actors[bitfieldExtract(entry, 0, OBJECT_BITS)];
    precise vec3 position = VEC3(VERTEX.position);
    vec3 normal = NORMAL(VERTEX.normal_and_finish);
    if (actor.first_joint >= 0) {
        vec4 weights = vec4(unpackUnorm2x16(SKIN.weights[0]), unpackUnorm2x16(SKIN.weights[1]));
        precise mat3x4 blend = mat3x4(0);
        for (int i = 0; i < 4; i++) blend += weights[i] * joints[actor.first_joint + bitfieldExtract(SKIN.joints[i / 2], 16 * (i % 2), 16)];
        position = vec4(VEC3(SKIN.position), 1) * blend;
        // Cofactors, unlike the inverse, survive a scale of zero. Dividing first keeps a rig in tiny units from vanishing.
        mat3 m = mat3(blend) / max(length(blend[0].xyz) + length(blend[1].xyz) + length(blend[2].xyz), 1e-18);
        normal = NORMAL(SKIN.normal) * mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
        normal *= (determinant(m) < 0 ? -1 : 1) / max(length(normal), 1e-18);
    }
    position = actor.position + actor.scale * rotated(actor.rotation, position);
    vec2 share = vec2(bitfieldExtract(entry, OBJECT_BITS, SHARE_BITS), entry >> OBJECT_BITS + SHARE_BITS);
    return Placed(position, rotated(actor.rotation, normal), share / ((1 << SHARE_BITS) - 1));
}
