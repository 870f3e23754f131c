//! Choosing a reader by extension, and saying what a misnamed file really is.

use std::io::{Read, Seek};
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::limits::TRUNCATED;
use super::{Heightmap, hgt, png, tiff};
use crate::formats::input::{explain, open};

const READABLE: &str = "PNG (.png), TIFF or GeoTIFF (.tif, .tiff) or SRTM (.hgt)";
const PNG_SIGNATURES: &[&[u8]] = &[b"\x89PNG\r\n\x1A\n"];
const TIFF_SIGNATURES: &[&[u8]] = &[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];

/// As big-endian heights these all start beyond ±8,000 m, so no SRTM tile is mistaken for one.
const LOOKALIKES: [(&[&[u8]], &str); 5] = [
    (PNG_SIGNATURES, "it is really a PNG image; rename it to end in .png"),
    (TIFF_SIGNATURES, "it is really a TIFF image; rename it to end in .tif"),
    (&[b"PK\x03\x04", b"\x1F\x8B\x08"], "it is really a zip or gzip archive; unpack it first"),
    (&[b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"], "it is really a web page or XML; download the data again"),
    (&[b"version https://git-lfs"], "it is only a Git LFS pointer; run git lfs pull"),
];

pub fn read(path: &Path) -> Result<Heightmap> {
    // Opening a named pipe would wait for a writer.
    let metadata = path.metadata().map_err(explain)?;
    ensure!(metadata.is_file() || metadata.is_dir(), "it is a pipe or a device; save the data to a file first");
    let mut file = open(path)?;
    let mut head = Vec::new();
    file.by_ref().take(32).read_to_end(&mut head).and_then(|_| file.rewind()).map_err(explain)?;
    ensure!(!head.is_empty(), "the file is empty; download or export it again");

    match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
        "png" => {
            check_signature(&head, PNG_SIGNATURES, "PNG")?;
            png::read(file, &head, metadata.len())
        }
        "tif" | "tiff" => {
            check_signature(&head, TIFF_SIGNATURES, "TIFF")?;
            tiff::read(path, metadata.len())
        }
        "hgt" => {
            refuse_lookalikes(&head)?;
            hgt::read(file, path, metadata.len())
        }
        _ => bail!("its extension names no format that can be read; use {READABLE}"),
    }
}

fn check_signature(head: &[u8], signatures: &[&[u8]], format: &str) -> Result<()> {
    if starts_with_any(head, signatures) {
        return Ok(());
    }
    ensure!(!signatures.iter().any(|signature| signature.starts_with(head)), TRUNCATED);
    refuse_lookalikes(head)?;
    bail!("it is not a {format} file, despite its name; export it as {READABLE}")
}

fn refuse_lookalikes(head: &[u8]) -> Result<()> {
    match LOOKALIKES.iter().find(|(signatures, _)| starts_with_any(head, signatures)) {
        Some(&(_, refusal)) => bail!(refusal),
        None => Ok(()),
    }
}

fn starts_with_any(head: &[u8], signatures: &[&[u8]]) -> bool {
    signatures.iter().any(|signature| head.starts_with(signature))
}
