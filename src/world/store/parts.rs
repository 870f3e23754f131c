//! From records and pictures to parts that are named by their hashes, and back.

use std::borrow::Cow;
use std::cell::RefCell;

use anyhow::{Result, ensure};
use image::{ImageBuffer, Pixel};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::database::{damaged, key_of};

/// redb rounds a value's room up to a power of two, so this leaves some for a part that does not shrink.
pub const PART_BYTES: usize = 1_040_000;
const ZSTD_LEVEL: i32 = 1;
const MAX_PICTURE_SIDE: u32 = 16_384;

/// The hash of a part's bytes.
pub type Key = [u8; 16];
/// Bytes of any length, as the parts that they were cut into.
pub type Blob = Vec<Key>;

/// Something that is the same as at the last save if this is, so that it need not be looked at again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Identity {
    /// An address in a world, whose clone is kept so that nothing there changes, and a number to go with it.
    Place(usize, u64),
    Digest(u128),
}

/// What a file holds.
#[derive(Clone, Default)]
pub struct Index {
    pub keys: FxHashSet<Key>,
    known: FxHashMap<Identity, Blob>,
}

#[derive(Serialize, Deserialize)]
pub struct PictureRecord {
    size: [u32; 2],
    texels: Blob,
}

type Insert<'a> = &'a (dyn Fn(&Key, &[u8]) -> Result<()> + Sync);

type Fetch<'a> = &'a (dyn Fn(&Key) -> Result<Vec<u8>> + Sync);

pub struct Packer<'a> {
    old: &'a Index,
    new: Mutex<Index>,
    insert: Insert<'a>,
}

pub struct Unpacker<'a> {
    fetch: Fetch<'a>,
    index: Mutex<Index>,
}

impl Identity {
    pub fn of<T: ?Sized>(shared: &T, number: u64) -> Self {
        Self::Place(std::ptr::from_ref(shared).addr(), number)
    }
}

impl PictureRecord {
    pub fn digest(&self) -> u128 {
        xxh3_128(&[self.texels.as_flattened(), bytemuck::bytes_of(&self.size)].concat())
    }
}

impl Index {
    pub fn of_keys(keys: FxHashSet<Key>) -> Self {
        Self { keys, ..Self::default() }
    }
}

impl<'a> Packer<'a> {
    /// `insert` is given each part that is not among the `old` ones, once.
    pub fn new(old: &'a Index, insert: Insert<'a>) -> Self {
        Self { old, new: Mutex::default(), insert }
    }

    pub fn bytes(&self, bytes: &[u8]) -> Result<Blob> {
        let part = |part: &[u8]| {
            let key = key_of(part);
            let is_new = self.new.lock().keys.insert(key) && !self.old.keys.contains(&key);
            if is_new { (self.insert)(&key, part) } else { Ok(()) }.map(|()| key)
        };
        bytes.par_chunks(PART_BYTES).map(part).collect()
    }

    pub fn record(&self, record: &impl Serialize) -> Result<Blob> {
        self.bytes(&postcard::to_vec(record)?)
    }

    /// `pack` makes one blob and no other, and is called only if that is not known already.
    pub fn once(&self, identity: Identity, pack: impl FnOnce() -> Result<Blob>) -> Result<Blob> {
        let known = self.old.known.get(&identity).cloned().or_else(|| self.new.lock().known.get(&identity).cloned());
        let blob = known.map_or_else(pack, Ok)?;
        let mut new = self.new.lock();
        new.keys.extend(&blob);
        new.known.insert(identity, blob.clone());
        Ok(blob)
    }

    /// Of bytes that a world shares with its clones.
    pub fn shared(&self, bytes: &[u8]) -> Result<Blob> {
        self.once(Identity::of(bytes, bytes.len() as u64), || self.bytes(bytes))
    }

    pub fn picture<P: Pixel<Subpixel = u8>>(&self, picture: &ImageBuffer<P, Vec<u8>>) -> Result<PictureRecord> {
        Ok(PictureRecord { size: picture.dimensions().into(), texels: self.shared(picture.as_raw())? })
    }

    pub fn finish(self) -> Index {
        std::mem::take(&mut self.new.lock())
    }
}

impl<'a> Unpacker<'a> {
    pub fn new(fetch: Fetch<'a>) -> Self {
        Self { fetch, index: Mutex::default() }
    }

    pub fn bytes(&self, blob: &Blob) -> Result<Vec<u8>> {
        self.index.lock().keys.extend(blob);
        if let [only] = &blob[..] {
            return (self.fetch)(only);
        }
        let mut bytes = Vec::new();
        for batch in blob.chunks(16) {
            let parts: Vec<_> = batch.par_iter().map(self.fetch).collect::<Result<_>>()?;
            parts.iter().for_each(|part| bytes.extend(part));
        }
        Ok(bytes)
    }

    pub fn record<T: DeserializeOwned>(&self, blob: &Blob) -> Result<T> {
        postcard::from_bytes(&self.bytes(blob)?).map_err(damaged)
    }

    pub fn picture<P: Pixel<Subpixel = u8>>(&self, record: &PictureRecord) -> Result<ImageBuffer<P, Vec<u8>>> {
        let [width, height] = record.size;
        sound(record.size.iter().all(|side| (1..=MAX_PICTURE_SIDE).contains(side)), "a picture's size")?;
        let texels = self.bytes(&record.texels)?;
        sound(texels.len() == (width * height) as usize * usize::from(P::CHANNEL_COUNT), "a picture")?;
        Ok(ImageBuffer::from_raw(width, height, texels).expect("the length is right"))
    }

    /// Saves the first save from packing this again.
    pub fn remember(&self, identity: Identity, blob: &Blob) {
        self.index.lock().known.insert(identity, blob.clone());
    }

    pub fn finish(self) -> Index {
        std::mem::take(&mut self.index.lock())
    }
}

/// A part as it is stored and sent.
pub fn shrunk(part: &[u8]) -> Result<Vec<u8>> {
    Ok(zstd::bulk::compress(part, ZSTD_LEVEL)?)
}

pub fn decompressed(shrunk: &[u8], most_bytes: usize) -> Result<Vec<u8>> {
    // Making one takes longer than decompressing a small edit.
    thread_local!(static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());
    DECOMPRESSOR.with_borrow_mut(|own| own.decompress(shrunk, most_bytes)).map_err(damaged)
}

pub fn expanded(key: &Key, shrunk: &[u8]) -> Result<Vec<u8>> {
    let bytes = decompressed(shrunk, PART_BYTES)?;
    ensure!(key_of(&bytes) == *key, damaged("a part fails its checksum"));
    Ok(bytes)
}

/// Checksums catch accidents. This is for a file that was written wrongly, which must not crash the renderer.
pub fn sound(is_valid: bool, what: &str) -> Result<()> {
    if is_valid { Ok(()) } else { Err(damaged(format!("{what} is not valid"))) }
}

pub fn are_finite<'a>(numbers: impl IntoIterator<Item = &'a f32>) -> bool {
    numbers.into_iter().all(|number| number.is_finite())
}

/// The folders that a world's sources lay in are no part of it, and nobody else's business.
pub fn without_folders(path: &str) -> Cow<'_, str> {
    std::path::Path::new(path).file_name().map_or(path.into(), |name| name.to_string_lossy())
}
