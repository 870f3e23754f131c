//! Scripts and physics through the commands and in the window.
#![cfg(feature = "script")]

use timberline::world::store::Store;

use crate::program::Folder;

const HILLS: &str = "hills.png --spacing 2 --height-range 0,200";
/// A barrel falls through a trigger, in front of the camera.
const DROP: &str = r#"
local spot = terrain.ground(600, 450)
objects.place({ model = "well", x = 604, z = 450 })
camera.look(spot + vector.create(0, 6, 14), spot + vector.create(0, 3, 0))
play.on_start(function()
	play.spawn({ model = "barrel", position = spot + vector.create(0, 6, 0), scale = 2, body = true })
	play.trigger({ position = spot, size = vector.create(8, 3, 8), on_enter = function(party) print(party.what, "came") end })
end)
"#;

#[track_caller]
fn refusal(folder: &Folder, args: &str) -> String {
    let output = folder.command(args).env("VK_DRIVER_FILES", "none").output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{args}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_script_edits_and_plays_a_world_without_a_gpu() {
    let folder = Folder::new();
    folder.write("drop.luau", DROP);
    let mut command = folder.command(&format!("script drop.luau {HILLS} --play 2 -o a.world"));
    let output = command.env("VK_DRIVER_FILES", "none").output().unwrap();
    assert!(output.status.success() && String::from_utf8(output.stdout).unwrap().contains("came"));
    let world = Store::read(&folder.path("a.world")).unwrap();
    assert_eq!((world.props.objects().len(), world.setting.view.unwrap().0.z), (1, 464.0));
    assert!(folder.succeed("script --types").stdout.starts_with(&timberline::script::DEFINITIONS.as_bytes()[..99]));

    folder.write("wrong.luau", "terrain.set_water(3)\nterrain.heigth(1, 2)");
    folder.write("busy.luau", "while true do pcall(function() while true do end end) end");
    folder.write("loose.toml", "script = 'busy.luau'\nscript_time = 9999");
    for (args, cause) in [
        ("script wrong.luau a.world -o b.world", "wrong.luau:2:"),
        ("script busy.luau a.world -o b.world --script-time 0.2", "time limit"),
        ("script absent.luau a.world -o b.world", "absent.luau"),
        ("script drop.luau a.world -o b.png", "writes a .world"),
        ("script drop.luau a.world -o a.world", "one of the inputs"),
        ("export loose.toml -o b.world", "a scene cannot set"),
    ] {
        let said = refusal(&folder, args);
        assert!(said.contains(cause) && !folder.path("b.world").exists(), "{said}");
    }
}

#[test]
fn a_scene_plays_in_render_and_comes_out_the_same_each_time() {
    let folder = Folder::new();
    folder.write("drop.luau", DROP);
    folder.write(
        "scene.toml",
        "heightmap = 'hills.png'\nspacing = 2\nheight_range = [0, 200]\nscript = 'drop.luau'\ngrass = false",
    );
    let [first, later, again] = [0, 2, 2].map(|seconds| {
        let said = folder
            .succeed(&format!("render scene.toml -o a.png --size 160x120 --aa off --validate --play {seconds}"))
            .stderr;
        assert_eq!(String::from_utf8(said).unwrap().contains("came"), seconds > 0);
        folder.picture("a.png")
    });
    // Up there it stands against the sky or the far hills.
    let differing = |a: &image::RgbImage| {
        (70..90)
            .flat_map(|x| (5..40).map(move |y| (x, y)))
            .filter(|&(x, y)| a[(x, y)].0[0].abs_diff(later[(x, y)].0[0]) > 20)
            .count()
    };
    assert!(differing(&first) > 60 && later == again, "{}", differing(&first));
}
