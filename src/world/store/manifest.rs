//! The record that lists all others.
//!
//! postcard writes no names, so the fields of every record in this folder, in their order, are the format.

use anyhow::Result;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::database::Snapshot;
use super::dressing::{DecalsRecord, EffectRecord};
use super::ground::GroundRecord;
use super::objects::{ForestRecord, PropsRecord, StillPropsRecord};
use super::parts::{Packer, PictureRecord, Unpacker, sound};
use super::terrain::{HeightsRecord, LayerRecord};
use crate::world::almanac::{Moment, Place};
use crate::world::{Drape, Setting, Storage, Sun, World};

#[derive(Serialize, Deserialize)]
pub struct Manifest<Props = PropsRecord> {
    heights: HeightsRecord,
    cover: LayerRecord,
    tint: LayerRecord,
    /// The colours and the normals.
    drape: [Option<PictureRecord>; 2],
    ground: Option<GroundRecord>,
    water_m: Option<f64>,
    forest: ForestRecord,
    props: Props,
    decals: DecalsRecord,
    effects: Vec<EffectRecord>,
    setting: SettingRecord,
}

#[derive(Serialize, Deserialize)]
pub struct SettingRecord {
    sun: Option<[f64; 2]>,
    seconds_since_j2000: Option<f64>,
    place: Option<[f64; 2]>,
    /// Haze, clouds and waves.
    weather: [Option<f32>; 3],
    view: Option<[[f64; 3]; 2]>,
}

/// Of whichever format the file has.
pub fn read(snapshot: &Snapshot, unpacker: &Unpacker, storage: &Storage) -> Result<World> {
    match snapshot.format_version {
        1 => unpacker.record::<Manifest<StillPropsRecord>>(&snapshot.root)?.world(unpacker, storage),
        _ => unpacker.record::<Manifest>(&snapshot.root)?.world(unpacker, storage),
    }
}

impl Manifest {
    /// `is_for_hash` leaves out what differs between equal worlds.
    pub fn of(world: &World, packer: &Packer, is_for_hash: bool) -> Result<Self> {
        let World { heights, forest, props, drape, own_ground, paint, water_m, decals, effects, setting, .. } = world;
        let [colour, normals] = [&drape.colour, &drape.normals].map(|it| it.as_ref().map(|it| packer.picture(it)));
        Ok(Self {
            heights: HeightsRecord::of(heights, packer, is_for_hash)?,
            cover: LayerRecord::of(&paint.cover, packer)?,
            tint: LayerRecord::of(&paint.tint, packer)?,
            drape: [colour.transpose()?, normals.transpose()?],
            ground: own_ground.as_deref().map(|ground| GroundRecord::of(ground, packer)).transpose()?,
            water_m: *water_m,
            forest: ForestRecord::of(forest, heights, packer)?,
            props: PropsRecord::of(props, heights, packer)?,
            decals: DecalsRecord::of(decals, packer, is_for_hash)?,
            effects: effects.iter().map(EffectRecord::of).collect(),
            setting: SettingRecord::of(Setting { view: setting.view.filter(|_| !is_for_hash), ..*setting }),
        })
    }
}

impl<Props: Into<PropsRecord> + Send> Manifest<Props> {
    pub fn world(self, unpacker: &Unpacker, storage: &Storage) -> Result<World> {
        sound(self.water_m.is_none_or(f64::is_finite), "the water's level")?;
        let (heights, (forest, props)) = rayon::join(
            || self.heights.heights(unpacker, storage),
            || rayon::join(|| self.forest.forest(unpacker), || self.props.into().props(unpacker)),
        );
        let mut world = World { forest: forest?, props: props?, water_m: self.water_m, ..World::bare(heights?) };
        self.cover.fill(&mut world.paint.cover, unpacker)?;
        self.tint.fill(&mut world.paint.tint, unpacker)?;
        let [colour, normals] = self.drape.map(|picture| picture.map(|picture| unpacker.picture(&picture)).transpose());
        Ok(World {
            drape: Drape { colour: colour?, normals: normals? }.into(),
            own_ground: self.ground.map(|ground| ground.ground(unpacker)).transpose()?.map(Into::into),
            decals: self.decals.decals(unpacker)?.into(),
            effects: self.effects.into_iter().map(EffectRecord::effect).collect::<Result<Vec<_>>>()?.into(),
            setting: self.setting.setting()?,
            ..world
        })
    }
}

impl SettingRecord {
    pub fn of(Setting { sun, moment, place, haze, clouds, waves_m, view }: Setting) -> Self {
        Self {
            sun: sun.map(|sun| [sun.azimuth_degrees, sun.elevation_degrees]),
            seconds_since_j2000: moment.map(Moment::seconds_since_j2000),
            place: place.map(|place| [place.latitude_degrees, place.longitude_degrees]),
            weather: [haze, clouds, waves_m],
            view: view.map(|(eye, target)| [eye.into(), target.into()]),
        }
    }

    pub fn setting(self) -> Result<Setting> {
        let Self { sun, seconds_since_j2000, place, weather: weather @ [haze, clouds, waves_m], view } = self;
        sound(sun.iter().chain(&place).flatten().all(|degrees| degrees.is_finite()), "the sun or the place")?;
        sound(weather.iter().flatten().all(|amount| amount.is_finite() && *amount >= 0.0), "the weather")?;
        let view = view.map(|[eye, target]| (DVec3::from(eye), DVec3::from(target)));
        Ok(Setting {
            sun: sun.map(|[azimuth_degrees, elevation_degrees]| Sun { azimuth_degrees, elevation_degrees }),
            moment: seconds_since_j2000.map(Moment::of_seconds_since_j2000),
            place: place.map(|[latitude_degrees, longitude_degrees]| Place { latitude_degrees, longitude_degrees }),
            haze,
            clouds,
            waves_m,
            // A camera that was lost is no reason to lose the world.
            view: view.filter(|(eye, target)| eye.is_finite() && target.is_finite() && eye != target),
        })
    }
}
