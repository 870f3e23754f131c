//! The file of a pyramid: a header, the pages in any order, each level's blocks, and an index of them all.
//!
//! Every part has a checksum, so the file need not be synchronised to be safe from a power cut. It never leaves the
//! machine that made it, so numbers are in that machine's byte order.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{Pod, Zeroable};
use glam::IVec2;
use positioned_io::{RandomAccessFile, ReadAt, WriteAt};
use rayon::prelude::*;

use super::Pager;
use crate::formats::heightmap::Tally;
use crate::world::grid::{Grid, Page};
use crate::world::pyramid::{Level, Pyramid};
use crate::world::relief::Blocks;

/// Blocks are stored in parts of this many, which are read in parallel.
const PART_BLOCKS: usize = 1 << 16;

/// Where a part of the file lies.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Slot {
    pub offset: u64,
    pub(super) bytes: u64,
    pub(super) checksum: u32,
    /// For a page: one of its samples, for when it cannot be read.
    pub(super) stand_in: f32,
}

/// It is written last.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// Of the source as it was before it was read.
    stamp: u64,
    /// Level after level: the slots of its pages, then those of its blocks. The tally's slot ends it.
    index: Slot,
}

pub struct PageFile {
    file: RandomAccessFile,
    end: AtomicU64,
}

impl PageFile {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { file: RandomAccessFile::try_new(file)?, end: AtomicU64::new(size_of::<Header>() as u64) })
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<Slot> {
        let length = bytes.len() as u64;
        let offset = self.end.fetch_add(length, Ordering::Relaxed);
        (&self.file).write_all_at(offset, bytes)?;
        Ok(Slot { offset, bytes: length, checksum: crc32fast::hash(bytes), stand_in: 0.0 })
    }

    pub fn read(&self, slot: Slot, out: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(slot.offset, out)?;
        let is_whole = out.len() as u64 == slot.bytes && crc32fast::hash(out) == slot.checksum;
        if is_whole { Ok(()) } else { Err(io::Error::new(ErrorKind::InvalidData, "it is damaged")) }
    }

    /// Completes the file, in which all the pyramid's pages lie already.
    pub fn finish(&self, pyramid: &Pyramid, tally: Tally, stamp: u64) -> io::Result<()> {
        let mut slots = Vec::new();
        for Level { grid, blocks } in &pyramid.levels {
            slots.extend(
                grid.pages.iter().filter_map(|page| if let Page::Filed(_, slot) = page { Some(*slot) } else { None }),
            );
            for part in blocks.blocks.chunks(PART_BLOCKS) {
                slots.push(self.append(bytemuck::cast_slice(part))?);
            }
        }
        slots.push(self.append(bytemuck::bytes_of(&tally))?);
        let index = self.append(bytemuck::cast_slice(&slots))?;
        (&self.file).write_all_at(0, bytemuck::bytes_of(&Header { stamp, index }))
    }
}

/// Fails if the file is damaged, or was made from a source with another stamp.
pub fn read_pyramid(pager: Arc<Pager>, size: IVec2, stamp: u64) -> io::Result<(Pyramid, Tally)> {
    let (file, mut header, mut tally) = (&pager.file, Header::zeroed(), Tally::EMPTY);
    file.file.read_exact_at(0, bytemuck::bytes_of_mut(&mut header))?;
    if header.stamp != stamp {
        return Err(ErrorKind::InvalidData.into());
    }
    let level = |size| Level { grid: Grid { size, pages: Vec::new() }.shared(), blocks: Blocks::new(size) };
    let mut levels = Vec::from_iter(Pyramid::sizes(size).map(level));
    let counts = |Level { grid, blocks }: &Level| {
        [Grid::pages_for(grid.size).max.element_product() as usize, blocks.blocks.len().div_ceil(PART_BLOCKS)]
    };
    let mut index = vec![Slot::default(); levels.iter().flat_map(counts).sum::<usize>() + 1];
    file.read(header.index, bytemuck::cast_slice_mut(&mut index))?;

    let mut slots = index.iter().copied();
    for level in &mut levels {
        let [pages, parts] = counts(level).map(|count| Vec::from_iter(slots.by_ref().take(count)));
        level.grid.pages = pages.into_iter().map(|slot| Page::Filed(pager.clone(), slot)).collect();
        let parts = level.blocks.blocks.par_chunks_mut(PART_BLOCKS).zip(parts);
        parts.try_for_each(|(part, slot)| file.read(slot, bytemuck::cast_slice_mut(part)))?;
    }
    file.read(index[index.len() - 1], bytemuck::bytes_of_mut(&mut tally))?;
    Ok((Pyramid { levels, pager: Some(pager) }, tally))
}
