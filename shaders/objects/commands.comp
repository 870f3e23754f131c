#version 460
// One work group writes the draws of one part, for as many objects as cull.comp put into its bucket.
#include "common/constants.glsl"

layout(local_size_x = CULL_GROUP) in;

struct Part {
    uint made_of;
    uint first_element;
    uint elements;
    uint objects_per_draw;
    uint bucket;
    uint first_entry;
    // Which of the counts is that of its batch's draws, and where those begin.
    uint counter;
    uint first_command;
};

layout(binding = SLOT_PARTS) readonly buffer PartBlock { Part parts[]; };
layout(binding = SLOT_COUNTS) buffer CountBlock { uint counts[]; };
// VkDrawIndexedIndirectCommand, or for patches VkDrawIndirectCommand and a word of padding.
layout(binding = SLOT_TARGET) writeonly buffer CommandBlock { uint words[]; };

shared uint first_command;

void main() {
    uint number = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    if (number >= parts.length()) return;
    Part part = parts[number];
    uint objects = counts[part.bucket], draws = (objects + part.objects_per_draw - 1) / part.objects_per_draw;
    if (gl_LocalInvocationIndex == 0) first_command = part.first_command + atomicAdd(counts[part.counter], draws);
    barrier();
    for (uint draw = gl_LocalInvocationIndex; draw < draws; draw += CULL_GROUP) {
        uint before = draw * part.objects_per_draw;
        uint first = part.first_entry + before, count = min(objects - before, part.objects_per_draw);
        uint[5] command = part.made_of == PART_CARDS
            ? uint[](part.elements * count, 1, part.first_element, 4 * first, 0)
            : uint[](part.elements, count, part.first_element, part.made_of == PART_PATCHES ? first : 0, first);
        for (int i = 0; i < 5; i++) words[5 * (first_command + draw) + i] = command[i];
    }
}
