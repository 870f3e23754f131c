//! Drives the real window under Xvfb, with real key and mouse events.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use glam::DVec3;

/// A process that does not outlive its test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Desktop {
    viewer: Running,
    display: String,
    pub window: String,
    _server: Running,
}

impl Desktop {
    pub fn open(command: &mut Command, scale: &str) -> Self {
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

    pub fn xdo(&self, args: &str) -> String {
        let output = Command::new("xdotool")
            .args(args.split(' '))
            .env("DISPLAY", &self.display)
            .output()
            .expect("xdotool is installed");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut has_happened: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !has_happened(self) {
            assert_eq!(self.viewer.0.try_wait().unwrap(), None, "the viewer ended before {what}");
            assert!(Instant::now() < deadline, "gave up waiting for {what}; the title is {:?}", self.title());
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    pub fn title(&self) -> String {
        self.xdo(&format!("getwindowname {}", self.window))
    }

    #[track_caller]
    pub fn until_title_has(&mut self, text: &str) {
        self.until(text, |desktop| desktop.title().contains(text));
    }

    pub fn eye(&self) -> DVec3 {
        let title = self.title();
        let numbers = title.split(" | ").find_map(|part| part.strip_prefix("eye ")).unwrap().split(',');
        DVec3::from_slice(&Vec::from_iter(numbers.map(|number| number.parse().unwrap())))
    }

    /// The window's RGB pixels as the X server has them. An XWD dump ends with them, as BGRX.
    pub fn pixels(&self, count: usize) -> Vec<u8> {
        let dump = Command::new("xwd")
            .args(["-silent", "-nobdrs", "-id", &self.window])
            .env("DISPLAY", &self.display)
            .output();
        let dump = dump.expect("xwd is installed").stdout;
        dump[dump.len() - 4 * count..].chunks(4).flat_map(|bgrx| [bgrx[2], bgrx[1], bgrx[0]]).collect()
    }

    pub fn click(&self, x: u32, y: u32) {
        self.xdo(&format!("mousemove --window {} {x} {y} click 1", self.window));
    }

    /// With the main button, in steps.
    pub fn drag(&self, from: [u32; 2], to: [u32; 2]) {
        let at = |step: u32| [0, 1].map(|axis| (from[axis] * (4 - step) + to[axis] * step) / 4);
        let moves = [0, 1, 2, 3, 4].map(at).map(|[x, y]| format!("mousemove --window {} {x} {y}", self.window));
        self.xdo(&format!("{} mousedown 1 sleep 0.2 {} sleep 0.2 mouseup 1", moves[0], moves[1..].join(" sleep 0.1 ")));
    }

    /// Waits for two whole frames, after which the interface has answered all that was sent.
    pub fn settle(&mut self) {
        for _ in 0..3 {
            self.xdo(&format!("set_window --name waiting {}", self.window));
            self.until_title_has("fps");
        }
    }

    pub fn interrupt(&self) {
        crate::program::interrupt(&self.viewer.0);
    }

    /// In ticks of the system's clock.
    pub fn cpu_time(&self) -> u64 {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.viewer.0.id())).unwrap();
        stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
    }

    /// Under `--validate`, a status of 0 also says that validation was silent.
    pub fn quit(self) {
        self.xdo("key Escape");
        self.wait_for_end();
    }

    pub fn wait_for_end(self) {
        assert_eq!(self.exit_code(), Some(0));
    }

    pub fn exit_code(mut self) -> Option<i32> {
        let deadline = Instant::now() + Duration::from_secs(120);
        while self.viewer.0.try_wait().unwrap().is_none() {
            assert!(Instant::now() < deadline, "the viewer did not end");
            std::thread::sleep(Duration::from_millis(50));
        }
        self.viewer.0.wait().unwrap().code()
    }
}
