//! One timed run.

use std::time::Instant;

use anyhow::Result;
use glam::UVec2;

use crate::gpu::{Device, MemoryUsage};
use crate::graph::FrameReport;
use crate::render::{Picture, Renderer, Shot};

/// Frames of the first pose, for clocks and caches to settle. The rest of the path is not seen before it is timed.
const WARM_UP_FRAMES: usize = 5;

pub struct Run {
    pub first_frame_seconds: f64,
    /// The time since the GPU finished the frame before, and the rest of each frame's report.
    pub frames: Vec<(f64, FrameReport)>,
    pub memory: MemoryUsage,
}

impl Run {
    /// Draws each of `shots` once on a new renderer. Also returns the pictures of the frames that `keep` lists.
    pub fn new(
        device: &Device,
        renderer: &mut Renderer,
        shots: &[Shot],
        size: UVec2,
        keep: &[usize],
        started: Instant,
        mut on_frame: impl FnMut(),
    ) -> Result<(Self, Vec<Picture>)> {
        renderer.start_measuring();
        renderer.settle(&shots[0], size)?;
        renderer.draw_off_screen(&shots[0], size, false)?;
        renderer.finish()?;
        let first_frame_seconds = started.elapsed().as_secs_f64();
        for _ in 0..WARM_UP_FRAMES {
            renderer.draw_off_screen(&shots[0], size, false)?;
        }
        renderer.finish()?;

        let (mut previous, mut pending) = (Instant::now(), Vec::new());
        for (frame, shot) in shots.iter().enumerate() {
            pending
                .extend(renderer.draw_off_screen(shot, size, keep.contains(&frame))?.map(|picture| (frame, picture)));
            on_frame();
        }
        let timed = |report: FrameReport| {
            let interval = report.finished - std::mem::replace(&mut previous, report.finished);
            (interval.as_secs_f64() * 1e3, report)
        };
        let frames = renderer.finish()?.into_iter().map(timed).collect();

        let kept = |frame: &usize| pending.iter().find(|(drawn, _)| drawn == frame).map(|(_, picture)| picture.read());
        Ok((
            Self { first_frame_seconds, frames, memory: device.memory_usage() },
            keep.iter().filter_map(kept).collect(),
        ))
    }
}
