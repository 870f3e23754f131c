//! Writes self-contained binary glTF 2.0. The numbers in it are the specification's OpenGL enumerants.

use std::path::Path;

use anyhow::Result;
use bytemuck::Pod;
use glam::{Vec3, Vec4};
use image::RgbaImage;
use serde_json::{Value, json};

use super::{Part, png};
use crate::formats::write_file;

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;

#[derive(Default)]
struct Document {
    binary: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    images: Vec<Value>,
    textures: Vec<Value>,
    materials: Vec<Value>,
}

/// One binary glTF file, with the textures inside it.
pub fn write_glb(path: &Path, parts: &[Part]) -> Result<()> {
    let mut document = Document::default();
    let primitives = parts.iter().map(|part| document.primitive(part)).collect::<Result<Vec<_>>>()?;
    let Document { binary, views, accessors, images, textures, materials } = document;
    let root = json!({
        "asset": { "version": "2.0", "generator": "Timberline" },
        "scene": 0, "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "name": path.file_stem().unwrap_or_default().to_string_lossy() }],
        "meshes": [{ "primitives": primitives }],
        "materials": materials, "textures": textures, "images": images,
        "samplers": [{ "magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR }],
        "accessors": accessors, "bufferViews": views, "buffers": [{ "byteLength": binary.len() }],
    });
    let mut json = serde_json::to_vec(&root)?;
    json.resize(json.len().next_multiple_of(4), b' ');
    let padding = &[0; 3][..binary.len().wrapping_neg() % 4];
    let word = |value: usize| u32::try_from(value).map(u32::to_le_bytes);
    let header =
        [*b"glTF", word(2)?, word(28 + json.len() + binary.len() + padding.len())?, word(json.len())?, *b"JSON"];
    write_file(
        path,
        &[header.as_flattened(), &json, &word(binary.len() + padding.len())?, b"BIN\0", &binary, padding].concat(),
    )
}

impl Document {
    fn primitive(&mut self, part: &Part) -> Result<Value> {
        let position = self.accessor(&part.positions, "VEC3");
        self.accessors[position]["min"] = json!(part.positions.iter().copied().fold(Vec3::MAX, Vec3::min).to_array());
        self.accessors[position]["max"] = json!(part.positions.iter().copied().fold(Vec3::MIN, Vec3::max).to_array());
        let mut attributes = json!({
            "POSITION": position,
            "NORMAL": self.accessor(&part.normals, "VEC3"),
            "TEXCOORD_0": self.accessor(&part.uvs, "VEC2"),
            "COLOR_0": self.accessor(&Vec::from_iter(part.shades.iter().copied().map(Vec3::splat)), "VEC3"),
        });
        let mut material = json!({
            "name": part.name,
            "pbrMetallicRoughness": { "baseColorTexture": self.texture(part.colour)?, "metallicFactor": 0, "roughnessFactor": 0.9 },
            "alphaMode": if part.is_foliage { "MASK" } else { "OPAQUE" },
            "doubleSided": part.is_foliage,
        });
        if let Some(normal_map) = part.normal_map {
            material["normalTexture"] = self.texture(normal_map)?;
            attributes["TANGENT"] = self.accessor(&tangents(part), "VEC4").into();
        }
        self.materials.push(material);
        let indices = self.accessor(part.indices, "SCALAR");
        Ok(json!({ "attributes": attributes, "indices": indices, "material": self.materials.len() - 1 }))
    }

    /// Scalars are indices; everything else is floats.
    fn accessor<T: Pod>(&mut self, values: &[T], kind: &str) -> usize {
        let (component, target) =
            if kind == "SCALAR" { (UNSIGNED_INT, ELEMENT_ARRAY_BUFFER) } else { (FLOAT, ARRAY_BUFFER) };
        let view = self.view(bytemuck::cast_slice(values));
        self.views[view]["target"] = target.into();
        self.accessors
            .push(json!({ "bufferView": view, "componentType": component, "count": values.len(), "type": kind }));
        self.accessors.len() - 1
    }

    fn texture(&mut self, image: &RgbaImage) -> Result<Value> {
        let (view, index) = (self.view(&png(image)?), self.images.len());
        self.images.push(json!({ "bufferView": view, "mimeType": "image/png" }));
        self.textures.push(json!({ "source": index, "sampler": 0 }));
        Ok(json!({ "index": index }))
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        self.views.push(json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() }));
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }
}

/// The direction in which U grows, and in W on which side of it the top of the texture lies.
fn tangents(part: &Part) -> Vec<Vec4> {
    let mut sums = vec![(Vec3::ZERO, Vec3::ZERO); part.positions.len()];
    for triangle in part.indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| index as usize);
        let ([ab, ac], [uv_ab, uv_ac]) =
            ([b, c].map(|to| part.positions[to] - part.positions[a]), [b, c].map(|to| part.uvs[to] - part.uvs[a]));
        let sign = uv_ab.perp_dot(uv_ac).signum();
        for corner in [a, b, c] {
            sums[corner].0 += (ab * uv_ac.y - ac * uv_ab.y) * sign;
            sums[corner].1 += (ab * uv_ac.x - ac * uv_ab.x) * sign;
        }
    }
    let tangent = |(&(right, up), &normal): (&(Vec3, Vec3), &Vec3)| {
        let right = right.reject_from_normalized(normal).normalize_or(normal.any_orthonormal_vector());
        right.extend(normal.cross(right).dot(up).signum())
    };
    sums.iter().zip(&part.normals).map(tangent).collect()
}
