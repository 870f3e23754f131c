//! One model's file while it is read, and its way to the files that it names.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use xxhash_rust::xxh3::xxh3_128;

use super::images::{self, Images};
use super::limits::{EXPORT_AGAIN, TEXELS, TRIANGLES};
use super::memo::Memo;
use super::paths::locate;
use super::{Image, Library, Model};

/// What each name in a model led to.
pub type SideFiles = BTreeSet<(String, u128)>;

pub struct Source<'a> {
    pub file: &'a Path,
    pub bytes: &'a [u8],
    pub library: &'a Library,
    /// This file, after those that use it.
    chain: &'a [PathBuf],
    side_files: Mutex<SideFiles>,
    images: Memo<String, Option<Arc<Image>>>,
    triangles: AtomicU64,
    texels: AtomicU64,
}

impl<'a> Source<'a> {
    pub fn new(library: &'a Library, file: &'a Path, bytes: &'a [u8], chain: &'a [PathBuf]) -> Self {
        let (side_files, images, triangles, texels) = Default::default();
        Self { file, bytes, library, chain, side_files, images, triangles, texels }
    }

    pub fn text(&self) -> Cow<'a, str> {
        encoding_rs::UTF_8.decode(self.bytes).0
    }

    pub fn warn(&self, warning: &str) {
        self.library.warn(self.file, warning);
    }

    /// Readers call this before they make room for triangles.
    pub fn count_triangles(&self, count: usize) -> Result<()> {
        TRIANGLES.spend(&self.triangles, count as u64)
    }

    pub fn images(&self) -> &Images {
        &self.library.images
    }

    /// The content of a side file or a data URI.
    pub fn fetch(&self, reference: &str) -> Result<Vec<u8>> {
        if let Some(uri) = reference.strip_prefix("data:") {
            return decode_data_uri(uri).with_context(|| format!("its data URI is damaged; {EXPORT_AGAIN}"));
        }
        let bytes = self.library.bytes(&locate(self.file, reference)?)?;
        self.side_files.lock().insert((reference.to_owned(), xxh3_128(&bytes)));
        Ok(bytes)
    }

    pub fn model(&self, reference: &str) -> Result<Arc<Model>> {
        let file = locate(self.file, reference).with_context(|| format!("model {reference}"))?;
        let model = self.library.read_within(&file, self.chain)?;
        // The library keeps one model for each content, so its address stands for that.
        self.side_files.lock().insert((reference.to_owned(), Arc::as_ptr(&model).addr() as u128));
        Ok(model)
    }

    /// Warns if there is none to be had.
    pub fn image(&self, reference: &str) -> Option<Arc<Image>> {
        self.embedded_image(reference, || self.fetch(reference))
    }

    /// `name` must tell it from the model's other images.
    pub fn embedded_image<B: AsRef<[u8]>>(&self, name: &str, bytes: impl FnOnce() -> Result<B>) -> Option<Arc<Image>> {
        self.images.get_or_make(name.to_owned(), || {
            let image = bytes().and_then(|bytes| {
                TEXELS.spend(&self.texels, images::texels(bytes.as_ref())?)?;
                self.images().decode(name, bytes.as_ref())
            });
            image.inspect_err(|error| self.warn(&format!("texture {name} is left out: {error:#}"))).ok()
        })
    }

    pub fn side_files(&self) -> Result<SideFiles> {
        // Which textures fell past the limit depends on the threads, so the model is refused whole.
        TEXELS.spend(&self.texels, 0)?;
        Ok(self.side_files.lock().clone())
    }
}

/// RFC 2397.
fn decode_data_uri(uri: &str) -> Option<Vec<u8>> {
    let (kind, data) = uri.split_once(',')?;
    let data = Cow::from(percent_decode_str(data));
    if !kind.ends_with(";base64") {
        return Some(data.into_owned());
    }
    let end = data.iter().rposition(|&byte| byte != b'=').map_or(0, |last| last + 1);
    STANDARD_NO_PAD.decode(&data[..end]).ok()
}
