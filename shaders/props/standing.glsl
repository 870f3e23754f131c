// Where a model's vertex is, in an object that stands still.
#include "objects/chosen.glsl"
#include "props/vertex.glsl"

Placed placed() {
    Choice prop = choice(gl_InstanceIndex);
    precise vec3 position = relative(prop.object.position) + prop.object.scale * turned(prop.object.turn, VEC3(VERTEX.position));
    return Placed(position, turned(prop.object.turn, NORMAL(VERTEX.normal_and_finish)), prop.share);
}
