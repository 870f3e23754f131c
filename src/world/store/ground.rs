//! The record of a ground with materials or rules of the user's own.

use anyhow::Result;
use image::GrayImage;
use serde::{Deserialize, Serialize};

use super::database::damaged;
use super::parts::{Blob, Packer, PictureRecord, Unpacker, are_finite, sound};
use crate::world::ground::{Ground, MAX_MATERIALS, MAX_RULES, MAX_SIDE, MIN_SIDE, Material, Rule};

#[derive(Serialize, Deserialize)]
pub struct GroundRecord {
    side: u32,
    /// One that is built in has only its name.
    materials: Vec<(String, Option<MaterialRecord>)>,
    rules: Vec<RuleRecord>,
    mask: Option<PictureRecord>,
}

#[derive(Serialize, Deserialize)]
struct MaterialRecord {
    /// Its size, its grass, and its mean albedo and roughness.
    numbers: [f32; 6],
    is_fractal: bool,
    /// The BC3 blocks of each mip, of the colour and of the surface.
    pictures: [Vec<Blob>; 2],
}

#[derive(Serialize, Deserialize)]
struct RuleRecord {
    material: usize,
    /// Slope, height, altitude, shore and moisture.
    ranges: [[f32; 2]; 5],
    /// Patches, softness and hollows.
    numbers: [f32; 3],
}

impl GroundRecord {
    pub fn of(Ground { materials, rules, side, mask, files: _ }: &Ground, packer: &Packer) -> Result<Self> {
        let material = |material: &Material| {
            let own = (!material.is_built_in).then(|| MaterialRecord::of(material, packer));
            Ok((material.name.clone(), own.transpose()?))
        };
        let rule = |rule: &Rule| {
            let Rule { material, slope_degrees, height_m, altitude, shore_m, moisture, patches, softness, hollows } =
                *rule;
            let ranges = [slope_degrees, height_m, altitude, shore_m, moisture];
            RuleRecord { material, ranges, numbers: [patches, softness, hollows] }
        };
        Ok(Self {
            side: *side,
            materials: materials.iter().map(material).collect::<Result<_>>()?,
            rules: rules.iter().map(rule).collect(),
            mask: mask.as_ref().map(|mask| packer.picture(mask)).transpose()?,
        })
    }

    pub fn ground(self, unpacker: &Unpacker) -> Result<Ground> {
        let (side, count) = (self.side, self.materials.len());
        let is_listed = (1..=MAX_MATERIALS).contains(&count) && (1..=MAX_RULES).contains(&self.rules.len());
        sound(is_listed && side.is_power_of_two() && (MIN_SIDE..=MAX_SIDE).contains(&side), "the ground")?;
        let names = Vec::from_iter(self.materials.iter().filter(|(_, own)| own.is_none()).map(|(name, _)| &**name));
        let mut built_in = Ground::built_in_materials(&names, side).map_err(damaged)?.into_iter();
        let material = |(name, own): (String, Option<MaterialRecord>)| match own {
            Some(own) => own.material(name, side, unpacker),
            None => Ok(built_in.next().expect("there is one for each name")),
        };
        let rule = |RuleRecord { material, ranges, numbers: numbers @ [patches, softness, hollows] }| {
            sound(material < count && ranges.iter().all(|[low, high]| low <= high) && are_finite(&numbers), "a rule")?;
            let [slope_degrees, height_m, altitude, shore_m, moisture] = ranges;
            Ok(Rule { material, slope_degrees, height_m, altitude, shore_m, moisture, patches, softness, hollows })
        };
        let mask: Option<GrayImage> = self.mask.map(|mask| unpacker.picture(&mask)).transpose()?;
        sound(mask.iter().all(|mask| mask.width() == mask.height() && mask.width().is_power_of_two()), "the mask")?;
        Ok(Ground {
            materials: self.materials.into_iter().map(material).collect::<Result<_>>()?,
            rules: self.rules.into_iter().map(rule).collect::<Result<_>>()?,
            side,
            mask,
            files: Vec::new(),
        })
    }
}

impl MaterialRecord {
    fn of(material: &Material, packer: &Packer) -> Result<Self> {
        let &Material { size_m, is_fractal, grass, mean_albedo: albedo, mean_roughness, .. } = material;
        let mips = |mips: &[Vec<u8>]| mips.iter().map(|blocks| packer.shared(blocks)).collect::<Result<_>>();
        let numbers = [size_m, grass, albedo.x, albedo.y, albedo.z, mean_roughness];
        Ok(Self { numbers, is_fractal, pictures: [mips(&material.colour)?, mips(&material.surface)?] })
    }

    fn material(self, name: String, side: u32, unpacker: &Unpacker) -> Result<Material> {
        let Self { numbers: numbers @ [size_m, grass, mean_albedo @ .., mean_roughness], is_fractal, pictures } = self;
        sound(are_finite(&numbers) && size_m > 0.0, "a material")?;
        let [colour, surface] = pictures.map(|blobs| {
            let mips = blobs.iter().map(|blob| unpacker.bytes(blob)).collect::<Result<Vec<_>>>()?;
            // A block has as many bytes as texels.
            let lengths = (2..=side.ilog2()).rev().map(|power| 1 << (2 * power));
            sound(mips.iter().map(Vec::len).eq(lengths), "a material's picture").map(|()| mips)
        });
        let (mean_albedo, colour, surface) = (mean_albedo.into(), colour?, surface?);
        Ok(Material {
            name,
            is_built_in: false,
            size_m,
            is_fractal,
            grass,
            mean_albedo,
            mean_roughness,
            colour,
            surface,
        })
    }
}
