//! The last frames' reports, for the overlay.

use std::collections::VecDeque;

use crate::graph::FrameReport;

pub const FRAMES: usize = 240;
/// Figures are means over this many frames, so that they hold still enough to read.
const MEAN_FRAMES: usize = 30;

/// A pass's means a frame.
#[derive(Default)]
pub struct PassMeans {
    pub name: &'static str,
    pub gpu_ms: f64,
    pub draws: f64,
    pub triangles: f64,
}

/// Each report comes with the milliseconds since the frame before it began.
#[derive(Default)]
pub struct History(pub VecDeque<(f64, FrameReport)>);

impl History {
    pub fn add(&mut self, report: FrameReport) {
        let since = self.0.back().map_or(report.cpu, |(_, before)| report.began - before.began);
        self.0.push_back((since.as_secs_f64() * 1e3, report));
        self.0.drain(..self.0.len().saturating_sub(FRAMES));
    }

    fn lately(&self) -> impl ExactSizeIterator<Item = &(f64, FrameReport)> {
        self.0.iter().skip(self.0.len().saturating_sub(MEAN_FRAMES))
    }

    pub fn mean(&self, of: impl Fn(&(f64, FrameReport)) -> f64) -> f64 {
        self.lately().map(of).sum::<f64>() / self.lately().len().max(1) as f64
    }

    /// By name, so that they keep their places as passes come and go.
    pub fn passes(&self) -> Vec<PassMeans> {
        let (mut passes, share) =
            (Vec::from_iter(self.lately().flat_map(|(_, report)| &report.passes)), 1.0 / self.lately().len() as f64);
        passes.sort_by_key(|pass| pass.name);
        let means = passes.chunk_by(|a, b| a.name == b.name).map(|same| {
            same.iter().fold(PassMeans::default(), |sum, pass| PassMeans {
                name: pass.name,
                gpu_ms: sum.gpu_ms + share * pass.counters.gpu_ms,
                draws: sum.draws + share * pass.draws as f64,
                triangles: sum.triangles + share * pass.counters.triangles as f64,
            })
        });
        means.collect()
    }
}
