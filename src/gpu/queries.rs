//! Timestamps and pipeline statistics for each pass of one frame.

use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use glam::U64Vec3;

use super::owned::Owned;
use super::{Buffer, Commands, Device, Location};

/// Vulkan writes the counters in the order of these bits.
const STATISTICS: [vk::QueryPipelineStatisticFlags; 3] = [
    vk::QueryPipelineStatisticFlags::CLIPPING_INVOCATIONS,
    vk::QueryPipelineStatisticFlags::FRAGMENT_SHADER_INVOCATIONS,
    vk::QueryPipelineStatisticFlags::TESSELLATION_CONTROL_SHADER_PATCHES,
];
const STATISTICS_BYTES: u64 = 8 * STATISTICS.len() as u64;
const TIMESTAMPS_BYTES: u64 = 8 * 2;

/// What the GPU measured of one pass.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct PassCounters {
    /// By the GPU's clock, which starts anywhere.
    #[serde(skip)]
    pub gpu_start_ms: f64,
    /// Zero on a queue without timestamps.
    pub gpu_ms: f64,
    /// Triangles that reached clipping.
    pub triangles: u64,
    /// Runs of the fragment shader.
    pub fragments: u64,
    /// Patches given to the tessellation control stage, those it culls included.
    pub patches: u64,
}

/// The timestamps and statistics of one frame in flight.
pub struct Queries {
    /// In passes.
    pub capacity: u32,
    timestamps: Option<Owned<vk::QueryPool>>,
    statistics: Owned<vk::QueryPool>,
    /// All statistics, then all timestamps. `vkGetQueryPoolResults` would idle the whole device on some drivers.
    results: Arc<Buffer>,
}

impl Queries {
    /// With room for `capacity` passes.
    pub fn new(device: &Arc<Device>, capacity: u32) -> Result<Self> {
        let pool = |name, info: vk::QueryPoolCreateInfo| {
            // SAFETY: pipeline statistics are enabled on the device.
            let created = unsafe { device.raw.create_query_pool(&info, None) };
            Owned::new(device, name, created, ash::Device::destroy_query_pool)
        };
        let of_type = |kind, count| vk::QueryPoolCreateInfo::default().query_type(kind).query_count(count);
        let wanted = STATISTICS.into_iter().fold(Default::default(), |all, bit| all | bit);
        let timestamps = || pool("pass timestamps", of_type(vk::QueryType::TIMESTAMP, 2 * capacity));
        let size = u64::from(capacity) * (STATISTICS_BYTES + TIMESTAMPS_BYTES);
        Ok(Self {
            capacity,
            timestamps: (device.adapter.timestamp_bits > 0).then(timestamps).transpose()?,
            statistics: pool(
                "pass statistics",
                of_type(vk::QueryType::PIPELINE_STATISTICS, capacity).pipeline_statistics(wanted),
            )?,
            results: Buffer::new(
                device,
                "query results",
                size,
                vk::BufferUsageFlags::TRANSFER_DST,
                Location::GpuToCpu,
            )?,
        })
    }

    /// Begins a frame.
    pub fn reset(&self, commands: &mut Commands) {
        // SAFETY: the queries exist, and `Commands` is outside a rendering.
        unsafe {
            commands.device.raw.cmd_reset_query_pool(commands.raw, self.statistics.raw, 0, self.capacity);
            if let Some(timestamps) = &self.timestamps {
                commands.device.raw.cmd_reset_query_pool(commands.raw, timestamps.raw, 0, 2 * self.capacity);
            }
        }
    }

    /// Times what `body` records as pass number `pass`.
    pub fn time(&self, commands: &mut Commands, pass: u32, body: impl FnOnce(&mut Commands)) {
        assert!(pass < self.capacity);
        let stamp = |commands: &mut Commands, query| {
            let (Some(pool), after) = (&self.timestamps, vk::PipelineStageFlags2::ALL_COMMANDS) else { return };
            // SAFETY: the query exists, and was reset at the start of the frame.
            unsafe { commands.device.raw.cmd_write_timestamp2(commands.raw, after, pool.raw, query) };
        };
        stamp(commands, 2 * pass);
        body(commands);
        stamp(commands, 2 * pass + 1);
    }

    /// Counts the work of `body`. Few devices can count across command buffers, so a pass may have several counts.
    pub fn count(&self, commands: &mut Commands, number: u32, body: impl FnOnce(&mut Commands)) {
        assert!(number < self.capacity);
        let (device, raw) = (&self.statistics.device.raw, commands.raw);
        // SAFETY: the query exists, and was reset at the start of the frame.
        unsafe { device.cmd_begin_query(raw, self.statistics.raw, number, vk::QueryControlFlags::empty()) };
        body(commands);
        // SAFETY: it was begun above, in the same command buffer and the same rendering or none.
        unsafe { device.cmd_end_query(raw, self.statistics.raw, number) };
    }

    /// Ends a frame with so many timed `passes` and `counts`, by copying their results to where `read` finds them.
    pub fn resolve(&self, commands: &mut Commands, passes: u32, counts: u32) {
        assert!(passes.max(counts) <= self.capacity);
        let (device, raw, results) = (&self.statistics.device.raw, commands.raw, self.results.handle.raw);
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: these queries were all ended earlier in the frame, and the buffer holds `capacity` of each kind.
        unsafe {
            device.cmd_copy_query_pool_results(
                raw,
                self.statistics.raw,
                0,
                counts,
                results,
                0,
                STATISTICS_BYTES,
                flags,
            );
            if let Some(timestamps) = &self.timestamps {
                let offset = u64::from(self.capacity) * STATISTICS_BYTES;
                device.cmd_copy_query_pool_results(raw, timestamps.raw, 0, 2 * passes, results, offset, 8, flags);
            }
        }
        commands.hand_to_host(&self.results);
    }

    /// The results of a finished frame, given the number of counts in each pass; and the milliseconds from the start
    /// of its first pass to the end of its last.
    pub fn read(&self, counts: &[u32]) -> (Vec<PassCounters>, f64) {
        let device = &self.statistics.device;
        let valid = u64::MAX.checked_shr(64 - device.adapter.timestamp_bits).unwrap_or(0);
        let ms = |from: u64, to: u64| {
            (to.wrapping_sub(from) & valid) as f64 * f64::from(device.limits.timestamp_period) / 1e6
        };
        self.results.whole().with_bytes(|bytes| {
            let (statistics, stamps) = bytes.split_at(self.capacity as usize * STATISTICS_BYTES as usize);
            let mut statistics = bytemuck::cast_slice::<_, [u64; 3]>(statistics).iter().copied().map(U64Vec3::from);
            let stamps: &[[u64; 2]] = &bytemuck::cast_slice(stamps)[..counts.len()];
            let counters = stamps.iter().zip(counts).map(|(&[start, end], &counts)| {
                let [triangles, fragments, patches] = statistics.by_ref().take(counts as usize).sum::<U64Vec3>().into();
                PassCounters { gpu_start_ms: ms(0, start), gpu_ms: ms(start, end), triangles, fragments, patches }
            });
            (counters.collect(), stamps.first().zip(stamps.last()).map_or(0.0, |(first, last)| ms(first[0], last[1])))
        })
    }
}
