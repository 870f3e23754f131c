//! What every reader checks before it trusts a header, and the refusals that they share.

use anyhow::{Result, anyhow, ensure};
use bytemuck::Zeroable;

const MIN_SIDE: u32 = 2;
const MAX_SIDE: u32 = 65_537;
/// Terrain tools export 2^n + 1 samples a side, so this is a little over 2^30, and 32,769² fits.
pub const MAX_SAMPLES: u64 = (1 << 30) + (1 << 20);

/// At best, deflate codes 258 bytes in two bits (RFC 1951, 3.2.5).
pub const MAX_DEFLATE_RATIO: u64 = 1032;

pub const TRUNCATED: &str = "the file is truncated; download or export it again";
pub const ALL_VOID: &str = "it has no valid samples, only nodata; choose an area that the data covers";

pub fn check_size(width: u32, height: u32) -> Result<()> {
    ensure!(
        width.min(height) >= MIN_SIDE,
        "it has only {width}x{height} samples; use a map of at least {MIN_SIDE}x{MIN_SIDE}"
    );
    ensure!(
        width.max(height) <= MAX_SIDE && u64::from(width) * u64::from(height) <= MAX_SAMPLES,
        "its {width}x{height} samples are over the limit of {MAX_SIDE} a side and {MAX_SAMPLES} in all; \
         crop or downsample it"
    );
    Ok(())
}

pub fn too_little_data(width: u32, height: u32) -> anyhow::Error {
    anyhow!(
        "it holds too little data for the {width}x{height} samples that its header claims, \
         so it is truncated or damaged; download or export it again"
    )
}

/// Unlike `vec!`, this does not abort when memory runs out. The pages stay untouched until they are written.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| {
        anyhow!("there is no room for {} MiB of samples in memory; crop or downsample it", (len * size_of::<T>()) >> 20)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_are_inclusive() {
        for (width, height) in [(2, 2), (2, 65_537), (32_769, 32_769), (65_537, 16_385)] {
            assert!(check_size(width, height).is_ok());
        }
        for (width, height) in [(0, 0), (9, 1), (65_538, 2), (40_000, 40_000), (u32::MAX, u32::MAX)] {
            assert!(check_size(width, height).is_err());
        }
    }
}
