//! `timberline info`.

use anyhow::{Context, Result, ensure};
use glam::UVec2;
use serde_json::json;

use super::cli::InfoArgs;
use super::model_names::Named;
use super::planting::read_recipe;
use super::scene_file::SceneFile;
use super::{print, warn};
use crate::formats::models::Library;
use crate::formats::{Heightmap, Summary, Units};
use crate::math::Aabb;
use crate::tree::Level;

pub fn run(args: &InfoArgs) -> Result<()> {
    match Named::file(&args.file) {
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
        _ => describe_heightmap(args),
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

fn describe_heightmap(args: &InfoArgs) -> Result<()> {
    let no_heightmap =
        || format!("{}: this scene names no heightmap; it shows the built-in world", args.file.display());
    let file = SceneFile::of(&args.file)?.heightmap.with_context(no_heightmap)?;
    let map = Heightmap::read(&file)?;
    let (width, height, Summary { void_count, min, max, mean }) = (map.width, map.height, map.summary());
    let probe = |at: &UVec2| {
        let (column, row) = (at.x as usize, at.y as usize);
        ensure!(
            column < width && row < height,
            "{}: --probe {column},{row} is outside its {width}x{height} samples",
            file.display()
        );
        Ok(map.samples[row * width + column])
    };
    let probes = args.probe.iter().map(probe).collect::<Result<Vec<_>>>()?;

    if args.json {
        let info = json!({
            "kind": "heightmap", "width": width, "height": height, "void_count": void_count, "units": map.units,
            "min": min, "max": max, "mean": mean, "spacing": map.spacing, "probes": probes,
        });
        return print(&format!("{info:#}"));
    }
    let unit = if map.units == Units::Metres { " m" } else { " (normalized; --height-range gives them metres)" };
    let spacing =
        map.spacing.map_or("not in the file".into(), |[east, south]| format!("{east:.3} m east, {south:.3} m south"));
    let mut lines = vec![
        format!("heightmap  {width} x {height} samples, {void_count} void"),
        format!("heights    {min} to {max}, mean {mean:.4}{unit}"),
        format!("spacing    {spacing}"),
    ];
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
