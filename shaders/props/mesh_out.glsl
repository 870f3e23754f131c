// The vertex stage of a model, given `placed`.
layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec4 tint;
layout(location = 3) out vec4 uvs;
layout(location = 4) flat out vec4 share_and_finish;

void main() {
    Placed vertex = placed();
    position = vertex.position;
    normal = vertex.normal;
    tint = unpackUnorm4x8(VERTEX.colour);
    tint.rgb *= tint.rgb;
    uvs = vec4(VERTEX.uvs[0], VERTEX.uvs[1], VERTEX.uvs[2], VERTEX.uvs[3]);
    share_and_finish = vec4(vertex.share, unpackUnorm4x8(VERTEX.normal_and_finish[1]).zw);
    gl_Position = view.clip_from_relative * vec4(position, 1);
}
