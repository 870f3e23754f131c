//! One timed run.

use std::iter;
use std::time::Instant;

use anyhow::Result;
use glam::UVec2;

use crate::gpu::{Device, MemoryUsage};
use crate::graph::FrameReport;
use crate::render::{Picture, Renderer, Shot};

/// Untimed frames of the first pose before the path, and of the last after it. They let clocks settle, and keep as
/// many frames in flight at both ends of the run as in its middle. The rest of the path is not seen before it is timed.
const PADDING: usize = 5;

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

        let mut pending = Vec::new();
        let padded =
            iter::repeat_n(&shots[0], PADDING).chain(shots).chain(iter::repeat_n(&shots[shots.len() - 1], PADDING));
        for (drawn, shot) in padded.enumerate() {
            let frame = drawn.checked_sub(PADDING).filter(|frame| *frame < shots.len());
            let picture = renderer.draw_off_screen(shot, size, frame.is_some_and(|frame| keep.contains(&frame)))?;
            pending.extend(frame.inspect(|_| on_frame()).zip(picture));
        }
        let timed = |[before, report]: &[FrameReport; 2]| {
            ((report.finished - before.finished).as_secs_f64() * 1e3, report.clone())
        };
        let frames = renderer.finish()?[PADDING - 1..][..=shots.len()].array_windows().map(timed).collect();

        let kept = |frame: &usize| pending.iter().find(|(drawn, _)| drawn == frame).map(|(_, picture)| picture.read());
        Ok((
            Self { first_frame_seconds, frames, memory: device.memory_usage() },
            keep.iter().filter_map(kept).collect(),
        ))
    }
}
