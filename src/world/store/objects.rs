//! The records of trees and props: their kinds, and their objects in a part for each square of the map.

use anyhow::{Context, Result};
use glam::{Vec3, Vec3Swizzles};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::database::damaged;
use super::models::{Images, ModelRecord};
use super::parts::{Blob, Identity, Packer, Unpacker, are_finite, sound};
use super::rigs::LifeRecord;
use crate::tree::Recipe;
use crate::world::forest::{MAX_KINDS, TreeKind};
use crate::world::population::MAX_OBJECTS;
use crate::world::{Forest, Heights, Object, Prop, Props};

/// Along each side of the map.
const SQUARES: usize = 32;

/// x, y, z, yaw and scale as the bits of floats, then the kind.
type ObjectRecord = [u32; 6];

#[derive(Serialize, Deserialize)]
pub struct ForestRecord {
    /// A name, and the text of a `.tree` file, from which it is grown again.
    kinds: Vec<(String, Blob)>,
    squares: Vec<Blob>,
}

#[derive(Serialize, Deserialize)]
pub struct PropsRecord {
    still: StillPropsRecord,
    /// For each kind.
    lives: Vec<LifeRecord>,
}

/// All that format 1 had of them.
#[derive(Serialize, Deserialize)]
pub struct StillPropsRecord {
    kinds: Vec<(String, ModelRecord)>,
    squares: Vec<Blob>,
}

impl ForestRecord {
    pub fn is_one_kind(&self) -> bool {
        self.kinds.len() == 1 && self.squares.is_empty()
    }

    pub fn of(forest: &Forest, heights: &Heights, packer: &Packer) -> Result<Self> {
        let kind = |TreeKind { name, recipe, .. }: &TreeKind| {
            let recipe = recipe.as_deref().context("a kind of tree has no recipe; make it with TreeKind::of")?;
            Ok((name.clone(), packer.once(Identity::of(recipe, 0), || packer.bytes(recipe.to_toml().as_bytes()))?))
        };
        let kinds = forest.kinds().iter().map(kind).collect::<Result<_>>()?;
        Ok(Self { kinds, squares: pack(forest.objects(), heights, packer)? })
    }

    pub fn forest(&self, unpacker: &Unpacker) -> Result<Forest> {
        sound(self.kinds.len() <= MAX_KINDS, "the list of trees")?;
        let kind = |(name, text): &(String, Blob)| {
            let recipe = Recipe::parse(&String::from_utf8_lossy(&unpacker.bytes(text)?));
            Ok(recipe.and_then(TreeKind::of).map_err(damaged)?.named(name))
        };
        let kinds = self.kinds.par_iter().map(kind).collect::<Result<_>>()?;
        Ok(Forest::new(kinds, unpack(&self.squares, self.kinds.len(), unpacker)?))
    }
}

impl PropsRecord {
    pub fn is_one_kind(&self) -> bool {
        self.still.kinds.len() == 1 && self.still.squares.is_empty()
    }

    pub fn of(props: &Props, heights: &Heights, packer: &Packer) -> Result<Self> {
        let kind = |prop: &Prop| Ok((prop.name.clone(), ModelRecord::of(&prop.model, packer)?));
        let kinds = props.kinds().par_iter().map(kind).collect::<Result<_>>()?;
        let lives = props.kinds().par_iter().map(|prop| LifeRecord::of(prop, packer)).collect::<Result<_>>()?;
        Ok(Self { still: StillPropsRecord { kinds, squares: pack(props.objects(), heights, packer)? }, lives })
    }

    pub fn props(&self, unpacker: &Unpacker) -> Result<Props> {
        let Self { still: StillPropsRecord { kinds, squares }, lives } = self;
        sound(lives.len() == kinds.len(), "the list of models")?;
        let images = Images::of(kinds.iter().map(|(_, model)| model), unpacker)?;
        let kind = |((name, model), life): (&(String, ModelRecord), &LifeRecord)| {
            Ok(life.prop(model.model(&images, unpacker)?, unpacker)?.named(name))
        };
        let props = kinds.par_iter().zip(lives).map(kind).collect::<Result<_>>()?;
        Ok(Props::new(props, unpack(squares, kinds.len(), unpacker)?))
    }
}

impl From<StillPropsRecord> for PropsRecord {
    fn from(still: StillPropsRecord) -> Self {
        Self { lives: still.kinds.iter().map(|_| LifeRecord::default()).collect(), still }
    }
}

/// The same objects in any order give the same parts.
fn pack(objects: &[Object], heights: &Heights, packer: &Packer) -> Result<Vec<Blob>> {
    let per_m = SQUARES as f32 / heights.bounds().size().xz().max_element() as f32;
    let mut squares = vec![Vec::<ObjectRecord>::new(); SQUARES * SQUARES];
    for &Object { position, yaw_degrees, scale, kind } in objects {
        let [column, row] = [position.x, position.z].map(|metres| ((metres * per_m) as usize).min(SQUARES - 1));
        let [x, y, z, yaw, scale] = [position.x, position.y, position.z, yaw_degrees, scale].map(f32::to_bits);
        squares[row * SQUARES + column].push([x, y, z, yaw, scale, kind]);
    }
    let square = |mut records: Vec<ObjectRecord>| {
        let digest = records.iter().map(|record| xxh3_128(bytemuck::bytes_of(record))).fold(0, u128::wrapping_add);
        packer.once(Identity::Digest(digest), || {
            records.sort_unstable();
            packer.bytes(bytemuck::cast_slice(&records))
        })
    };
    squares.into_par_iter().filter(|records| !records.is_empty()).map(square).collect()
}

fn unpack(squares: &[Blob], kinds: usize, unpacker: &Unpacker) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for square in squares {
        let bytes = unpacker.bytes(square)?;
        let (records, rest) = bytes.as_chunks::<{ size_of::<ObjectRecord>() }>();
        sound(rest.is_empty() && objects.len() + records.len() <= MAX_OBJECTS, "the list of objects")?;
        for record in records {
            let [numbers @ .., kind]: ObjectRecord = bytemuck::cast(*record);
            let numbers @ [x, y, z, yaw_degrees, scale] = numbers.map(f32::from_bits);
            sound(are_finite(&numbers) && scale > 0.0 && (kind as usize) < kinds, "an object")?;
            objects.push(Object { position: Vec3::new(x, y, z), yaw_degrees, scale, kind });
        }
    }
    Ok(objects)
}
