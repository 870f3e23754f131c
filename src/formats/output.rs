//! Writing files whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Cursor, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use tiff::encoder::{TiffEncoder, colortype::Gray32Float};

/// As many as Linux follows, by path_resolution(7).
const MAX_LINKS: usize = 40;

/// Replaces a regular file atomically. Pipes, devices and symbolic links are written through.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    write_streamed(path, |file| Ok(file.write_all(bytes)?))
}

/// Like `write_file`, for more than fits in memory. An `io::Error` from `write` is taken to be about this file.
pub(super) fn write_streamed(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let written = file_to_replace(path).map_err(Into::into).and_then(|file| match file {
        Some(file) => replace(&file, write),
        // Appending respects a shell's `>>` when the path is /dev/stdout.
        None => write(&mut OpenOptions::new().append(true).open(path)?),
    });
    written.map_err(|error| error.downcast().map_or_else(|other| other, explain)).with_context(|| cannot_write(path))
}

/// Saves 8-bit RGBA pixels as RGB, favouring speed over size.
pub fn write_png(path: &Path, size: [u32; 2], rgba: &[u8]) -> Result<()> {
    write_file(path, &encode_png(size, rgba).with_context(|| cannot_write(path))?)
}

/// Saves one uncompressed band of 32-bit floats, bit for bit.
pub fn write_float_tiff(path: &Path, size: [u32; 2], values: &[f32]) -> Result<()> {
    write_file(path, &encode_float_tiff(size, values).with_context(|| cannot_write(path))?)
}

/// Names come from users and from files, and must not be able to drive the terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

fn encode_png(size: [u32; 2], rgba: &[u8]) -> Result<Vec<u8>> {
    let pixels = rgba.as_chunks::<4>().0;
    check_pixel_count(size, pixels.len())?;
    let rgb: Vec<[u8; 3]> = pixels.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Adaptive);
    encoder.write_image(rgb.as_flattened(), size[0], size[1], ExtendedColorType::Rgb8)?;
    Ok(bytes)
}

fn encode_float_tiff(size: [u32; 2], values: &[f32]) -> Result<Vec<u8>> {
    check_pixel_count(size, values.len())?;
    let mut bytes = Cursor::new(Vec::new());
    TiffEncoder::new(&mut bytes)?.write_image::<Gray32Float>(size[0], size[1], values)?;
    Ok(bytes.into_inner())
}

fn check_pixel_count([width, height]: [u32; 2], count: usize) -> Result<()> {
    ensure!(
        count > 0 && count as u64 == u64::from(width) * u64::from(height),
        "{count} pixels do not make a {width}x{height} image; please report this as a bug"
    );
    Ok(())
}

/// The regular file, existing or not, at the end of any links. `None` if `path` must be written in place.
fn file_to_replace(path: &Path) -> io::Result<Option<PathBuf>> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Ok(None);
    }
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(Some(path)) };
        let folder = folder_of(&path).canonicalize()?;
        // Such a link stands for an open descriptor, which a rename would leave on the old file.
        if folder.starts_with("/proc") {
            return Ok(None);
        }
        path = folder.join(target);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn replace(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let old_permissions = fs::metadata(path).ok().map(|metadata| metadata.permissions());
    if old_permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::from(ErrorKind::PermissionDenied).into());
    }
    let mut file = super::draft_in(folder_of(path))?;
    if let Some(permissions) = old_permissions {
        // File systems without permissions, such as FAT, refuse this and lose nothing by it.
        let _ = file.as_file().set_permissions(permissions);
    }
    write(file.as_file_mut())?;
    file.persist(path).map_err(io::Error::from)?;
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn explain(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => anyhow!("its folder does not exist; create it first"),
        ErrorKind::IsADirectory => anyhow!("it is a directory; name a file inside it"),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            anyhow!("permission denied; make the file and its folder writable, or choose another path")
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            anyhow!("no space left on the drive; free some")
        }
        _ => anyhow!("{error}; choose another path"),
    }
}

#[cfg(test)]
mod tests {
    use tiff::decoder::{Decoder, DecodingResult};

    use super::*;
    use crate::formats::testing::assert_refused;

    #[test]
    fn a_file_is_replaced_and_nothing_else_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        write_file(&path, b"the first").unwrap();
        write_file(&path, b"second").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"second");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn permissions_are_those_of_any_new_file() {
        let folder = tempfile::tempdir().unwrap();
        let [ours, plain] = ["ours", "plain"].map(|name| folder.path().join(name));
        write_file(&ours, b"").unwrap();
        fs::write(&plain, b"").unwrap();
        assert_eq!(ours.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
    }

    #[test]
    fn impossible_paths_and_sizes_are_refused_by_name() {
        let folder = tempfile::tempdir().unwrap();
        assert_refused(write_file(&folder.path().join("no/a.png"), b""), &["a.png", "folder does not exist"]);
        assert_refused(write_file(folder.path(), b""), &["cannot write"]);
        assert_refused(write_png(&folder.path().join("a.png"), [2, 2], &[0; 4]), &["a.png", "2x2"]);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_stays_a_link_even_when_it_dangles() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        std::os::unix::fs::symlink("target", &link).unwrap();
        for bytes in [b"new", b"old"] {
            write_file(&link, bytes).unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read(folder.path().join("target")).unwrap(), bytes);
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn open_descriptors_are_written_through() {
        use std::os::fd::AsRawFd;

        let (reader, writer) = io::pipe().unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        for descriptor in [writer.as_raw_fd(), file.as_raw_fd()] {
            write_file(Path::new(&format!("/dev/fd/{descriptor}")), b"data").unwrap();
        }
        drop(writer);
        assert_eq!(io::read_to_string(reader).unwrap(), "data");
        assert_eq!(io::read_to_string(file).unwrap(), "data");
    }

    #[test]
    fn a_png_drops_alpha() {
        let image = image::load_from_memory(&encode_png([2, 1], &[1, 2, 3, 0, 4, 5, 6, 9]).unwrap()).unwrap();
        assert_eq!((image.width(), image.as_bytes()), (2, &[1, 2, 3, 4, 5, 6][..]));
    }

    #[test]
    fn a_float_tiff_keeps_infinities() {
        let values = [0.5, f32::INFINITY, f32::NEG_INFINITY];
        let mut decoder = Decoder::new(Cursor::new(encode_float_tiff([3, 1], &values).unwrap())).unwrap();
        assert!(matches!(decoder.read_image().unwrap(), DecodingResult::F32(read) if read == values));
    }
}
