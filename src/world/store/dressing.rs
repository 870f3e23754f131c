//! The records of decals and effects.

use std::path::Path;

use anyhow::Result;
use glam::{DVec3, Quat, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::database::damaged;
use super::parts::{Blob, Packer, PictureRecord, Unpacker, are_finite, sound, without_folders};
use crate::world::decals::{DECAL_TEXELS, Decal, DecalKind, DecalPicture, Decals, MAX_DECAL_PICTURES, MAX_DECALS};
use crate::world::effect::{Effect, Parameter, Pass, When};

const DECALS_A_PART: usize = 1024;
const WHENS: [When; 3] = [When::Always, When::UnderWater, When::AboveWater];

#[derive(Serialize, Deserialize)]
pub struct DecalsRecord {
    pictures: Vec<(String, PictureRecord)>,
    /// In the order in which they lie on each other.
    placed: Vec<Blob>,
}

#[derive(Serialize, Deserialize)]
pub struct DecalRecord {
    position: [f64; 3],
    rotation: [f32; 4],
    size_m: [f32; 3],
    picture: u32,
    colour: [f32; 3],
    kind: KindRecord,
}

#[derive(Serialize, Deserialize)]
enum KindRecord {
    Paint,
    Mark,
    Light(f32),
}

/// The built-in effects go by name, since they belong with the program's own shaders.
#[derive(Serialize, Deserialize)]
pub enum EffectRecord {
    UnderWater,
    Bloom,
    Own { name: String, when: usize, parameters: Vec<(usize, String, Vec<f32>)>, passes: Vec<PassRecord> },
}

#[derive(Serialize, Deserialize)]
pub struct PassRecord {
    line: usize,
    shader: String,
    text: Option<String>,
    reads: Vec<String>,
    writes: String,
    scale: f32,
}

impl DecalsRecord {
    pub fn is_one_picture(&self) -> bool {
        self.pictures.len() == 1 && self.placed.is_empty()
    }

    pub fn of(decals: &Decals, packer: &Packer, is_for_hash: bool) -> Result<Self> {
        let mut placed = Vec::from_iter(decals.placed.iter().map(DecalRecord::of));
        if is_for_hash {
            placed.sort_by_cached_key(|record| postcard::to_vec(record).unwrap_or_default());
        }
        let picture = |it: &DecalPicture| Ok((without_folders(&it.name).into(), packer.picture(&*it.texels)?));
        Ok(Self {
            pictures: decals.pictures.iter().map(picture).collect::<Result<_>>()?,
            placed: placed.par_chunks(DECALS_A_PART).map(|records| packer.record(&records)).collect::<Result<_>>()?,
        })
    }

    pub fn decals(self, unpacker: &Unpacker) -> Result<Decals> {
        sound(self.pictures.len() <= MAX_DECAL_PICTURES, "the list of decals' pictures")?;
        let mut decals = Decals::default();
        for (name, picture) in self.pictures {
            let texels = unpacker.picture(&picture)?;
            sound(texels.dimensions() == (DECAL_TEXELS, DECAL_TEXELS), "a decal's picture")?;
            decals.pictures.push(DecalPicture { name, texels: texels.into() });
        }
        for blob in &self.placed {
            for record in unpacker.record::<Vec<DecalRecord>>(blob)? {
                sound(
                    decals.placed.len() < MAX_DECALS && (record.picture as usize) < decals.pictures.len(),
                    "a decal",
                )?;
                decals.placed.push(record.decal()?);
            }
        }
        Ok(decals)
    }
}

impl DecalRecord {
    pub fn of(&Decal { position, rotation, size_m, picture, colour, kind }: &Decal) -> Self {
        let kind = match kind {
            DecalKind::Paint => KindRecord::Paint,
            DecalKind::Mark => KindRecord::Mark,
            DecalKind::Light { lux } => KindRecord::Light(lux),
        };
        let (position, rotation) = (position.into(), rotation.into());
        Self { position, rotation, size_m: size_m.into(), picture, colour: colour.into(), kind }
    }

    pub fn decal(self) -> Result<Decal> {
        let (position, size_m) = (DVec3::from(self.position), Vec3::from(self.size_m));
        let is_finite =
            position.is_finite() && are_finite(self.rotation.iter().chain(&self.size_m).chain(&self.colour));
        sound(is_finite && size_m.min_element() > 0.0, "a decal")?;
        let kind = match self.kind {
            KindRecord::Paint => DecalKind::Paint,
            KindRecord::Mark => DecalKind::Mark,
            KindRecord::Light(lux) => DecalKind::Light { lux },
        };
        let rotation = Quat::from_array(self.rotation);
        Ok(Decal { position, rotation, size_m, picture: self.picture, colour: self.colour.into(), kind })
    }
}

impl EffectRecord {
    pub fn of(effect: &Effect) -> Self {
        let name = |path: &Path| without_folders(&path.to_string_lossy()).into_owned();
        let parameter = |it: &Parameter| (it.line, it.name.clone(), it.values.clone());
        let pass = |Pass { line, shader, text, reads, writes, scale }| {
            let shader = if text.is_some() { name(&shader) } else { shader.to_string_lossy().into() };
            PassRecord { line, shader, text, reads, writes, scale }
        };
        match effect {
            _ if *effect == Effect::under_water() => Self::UnderWater,
            _ if *effect == Effect::bloom() => Self::Bloom,
            Effect { file, when, parameters, passes } => Self::Own {
                name: name(file),
                when: WHENS.iter().position(|known| known == when).expect("all are listed"),
                parameters: parameters.iter().map(parameter).collect(),
                passes: passes.iter().cloned().map(pass).collect(),
            },
        }
    }

    pub fn effect(self) -> Result<Effect> {
        let (name, when, parameters, passes) = match self {
            Self::UnderWater => return Ok(Effect::under_water()),
            Self::Bloom => return Ok(Effect::bloom()),
            Self::Own { name, when, parameters, passes } => (name, when, parameters, passes),
        };
        let pass = |PassRecord { line, shader, text, reads, writes, scale }| Pass {
            line,
            shader: shader.into(),
            text,
            reads,
            writes,
            scale,
        };
        let effect = Effect {
            file: name.into(),
            when: *WHENS.get(when).ok_or_else(|| damaged("an effect has no time"))?,
            parameters: parameters.into_iter().map(|(line, name, values)| Parameter { line, name, values }).collect(),
            passes: passes.into_iter().map(pass).collect(),
        };
        sound(effect.is_sound(), "an effect").map(|()| effect)
    }
}
