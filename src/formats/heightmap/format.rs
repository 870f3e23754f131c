//! Choosing a reader by extension, and saying what a misnamed file really is.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use image::ImageFormat;

use super::limits::TRUNCATED;
use super::{Heightmap, Hints, SampleType, ascii, exr, hgt, picture, png, raw, tiff};
use crate::formats::input::{self, explain};

const READABLE: &str = "an image (.png, .jpg, .bmp, .tga, .webp, .exr), TIFF or GeoTIFF (.tif, .tiff), \
                        SRTM (.hgt, .hgt.zip, .hgt.gz), an ESRI grid (.asc) or raw samples (.raw, .r16, .r32)";

type Signatures = &'static [&'static [u8]];
const PNG: Signatures = &[b"\x89PNG\r\n\x1A\n"];
const TIFF: Signatures = &[b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];
const JPEG: Signatures = &[b"\xFF\xD8\xFF"];
const EXR: Signatures = &[b"v/1\x01"];
const ZIP: Signatures = &[b"PK\x03\x04"];
const GZIP: Signatures = &[b"\x1F\x8B\x08"];

const LOOKALIKES: [(Signatures, &str); 8] = [
    (PNG, "it is really a PNG image; rename it to end in .png"),
    (TIFF, "it is really a TIFF image; rename it to end in .tif"),
    (JPEG, "it is really a JPEG image; rename it to end in .jpg"),
    (EXR, "it is really an EXR image; rename it to end in .exr"),
    (ZIP, "it is really a zip archive; unpack it first"),
    (GZIP, "it is really a gzip archive; unpack it first"),
    (&[b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"], "it is really a web page or XML; download the data again"),
    (&[b"version https://git-lfs"], "it is only a Git LFS pointer; run git lfs pull"),
];

/// In lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub fn open(path: &Path, &Hints { raw_size, encoding }: &Hints) -> Result<Heightmap> {
    // Opening a named pipe would wait for a writer.
    let metadata = path.metadata().map_err(explain)?;
    ensure!(metadata.is_file(), "it is a pipe or a device; save the data to a file first");
    let (mut head, bytes) = (Vec::new(), metadata.len());
    input::open(path)?.take(32).read_to_end(&mut head).map_err(explain)?;
    ensure!(!head.is_empty(), "the file is empty; download or export it again");

    let signed = |signatures, format| check_signature(&head, signatures, format);
    // Raw samples can begin with any bytes, so these count only once the file has failed to open.
    let unsigned = |map: Result<Heightmap>| map.or_else(|error| refuse_lookalikes(&head).and(Err(error)));
    let picture = |format| picture::open(path, format, bytes, encoding);
    let map = match extension(path).as_str() {
        "png" => signed(PNG, "PNG").and_then(|()| png::open(path, &head, bytes, encoding)),
        "tif" | "tiff" => signed(TIFF, "TIFF").and_then(|()| tiff::open(path, bytes, encoding)),
        "jpg" | "jpeg" => signed(JPEG, "JPEG").and_then(|()| picture(ImageFormat::Jpeg)),
        "bmp" => signed(&[b"BM"], "BMP").and_then(|()| picture(ImageFormat::Bmp)),
        "webp" => signed(&[b"RIFF"], "WebP").and_then(|()| picture(ImageFormat::WebP)),
        "tga" => unsigned(picture(ImageFormat::Tga)),
        "exr" => signed(EXR, "EXR").and_then(|()| exr::open(path, bytes)),
        "hgt" => unsigned(hgt::open(path, bytes)),
        "zip" => signed(ZIP, "zip").and_then(|()| hgt::open_zip(path)),
        "gz" => signed(GZIP, "gzip").and_then(|()| hgt::open_gzip(path, bytes)),
        "asc" => unsigned(ascii::open(path, bytes)),
        "r16" => unsigned(raw::open(&[SampleType::Unsigned(16)], bytes, raw_size)),
        "r32" => unsigned(raw::open(&[SampleType::Float(32)], bytes, raw_size)),
        "raw" => unsigned(raw::open(&raw::ANY_TYPE, bytes, raw_size)),
        _ => bail!("its extension names no format that can be read; use {READABLE}"),
    }?;
    ensure!(
        encoding.is_none() || map.coding.sample == SampleType::Unsigned(24),
        "it has no 8-bit red, green and blue to decode; leave out --encoding"
    );
    Ok(Heightmap { files: vec![path.to_owned()], ..map })
}

fn check_signature(head: &[u8], signatures: Signatures, format: &str) -> Result<()> {
    if starts_with_any(head, signatures) {
        return Ok(());
    }
    ensure!(!signatures.iter().any(|signature| signature.starts_with(head)), TRUNCATED);
    refuse_lookalikes(head)?;
    bail!("it is not in {format} format, despite its name; export it as {READABLE}")
}

fn refuse_lookalikes(head: &[u8]) -> Result<()> {
    match LOOKALIKES.iter().find(|(signatures, _)| starts_with_any(head, signatures)) {
        Some(&(_, refusal)) => bail!(refusal),
        None => Ok(()),
    }
}

fn starts_with_any(head: &[u8], signatures: Signatures) -> bool {
    signatures.iter().any(|signature| head.starts_with(signature))
}
