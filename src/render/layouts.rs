//! The structs that Rust writes and GLSL reads. The shader that declares each one explains its fields.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat4, IVec2, IVec4, Mat4, UVec3, Vec2, Vec3, Vec4};

use super::shaders::{CASCADE_COUNT, CLEARING_CAPACITY, MAP_COUNT, MATERIAL_CAPACITY, RULE_CAPACITY, SWEEP_WINDOWS};

/// Declares the structs, and lists their fields for the test that compares them with the SPIR-V.
macro_rules! shared {
    ($(struct $name:ident { $($field:ident: $kind:ty,)* })*) => {
        $(
            #[derive(Clone, Copy, Pod, Zeroable)]
            #[repr(C)]
            pub struct $name { $(pub $field: $kind,)* }
        )*

        #[cfg(test)]
        const DECLARED: &[tests::Layout] = &[$(tests::Layout {
            name: stringify!($name),
            size: size_of::<$name>(),
            fields: &[$((stringify!($field), std::mem::offset_of!($name, $field), size_of::<$kind>()),)*],
        },)*];
    };
}

/// As a `mat3x4` that takes a point from its left.
pub fn rows(transform: DAffine3) -> [Vec4; 3] {
    [0, 1, 2].map(|row| DMat4::from(transform).row(row).as_vec4())
}

