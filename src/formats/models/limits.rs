//! How much a model may hold, and the refusals that the readers share.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};

pub const MAX_FILE_BYTES: u64 = 4 << 30;
pub const MAX_TEXTURE_SIDE: u32 = 16_384;

pub const TRIANGLES: Limit = Limit { most: 20_000_000, of: "triangles" };
pub const NODES: Limit = Limit { most: 2_000_000, of: "nodes and meshes" };
pub const TEXELS: Limit = Limit { most: 1 << 32, of: "texels" };
pub const OPENINGS: Limit = Limit { most: 10_000, of: "portals" };

pub const EXPORT_AGAIN: &str = "export the model again";

pub struct Limit {
    pub most: u64,
    pub of: &'static str,
}

impl Limit {
    pub fn check(&self, count: u64) -> Result<()> {
        ensure!(count <= self.most, "it is over the limit of {} {}; simplify or split the model", self.most, self.of);
        Ok(())
    }

    /// Adds to a running total, and checks that.
    pub fn spend(&self, total: &AtomicU64, count: u64) -> Result<()> {
        let count = count.min(self.most + 1);
        self.check(total.fetch_add(count, Ordering::Relaxed) + count)
    }
}

/// Follows an index that a file gave.
pub fn item<'a, T>(items: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    items.get(index).with_context(|| out_of_range(what, index, items.len()))
}

pub fn out_of_range(what: &str, index: impl std::fmt::Display, count: usize) -> String {
    format!("{what} index {index} is out of range, as there are {count}; {EXPORT_AGAIN}")
}
