//! Runs the program in a folder of its own, which starts with a heightmap in it.

use std::path::PathBuf;
use std::process::{Command, Output};

use glam::DVec2;
use image::{ImageBuffer, Luma, RgbImage};
use tempfile::TempDir;

use crate::worlds;

/// How `hills.png` is scaled, and a small picture, under validation.
pub const HILLS: &str = "hills.png --spacing 2 --height-range 0,200 --size 320x180 --validate";

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let level =
            |x, y| Luma([(worlds::hills_at(DVec2::new(f64::from(x), f64::from(y)) * 2.0) / 200.0 * 65535.0) as u16]);
        ImageBuffer::from_fn(600, 450, level).save(folder.path("hills.png")).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn picture(&self, name: &str) -> RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// A flight of `poses` poses over the hills, `step_m` apart, as `path.csv`.
    pub fn write_path(&self, poses: u32, step_m: f64) {
        let row = |pose: u32| {
            let along = step_m * f64::from(pose);
            let (at, ahead) = (
                DVec2::new(150.0 + along, 450.0 + 150.0 * (along / 200.0).sin()),
                DVec2::from_angle((along / 130.0).sin()),
            );
            let (y, target) = (worlds::hills_at(at) + 12.0, at + 50.0 * ahead);
            format!("{},{y},{},{},{},{}\n", at.x, at.y, target.x, y - 12.0, target.y)
        };
        self.write(
            "path.csv",
            "x,y,z,target_x,target_y,target_z\n".to_owned() + &(0..poses).map(row).collect::<String>(),
        );
    }

    /// With no display.
    pub fn command(&self, args: &str) -> Command {
        self.command_through(&[], args)
    }

    /// `launcher` is a program that runs the one that it is given, with its own arguments.
    pub fn command_through(&self, launcher: &[&str], args: &str) -> Command {
        let words = [launcher, &[env!("CARGO_BIN_EXE_timberline")]].concat();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]);
        command.args(args.split_whitespace()).current_dir(self.0.path()).env("TIMBERLINE_CACHE", self.path("cache"));
        command.env("TIMBERLINE_DATA", self.path("data"));
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command
    }

    /// A job that a shell has put in the background ignores Ctrl-C, and so do its children unless told otherwise.
    pub fn interruptible(&self, args: &str) -> Command {
        if cfg!(target_os = "linux") {
            self.command_through(&["env", "--default-signal"], args)
        } else {
            self.command(args)
        }
    }

    #[track_caller]
    pub fn succeed(&self, args: &str) -> Output {
        let output = self.command(args).output().unwrap();
        assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
        output
    }
}

/// As Ctrl-C in its terminal does.
#[cfg(target_os = "linux")]
pub fn interrupt(child: &std::process::Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
}
