#version 460
#include "common/show.glsl"
#include "common/view.glsl"
#include "decals/decals.glsl"
#include "terrain/look.glsl"

layout(binding = SLOT_GROUND) uniform sampler2DArray baked;
layout(binding = SLOT_DRAPES) uniform sampler2DArray draped_colour;
layout(binding = SLOT_DRAPES + 1) uniform sampler2DArray draped_normals;

layout(constant_id = 4) const bool HAS_DRAPED_COLOUR = false;
layout(constant_id = 5) const bool HAS_DRAPED_NORMALS = false;

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 cells;
layout(location = 2) flat in ivec2 rise_and_slot;
layout(location = 3) flat in vec4 painting;
layout(location = 0) out vec4 colour;

// The finest detail to show at this distance, in texels of this tile. It has reached the parent's just where the
// tile gives way to it, and it is the same length whichever tile is asked, so a change of level does not show.
float least_detail(float footprint) {
    float texel_m = max(terrain.finest_spacing_m.x, terrain.finest_spacing_m.y) * float(1 << rise_and_slot.x);
    int octave;
    float within = frexp(view.texel_px * footprint / texel_m, octave);
    return ldexp(1 + smoothstep(0.8, 1, within), octave - 1);
}

Ground fetch_ground(float footprint) {
    vec2 at = cells + TILE_BORDER;
    return unpacked(anisotropic(baked, rise_and_slot.y, vec2(TILE_TEXELS), at, dFdx(at), dFdy(at), least_detail(footprint)), position);
}

vec4 draped(sampler2DArray image) {
    vec2 size = textureSize(image, 0).xy, scale = terrain.drape_from_xz.xy * size;
    return anisotropic(image, 0, size, position.xz * scale + terrain.drape_from_xz.zw * size, dFdx(position.xz) * scale, dFdy(position.xz) * scale, 1);
}

void main() {
    float distance_m = length(position), footprint = footprint_m(distance_m);
    Ground ground = fetch_ground(footprint);
    if (HAS_DRAPED_NORMALS) ground.normal = normalize((draped(draped_normals).xzy - 0.5) * vec3(1, 1, -1) + vec3(0, 1e-3, 0));
    // Seen from above, a deep bed is too dim and wavering for its grain to show.
    float blur_m = outdoors.water_y < 0 ? clamp(0.02 * (outdoors.water_y - position.y - 4), 0, 0.3) : 0;
    Spot spot = Spot(position, dFdx(position), dFdy(position), max(footprint, blur_m));
    Look look = terrain.has_materials ? look_of(cover_at(ground, position, painting, cells, footprint), spot, ground.normal) : palette_look(ground);
    if (HAS_DRAPED_COLOUR) {
        vec4 cover = draped(draped_colour);
        look.albedo = mix(look.albedo, cover.rgb, cover.a);
    }
    vec3 normal = normalize(ground.normal + look.bump - ground.normal * dot(ground.normal, look.bump));
    float sunlit = sun_visibility(position, ground.normal, distance_m, footprint);

    colour.a = 1;
    if (SHOW == SHOW_LIT) {
        // Bumps cannot catch a light that the slope itself has turned away from.
        sunlit *= smoothstep(-0.08, 0.08, dot(ground.normal, outdoors.to_light));
        // The waves keep a band along the shore dark and glossy.
        float wet = smoothstep(0, 0.2, outdoors.water_y + outdoors.waves_m + 0.15 - position.y);
        float roughness = mix(look.roughness, 0.4, wet * step(outdoors.water_y, position.y));
        Decorated surface = decorated(look.albedo * (1 - 0.35 * wet), position, ground.normal, spot.dx, spot.dy, 1);
        vec3 lit = shade(surface.albedo, normal, openness_of(ground) * look.openness * sky_visibility(position), sunlit) + surface.glow;
        // Rough ground hides most of its own sheen.
        float sheen = sunlit * clamp(2.2 * (0.8 - roughness), 0, 1);
        if (sheen > 0) lit += sheen * highlight(vec3(0.04), roughness, normal, -position / distance_m);
        colour.rgb = through_haze(lit, position, distance_m);
    } else if (SHOW == SHOW_MAP) {
        colour.rgb = vec3((height_at(rise_and_slot.y, cells) - terrain.low_m) / max(terrain.high_m - terrain.low_m, 1e-6));
    } else {
        ivec2 patch_at = ivec2(cells) / PATCH_CELLS;
        vec3 level_colour = hue(0.17 * (rise_and_slot.x + terrain.finest_level)) * (1 - 0.12 * ((patch_at.x + patch_at.y) & 1));
        colour = shown(normal, sunlit, distance_m, level_colour);
    }
}
