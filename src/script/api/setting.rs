//! The sky and the camera.

use anyhow::{Result, anyhow, ensure};
use glam::DVec3;
use mlua::{Lua, Table};

use super::Library;
use crate::script::host::Host;
use crate::script::values::{Options, record, vector};
use crate::world::almanac::{Place, Time};
use crate::world::{Edit, Setting, Sun};

pub fn install(lua: &Lua) -> mlua::Result<()> {
    let (sky, camera) = (Library::new(lua, "sky")?, Library::new(lua, "camera")?);
    sky.add("set", set_sky)?;
    sky.add("get", |lua, host, ()| {
        let Setting { sun, moment, place, haze, clouds, waves_m, .. } = host.call.draft.outline().setting;
        Ok(record!(
            lua,
            azimuth = sun.map(|sun| sun.azimuth_degrees),
            elevation = sun.map(|sun| sun.elevation_degrees),
            time = moment.map(|moment| moment.to_string()),
            latitude = place.map(|place| place.latitude_degrees),
            longitude = place.map(|place| place.longitude_degrees),
            haze = haze,
            clouds = clouds,
            waves = waves_m
        ))
    })?;
    camera.add("get", |_, host, ()| Ok((vector(host.call.camera.0), vector(host.call.camera.1))))?;
    camera.add("look", |_, host, (eye, target): (DVec3, DVec3)| {
        ensure!(eye != target, "the eye is at its target; move one of them");
        host.call.camera = (eye, target);
        Ok(())
    })?;
    [sky, camera].into_iter().try_for_each(Library::publish)
}

/// A sun that has been put somewhere overrules the clock, so a time alone takes it away.
fn set_sky(lua: &Lua, host: &mut Host, (options,): (Table,)) -> Result<()> {
    const KEYS: [&str; 8] = ["azimuth", "elevation", "time", "latitude", "longitude", "haze", "clouds", "waves"];
    let (mut options, mut setting) = (Options::of(options, &KEYS)?, host.call.draft.outline().setting);
    let (azimuth, elevation): (Option<f64>, Option<f64>) = (options.get("azimuth")?, options.get("elevation")?);
    let sun = setting.sun.unwrap_or_default();
    if let Some(time) = options.get::<Option<String>>("time")? {
        setting.moment = Some(time.parse::<Time>().map_err(|cause| anyhow!("time: {cause}"))?.moment());
        setting.sun = None;
    }
    if azimuth.or(elevation).is_some() {
        setting.sun = Some(Sun {
            azimuth_degrees: azimuth.unwrap_or(sun.azimuth_degrees),
            elevation_degrees: elevation.unwrap_or(sun.elevation_degrees),
        });
    }
    match (options.get("latitude")?, options.get("longitude")?) {
        (Some(latitude_degrees), Some(longitude_degrees)) => {
            setting.place = Some(Place { latitude_degrees, longitude_degrees })
        }
        (latitude, longitude) => ensure!(latitude.or(longitude).is_none(), "give latitude and longitude together"),
    }
    for (key, value) in [("haze", &mut setting.haze), ("clouds", &mut setting.clouds), ("waves", &mut setting.waves_m)]
    {
        *value = options.get::<Option<f64>>(key)?.map(|new| new as f32).or(*value);
    }
    host.apply(lua, Edit::Setting(setting))
}
