//! The viewer in its real window.
#![cfg(target_os = "linux")]

use std::os::unix::net::UnixListener;
use std::time::Duration;

use timberline::gpu::MemoryStrategy;
use timberline::render::Strategy;

use crate::desktop::Desktop;
use crate::program::{Folder, HILLS};
use crate::studio::{difference, is_possible};
use crate::{renderdoc, worlds};

#[test]
fn a_user_flies_walks_pans_resizes_and_saves_a_screenshot() {
    let folder = Folder::new();
    let view = format!("{HILLS} --eye 600,260,700 --look-at 600,150,400");
    folder.succeed(&format!("render {view} -o expected.png"));
    let mut desktop = Desktop::open(&mut folder.command(&view), "1");
    let expected = folder.picture("expected.png");
    desktop.until("the picture that `render` draws", |desktop| difference(&desktop.pixels(320 * 180), &expected) < 0.1);

    desktop.xdo("keydown w");
    desktop.until("flying north and down", |desktop| desktop.eye().z < 680.0 && desktop.eye().y < 255.0);
    desktop.xdo("keyup w key 3");
    desktop.until_title_has("| rts |");
    desktop.xdo(&format!(
        "mousemove --window {} 200 120 mousedown 1 mousemove_relative -- -90 0 mouseup 1",
        desktop.window
    ));
    desktop.until("panning east", |desktop| desktop.eye().x > 620.0);

    desktop.xdo("key 2");
    desktop.until_title_has("| walk |");
    let eye = desktop.eye();
    assert!((eye.y - worlds::hills_at(glam::DVec2::new(eye.x, eye.z)) - 1.7).abs() < 0.3, "{eye}");

    desktop.xdo(&format!(
        "windowunmap --sync {0} windowsize {0} 240 200 windowmap --sync {0} windowfocus --sync {0}",
        desktop.window
    ));
    desktop.until_title_has("240x200");
    desktop.xdo("key m");
    desktop.until_title_has("| map |");
    desktop.xdo("key F12");
    desktop.until("the screenshot", |_| folder.path("timberline-1.png").exists());
    let screenshot = folder.picture("timberline-1.png");
    assert!(screenshot.dimensions() == (240, 200) && screenshot.pixels().all(|pixel| pixel[0] == pixel[2]));
    desktop.until("the map in the window", |desktop| difference(&desktop.pixels(240 * 200), &screenshot) < 0.1);
    desktop.quit();
}

#[test]
fn five_hundred_resizes_are_clean_and_a_hidden_window_does_no_work() {
    let folder = Folder::new();
    let mut desktop = Desktop::open(&mut folder.command("hills.png --show map --size 99x99 --validate"), "1");
    // X11 has no empty windows, so the least is one pixel.
    for step in 0..500 {
        desktop.xdo(&format!("windowsize {} {} {}", desktop.window, 1 + step * 37 % 100, 1 + step * 53 % 70));
    }
    desktop.xdo(&format!("windowsize {} 120 80", desktop.window));
    desktop.until_title_has("120x80");
    // With no window manager nothing can be minimised, but it can be out of sight.
    desktop.xdo(&format!("windowmove {} 5000 5000", desktop.window));
    desktop.until("rest", |desktop| {
        let before = desktop.cpu_time();
        std::thread::sleep(Duration::from_secs(1));
        desktop.cpu_time() == before
    });
    desktop.xdo(&format!("windowmove {0} 0 0 windowfocus --sync {0}", desktop.window));
    desktop.settle();
    desktop.quit();
}

#[test]
fn a_scaled_display_gets_a_pixel_for_each_of_its_own() {
    let folder = Folder::new();
    let mut desktop = Desktop::open(&mut folder.command("hills.png --show map --present immediate --validate"), "1.25");
    desktop.until_title_has("1600x900");
    desktop.quit();
}

#[test]
fn the_overlay_switches_strategies_and_leaves_the_picture_as_it_was() {
    let folder = Folder::new();
    let view = "hills.png --spacing 2 --size 400x200 --validate --eye 600,260,700 --look-at 600,150,400";
    folder.succeed(&format!("render {view} -o expected.png"));
    let (mut desktop, expected) = (Desktop::open(&mut folder.command(view), "1"), folder.picture("expected.png"));
    desktop.xdo("key F1");
    desktop.until("the overlay", |desktop| difference(&desktop.pixels(400 * 200), &expected) > 20.0);
    desktop.until_title_has("placed indirect");
    let mut switches = vec![
        (120, 84, "placed serial"),
        (120, 60, "committed serial"),
        (200, 84, "committed parallel"),
        (268, 84, "committed indirect"),
    ];
    let reserved = Strategy { memory: MemoryStrategy::Reserved, ..Strategy::default() };
    switches.extend(is_possible(reserved).then_some((268, 60, "reserved indirect")));
    for (x, y, strategy) in switches {
        desktop.until(strategy, |desktop| {
            desktop.click(x, y);
            desktop.title().contains(strategy)
        });
    }
    desktop.xdo("key F1");
    desktop.until("the plain picture", |desktop| difference(&desktop.pixels(400 * 200), &expected) < 0.1);
    desktop.quit();
}

#[test]
fn under_renderdoc_the_window_keeps_off_wayland_and_a_key_captures() {
    let folder = Folder::new();
    // It would accept a client, and never answer.
    let compositor = UnixListener::bind(folder.path("wayland")).unwrap();
    let mut command = folder.command("hills.png --size 160x90 --capture first.rdc");
    let mut desktop = Desktop::open(command.env("WAYLAND_DISPLAY", folder.path("wayland")), "1");
    // A panel draws nothing in its first frame, which only measures it.
    desktop.xdo("key F1");
    desktop.settle();
    desktop.xdo("key F9");
    desktop.until("the captures", |_| folder.path("first.rdc").exists() && folder.path("timberline-1.rdc").exists());
    desktop.quit();
    assert!(renderdoc::calls(&folder, "timberline-1.rdc").contains(">overlay<"));
    drop(compositor);
}

#[cfg(feature = "live-shaders")]
#[test]
fn a_saved_shader_shows_at_once_and_a_broken_one_changes_nothing() {
    let folder = Folder::new();
    std::process::Command::new("cp")
        .args(["-r", concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")])
        .arg(folder.path(""))
        .status()
        .unwrap();
    let mut command = folder.command("hills.png --size 160x90 --validate");
    command
        .env("TIMBERLINE_SHADERS", folder.path("shaders"))
        .stderr(std::fs::File::create(folder.path("log")).unwrap());
    let mut desktop = Desktop::open(&mut command, "1");
    // Older validation layers warn if it does not read what the vertex shader writes.
    let shader = "#version 460\nlayout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;\n\
        void main() { colour = vec4(1 + uv.x, 0, 1, 1); }";
    folder.write("shaders/post/tone_map.frag", shader);
    desktop.until("magenta", |desktop| desktop.pixels(160 * 90) == [255, 0, 255].repeat(160 * 90));
    for (fault, message) in
        [("nonsense", "tone_map.frag:4"), ("layout(binding = 1) uniform sampler2D more;", "build again")]
    {
        folder.write("shaders/post/tone_map.frag", format!("{shader}\n{fault}"));
        desktop.until(message, |_| String::from_utf8_lossy(&folder.read("log")).contains(message));
        assert!(desktop.pixels(160 * 90) == [255, 0, 255].repeat(160 * 90));
    }
    desktop.quit();
}
