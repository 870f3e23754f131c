//! One timed run.

use std::iter;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use glam::UVec2;

use super::churn::Churn;
use crate::gpu::{MemoryBlock, MemoryUsage};
use crate::graph::{FrameReport, Graph};
use crate::render::{Picture, Renderer, Shot};
use crate::world::World;

/// Before the path, its first pose is drawn for this long, so that the GPU's clocks have risen, and then for so many more
/// frames, to fill those in flight. The rest of the path is not seen before it is timed.
const CLOCKS_RISE: Duration = Duration::from_millis(400);
const WARM_UP: usize = 5;

pub struct Run {
    pub first_frame_seconds: f64,
    /// The milliseconds since the GPU finished the frame before, and the rest of each frame's report.
    pub frames: Vec<(f64, FrameReport)>,
    /// The most that was held at once.
    pub memory: MemoryUsage,
    /// After the last frame.
    pub blocks: Vec<MemoryBlock>,
}

/// What a run draws.
pub struct Workload {
    pub name: String,
    pub world: Arc<World>,
    pub shots: Vec<Shot>,
    pub size: UVec2,
    /// Buffers to create, and to free, in every frame.
    pub churn: usize,
}

impl Run {
    /// Draws each shot once on a new renderer, which was asked for at `started`, and returns the pictures of the frames
    /// to `keep`. `on_frame` may add to each timed frame, and is told its number.
    pub fn new(
        renderer: &mut Renderer,
        &Workload { ref shots, size, churn, .. }: &Workload,
        keep: &[usize],
        started: Instant,
        mut on_frame: impl FnMut(&mut Graph, usize),
    ) -> Result<(Self, Vec<Picture>)> {
        renderer.measure(true);
        renderer.settle(&shots[0], size)?;
        renderer.draw_off_screen(&shots[0], size, false, |_, _| Ok(()))?;
        renderer.finish()?;
        let first_frame_seconds = started.elapsed().as_secs_f64();
        let warming = Instant::now();
        while warming.elapsed() < CLOCKS_RISE {
            renderer.draw_off_screen(&shots[0], size, false, |_, _| Ok(()))?;
        }
        renderer.finish()?;

        // The frames after the path keep as many in flight at its end as in its middle.
        let after = iter::repeat_n(&shots[shots.len() - 1], renderer.strategy().frames_in_flight);
        let (mut pending, mut churn) = (Vec::new(), Churn::new(churn));
        for (drawn, shot) in iter::repeat_n(&shots[0], WARM_UP).chain(shots).chain(after).enumerate() {
            let frame = drawn.checked_sub(WARM_UP).filter(|frame| *frame < shots.len());
            let is_kept = frame.is_some_and(|frame| keep.contains(&frame));
            let picture = renderer.draw_off_screen(shot, size, is_kept, |graph, _| {
                frame.into_iter().for_each(|frame| on_frame(graph, frame));
                churn.turn(graph)
            })?;
            pending.extend(frame.zip(picture));
        }
        let blocks = renderer.device().memory_map();
        let timed = |[before, report]: &[FrameReport; 2]| {
            ((report.finished - before.finished).as_secs_f64() * 1e3, report.clone())
        };
        let frames = renderer.finish()?[WARM_UP - 1..][..=shots.len()].array_windows().map(timed).collect();

        let kept = |frame: &usize| pending.iter().find(|(drawn, _)| drawn == frame).map(|(_, picture)| picture.read());
        let memory = renderer.device().peak_memory_usage();
        Ok((Self { first_frame_seconds, frames, memory, blocks }, keep.iter().filter_map(kept).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::Preset;
    use crate::gpu::{Device, Instance, Layers};
    use crate::render::{Quality, Strategy};

    /// Every bound here follows from the order of events, however busy the machine is.
    #[test]
    fn reported_times_agree_with_an_outside_clock_and_hold_an_injected_millisecond() -> Result<()> {
        let shoot = |camera, sun, _| Shot::new(camera, sun);
        let workload = Preset::Allocations.workloads(UVec2::splat(16), 40, shoot)?.remove(0);
        let device = Device::new(&Instance::new(None, Layers::default())?, None, None)?;
        let strategy = Strategy { frames_in_flight: 1, ..Strategy::default() };
        let (mut renderer, mut clock) =
            (Renderer::new(&device, workload.world.clone(), strategy, Quality::Standard)?, Vec::new());
        let (Run { frames, .. }, _) = Run::new(&mut renderer, &workload, &[], Instant::now(), |_, _| {
            clock.push(Instant::now());
            std::thread::sleep(Duration::from_millis(1));
        })?;
        // The clock is read within each frame, so from its first reading to its last lie 38 whole frames and two parts.
        let (outside_ms, total) = ((clock[39] - clock[0]).as_secs_f64() * 1e3, |frames: &[(f64, _)]| {
            frames.iter().map(|(ms, _)| ms).sum::<f64>()
        });
        assert!(frames.len() == 40 && total(&frames[1..39]) <= outside_ms && outside_ms <= total(&frames));
        assert!(
            frames
                .iter()
                .all(|(ms, report)| report.cpu >= Duration::from_millis(1) && *ms >= report.cpu.as_secs_f64() * 1e3)
        );
        Ok(())
    }
}
