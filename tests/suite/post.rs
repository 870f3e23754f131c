//! What happens to the whole picture: anti-aliasing, effects, and sequences.

use glam::DVec3;
use image::RgbaImage;
use image::imageops::thumbnail;
use timberline::render::{AntiAliasing, Quality, Shot, Show};

use crate::program::{Folder, HILLS};
use crate::studio::*;
use crate::worlds;

#[test]
fn anti_aliasing_brings_leaves_and_skylines_nearer_to_a_supersampled_picture() {
    let world = worlds::wooded_hills(3, 0);
    let tree = world.forest.objects()[0].position.as_dvec3();
    let plain =
        shot(above(&world, tree.x - 9.0, tree.z - 3.0, 2.0), tree + DVec3::Y * 11.0, sun(250.0, 35.0), Show::Lit);
    let mut studio = Studio::of_quality(&world, Quality::Reference);
    let large = studio.picture(&plain, 4 * SIZE, |_, _| Ok(())).unwrap().0;
    let truth = thumbnail(&RgbaImage::from_raw(4 * SIZE.x, 4 * SIZE.y, large.rgba).unwrap(), SIZE.x, SIZE.y);
    let [off, fxaa, msaa] = [AntiAliasing::Off, AntiAliasing::Fxaa, AntiAliasing::Msaa].map(|aa| {
        let picture = studio.still(&Shot { aa, ..plain });
        picture.rgba.iter().zip(truth.as_raw()).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum::<f64>()
    });
    assert!(fxaa < 0.9 * off && msaa < 0.75 * off, "{off} {fxaa} {msaa}");
}

const TINT: &str = "#version 460
#include \"effects/effect.glsl\"
layout(binding = SLOT_INPUTS) uniform sampler2D colour;
layout(binding = SLOT_PARAMETERS) uniform Parameters { float unused; vec3 hue; };
void main() { result = vec4(hue * texture(colour, uv).rgb, 1); }
";
const TINTING: &str =
    "[parameters]\nunused = 0\nhue = [1, 0, 0]\n\n[[pass]]\nshader = 'tint.frag'\nreads = ['colour']\n";

#[test]
fn an_effect_from_files_changes_the_picture_and_only_what_is_asked_for_is_made() {
    let folder = Folder::new();
    folder.write("tint.frag", TINT);
    folder.write("tint.toml", TINTING);
    let passes = |options: &str| {
        folder.succeed(&format!("render {HILLS} -o out.png --stats stats.json {options}"));
        folder.json("stats.json")["passes"].to_string()
    };
    let plain = passes("");
    assert!(plain.contains("bloom") && plain.contains("\"resolve\"") && !plain.contains("under-water"));
    let bare = passes("--aa off --bloom=false --effect tint.toml");
    assert!(bare.contains("tint, colour") && !bare.contains("bloom") && !bare.contains("resolve"));
    let tinted = folder.picture("out.png");
    assert!(tinted.pixels().all(|pixel| pixel[1] <= 1) && tinted.pixels().any(|pixel| pixel[0] > 100));

    let dark = || folder.picture("out.png").pixels().filter(|pixel| pixel.0.iter().all(|part| *part < 45)).count();
    let before = (passes(""), dark()).1;
    assert!(!plain.contains("resolve with depth"));
    assert!(
        passes(&format!("--effect {}/examples/effects/outline.toml", env!("CARGO_MANIFEST_DIR")))
            .contains("resolve with depth")
    );
    assert!(dark() > before + 100);
}

#[test]
fn a_broken_effect_or_material_file_gives_its_name_and_line() {
    let folder = Folder::new();
    let refusal = |options: &str| {
        let output = folder.command(&format!("render {HILLS} -o out.png {options}")).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    for (shader, effect, expected) in [
        (TINT.replace("hue *", "hew *"), TINTING.into(), "tint.toml: line 6: tint.frag:5: error: 'hew'"),
        (TINT.replace("effects/", ""), TINTING.into(), "tint.toml: line 6: tint.frag:2: error"),
        (
            TINT.replace("SLOT_INPUTS", "SLOT_INPUTS + 1"),
            TINTING.into(),
            "tint.toml: line 6: tint.frag declares colour, which",
        ),
        (
            TINT.replace("float unused", "int unused"),
            TINTING.into(),
            "line 6: tint.frag: the parameter unused must be a float",
        ),
        (TINT.into(), TINTING.replace("[1, 0, 0]", "1"), "hue takes 3 numbers, but line 3 gives 1"),
        (TINT.into(), TINTING.replace("unused = 0", ""), "tint.toml: line 6: tint.frag: it has a parameter unused"),
        (TINT.into(), TINTING.replace("= 0", "= 0\nmore = 1"), "tint.toml: line 3: no shader has a parameter \"more\""),
        (TINT.into(), TINTING.replace("tint.frag", "tnit.frag"), "tint.toml: line 6: there is no file \"tnit.frag\""),
        (TINT.into(), TINTING.replace("[[pass]]", "[[pass]"), "tint.toml: line 5: "),
    ] {
        folder.write("tint.frag", shader);
        folder.write("tint.toml", effect);
        let message = refusal("--effect tint.toml");
        assert!(message.contains(expected), "{message}");
    }
    folder.write("ground.toml", "[[material]]\nname = 'turf'\nalbedo = 'missing.png'\n");
    assert!(refusal("--materials ground.toml").contains("ground.toml: line 3: "));
}

#[test]
fn any_range_of_a_sequence_comes_out_as_in_the_whole_run() {
    let folder = Folder::new();
    folder.write_path(6, 40.0);
    let scene = format!(
        "render {HILLS} --path path.csv --object oak,260,,480 --water-level 75 --time 2027-09-12T16:00Z --day-length 0.5"
    );
    folder.succeed(&format!("{scene} -o whole.png"));
    for range in ["5..", "2..4"] {
        folder.succeed(&format!("{scene} --frames {range} -o part.png"));
    }
    for number in [2, 3, 5] {
        assert!(
            folder.read(&format!("whole_000{number}.png")) == folder.read(&format!("part_000{number}.png")),
            "frame {number}"
        );
    }
    // The sun has set on the way.
    let light = |name: &str| folder.picture(name).iter().map(|part| u32::from(*part)).sum::<u32>();
    assert!(light("whole_0005.png") < light("whole_0000.png") * 3 / 4);
}

#[test]
fn the_built_in_world_at_1080p_takes_at_most_512_mib() {
    let folder = Folder::new();
    folder.succeed("render -o out.png --stats stats.json --validate");
    let stats = folder.json("stats.json");
    assert!((256 << 20..=512 << 20).contains(&stats["device_memory_peak_bytes"].as_u64().unwrap()), "{stats}");
    assert!(["water", "trees", "props", "resolve"].iter().all(|name| stats["passes"].to_string().contains(name)));
}
