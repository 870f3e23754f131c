//! The sky with its sun, moon, stars and clouds, and the light and haze that go with it.

mod atmosphere;

use std::sync::Arc;

use anyhow::Result;
use glam::{DMat4, DVec2, Vec2, Vec3, Vec3Swizzles, vec2};

use super::canvas::Style;
use super::shaders::*;
use super::{DEPTH_FORMAT, SCENE_FORMAT, Shot, layouts};
use crate::gpu::{Blend, BufferSlice, DepthTest, Pipeline, RasterDesc, Shader, Variants};
use crate::graph::{Bindings, DrawList, Graph};
use crate::world::{Sun, World, almanac};
use atmosphere::Atmosphere;

const EARTH_KM: f64 = 6360.0;
/// The light is that at this share of the relief, and never higher than any real land.
const LAND_SHARE: f64 = 0.4;
const HIGHEST_LAND_KM: f64 = 6.0;
const HIGHEST_EYE_KM: f64 = 60.0;
const CLOUDS_ABOVE_SUMMITS_KM: f64 = 1.8;
/// The clouds' noise repeats over this, and drifts at this speed.
const CLOUD_PERIOD_KM: f64 = 32.0;
const WIND_KM_PER_S: DVec2 = DVec2::new(0.012, 0.009);
/// Of the sun's light.
const FULL_MOON: f64 = 2.4e-6;
/// With the sun above this, neither stars nor moonlight can be made out.
const DUSK_DEGREES: f64 = -3.0;

pub struct Sky {
    atmosphere: Atmosphere,
    /// From the first night on.
    stars: Option<(BufferSlice, u32)>,
    /// By name, and whether the scene is multisampled.
    pipelines: Variants<(&'static str, bool)>,
}

impl Sky {
    pub fn new(graph: &mut Graph) -> Result<Self> {
        Ok(Self { atmosphere: Atmosphere::new(graph)?, stars: None, pipelines: Variants::default() })
    }

    /// Brings the light up to date, and adds it to `bindings`.
    pub fn bind(&mut self, graph: &mut Graph, world: &World, shot: &Shot, bindings: Bindings) -> Result<Bindings> {
        let ([low_m, high_m], eye) = (world.heights.range_m().map(f64::from), shot.camera.eye);
        // The air of a map that lies below the sea begins at its lowest dry ground.
        let sea_m = low_m.max(world.water_m.unwrap_or(low_m)).min(0.0);
        let altitude_km = |height_m: f64, most_km| ((height_m - sea_m) / 1e3).clamp(0.0, most_km);
        // Steps too small to see save the table from being filled in every frame of a flight.
        let eye_km = ((altitude_km(eye.y, HIGHEST_EYE_KM).sqrt() * 64.0).round().max(4.0) / 64.0).powi(2);
        let moon = shot.moon.filter(|moon| moon.at.elevation_degrees > -20.0);
        let (moon_at, moonlight) = (
            moon.map_or(Sun { azimuth_degrees: 0.0, elevation_degrees: -90.0 }, |moon| moon.at),
            moon.filter(|_| shot.sun.elevation_degrees < DUSK_DEGREES).map_or(0.0, |moon| FULL_MOON * moon.brightness),
        );
        let job = layouts::SkyJob {
            rise: Vec2::from([shot.sun, moon_at].map(|light| light.direction().y as f32)),
            strength: vec2(1.0, moonlight as f32),
            dust: shot.weather.haze,
            clouds: shot.weather.clouds,
            land_km: altitude_km(low_m + LAND_SHARE * (high_m - low_m), HIGHEST_LAND_KM).max(0.01) as f32,
            cloud_km: (altitude_km(high_m, HIGHEST_LAND_KM) + CLOUDS_ABOVE_SUMMITS_KM) as f32,
            eye_km: eye_km as f32,
            _padding: Vec3::ZERO,
        };
        self.atmosphere.update(graph, job)?;

        let drifted_km = (eye.xz() / 1e3 - WIND_KM_PER_S * shot.seconds).rem_euclid(DVec2::splat(CLOUD_PERIOD_KM));
        let outdoors = layouts::Outdoors {
            to_light: shot.light().direction().as_vec3(),
            eye_km: ((eye.y - sea_m) / 1e3) as f32,
            to_sun: shot.sun.direction().as_vec3(),
            dust: job.dust,
            to_moon: moon_at.direction().as_vec3(),
            moon_radius: moon.map_or(0.0, |moon| moon.radius_degrees.to_radians() as f32),
            sun_bearing: shot.sun.bearing().xz().as_vec2(),
            moon_bearing: moon_at.bearing().xz().as_vec2(),
            eye_in_clouds_km: drifted_km.extend((eye.y - high_m) / 1e3 - CLOUDS_ABOVE_SUMMITS_KM).xzy().as_vec3(),
            clouds: job.clouds,
            horizon: (-(eye_km * (2.0 * EARTH_KM + eye_km)).sqrt() / (EARTH_KM + eye_km)) as f32,
            is_moonlit: (job.strength.y > 0.0).into(),
            water_y: world.water_m.map_or(-1e30, |level_m| (level_m - eye.y) as f32),
            waves_m: shot.weather.waves_m,
            world_from_stars: DMat4::from_quat(shot.world_from_stars).as_mat4(),
        };
        Ok(bindings.and(&self.atmosphere.bindings).buffer(SLOT_OUTDOORS, graph.stage(&[outdoors])?))
    }

