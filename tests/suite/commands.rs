//! `render`, `info` and `devices`, and `view` with no display.

use serde_json::{Value, json};
use tiff::decoder::{Decoder, DecodingResult};

use crate::program::{Folder, HILLS};

#[test]
fn render_writes_the_picture_its_depth_and_its_statistics() {
    let folder = Folder::new();
    folder.succeed(&format!(
        "render {HILLS} -o out.png --depth d.tif --stats s.json --eye -10,500,300 --look-at 600,500,300 --sun -90,10"
    ));
    assert_eq!(folder.picture("out.png").dimensions(), (320, 180));

    let mut tiff = Decoder::new(std::io::Cursor::new(folder.read("d.tif"))).unwrap();
    let DecodingResult::F32(distances) = tiff.read_image().unwrap() else { panic!("the depth is not float32") };
    assert_eq!(distances[160], f32::INFINITY);
    assert!((650.0..1200.0).contains(&distances[179 * 320 + 160]));

    let stats = folder.json("s.json");
    assert_eq!(stats["sun"], json!([270.0, 10.0]));
    let total =
        |key: &str| stats["passes"].as_array().unwrap().iter().map(|pass| pass[key].as_f64().unwrap()).sum::<f64>();
    assert!(total("gpu_ms") > 0.0 && total("triangles") > 100.0 && total("fragments") >= 2.0 * 320.0 * 180.0);
}

#[test]
fn part_of_a_sequence_is_the_same_as_in_the_whole() {
    let folder = Folder::new();
    folder.write_path(4, 3.0);
    folder.succeed(&format!("render {HILLS} --path path.csv --sun-step 0.1 -o whole.png"));
    folder.succeed(&format!("render {HILLS} --path path.csv --sun-step 0.1 -o part.png --frames 2..3"));
    assert!(
        folder.read("part_0002.png") == folder.read("whole_0002.png")
            && folder.read("whole_0002.png") != folder.read("whole_0003.png")
    );
    assert!(!folder.path("part_0001.png").exists() && !folder.path("part_0003.png").exists());
}

#[test]
fn a_scene_file_equals_its_options_and_the_command_line_wins() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("scenes")).unwrap();
    folder.write(
        "scenes/a.TOML",
        "\u{feff}heightmap = '../hills.png'\r\nspacing = 2\r\nheight_range = [0, 200]\r\nsun = [10, 60]\r\nfov = 35",
    );
    folder.succeed("render scenes/a.TOML --size 320x180 --validate --sun 100,12 -o scene.png");
    folder.succeed(&format!("render {HILLS} --fov 35 --sun 100,12 -o typed.png"));
    assert!(folder.read("scene.png") == folder.read("typed.png"));
}

#[test]
fn with_no_input_and_no_display_the_built_in_mountains_are_written_to_a_file() {
    let folder = Folder::new();
    let output = folder.succeed("--size 320x180 --validate");
    assert!(String::from_utf8_lossy(&output.stderr).contains("timberline.png"));
    // Blue sky along the top, and land along the bottom.
    let picture = folder.picture("timberline.png");
    let is_blue = |x: &u32, y| picture[(*x, y)][2] > picture[(*x, y)][1].max(150);
    assert_eq!([0, 179].map(|y| (0..320).filter(|x| is_blue(x, y)).count()), [320, 0]);
}

#[test]
fn what_is_cached_changes_no_picture_and_a_damaged_cache_is_replaced() {
    let folder = Folder::new();
    let render = |name: &str| {
        folder.succeed(&format!("render --forest=false --hamlet=false --size 48x27 --aa off -o {name}"));
        folder.read(name)
    };
    let cached = || {
        let entries = ["cache", "cache/ground"].map(|name| std::fs::read_dir(folder.path(name)).unwrap());
        let files = entries.into_iter().flatten().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
        std::collections::BTreeMap::from_iter(files.map(|file| (file.clone(), file.metadata().unwrap())))
    };
    let (cold, written) = (render("cold.png"), cached());
    // The pipelines, the mountains and the materials.
    assert_eq!(written.len(), 1 + 1 + 16);
    assert!(render("warm.png") == cold);
    let mountains = folder.path("cache/mountains.bin");
    assert_eq!(cached()[&mountains].modified().unwrap(), written[&mountains].modified().unwrap());

    written.keys().for_each(|file| std::fs::write(file, [7; 20]).unwrap());
    assert!(render("mended.png") == cold && cached().values().all(|file| file.len() >= 8 + 32));
}

#[test]
fn info_reports_the_stored_values_without_a_driver() {
    let folder = Folder::new();
    image::GrayImage::from_vec(3, 2, vec![0, 51, 102, 153, 204, 255]).unwrap().save(folder.path("ramp.png")).unwrap();
    let output =
        folder.command("info ramp.png --json --probe 2,1 --probe=0,0").env("VK_DRIVER_FILES", "none").output().unwrap();
    let mut info: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!((info["mean"].take().as_f64().unwrap() - 0.5).abs() < 1e-6);
    let expected = json!({
        "kind": "heightmap", "width": 3, "height": 2, "void_count": 0, "units": "normalized",
        "min": 0.0, "max": 1.0, "mean": null, "spacing": null, "place": null, "probes": [1.0, 0.0],
    });
    assert_eq!(info, expected);
}

