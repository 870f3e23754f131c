// A model's surface at one pixel. The material's plain factors are in the vertices.
#include "common/constants.glsl"
#include "objects/texture.glsl"

layout(constant_id = 1) const int STYLE = 0;

struct Material {
    // Two for each map: from both sets of texture coordinates to its U, and to its V, without their offsets.
    vec4 uv_rows[2 * MAP_COUNT];
    vec4 uv_offsets[MAP_COUNT];
    vec3 emissive;
    float cutoff;
    float normal_scale;
    float occlusion_strength;
};

layout(binding = SLOT_MATERIAL) uniform MaterialBlock { Material material; };
layout(binding = SLOT_MAPS + MAP_COLOUR) uniform sampler2D colour_map;
layout(binding = SLOT_MAPS + MAP_FINISH) uniform sampler2D finish_map;
layout(binding = SLOT_MAPS + MAP_NORMAL) uniform sampler2D normal_map;
layout(binding = SLOT_MAPS + MAP_OCCLUSION) uniform sampler2D occlusion_map;
layout(binding = SLOT_MAPS + MAP_EMISSIVE) uniform sampler2D emissive_map;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tint;
layout(location = 3) in vec4 uvs;
layout(location = 4) flat in vec4 share_and_finish;

struct Surface {
    vec4 albedo;
    // Of the mesh, and with its map.
    vec3 plain_normal;
    vec3 normal;
    // Metalness and roughness.
    vec2 finish;
    float openness;
    vec3 emissive;
};

bool has(int bit) {
    return (STYLE & bit) != 0;
}

vec2 uv_of(int map) {
    return vec2(dot(material.uv_rows[2 * map], uvs), dot(material.uv_rows[2 * map + 1], uvs)) + material.uv_offsets[map].xy;
}

vec4 mapped(sampler2D image, int map) {
    return has(1 << map) ? textureLod(image, uv_of(map), mip_at(uv_of(map) * textureSize(image, 0))) : vec4(1);
}

Surface surface() {
    Surface s;
    // With several samples, a pixel's centre may lie far outside the triangle.
    s.albedo = clamp(tint, 0, 1) * mapped(colour_map, MAP_COLOUR);
    s.normal = s.plain_normal = normalize(normal + 1e-6) * (gl_FrontFacing ? 1 : -1);
    if (has(1 << MAP_NORMAL)) {
        s.normal = bumped(position, uv_of(MAP_NORMAL), s.normal, (2 * mapped(normal_map, MAP_NORMAL).xyz - 1) * vec3(material.normal_scale.xx, 1));
    }
    s.finish = share_and_finish.zw * mapped(finish_map, MAP_FINISH).bg;
    s.openness = mix(1, mapped(occlusion_map, MAP_OCCLUSION).r, material.occlusion_strength);
    s.emissive = material.emissive * mapped(emissive_map, MAP_EMISSIVE).rgb;
    return s;
}

// Of a material that blends, what is all but opaque is drawn as solid, and the rest as glass.
bool is_cut_out(float alpha) {
    return has(STYLE_DIM | STYLE_GLASS) ? alpha >= material.cutoff : has(STYLE_CUT_OUT) && alpha < material.cutoff;
}
