//! `timberline info`.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::cli::InfoArgs;
use super::inputs::Inputs;
use super::model_names::Named;
use super::planting::read_recipe;
use super::scene_options::SceneOptions;
use super::{print, warn};
use crate::formats::models::Library;
use crate::formats::{Heightmap, Summary, Units};
use crate::math::Aabb;
use crate::tree::Level;

pub fn run(args: &InfoArgs) -> Result<()> {
    let typed = SceneOptions { raw_size: args.raw_size, encoding: args.encoding, ..SceneOptions::default() };
    let inputs = Inputs::new(&args.files, &typed)?;
    match inputs.exhibit.clone() {
        Some(Named::ModelFile(file)) => {
            let library = Library::default();
            let model = library.read(&file)?;
            library.warnings().iter().for_each(|warning| warn(warning));
            describe_model("model", model.triangles(), model.bounds(), model.animations, args.json)
        }
        Some(Named::TreeFile(file)) => {
            let Level { bark, leaves } =
                &read_recipe(&file)?.grow().with_context(|| file.display().to_string())?.levels[0];
            let bounds =
                Aabb::around(bark.vertices.iter().chain(&leaves.vertices).map(|vertex| vertex.position.as_dvec3()));
            describe_model("tree", (bark.indices.len() + leaves.indices.len()) / 3, bounds, 0, args.json)
        }
        _ => describe_heightmap(args, &inputs),
    }
}

fn describe_model(kind: &str, triangles: usize, bounds: Aabb, animations: usize, json: bool) -> Result<()> {
    let [bounds_min, bounds_max] = [bounds.min, bounds.max].map(|corner| corner.to_array());
    if json {
        let info = json!({
            "kind": kind, "triangles": triangles, "bounds_min": bounds_min, "bounds_max": bounds_max, "animations": animations,
        });
        return print(&format!("{info:#}"));
    }
    print(&format!(
        "{kind:<10} {triangles} triangles, {animations} animations\nbounds     {bounds_min:.3?} to {bounds_max:.3?} m"
    ))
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