#[test]
fn a_listed_device_can_be_chosen_by_its_index() {
    let folder = Folder::new();
    let devices: Value = serde_json::from_slice(&folder.succeed("devices --json").stdout).unwrap();
    let usable = devices.as_array().unwrap().iter().find(|device| device["lacks"] == json!([])).unwrap();
    assert!(String::from_utf8_lossy(&folder.succeed("devices").stdout).contains(usable["name"].as_str().unwrap()));
    folder.succeed(&format!("render {HILLS} -o out.png --stats s.json --device {}", usable["index"]));
    assert_eq!(folder.json("s.json")["device"], usable["name"]);
}

#[test]
fn a_tree_is_saved_exported_shown_and_planted() {
    let folder = Folder::new();
    folder.succeed("tree Birch --seed 3 --height 12 -o mine.tree");
    folder.succeed("tree mine.tree --lods -o mine.glb");
    let info =
        |file: &str| serde_json::from_slice::<Value>(&folder.succeed(&format!("info {file} --json")).stdout).unwrap();
    let triangles = ["mine.tree", "mine.glb", "mine.lod1.glb", "mine.lod2.glb", "mine.lod3.glb"]
        .map(|file| info(file)["triangles"].as_u64().unwrap());
    assert!(
        triangles[0] == triangles[1] && triangles[1..].array_windows().all(|[finer, coarser]| *finer > 5 * coarser),
        "{triangles:?}"
    );
    assert!((info("mine.glb")["bounds_max"][1].as_f64().unwrap() - 12.0).abs() < 0.3);

    folder.succeed("tree mine.tree -o mine.OBJ");
    let faces =
        String::from_utf8(folder.read("mine.OBJ")).unwrap().lines().filter(|line| line.starts_with("f ")).count();
    assert!(
        faces as u64 == triangles[0] && folder.path("mine.mtl").exists() && folder.path("mine_leaves.png").exists()
    );
    folder.write("cut.glb", &folder.read("mine.glb")[..9000]);
    assert_eq!(folder.command("info cut.glb").output().unwrap().status.code(), Some(1));

    // Alone, it stands against the sky in the middle of the picture.
    folder.succeed("render mine.tree --size 160x90 --validate --show overdraw -o alone.png");
    let alone = folder.picture("alone.png");
    assert!((70..90).any(|x| alone[(x, 30)][0] > 0) && alone[(5, 30)][0] == 0);

    folder.write("plants.csv", "model;x;y;z;yaw_degrees;scale\nmine;600;;400;0;1,5\nspruce;610;;390;;\n");
    let view = format!("render {HILLS} --eye 600,200,470 --look-at 600,100,400 --models .");
    folder.succeed(&format!("{view} -o bare.png"));
    folder.succeed(&format!("{view} --objects plants.csv -o planted.png"));
    assert!(folder.read("bare.png") != folder.read("planted.png"));
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_and_a_full_disk_leave_no_file_half_written() {
    use std::process::Stdio;

    let folder = Folder::new();
    folder.write(
        "big.r16",
        Vec::from_iter((0..2 * 3000 * 3000_u32).map(|byte| (byte.wrapping_mul(2_654_435_761) >> 24) as u8)),
    );
    std::fs::create_dir(folder.path("out")).unwrap();
    let files =
        || Vec::from_iter(std::fs::read_dir(folder.path("out")).unwrap().map(|entry| entry.unwrap().file_name()));
    for name in ["a.world", "a.tif"] {
        let args = format!("export big.r16 -o out/{name}");
        let mut export = folder.interruptible(&args).stderr(Stdio::piped()).spawn().unwrap();
        while files().is_empty() {
            assert_eq!(export.try_wait().unwrap(), None);
        }
        crate::program::interrupt(&export);
        let output = export.wait_with_output().unwrap();
        // On a busy machine it may be done before the signal comes.
        if std::fs::remove_file(folder.path(&format!("out/{name}"))).is_err() {
            assert!(
                output.status.code() == Some(1) && String::from_utf8(output.stderr).unwrap().contains("interrupted")
            );
        }
        assert!(files().is_empty(), "{:?}", files());

        // A limit on the size of files fails a write as a full disk does.
        let limited = ["sh", "-c", "trap '' XFSZ; ulimit -f 200; exec \"$0\" \"$@\""];
        let output = folder.command_through(&limited, &args).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && said.contains(name) && said.contains("no space") && files().is_empty(),
            "{said}"
        );
    }
}

#[test]
fn a_shell_is_told_every_command() {
    let script = String::from_utf8(Folder::new().succeed("completions bash").stdout).unwrap();
    assert!(["render", "--height-range", "committed"].iter().all(|word| script.contains(word)));
}
