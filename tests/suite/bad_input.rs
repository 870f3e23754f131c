//! Each mistake gets one clear message, the right exit status, and costs nothing.

use std::process::Command;

use crate::program::Folder;

#[track_caller]
fn assert_refused(command: &mut Command, status: i32, words: &[&str]) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{command:?}: {message}");
    assert!(output.stdout.is_empty() && words.iter().all(|word| message.contains(word)), "{command:?}: {message}");
    assert!(status != 1 || message.lines().filter(|line| !line.contains("XDG_RUNTIME_DIR")).count() == 1, "{message}");
}

#[test]
fn bad_files_are_named() {
    let folder = Folder::new();
    folder.write("empty.png", "");
    folder.write("cut.png", &folder.read("hills.png")[..5000]);
    folder.write("text.tif", "not a picture");
    folder.write("short.hgt", [0; 1001]);
    folder.write("notes.docx", "words");
    folder.write("typo.tree", "species = 'oak'\nhight = 2");
    folder.write("cut.glb", b"glTF\x02\0\0\0\xff\0\0\0");
    folder.write("far.obj", "v 0 0 0\nv 1 0 0\nf 1 2 9");
    folder.write("loop.model", "parts = [{ use = 'loop.model' }]");
    folder.write("typo.toml", "heightmap = 'hills.png'\nspcing = 2");
    for file in [
        "missing.png",
        "empty.png",
        "cut.png",
        "text.tif",
        "short.hgt",
        "notes.docx",
        "typo.toml",
        "typo.tree",
        "cut.glb",
        "far.obj",
        "loop.model",
    ] {
        for command in ["view", "render -o out.png", "bench", "info"] {
            assert_refused(&mut folder.command(&format!("{command} {file}")), 1, &[file]);
        }
    }
    folder.write("path.csv", "x,y,z,target_x,target_y,target_z\n1,2,3,4,5,6\n1,2,three,4,5,6\n");
    assert_refused(&mut folder.command("render hills.png --path path.csv -o out.png"), 1, &["path.csv", "line 3"]);
    folder.write("far.csv", "model,x,y,z,yaw_degrees,scale\noak,5,,5,0,1\noak,512000,,4100000,0,1\n");
    assert_refused(&mut folder.command("render hills.png --objects far.csv -o out.png"), 1, &["far.csv", "line 3"]);
    assert_refused(&mut folder.command("render hills.png --forest --models modles -o out.png"), 1, &["modles"]);
    assert!(!folder.path("out.png").exists() && !folder.path("timberline.png").exists());
}

#[test]
fn wrong_command_lines_exit_with_two() {
    let folder = Folder::new();
    let options = [
        "--size 0x9",
        "--size 99999x9",
        "--fov 180",
        "--spacing 0",
        "--sun 10,100",
        "--eye 1,2",
        "--eye nan,0,0",
        "--height-range 9,1",
        "--memory pooled",
        "--memory-budget 0",
        "--instancing maybe",
        "--capture-frame 3",
        "--threads 0",
    ];
    for option in options {
        assert_refused(
            &mut folder.command(&format!("render hills.png -o out.png {option}")),
            2,
            &[option.split(' ').next().unwrap()],
        );
    }
    assert_refused(&mut folder.command("bench --preset draws --forest"), 2, &["--preset"]);
    assert_refused(&mut folder.command("render hills.png -o out.jpg"), 2, &["PNG"]);
}

#[test]
fn impossible_requests_are_refused_and_inputs_are_never_overwritten() {
    let folder = Folder::new();
    folder.write("plants.csv", "model,x,y,z,yaw_degrees,scale\noak,1,,1,0,1\nlarch,9,,9,0,1\n");
    let before = folder.read("hills.png");
    for (args, words) in [
        ("render hills.png -o ./hills.png", "overwritten"),
        ("bench hills.png --json hills.png", "overwritten"),
        ("render hills.png -o nowhere/out.png", "folder does not exist"),
        ("render hills.png -o out.png --eye 1,2,3 --look-at 1,2,3", "--look-at"),
        ("render hills.png -o out.png --frames 5..9", "--frames"),
        ("render hills.png -o out.png --device no-such-gpu", "no-such-gpu"),
        ("bench hills.png --frames 2 --shot 7:out.png", "pose 7"),
        ("bench hills.png --report nowhere/out.html", "folder does not exist"),
        ("render hills.png -o out.png --capture out.rdc --capture-frame 7", "pose 7"),
        ("render hills.png -o out.png --memory-budget 20", "budget of 20 MiB"),
        ("compare plants.csv plants.csv", "plants.csv: not JSON"),
        ("tree larch -o out.glb", "larch"),
        ("tree oak --height 0 -o out.glb", "height"),
        ("tree oak -o out.fbx", "out.fbx"),
        ("render hills.png --objects plants.csv -o out.png", "plants.csv: line 3"),
        ("info hills.png --probe 600,0", "600x450"),
    ] {
        assert_refused(&mut folder.command(args), 1, &[words]);
    }
    assert!(folder.read("hills.png") == before);
}

#[test]
fn a_missing_driver_or_validation_layer_is_explained() {
    let folder = Folder::new();
    for args in ["render hills.png -o out.png", "devices"] {
        assert_refused(
            folder.command(args).env("VK_DRIVER_FILES", "none").env("VK_ICD_FILENAMES", "none"),
            1,
            &["no Vulkan", "install"],
        );
    }
    assert_refused(
        folder.command("render hills.png -o out.png --validate").env("VK_LAYER_PATH", "none"),
        1,
        &["validation layer"],
    );
}