    /// Goes after everything opaque, so that only the pixels left over are shaded. The debug views have no sky.
    pub fn draw(&mut self, graph: &mut Graph, shot: &Shot, bindings: &Bindings) -> Result<Vec<DrawList>> {
        let mut lists = Vec::new();
        if shot.show.is_radiance() {
            let sky = self.pipeline(graph, "sky", [&COMMON_FULL_SCREEN_VERT, &SKY_SKY_FRAG], Blend::Replace, shot)?;
            lists.push(DrawList::full_screen(&sky, bindings.clone()));
        }
        if shot.show.is_radiance() && shot.sun.elevation_degrees < DUSK_DEGREES {
            let pipeline = self.pipeline(graph, "stars", [&SKY_STAR_VERT, &SKY_STAR_FRAG], Blend::Add, shot)?;
            let (stars, count) = self.stars.take().map_or_else(|| upload_stars(graph), Ok)?;
            lists.push(DrawList::instanced(
                &pipeline,
                bindings.clone().buffer(SLOT_VERTICES, stars.clone()),
                3 * count,
                1,
            ));
            self.stars = Some((stars, count));
        }
        Ok(lists)
    }

    fn pipeline(
        &mut self,
        graph: &Graph,
        name: &'static str,
        shaders: [&'static Shader; 2],
        blend: Blend,
        shot: &Shot,
    ) -> Result<Arc<Pipeline>> {
        let desc = RasterDesc {
            shaders: &shaders,
            colour: Some((SCENE_FORMAT, blend)),
            depth: Some((DEPTH_FORMAT, DepthTest::ReadOnly)),
            is_multisampled: Style::of(shot).is_multisampled,
            ..RasterDesc::default()
        };
        self.pipelines.get((name, desc.is_multisampled), || Pipeline::raster(graph.device(), name, &desc))
    }
}

fn upload_stars(graph: &mut Graph) -> Result<(BufferSlice, u32)> {
    let stars = Vec::from_iter(almanac::stars().iter().map(|star| {
        // From bluish white to orange, as the eye sees them.
        let warmth = (star.colour_index - 0.45).clamp(-0.7, 1.3);
        let hue = (Vec3::new(0.28, 0.0, -0.5) * warmth).exp().extend(0.0);
        layouts::Star { direction: star.direction, magnitude: star.magnitude, hue }
    }));
    Ok((graph.constant_buffer("stars", &stars)?, stars.len() as u32))
}