shared! {
    struct View {
        clip_from_relative: Mat4,
        planes: [Vec4; 5],
        least_footprint_m: f32,
        footprint_per_m: f32,
        error_px: f32,
        texel_px: f32,
        eye_m: Vec3,
        seconds: f32,
        eye_rest_m: Vec3,
        wind: f32,
        eye_wrapped: UVec3,
        _padding: u32,
    }

    struct Outdoors {
        to_light: Vec3,
        eye_km: f32,
        to_sun: Vec3,
        dust: f32,
        to_moon: Vec3,
        moon_radius: f32,
        sun_bearing: Vec2,
        moon_bearing: Vec2,
        eye_in_clouds_km: Vec3,
        clouds: f32,
        horizon: f32,
        is_moonlit: u32,
        water_y: f32,
        waves_m: f32,
        world_from_stars: Mat4,
    }

    struct Light {
        direct: Vec3,
        exposure: f32,
        above: Vec3,
        expected: f32,
        aside: Vec3,
        darkness: f32,
        sunward: Vec3,
        per_lux: f32,
        all_around: Vec4,
        airglow: Vec4,
        discs: [Vec4; 2],
        on_clouds: [Vec4; 2],
    }

    struct SkyJob {
        rise: Vec2,
        strength: Vec2,
        dust: f32,
        clouds: f32,
        land_km: f32,
        cloud_km: f32,
        eye_km: f32,
        _padding: Vec3,
    }

    struct Star {
        direction: Vec3,
        magnitude: f32,
        hue: Vec4,
    }

    struct Decal {
        box_from_relative: [Vec4; 3],
        colour: Vec3,
        opacity: f32,
        lamp: Vec3,
        picture: u32,
        kind: u32,
        _padding: Vec3,
    }

    struct Rule {
        rise: Vec4,
        rise_offset: Vec4,
        fall: Vec4,
        fall_offset: Vec4,
        albedo_and_grass: Vec4,
        drift: Vec2,
        material: u32,
        _padding: u32,
    }

    struct GroundMaterial {
        albedo_and_grass: Vec4,
        roughness: f32,
        size_m: f32,
        is_fractal: u32,
        _padding: u32,
    }

    struct Rules {
        list: [Rule; RULE_CAPACITY as usize],
        materials: [GroundMaterial; MATERIAL_CAPACITY as usize],
    }

    struct Plot {
        corner_m: Vec2,
        corner_cells: Vec2,
        cells_per_m: Vec2,
        limit_cells: Vec2,
        painting: Vec4,
        seed: i32,
        slot: u32,
        first: u32,
        count: u32,
    }

    struct Meadow {
        clearings: [[Vec4; 3]; CLEARING_CAPACITY as usize],
        clearing_count: u32,
        whole_m: f32,
        _padding: Vec2,
    }

    struct Tuft {
        root: Vec3,
        height_m: f32,
        albedo_and_sunlit: [u32; 2],
        glow_and_openness: [u32; 2],
        tilt: Vec2,
        width_m: f32,
        seed: u32,
    }

    struct Terrain {
        anchor_m: Vec3,
        low_m: f32,
        finest_spacing_m: Vec2,
        high_m: f32,
        finest_level: i32,
        drape_from_xz: Vec4,
        has_materials: u32,
        _padding: Vec3,
    }

    struct Quadrant {
        tile_corner: IVec2,
        limit: Vec2,
        first_patch: IVec2,
        rise: i32,
        slot: u32,
        neighbours: u32,
        reversed: u32,
        _padding: Vec2,
        painting: Vec4,
    }

    struct Measure {
        error_m: Vec4,
        range_m: Vec2,
        _padding: Vec2,
    }

    struct TileJob {
        at: IVec2,
        spacing_m: Vec2,
        level: i32,
        slot: u32,
        parent_slot: i32,
        displacement_m: f32,
    }

    struct Shape {
        reach_m: f32,
        low_m: f32,
        high_m: f32,
        size_m: f32,
        nearer_m: f32,
        first_form: u32,
        end_form: u32,
    }

    struct Form {
        least_px: f32,
        fade: f32,
        first_piece: u32,
        end_piece: u32,
    }

    struct Piece {
        bucket: u32,
        first_entry: u32,
        first_gate: u32,
        end_gate: u32,
    }

    struct Gate {
        centre: Vec3,
        radius_m: f32,
        axis: Vec3,
        sine: f32,
        slack_m: f32,
        is_room: u32,
        _padding: Vec2,
    }

    struct Material {
        uv_rows: [[Vec4; 2]; MAP_COUNT as usize],
        uv_offsets: [Vec4; MAP_COUNT as usize],
        emissive: Vec3,
        cutoff: f32,
        normal_scale: f32,
        occlusion_strength: f32,
        _padding: Vec2,
    }

    struct Part {
        made_of: u32,
        first_element: u32,
        elements: u32,
        objects_per_draw: u32,
        bucket: u32,
        first_entry: u32,
        counter: u32,
        first_command: u32,
    }

    struct Group {
        low: Vec4,
        high: Vec4,
    }

    struct Occluder {
        clip_from_relative: Mat4,
        picture: IVec2,
        _padding: Vec2,
    }

    struct PropVertex {
        position: Vec3,
        uvs: [Vec2; 2],
        colour: [u8; 4],
        normal_and_finish: [i16; 4],
    }

    struct Object {
        position: Vec3,
        scale: f32,
        turn: Vec2,
        kind: u32,
        _padding: u32,
    }

    struct Actor {
        rotation: Vec4,
        position: Vec3,
        scale: f32,
        first_joint: i32,
        skin_offset: i32,
        _padding: Vec2,
    }

    struct SkinVertex {
        position: Vec3,
        normal: [i16; 4],
        joints: [u16; 4],
        weights: [u16; 4],
    }

    struct Bone {
        frame: [Vec4; 3],
        rest: [Vec4; 3],
        parent: i32,
        _padding: Vec3,
    }

    struct Track {
        first_time: u32,
        keys: u32,
        first_value: u32,
        curve: u32,
    }

    struct Pose {
        first_tracks: IVec4,
        seconds: Vec4,
        weights: Vec4,
        first_bone: u32,
        bones: u32,
        joints: u32,
        first_matrix: u32,
    }

    struct Kind {
        height_m: f32,
        radius_m: f32,
        skirt: f32,
        base_m: f32,
        sway: f32,
        portrait: u32,
    }

    struct Vertex {
        position: Vec3,
        openness: f32,
        normal: Vec3,
        looseness: f32,
        uv: Vec2,
    }

    struct SweepJob {
        heights_from_sweep: [Vec4; 2],
        coarser_from_sweep: [Vec4; 2],
        heights_area: Vec4,
        drop: f32,
        stride: f32,
        layer: u32,
        has_coarser: u32,
    }

    struct SweepWindow {
        sweep_from_xz: [Vec4; 2],
        inside_from_xz: [Vec4; 2],
    }

    struct Shadows {
        cascade_from_relative: [[Vec4; 3]; CASCADE_COUNT as usize],
        cascade_radii_m: Vec4,
        cascade_texels_m: Vec4,
        horizons_from_xz: Vec4,
        windows: [SweepWindow; SWEEP_WINDOWS as usize],
        sweep_low_m: f32,
        sweep_range_m: f32,
        penumbra_m: f32,
        window_count: u32,
        daylight: f32,
        sweep_joins_cascades: u32,
        _padding: Vec2,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use spirq::prelude::{ReflectConfig, Type, Variable};

    use super::DECLARED;
    use crate::render::shaders;

    pub struct Layout {
        pub name: &'static str,
        pub size: usize,
        /// Name, offset and size.
        pub fields: &'static [(&'static str, usize, usize)],
    }

    /// Compares every struct within `kind`, and notes its name.
    fn compare(kind: &Type, stride: Option<usize>, seen: &mut BTreeSet<String>) {
        match kind {
            Type::Array(array) => compare(&array.element_ty, array.stride, seen),
            Type::Struct(glsl) => {
                glsl.members.iter().for_each(|member| compare(&member.ty, None, seen));
                let name = glsl.name().unwrap();
                if name.ends_with("Block") {
                    return;
                }
                let rust =
                    DECLARED.iter().find(|rust| rust.name == name).unwrap_or_else(|| panic!("Rust lacks {name}"));
                let fields =
                    glsl.members.iter().map(|m| (m.name.as_deref().unwrap(), m.offset.unwrap(), m.ty.nbyte().unwrap()));
                let declared = rust.fields.iter().copied().filter(|(field, ..)| *field != "_padding");
                assert_eq!(Vec::from_iter(declared), Vec::from_iter(fields), "{name}");
                assert_eq!(rust.size, stride.unwrap_or(rust.size), "the stride of {name}");
                seen.insert(name.to_owned());
            }
            _ => {}
        }
    }

    #[test]
    fn every_field_lies_where_the_shaders_expect_it() {
        let mut seen = BTreeSet::new();
        for shader in shaders::ALL {
            for variable in &ReflectConfig::new().spv(shader.spirv).reflect().unwrap()[0].vars {
                if let Variable::Descriptor { ty, .. } = variable {
                    compare(ty, None, &mut seen);
                }
            }
        }
        assert_eq!(seen, DECLARED.iter().map(|rust| rust.name.to_owned()).collect());
    }
}
