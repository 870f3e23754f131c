//! `timberline info`.

use anyhow::{Context, Result, ensure};
use glam::{IVec2, UVec2};
use serde_json::json;

use super::cli::InfoArgs;
use super::inputs::{Inputs, Origin};
use super::model_names::Named;
use super::scene_options::SceneOptions;
use super::{print, warn};
use crate::formats::models::Library;
use crate::formats::models::rig::{Clip, Rig};
use crate::formats::{Heightmap, Summary, Units, printable};
use crate::math::{Aabb, Rect};
use crate::tree::{Level, Recipe};
use crate::world::World;
use crate::world::store::FORMAT_VERSION;

pub fn run(args: &InfoArgs) -> Result<()> {
    let typed = SceneOptions { raw_size: args.raw_size, encoding: args.encoding, ..SceneOptions::default() };
    let inputs = Inputs::new(&args.files, &typed)?;
    if inputs.saved.is_some() || inputs.invite.is_some() {
        let (world, origin) = inputs.open()?;
        let version = if let Origin::Saved(saved) = origin { saved.format_version() } else { FORMAT_VERSION };
        return describe_world(&world, &inputs.name(), version, args);
    }
    match inputs.exhibit.clone() {
        Some(Named::ModelFile(file)) => {
            let library = Library::default();
            let model = library.read(&file)?;
            library.warnings().iter().for_each(|warning| warn(warning));
            describe_model(
                "model",
                model.triangles(),
                model.bounds(),
                (model.animations, model.rig.as_deref()),
                args.json,
            )
        }
        Some(Named::TreeFile(file)) => {
            let Level { bark, leaves } =
                &Recipe::read(&file)?.grow().with_context(|| file.display().to_string())?.levels[0];
            let bounds =
                Aabb::around(bark.vertices.iter().chain(&leaves.vertices).map(|vertex| vertex.position.as_dvec3()));
            describe_model("tree", (bark.indices.len() + leaves.indices.len()) / 3, bounds, (0, None), args.json)
        }
        _ => describe_heightmap(args, &inputs),
    }
}

fn describe_world(world: &World, file: &str, version: u32, args: &InfoArgs) -> Result<()> {
    let World { heights, forest, props, decals, .. } = world;
    let ([width, height], [min, max]) = (heights.size().to_array(), heights.range_m());
    let [east, south] = heights.spacing_m(0).to_array();
    let probe = |at: &UVec2| {
        let is_on_map = at.cmplt(heights.size().as_uvec2()).all();
        ensure!(is_on_map, "{file}: there is no sample {},{}; the map has {width}x{height}", at.x, at.y);
        let mut sample = [0.0];
        heights.read(0, Rect::new(at.as_ivec2(), IVec2::ONE), &mut sample);
        Ok(sample[0])
    };
    let probes = args.probe.iter().map(probe).collect::<Result<Vec<_>>>()?;
    let (trees, models, hash) = (forest.objects().len(), props.objects().len(), format!("{:032x}", world.hash()?));
    let names = forest.kinds().iter().map(|kind| &kind.name).chain(props.kinds().iter().map(|prop| &prop.name));
    let (kinds, decals) = (Vec::from_iter(names.map(|name| printable(name))), decals.placed.len());

    if args.json {
        let info = json!({
            "kind": "world", "format_version": version, "hash": hash, "width": width, "height": height,
            "min": min, "max": max, "spacing": [east, south], "place": heights.place(), "water_level": world.water_m,
            "objects": trees + models, "trees": trees, "kinds": kinds, "decals": decals, "probes": probes,
        });
        return print(&format!("{info:#}"));
    }
    let mut lines = vec![
        format!("world      format {version}, hash {hash}"),
        format!("terrain    {width} x {height} samples, {east:.3} m east, {south:.3} m south"),
        format!("heights    {min} to {max} m"),
        format!("objects    {trees} trees and {models} models of {} kinds, and {decals} decals", kinds.len()),
    ];
    lines.extend(args.probe.iter().zip(probes).map(|(at, value)| format!("probe      {},{}: {value}", at.x, at.y)));
    print(&lines.join("\n"))
}

fn describe_model(
    kind: &str,
    triangles: usize,
    bounds: Aabb,
    (animations, rig): (usize, Option<&Rig>),
    json: bool,
) -> Result<()> {
    let (clips, bones): (&[Clip], &[String]) = rig.map_or((&[], &[]), |rig| (&rig.clips, &rig.bone_names));
    let [bounds_min, bounds_max] = [bounds.min, bounds.max].map(|corner| corner.to_array());
    if json {
        let clips = Vec::from_iter(clips.iter().map(|clip| json!({"name": clip.name, "seconds": clip.seconds})));
        let info = json!({
            "kind": kind, "triangles": triangles, "bounds_min": bounds_min, "bounds_max": bounds_max, "animations": animations,
            "clips": clips, "bones": bones,
        });
        return print(&format!("{info:#}"));
    }
    let mut lines = vec![
        format!("{kind:<10} {triangles} triangles, {animations} animations"),
        format!("bounds     {bounds_min:.3?} to {bounds_max:.3?} m"),
    ];
    lines.extend(clips.iter().map(|clip| format!("clip       {}, {:.3} s", clip.name, clip.seconds)));
    lines.extend((!bones.is_empty()).then(|| format!("bones      {}", bones.join(", "))));
    print(&lines.join("\n"))
}

fn describe_heightmap(args: &InfoArgs, inputs: &Inputs) -> Result<()> {
    ensure!(
        !inputs.heightmaps.is_empty(),
        "{}: this scene names no heightmap; it shows the built-in world",
        args.files[0].display()
    );
    let map = Heightmap::open(&inputs.heightmaps, &inputs.hints())?;
    let (Summary { void_count, min, max, mean }, probes) =
        map.survey(&Vec::from_iter(args.probe.iter().map(|at| at.to_array().map(|index| index as _))))?;
    let (width, height) = (map.width, map.height);

    if args.json {
        let info = json!({
            "kind": "heightmap", "width": width, "height": height, "void_count": void_count, "units": map.coding.units,
            "min": min, "max": max, "mean": mean, "spacing": map.spacing_m(), "place": map.place(), "probes": probes,
        });
        return print(&format!("{info:#}"));
    }
    let unit = if map.coding.units == Units::Metres { " m" } else { " (normalized; --height-range gives them metres)" };
    let spacing = map
        .spacing_m()
        .map_or("not in the file".into(), |[east, south]| format!("{east:.3} m east, {south:.3} m south"));
    let mut lines = vec![
        format!("heightmap  {width} x {height} samples, {void_count} void"),
        format!("heights    {min} to {max}, mean {mean:.4}{unit}"),
        format!("spacing    {spacing}"),
    ];
    lines.extend(map.place().map(|[latitude, longitude]| format!("place      {latitude:.5}, {longitude:.5}")));
    for (at, value) in args.probe.iter().zip(probes) {
        lines.push(format!(
            "probe      {},{}: {}",
            at.x,
            at.y,
            if value.is_nan() { "void".into() } else { value.to_string() }
        ));
    }
    print(&lines.join("\n"))
}
