#version 460
// One work group poses one rig: first each bone within its parent, then each joint. src/formats/models/rig does the
// same on the CPU.
#include "common/constants.glsl"

const int POSE_GROUP = 32;

layout(local_size_x = POSE_GROUP) in;

// A rig's bones are followed by its joints, which have only a frame and a parent.
struct Bone {
    // Rows.
    vec4 frame[3];
    // Translation, rotation and scale.
    vec4 rest[3];
    // Within its rig, or -1.
    int parent;
};

// A clip has one for each aspect of each bone. One without keys leaves it at rest.
struct Track {
    int first_time;
    int keys;
    int first_value;
    int curve;
};

struct Pose {
    // For each of the clips that are mixed. The rest pose has -1.
    ivec4 first_tracks;
    vec4 seconds;
    vec4 weights;
    int first_bone;
    int bones;
    int joints;
    int first_matrix;
};

layout(binding = SLOT_JOBS) readonly buffer PoseBlock { Pose poses[]; };
layout(binding = SLOT_INPUTS) readonly buffer BoneBlock { Bone bones[]; };
layout(binding = SLOT_INPUTS + 1) readonly buffer TrackBlock { Track tracks[]; };
layout(binding = SLOT_INPUTS + 2) readonly buffer TimeBlock { float times[]; };
layout(binding = SLOT_INPUTS + 3) readonly buffer ValueBlock { vec4 values[]; };
// Each takes a point from its left.
layout(binding = SLOT_TARGET) coherent buffer MatrixBlock { mat3x4 matrices[]; };

const int ROTATION = 1;

vec4 unit(vec4 rotation) {
    return dot(rotation, rotation) > 1e-30 ? normalize(rotation) : vec4(0, 0, 0, 1);
}

// Not of unit length.
vec4 slerp(vec4 from, vec4 to, float t) {
    float cosine = dot(from, to), angle = acos(min(abs(cosine), 1));
    vec2 weights = angle < 0.1 ? vec2(1 - t, t) : sin(vec2(1 - t, t) * angle);
    return weights.x * from + weights.y * (cosine < 0 ? -to : to);
}

vec4 sampled(Track track, float seconds, int aspect) {
    int next = 0;
    for (int end = track.keys; next < end;) {
        int middle = (next + end) / 2;
        if (times[track.first_time + middle] <= seconds) next = middle + 1; else end = middle;
    }
    ivec2 keys = clamp(ivec2(next - 1, next), 0, track.keys - 1);
    ivec2 at = track.first_value + (track.curve == CURVE_CUBIC ? 3 * keys + 1 : keys);
    vec4 from = values[at.x], to = values[at.y];
    if (keys.x == keys.y || track.curve == CURVE_STEP) return from;
    float began = times[track.first_time + keys.x], span = times[track.first_time + keys.y] - began, t = (seconds - began) / span;
    if (track.curve == CURVE_LINEAR) return aspect == ROTATION ? slerp(from, to, t) : mix(from, to, t);
    return mix(from, to, t * t * (3 - 2 * t)) + span * t * (1 - t) * ((1 - t) * values[at.x + 1] - t * values[at.y - 1]);
}

vec4 mixed(Pose pose, int bone, int aspect) {
    vec4 sum = vec4(0);
    for (int strand = 0; strand < 4; strand++) {
        if (pose.weights[strand] <= 0) continue;
        vec4 own = bones[pose.first_bone + bone].rest[aspect];
        if (pose.first_tracks[strand] >= 0) {
            Track track = tracks[pose.first_tracks[strand] + 3 * bone + aspect];
            if (track.keys > 0) own = sampled(track, pose.seconds[strand], aspect);
        }
        if (aspect == ROTATION) own = dot(own, sum) < 0 ? -unit(own) : unit(own);
        sum += pose.weights[strand] * own;
    }
    return sum;
}

mat3x4 frame_of(int bone) {
    return mat3x4(bones[bone].frame[0], bones[bone].frame[1], bones[bone].frame[2]);
}

mat3x4 parent_from_bone(Pose pose, int bone) {
    vec4 q = unit(mixed(pose, bone, ROTATION));
    vec3 scale = mixed(pose, bone, 2).xyz, v = q.xyz, w = q.w * v;
    mat3 turn = mat3(2 * q.w * q.w - 1) + 2 * (outerProduct(v, v) + mat3(0, w.z, -w.y, -w.z, 0, w.x, w.y, -w.x, 0));
    mat4x3 own = mat4x3(turn[0] * scale.x, turn[1] * scale.y, turn[2] * scale.z, mixed(pose, bone, 0).xyz);
    return mat4(transpose(own)) * frame_of(pose.first_bone + bone);
}

void main() {
    uint number = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    if (number >= poses.length()) return;
    Pose pose = poses[number];
    for (int bone = int(gl_LocalInvocationIndex); bone < pose.bones; bone += POSE_GROUP) {
        matrices[pose.first_matrix + bone] = parent_from_bone(pose, bone);
    }
    groupMemoryBarrier();
    barrier();
    for (int joint = pose.bones + int(gl_LocalInvocationIndex); joint < pose.bones + pose.joints; joint += POSE_GROUP) {
        mat3x4 so_far = frame_of(pose.first_bone + joint);
        for (int bone = bones[pose.first_bone + joint].parent; bone >= 0; bone = bones[pose.first_bone + bone].parent) {
            so_far = mat4(so_far) * matrices[pose.first_matrix + bone];
        }
        matrices[pose.first_matrix + joint] = so_far;
    }
}
