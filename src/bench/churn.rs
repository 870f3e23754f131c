//! Buffers of mixed sizes and lifetimes that come and go in every frame, as a game's do while it streams.

use std::sync::Arc;

use anyhow::Result;
use glam::IVec2;

use crate::gpu::{Buffer, Location, vk};
use crate::graph::Graph;
use crate::math::random;

const MEAN_LIFE_FRAMES: usize = 4;

pub struct Churn {
    each_frame: usize,
    alive: Vec<Arc<Buffer>>,
    made: i32,
}

impl Churn {
    pub fn new(each_frame: usize) -> Self {
        Self { each_frame, alive: Vec::new(), made: 0 }
    }

    /// The sizes run from 4 KiB to 1 MiB, and are the same in every run.
    pub fn turn(&mut self, graph: &mut Graph) -> Result<()> {
        for _ in 0..self.each_frame {
            self.made = self.made.wrapping_add(1);
            let [size, victim] = [0, 1].map(|salt| random(IVec2::new(self.made, 0), salt).abs());
            if self.alive.len() == MEAN_LIFE_FRAMES * self.each_frame {
                self.alive.swap_remove((victim * self.alive.len() as f32) as usize % self.alive.len());
            }
            let bytes = 4096 * 256_f32.powf(size) as u64;
            let buffer =
                Buffer::new(graph.device(), "churn", bytes, vk::BufferUsageFlags::TRANSFER_DST, Location::GpuOnly)?;
            // Some drivers commit memory only when it is first used.
            graph.zero_buffer("churn", buffer.whole().part(0, 4096));
            self.alive.push(buffer);
        }
        Ok(())
    }
}
