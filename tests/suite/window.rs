//! Drives the real window under Xvfb, with real key and mouse events.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::os::unix::net::UnixListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use glam::DVec3;
use timberline::gpu::MemoryStrategy;
use timberline::render::Strategy;

use crate::program::{Folder, HILLS};
use crate::studio::{difference, is_possible};
use crate::{renderdoc, worlds};

/// A process that does not outlive its test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Desktop {
    viewer: Running,
    display: String,
    window: String,
    _server: Running,
}

impl Desktop {
    fn open(command: &mut Command, scale: &str) -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-screen", "0", "1920x1200x24", "-nolisten", "tcp", "-noreset"]);
        let mut server = Running(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed"));
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let viewer = Running(command.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", scale).spawn().unwrap());
        let mut desktop = Self { viewer, display, window: String::new(), _server: server };
        desktop.until("the first frame", |desktop| {
            desktop.window = desktop.xdo("search --name fps$");
            !desktop.window.is_empty()
        });
        desktop.xdo(&format!("windowfocus --sync {}", desktop.window));
        desktop
    }

    fn xdo(&self, args: &str) -> String {
        let output = Command::new("xdotool")
            .args(args.split(' '))
            .env("DISPLAY", &self.display)
            .output()
            .expect("xdotool is installed");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    #[track_caller]
    fn until(&mut self, what: &str, mut has_happened: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !has_happened(self) {
            assert_eq!(self.viewer.0.try_wait().unwrap(), None, "the viewer ended before {what}");
            assert!(Instant::now() < deadline, "gave up waiting for {what}; the title is {:?}", self.title());
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn title(&self) -> String {
        self.xdo(&format!("getwindowname {}", self.window))
    }

    #[track_caller]
    fn until_title_has(&mut self, text: &str) {
        self.until(text, |desktop| desktop.title().contains(text));
    }

    fn eye(&self) -> DVec3 {
        let title = self.title();
        let numbers = title.split(" | ").find_map(|part| part.strip_prefix("eye ")).unwrap().split(',');
        DVec3::from_slice(&Vec::from_iter(numbers.map(|number| number.parse().unwrap())))
    }

    /// The window's RGB pixels as the X server has them. An XWD dump ends with them, as BGRX.
    fn pixels(&self, count: usize) -> Vec<u8> {
        let dump = Command::new("xwd")
            .args(["-silent", "-nobdrs", "-id", &self.window])
            .env("DISPLAY", &self.display)
            .output();
        let dump = dump.expect("xwd is installed").stdout;
        dump[dump.len() - 4 * count..].chunks(4).flat_map(|bgrx| [bgrx[2], bgrx[1], bgrx[0]]).collect()
    }

    fn click(&self, x: u32, y: u32) {
        self.xdo(&format!("mousemove --window {} {x} {y} click 1", self.window));
    }

    /// Under `--validate`, a status of 0 also says that validation was silent.
    fn quit(mut self) {
        self.xdo("key Escape");
        let deadline = Instant::now() + Duration::from_secs(120);
        while self.viewer.0.try_wait().unwrap().is_none() {
            assert!(Instant::now() < deadline, "Escape did not end the viewer");
            std::thread::sleep(Duration::from_millis(50));
        }
        assert!(self.viewer.0.wait().unwrap().success());
    }
}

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

    for step in 0..40 {
        desktop.xdo(&format!("windowsize {} {} {}", desktop.window, 1 + step * 37 % 300, 1 + step * 53 % 200));
    }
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
    let mut switches =
        vec![(120, 60, "committed serial"), (200, 84, "committed parallel"), (268, 84, "committed indirect")];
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
    desktop.xdo("key F1 key F9");
    desktop.until("the captures", |_| folder.path("first.rdc").exists() && folder.path("timberline-1.rdc").exists());
    desktop.quit();
    assert!(renderdoc::calls(&folder, "timberline-1.rdc").contains(">overlay<"));
    drop(compositor);
}

#[cfg(feature = "live-shaders")]
#[test]
fn a_saved_shader_shows_at_once_and_a_broken_one_changes_nothing() {
    let folder = Folder::new();
    Command::new("cp")
        .args(["-r", concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")])
        .arg(folder.path(""))
        .status()
        .unwrap();
    let mut command = folder.command("hills.png --size 160x90 --validate");
    command
        .env("TIMBERLINE_SHADERS", folder.path("shaders"))
        .stderr(std::fs::File::create(folder.path("log")).unwrap());
    let mut desktop = Desktop::open(&mut command, "1");
    let shader = "#version 460\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(1, 0, 1, 1); }";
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
