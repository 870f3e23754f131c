//! A glTF file with its buffers, and typed views of them.

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::{Vec3, Vec4};
use serde::de::DeserializeOwned;

use super::schema::{Attributes, Header, Root};
use crate::formats::models::limits::{EXPORT_AGAIN, item, out_of_range};
use crate::formats::models::source::Source;

const EXTENSIONS: [&str; 9] = [
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    // Blender requires this of any scene with a lamp. Lamps are passed over, as cameras are.
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

pub struct Document<'a> {
    pub root: Root,
    buffers: Vec<Cow<'a, [u8]>>,
}

impl<'a> Document<'a> {
    pub fn read(source: &Source<'a>) -> Result<Self> {
        let (json, binary) = match source.bytes.starts_with(b"glTF") {
            true => split_glb(source.bytes)?,
            false => (source.bytes, &[][..]),
        };
        let json = encoding_rs::UTF_8.decode(json).0;
        let Header { asset, extensions_required: mut required } = parse(&json)?;
        ensure!(asset.version.starts_with('2'), "its glTF version is {:?}; export it as glTF 2.0", asset.version);
        required.retain(|name| !EXTENSIONS.contains(&name.as_str()));
        ensure!(required.is_empty(), "it requires {}, which is not supported; export it without", required.join(", "));
        let root: Root = parse(&json)?;
        let buffers = root.buffers.iter().enumerate().map(|(index, buffer)| match &buffer.uri {
            Some(uri) if uri.starts_with("data:") => {
                source.fetch(uri).map(Cow::Owned).context(format!("buffer {index}"))
            }
            Some(uri) => source.fetch(uri).map(Cow::Owned).context(format!("buffer {uri}")),
            None => Ok(binary.into()),
        });
        Ok(Self { buffers: buffers.collect::<Result<_>>()?, root })
    }

    pub fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let rest = item(&self.buffers, view.buffer, "buffer")?.get(view.byte_offset..);
        rest.and_then(|rest| rest.get(..view.byte_length))
            .with_context(|| format!("buffer {} is truncated, and lacks view {index}; {EXPORT_AGAIN}", view.buffer))
    }

    pub fn attribute(&self, attributes: &Attributes, name: &str) -> Result<Option<Accessor<'_>>> {
        attributes.get(name).map(|&index| self.accessor(index)).transpose()
    }

    pub fn accessor(&self, index: usize) -> Result<Accessor<'_>> {
        let given = item(&self.root.accessors, index, "accessor")?;
        let width = match given.shape.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => bail!("accessor {index} has the unexpected type {other}; {EXPORT_AGAIN}"),
        };
        let array = |view: usize, offset: usize, code: u32, width: usize, count: usize| {
            let (bytes, component) = (self.view(view)?, Component::from_code(code)?);
            let size = component.size() * width;
            let stride = self.root.buffer_views[view].byte_stride.max(size);
            let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
            let bytes = bytes.get(offset..offset.saturating_add(length));
            let bytes = bytes.with_context(|| format!("accessor {index} runs past its buffer view; {EXPORT_AGAIN}"))?;
            anyhow::Ok(Array { bytes, stride, component })
        };
        let dense =
            given.buffer_view.map(|view| array(view, given.byte_offset, given.component_type, width, given.count));
        let sparse = given.sparse.as_ref().map(|sparse| {
            let (indices, values) = (&sparse.indices, &sparse.values);
            let indices = array(indices.buffer_view, indices.byte_offset, indices.component_type, 1, sparse.count)?;
            let indices = Vec::from_iter((0..sparse.count).map(|place| indices.number(place, 0) as usize));
            if let Some(stray) = indices.iter().find(|&&stray| stray >= given.count) {
                bail!(out_of_range("sparse", stray, given.count));
            }
            Ok((indices, array(values.buffer_view, values.byte_offset, given.component_type, width, sparse.count)?))
        });
        let unit = if given.normalized { Some(Component::from_code(given.component_type)?.unit()) } else { None };
        Ok(Accessor { count: given.count, width, unit, dense: dense.transpose()?, sparse: sparse.transpose()? })
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json.trim_end_matches('\0'))
        .map_err(|error| anyhow!("its JSON is truncated or damaged: {error}; {EXPORT_AGAIN}"))
}

/// The JSON and binary chunks.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    let truncated = || format!("the file is truncated; {EXPORT_AGAIN}");
    let word = |at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk).with_context(truncated)?;
        anyhow::Ok(u32::from_le_bytes(*word) as usize)
    };
    let chunk = |at: usize| bytes.get(at + 8..at + 8 + word(at)?).with_context(truncated);
    ensure!(word(4)? == 2, "its GLB version is {}; export it as glTF 2.0", word(4)?);
    ensure!(word(8)? <= bytes.len(), truncated());
    let json = chunk(12)?;
    let next = 20 + json.len();
    Ok((json, if next + 8 <= word(8)? { chunk(next)? } else { &[] }))
}

#[derive(Clone, Copy)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn from_code(code: u32) -> Result<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => bail!("an accessor has the unknown component type {code}; {EXPORT_AGAIN}"),
        })
    }

    fn size(self) -> usize {
        [1, 1, 2, 2, 4, 4][self as usize]
    }

    /// What stands for one when it is normalized.
    fn unit(self) -> f64 {
        [127.0, 255.0, 32_767.0, 65_535.0, u32::MAX.into(), 1.0][self as usize]
    }
}

struct Array<'a> {
    bytes: &'a [u8],
    stride: usize,
    component: Component,
}

impl Array<'_> {
    fn number(&self, index: usize, lane: usize) -> f64 {
        let at = &self.bytes[index * self.stride + lane * self.component.size()..];
        match self.component {
            Component::I8 => at[0].cast_signed().into(),
            Component::U8 => at[0].into(),
            Component::I16 => i16::from_le_bytes([at[0], at[1]]).into(),
            Component::U16 => u16::from_le_bytes([at[0], at[1]]).into(),
            Component::U32 => u32::from_le_bytes([at[0], at[1], at[2], at[3]]).into(),
            Component::F32 => f32::from_le_bytes([at[0], at[1], at[2], at[3]]).into(),
        }
    }
}

/// Read an element at a time, since many small primitives may share one huge accessor.
pub struct Accessor<'a> {
    pub count: usize,
    pub width: usize,
    unit: Option<f64>,
    dense: Option<Array<'a>>,
    sparse: Option<(Vec<usize>, Array<'a>)>,
}

impl Accessor<'_> {
    /// Lanes that the element lacks are `fill`.
    pub fn get<const N: usize>(&self, index: usize, fill: f64) -> Result<[f64; N]> {
        ensure!(index < self.count, out_of_range("vertex", index, self.count));
        let replaced = self.sparse.as_ref().and_then(|(at, values)| Some((values, at.binary_search(&index).ok()?)));
        let element = replaced.or(self.dense.as_ref().map(|dense| (dense, index)));
        Ok(std::array::from_fn(|lane| {
            if lane >= self.width {
                return fill;
            }
            let number = element.map_or(0.0, |(array, index)| array.number(index, lane));
            self.unit.map_or(number, |unit| (number / unit).clamp(-1.0, 1.0))
        }))
    }

    pub fn vec3(&self, index: usize) -> Result<Vec3> {
        Ok(self.get(index, 0.0)?.map(|lane| lane as f32).into())
    }

    pub fn vec4(&self, index: usize) -> Result<Vec4> {
        Ok(self.get(index, 1.0)?.map(|lane| lane as f32).into())
    }
}
