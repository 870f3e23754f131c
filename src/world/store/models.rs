//! The records of models. Their levels of detail are made again when they are read.

use std::sync::Arc;

use anyhow::Result;
use glam::{Affine2, DVec3, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::database::damaged;
use super::parts::{Blob, Identity, Packer, PictureRecord, Unpacker, are_finite, sound};
use crate::world::props::{Alpha, Image, Interior, Material, Mesh, Model, Opening, Texture, Vertex, Wrap};

const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp];

#[derive(Serialize, Deserialize)]
pub struct ModelRecord {
    images: Vec<PictureRecord>,
    materials: Vec<MaterialRecord>,
    shape: Blob,
}

#[derive(Serialize, Deserialize)]
struct ShapeRecord {
    meshes: Vec<MeshRecord>,
    /// Each opening of each: its middle, its half sides and its outward direction.
    interiors: Vec<Vec<[[f32; 3]; 4]>>,
    origin: [f64; 3],
    animations: usize,
}

#[derive(Serialize, Deserialize)]
struct MeshRecord {
    /// Position, normal, two texture coordinates and colour.
    vertices: Vec<[f32; 14]>,
    indices: Vec<u32>,
    material: usize,
    parent: Option<usize>,
    interior: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct MaterialRecord {
    colour: [f32; 4],
    emissive: [f32; 3],
    /// Metalness, roughness, the normals' scale and the occlusion's strength.
    factors: [f32; 4],
    alpha: AlphaRecord,
    is_double_sided: bool,
    is_unlit: bool,
    /// Colour, finish, normal, occlusion and emissive.
    maps: [Option<TextureRecord>; 5],
}

#[derive(Serialize, Deserialize)]
enum AlphaRecord {
    Opaque,
    Mask(f32),
    Blend,
}

#[derive(Serialize, Deserialize)]
struct TextureRecord {
    image: usize,
    wrap: [usize; 2],
    is_blocky: bool,
    uv_set: usize,
    transform: [f32; 6],
}

/// Those of all models, so that one that they share is held once.
pub struct Images(FxHashMap<u128, Arc<Image>>);

impl ModelRecord {
    pub fn of(model: &Model, packer: &Packer) -> Result<Self> {
        let (mut materials, mut seen) = (Vec::new(), FxHashMap::default());
        let numbers = Vec::from_iter(model.meshes.iter().map(|Mesh { material, .. }| {
            *seen.entry(Arc::as_ptr(material)).or_insert_with(|| {
                materials.push(material);
                materials.len() - 1
            })
        }));
        // Images go by their content, since those that are alike come back as one.
        let (mut images, mut seen) = (Vec::new(), FxHashMap::default());
        let mut image = |image: &Image| {
            let picture = packer.picture(&image.pixels)?;
            Ok(*seen.entry(picture.digest()).or_insert_with(|| {
                images.push(picture);
                images.len() - 1
            }))
        };
        let materials = materials.iter().map(|it| MaterialRecord::of(it, &mut image)).collect::<Result<_>>()?;
        let shape = packer.once(Identity::of(model, 0), || packer.record(&ShapeRecord::of(model, numbers)))?;
        Ok(Self { images, materials, shape })
    }

