#version 460
// Puts each object that a view can see into the buckets of the forms that it takes. src/render/objects/listed.rs does
// the same on the CPU, but for the test against the terrain's depth.
#include "objects/object.glsl"
#include "objects/pyramid.glsl"

layout(local_size_x = CULL_GROUP) in;

// A kind's extent and its forms, from near to far.
struct Shape {
    float reach_m;
    float low_m;
    float high_m;
    float size_m;
    float nearer_m;
    uint first_form;
    uint end_form;
};

struct Form {
    float least_px;
    // It fades in over this share of that size.
    float fade;
    uint first_piece;
    uint end_piece;
};

// It is drawn if it has no gates, or any of them is open.
struct Piece {
    uint bucket;
    // Where the bucket begins in `chosen`.
    uint first_entry;
    uint first_gate;
    uint end_gate;
};

// In the kind's own space. A room is open while the eye is within `axis` of its centre. Any other gate is open while
// its sphere is in view, and the eye is not behind all the planes that lean up to asin(`sine`) from `axis`, and pass
// within `slack_m` of the centre.
struct Gate {
    vec3 centre;
    float radius_m;
    vec3 axis;
    float sine;
    float slack_m;
    uint is_room;
};

struct Group {
    vec4 low;
    vec4 high;
};

// The view that the pyramid was made in. Without one, its picture has no pixels.
struct Occluder {
    mat4 clip_from_relative;
    ivec2 picture;
};

layout(binding = SLOT_SHAPES) readonly buffer ShapeBlock { Shape shapes[]; };
layout(binding = SLOT_FORMS) readonly buffer FormBlock { Form forms[]; };
layout(binding = SLOT_PIECES) readonly buffer PieceBlock { Piece pieces[]; };
layout(binding = SLOT_GATES) readonly buffer GateBlock { Gate gates[]; };
layout(binding = SLOT_GROUPS) readonly buffer GroupBlock { Group groups[]; };
layout(binding = SLOT_OCCLUDER) uniform OccluderBlock { Occluder occluder; };
layout(binding = SLOT_PYRAMID) readonly buffer PyramidBlock { float pyramid[]; };
layout(binding = SLOT_COUNTS) buffer CountBlock { uint counts[]; };
layout(binding = SLOT_CHOSEN) writeonly buffer ChosenBlock { uint chosen[]; };

// A box that is more cells across than this, even of the largest, is taken to be seen.
const int MOST_CELLS = 3;

bool is_hidden(vec3 low, vec3 high) {
    if (occluder.picture.x == 0) return false;
    vec3 least = vec3(1e9), most = -least;
    for (int i = 0; i < 8; i++) {
        vec4 clip = occluder.clip_from_relative * vec4(mix(low, high, bvec3(i & 1, i & 2, i & 4)), 1);
        if (clip.w <= clip.z) return false;
        least = min(least, clip.xyz / clip.w);
        most = max(most, clip.xyz / clip.w);
    }
    vec4 pixels = (0.5 + 0.5 * vec4(least.xy, most.xy)) * occluder.picture.xyxy;
    ivec4 cells = ivec4(clamp(pixels, vec4(0), vec4(occluder.picture.xyxy - 1))) / GROUP_SIDE;
    int level = 0;
    for (; any(greaterThanEqual(cells.zw - cells.xy, ivec2(MOST_CELLS))); cells >>= 1) {
        if (++level == PYRAMID_LEVELS) return false;
    }
    ivec2 blocks = (occluder.picture + BLOCK_PX - 1) / BLOCK_PX;
    float farthest = 1;
    for (int y = cells.y; y <= cells.w; y++) {
        for (int x = cells.x; x <= cells.z; x++) farthest = min(farthest, pyramid[pyramid_index(blocks, level, ivec2(x, y))]);
    }
    return most.z < farthest;
}

bool is_open(Gate gate, Object object) {
    vec3 from_eye = gate.centre + turned(object.turn * vec2(1, -1), relative(object.position)) / object.scale;
    if (gate.is_room != 0) return all(lessThanEqual(abs(from_eye), gate.axis));
    vec3 centre = object.scale * turned(object.turn, from_eye);
    return dot(from_eye, gate.axis) < gate.sine * length(from_eye) + gate.slack_m
        && in_view(centre - object.scale * gate.radius_m, centre + object.scale * gate.radius_m);
}

void main() {
    uint number = gl_GlobalInvocationID.x;
    Group group = groups[gl_WorkGroupID.x];
    if (number >= objects.length() || !in_view(relative(group.low.xyz), relative(group.high.xyz))) return;

    Object object = objects[number];
    Shape shape = shapes[object.kind];
    vec3 low = relative(object.position) + object.scale * vec3(-shape.reach_m, shape.low_m, -shape.reach_m);
    vec3 high = relative(object.position) + object.scale * vec3(shape.reach_m, shape.high_m, shape.reach_m);
    float size_m = object.scale * shape.size_m, size_px = size_m / footprint_m(max(length(0.5 * (low + high)) - object.scale * shape.nearer_m, 1e-6));
    // An impostor's depth is only roughly that of its tree.
    float margin_m = 0.15 * size_m;
    if (size_px <= forms[shape.end_form - 1].least_px || !in_view(low, high) || is_hidden(low - margin_m, high + margin_m)) return;

    for (uint i = shape.first_form, from = 0; i < shape.end_form && from < WHOLE_SHARE; i++) {
        Form form = forms[i];
        uint to = uint(clamp((size_px / form.least_px - 1) / form.fade, 0, 1) * WHOLE_SHARE);
        if (to <= from) continue;
        for (uint j = form.first_piece; j < form.end_piece; j++) {
            Piece piece = pieces[j];
            bool is_drawn = piece.first_gate == piece.end_gate;
            for (uint k = piece.first_gate; k < piece.end_gate && !is_drawn; k++) is_drawn = is_open(gates[k], object);
            if (is_drawn) chosen[piece.first_entry + atomicAdd(counts[piece.bucket], 1)] = number | (from | to << SHARE_BITS) << OBJECT_BITS;
        }
        from = to;
    }
}