    pub fn model(&self, images: &Images, unpacker: &Unpacker) -> Result<Model> {
        let images = Vec::from_iter(self.images.iter().map(|picture| &images.0[&picture.digest()]));
        let materials = self.materials.iter().map(|material| material.material(&images)).collect::<Result<Vec<_>>>()?;
        let ShapeRecord { meshes, interiors, origin, animations } = unpacker.record(&self.shape)?;
        sound(DVec3::from(origin).is_finite() && !meshes.is_empty(), "a model")?;

        let mesh = |(number, MeshRecord { vertices, indices, material, parent, interior })| {
            let has_triangles = !indices.is_empty() && indices.len().is_multiple_of(3);
            let is_whole = indices.iter().all(|&index| (index as usize) < vertices.len());
            let is_linked = parent.is_none_or(|it| it < number) && interior.is_none_or(|it| it < interiors.len());
            sound(has_triangles && is_whole && is_linked && are_finite(vertices.as_flattened()), "a mesh")?;
            let material = materials.get(material).ok_or_else(|| damaged("a material is missing"))?.clone();
            let vertex = |numbers: &[f32; 14]| Vertex {
                position: Vec3::from_slice(numbers),
                normal: Vec3::from_slice(&numbers[3..]),
                uvs: [Vec2::from_slice(&numbers[6..]), Vec2::from_slice(&numbers[8..])],
                colour: Vec4::from_slice(&numbers[10..]),
            };
            Ok(Mesh { vertices: vertices.iter().map(vertex).collect(), indices, material, parent, interior })
        };
        let meshes = meshes.into_iter().enumerate().map(mesh).collect::<Result<_>>()?;
        let opening = |vectors: &[[f32; 3]; 4]| {
            let [middle, across, up, outward] = vectors.map(Vec3::from);
            Opening { middle, half_sides: [across, up], outward }
        };
        let interiors = interiors.iter().map(|all| Interior { openings: all.iter().map(opening).collect() }).collect();
        Ok(Model { meshes, interiors, origin: origin.into(), animations, rig: None })
    }
}

impl ShapeRecord {
    fn of(Model { meshes, interiors, origin, animations, rig: _ }: &Model, materials: Vec<usize>) -> Self {
        let vertex = |&Vertex { position: p, normal: n, uvs: [a, b], colour: c }: &Vertex| {
            [p.x, p.y, p.z, n.x, n.y, n.z, a.x, a.y, b.x, b.y, c.x, c.y, c.z, c.w]
        };
        let mesh = |(Mesh { vertices, indices, parent, interior, material: _ }, material): (&Mesh, usize)| MeshRecord {
            vertices: vertices.iter().map(vertex).collect(),
            indices: indices.clone(),
            material,
            parent: *parent,
            interior: *interior,
        };
        let opening = |&Opening { middle, half_sides: [across, up], outward }: &Opening| {
            [middle, across, up, outward].map(Into::into)
        };
        Self {
            meshes: meshes.iter().zip(materials).map(mesh).collect(),
            interiors: interiors.iter().map(|interior| interior.openings.iter().map(opening).collect()).collect(),
            origin: origin.to_array(),
            animations: *animations,
        }
    }
}

impl MaterialRecord {
    fn of(material: &Material, number: &mut impl FnMut(&Image) -> Result<usize>) -> Result<Self> {
        let Material { colour_map, finish_map, normal_map, occlusion_map, emissive_map, .. } = material;
        let mut maps = [const { None }; 5];
        for (record, map) in maps.iter_mut().zip([colour_map, finish_map, normal_map, occlusion_map, emissive_map]) {
            if let &Some(Texture { ref image, wrap, is_blocky, uv_set, transform }) = map {
                let wrap = wrap.map(|wrap| WRAPS.iter().position(|known| *known == wrap).expect("all are listed"));
                let transform = transform.to_cols_array();
                *record = Some(TextureRecord { image: number(image)?, wrap, is_blocky, uv_set, transform });
            }
        }
        Ok(Self {
            colour: material.colour.into(),
            emissive: material.emissive.into(),
            factors: [material.metallic, material.roughness, material.normal_scale, material.occlusion_strength],
            alpha: match material.alpha {
                Alpha::Opaque => AlphaRecord::Opaque,
                Alpha::Mask(cutoff) => AlphaRecord::Mask(cutoff),
                Alpha::Blend => AlphaRecord::Blend,
            },
            is_double_sided: material.is_double_sided,
            is_unlit: material.is_unlit,
            maps,
        })
    }

    fn material(&self, images: &[&Arc<Image>]) -> Result<Arc<Material>> {
        let texture = |&TextureRecord { image, wrap, is_blocky, uv_set, ref transform }: &TextureRecord| {
            sound(image < images.len() && wrap.iter().all(|&wrap| wrap < WRAPS.len()) && uv_set < 2, "a texture")?;
            let (wrap, transform) = (wrap.map(|wrap| WRAPS[wrap]), Affine2::from_cols_array(transform));
            anyhow::Ok(Texture { image: images[image].clone(), wrap, is_blocky, uv_set, transform })
        };
        let [colour, finish, normal, occlusion, emissive] =
            self.maps.each_ref().map(|map| map.as_ref().map(texture).transpose());
        let [metallic, roughness, normal_scale, occlusion_strength] = self.factors;
        Ok(Arc::new(Material {
            colour: self.colour.into(),
            metallic,
            roughness,
            emissive: self.emissive.into(),
            normal_scale,
            occlusion_strength,
            alpha: match self.alpha {
                AlphaRecord::Opaque => Alpha::Opaque,
                AlphaRecord::Mask(cutoff) => Alpha::Mask(cutoff),
                AlphaRecord::Blend => Alpha::Blend,
            },
            is_double_sided: self.is_double_sided,
            is_unlit: self.is_unlit,
            colour_map: colour?,
            finish_map: finish?,
            normal_map: normal?,
            occlusion_map: occlusion?,
            emissive_map: emissive?,
        }))
    }
}

impl Images {
    pub fn of<'a>(models: impl Iterator<Item = &'a ModelRecord>, unpacker: &Unpacker) -> Result<Self> {
        let pictures = FxHashMap::from_iter(models.flat_map(|model| &model.images).map(|it| (it.digest(), it)));
        let image = |(key, picture): (u128, &PictureRecord)| {
            let name = format!("saved texture {:08x}", key as u32);
            Ok((key, Arc::new(Image { name, key, pixels: unpacker.picture(picture)? })))
        };
        pictures.into_par_iter().map(image).collect::<Result<_>>().map(Self)
    }
}
