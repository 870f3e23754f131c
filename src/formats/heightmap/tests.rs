use std::io::Cursor;
use std::path::Path;

use ::exr::prelude::{self as openexr, WritableImage};
use ::tiff::encoder::{TiffEncoder, colortype};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder, ImageFormat};

use super::*;
use crate::formats::testing::{assert_explains, assert_refused, read_as};
use crate::fuzzing::{fuzz, more_files};

/// A whole map, in its units.
pub struct Loaded {
    pub width: usize,
    pub height: usize,
    pub samples: Vec<f32>,
    pub units: Units,
    pub spacing: Option<[f64; 2]>,
    pub place: Option<[f64; 2]>,
    pub summary: Summary,
}

pub fn read(path: &Path) -> Result<Loaded> {
    read_with(path, &Hints::default())
}

pub fn read_with(path: &Path, hints: &Hints) -> Result<Loaded> {
    let map = Heightmap::open(&[path.into()], hints)?;
    let (summary, Heightmap { width, height, coding, .. }) = (map.survey(&[])?.0, &map);
    let samples = stored(&map)?.into_iter().map(|value| coding.height(value) as f32).collect();
    let (spacing, place) = (map.spacing_m(), map.place());
    Ok(Loaded { width: *width, height: *height, samples, units: coding.units, spacing, place, summary })
}

pub fn stored(map: &Heightmap) -> Result<Vec<f64>> {
    let mut values = Vec::new();
    map.for_each_band(|_, band: &mut [f64]| {
        values.extend_from_slice(band);
        Ok(())
    })?;
    Ok(values)
}

/// No flip, turn or transpose leaves this the same.
pub const F: [[u8; 3]; 5] = [[1, 1, 1], [1, 0, 0], [1, 1, 0], [1, 0, 0], [1, 0, 0]];

pub fn png([width, height]: [u32; 2], colour: ExtendedColorType, pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    PngEncoder::new(&mut bytes).write_image(pixels, width, height, colour).unwrap();
    bytes
}

/// The F in the first channel, and its negative in the others.
fn f_pixels(channels: usize, channel_bytes: usize) -> Vec<u8> {
    let pixel = |&ink: &u8| [vec![ink * 255; channel_bytes], vec![!(ink * 255); channel_bytes * (channels - 1)]];
    F.as_flattened().iter().flat_map(pixel).flatten().collect()
}

fn f_png() -> Vec<u8> {
    png([3, 5], ExtendedColorType::L8, &f_pixels(1, 1))
}

fn f_tiff<C: colortype::ColorType<Inner = u8>>() -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    TiffEncoder::new(&mut bytes).unwrap().write_image::<C>(3, 5, &f_pixels(C::BITS_PER_SAMPLE.len(), 1)).unwrap();
    bytes.into_inner()
}

fn png_chunk(kind: &[u8], data: &[u8]) -> Vec<u8> {
    let body = [kind, data].concat();
    let add_byte = |crc: u32, &byte: &u8| (0..8).fold(crc ^ u32::from(byte), |c, _| (c >> 1) ^ ((c & 1) * 0xEDB8_8320));
    [&(data.len() as u32).to_be_bytes(), &body[..], &(!body.iter().fold(!0, add_byte)).to_be_bytes()].concat()
}

/// Grey indices with another header. Index 0 is white, so the index cannot pass for the height.
fn f_palette_png(width: u32, height: u32) -> Vec<u8> {
    let indices: Vec<u8> = F.as_flattened().iter().map(|ink| 1 - ink).collect();
    let grey = png([3, 5], ExtendedColorType::L8, &indices);
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 3, 0, 0, 0]].concat();
    [&grey[..8], &png_chunk(b"IHDR", &header), &png_chunk(b"PLTE", &[255, 255, 255, 0, 0, 0]), &grey[33..]].concat()
}

fn f_picture(format: ImageFormat, colour: ExtendedColorType) -> Vec<u8> {
    let (mut bytes, pixels) = (Cursor::new(Vec::new()), f_pixels(colour.channel_count().into(), 1));
    image::write_buffer_with_format(&mut bytes, &pixels, 3, 5, colour, format).unwrap();
    bytes.into_inner()
}

/// The F in the last of the named channels, and its negative in the others.
fn f_exr(names: &[&str], is_half: bool, encoding: openexr::Encoding) -> Vec<u8> {
    let channel = |name: &&str| {
        let values =
            F.as_flattened().iter().map(|&ink| f32::from(if names.ends_with(&[name]) { ink } else { 1 - ink }));
        let samples = match is_half {
            true => openexr::FlatSamples::F16(values.map(openexr::f16::from_f32).collect()),
            false => openexr::FlatSamples::F32(values.collect()),
        };
        openexr::AnyChannel::new(*name, samples)
    };
    let (mut bytes, channels) =
        (Cursor::new(Vec::new()), openexr::AnyChannels::sort(names.iter().map(channel).collect()));
    openexr::Image::from_encoded_channels((3, 5), encoding, channels).write().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

/// The seven passes of Adam7 (PNG specification, 8.2), each as a first column and row and the steps between them.
fn f_interlaced_png() -> Vec<u8> {
    let passes = [[0, 0, 8, 8], [0, 4, 4, 8], [2, 0, 4, 4], [0, 2, 2, 4], [1, 0, 2, 2], [0, 1, 1, 2]];
    let mut rows = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    for [x, y, across, down] in passes {
        for row in F[y..].iter().step_by(down) {
            let inks = row[x..].iter().step_by(across).map(|ink| ink * 255);
            std::io::Write::write_all(&mut rows, &Vec::from_iter([0].into_iter().chain(inks))).unwrap();
        }
    }
    let header = png_chunk(b"IHDR", &[0, 0, 0, 3, 0, 0, 0, 5, 8, 0, 0, 0, 1]);
    [&f_png()[..8], &header, &png_chunk(b"IDAT", &rows.finish().unwrap()), &png_chunk(b"IEND", &[])].concat()
}

/// Those that keep its values exactly. The raw ones need their size.
pub fn f_in_every_format() -> Vec<(&'static str, Vec<u8>)> {
    use ExtendedColorType::*;
    let (inks, bottom_up) = (F.as_flattened(), openexr::LineOrder::Decreasing);
    let text = Vec::from_iter(inks.iter().map(u8::to_string)).join(" ");
    let mut files = vec![
        ("f.PNG", f_palette_png(3, 5)),
        ("f.png", f_interlaced_png()),
        ("f.TIF", f_tiff::<colortype::Gray8>()),
        ("f.tiff", f_tiff::<colortype::RGB8>()),
        ("f.bmp", f_picture(ImageFormat::Bmp, L8)),
        ("f.BMP", f_picture(ImageFormat::Bmp, Rgb8)),
        ("f.tga", f_picture(ImageFormat::Tga, L8)),
        ("f.TGA", f_picture(ImageFormat::Tga, Rgba8)),
        ("f.webp", f_picture(ImageFormat::WebP, Rgb8)),
        ("f.exr", f_exr(&["anything"], false, openexr::Encoding::SMALL_LOSSLESS)),
        ("f.exr", f_exr(&["A", "B", "G", "R"], true, openexr::Encoding::SMALL_FAST_LOSSLESS)),
        ("f.EXR", f_exr(&["Y"], true, openexr::Encoding { line_order: bottom_up, ..openexr::Encoding::UNCOMPRESSED })),
        ("f.raw", f_pixels(1, 1)),
        ("f.RAW", f_pixels(1, 2)),
        ("f.r16", f_pixels(1, 2)),
        ("f.r32", inks.iter().flat_map(|&ink| f32::from(ink).to_le_bytes()).collect()),
        ("f.asc", format!("ncols 3 nrows 5 cellsize 1 {text}").into_bytes()),
    ];
    for (colours, channel_bytes) in [([L8, La8, Rgb8, Rgba8], 1), ([L16, La16, Rgb16, Rgba16], 2)] {
        let pixels = |colour: ExtendedColorType| f_pixels(colour.channel_count().into(), channel_bytes);
        files.extend(colours.map(|colour| ("f.png", png([3, 5], colour, &pixels(colour)))));
    }
    files
}

pub const F_HINTS: Hints = Hints { raw_size: Some([3, 5]), encoding: None };

#[test]
fn an_f_reads_the_same_in_every_format() {
    let expected = F.map(|row| row.map(f32::from));
    for (name, bytes) in f_in_every_format() {
        let map = read_as(name, &bytes, |path| read_with(path, &F_HINTS)).unwrap();
        assert_eq!((map.width, map.height, &map.samples[..]), (3, 5, expected.as_flattened()), "{name}");
    }
    let jpeg = read_as("f.JPEG", &f_picture(ImageFormat::Jpeg, ExtendedColorType::L8), read).unwrap();
    assert_eq!(Vec::from_iter(jpeg.samples.into_iter().map(f32::round)), expected.as_flattened());

    let mut tile = vec![0; 2 * 1201 * 1201];
    for (i, &ink) in F.as_flattened().iter().enumerate() {
        tile[2 * (i / 3 * 1201 + i % 3) + 1] = ink;
    }
    let map = read_as("N00E000.HGT", &tile, read).unwrap();
    assert!(map.samples.chunks(1201).zip(expected).all(|(row, expected)| row[..3] == expected));
}

#[test]
fn a_16_bit_ramp_keeps_every_level() {
    let levels: Vec<u16> = (0..=u16::MAX).collect();
    let bytes = png([512, 128], ExtendedColorType::L16, bytemuck::cast_slice(&levels));
    let map = read_as("ramp.png", &bytes, read).unwrap();
    assert!(map.samples.iter().map(|sample| (sample * 65_535.0).round() as u16).eq(levels));
    let Summary { void_count, min, max, mean } = map.summary;
    assert_eq!((void_count, min, max, mean as f32), (0, 0.0, 1.0, 0.5));
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    let jpeg = f_picture(ImageFormat::Jpeg, ExtendedColorType::L8);
    assert_refused(read_as("cut.jpg", &jpeg[..jpeg.len() - 4], read), &["cut.jpg", "truncated"]);
    // The last bytes hold only checksums and the print resolution.
    for (name, bytes) in [("cut.png", f_png()), ("cut.tif", f_tiff::<colortype::Gray8>()), ("cut.hgt", vec![0; 30])] {
        for len in 1..bytes.len() - 20 {
            assert_refused(read_as(name, &bytes[..len], read), &[name, "truncated"]);
        }
    }
}

/// Wherever `size` stands, its 16-bit words that are not zero become large.
fn with_false_size(mut bytes: Vec<u8>, size: &[u8]) -> Vec<u8> {
    while let Some(start) = bytes.windows(size.len()).position(|window| window == size) {
        bytes[start..][..size.len()].chunks_mut(2).filter(|word| word != &[0, 0]).for_each(|word| word.fill(0x3F));
    }
    bytes
}

#[test]
fn encoded_colours_are_metres() {
    let bytes = png([2, 2], ExtendedColorType::Rgba8, &[[1, 134, 160, 255], [1, 173, 177, 9]].repeat(2).concat());
    let decoded = |bytes: &[u8], encoding| {
        read_as("tile.png", bytes, |path| read_with(path, &Hints { encoding: Some(encoding), raw_size: None }))
    };
    assert_eq!(decoded(&bytes, Encoding::TerrainRgb).unwrap().samples[..2], [0.0, 1000.1]);
    let bytes = png([2, 2], ExtendedColorType::Rgb8, &[[128, 0, 0], [137, 219, 68]].repeat(2).concat());
    assert_eq!(decoded(&bytes, Encoding::Terrarium).unwrap().samples[..2], [0.0, 2523.0 + 68.0 / 256.0]);
    assert_refused(decoded(&f_png(), Encoding::Terrarium), &["tile.png", "--encoding"]);
}

#[test]
fn probes_are_found_in_any_band() {
    let bytes = Vec::from_iter((0..600 * 600).flat_map(|index| (index as f32).to_le_bytes()));
    let survey = |probes: &[_]| {
        read_as("a.r32", &bytes, |path| Heightmap::open(&[path.into()], &Hints::default())?.survey(probes))
    };
    assert_eq!(survey(&[[599, 599], [1, 0], [0, 256]]).unwrap().1, [359_999.0, 1.0, 153_600.0]);
    assert!(survey(&[[600, 0]]).is_err());
}

#[test]
fn each_wrong_file_has_its_own_message() {
    let folder = tempfile::tempdir().unwrap();
    let lying = |format, size: &[u8]| with_false_size(f_picture(format, ExtendedColorType::L8), size);
    let void = folder.path().join("void.tif");
    crate::formats::write_float_tiff(&void, [2, 2], &[f32::NAN; 4]).unwrap();
    assert_refused(read(&void), &["void.tif", "no valid samples"]);
    assert_refused(read(tempfile::tempdir().unwrap().path()), &["directory"]);
    assert_refused(read(&folder.path().join("a.png")), &["a.png", "no such file"]);
    for (name, bytes, cause) in [
        ("a.png", vec![], "empty"),
        ("a.gif", vec![1], "(.tif, .tiff)"),
        ("a.r16", vec![1; 12], "--raw-size"),
        ("a.raw", vec![1; 16], "--raw-size"),
        ("a.jpg", lying(ImageFormat::Jpeg, b"\0\x05\0\x03"), "too little data"),
        ("a.tga", lying(ImageFormat::Tga, b"\x03\0\x05\0"), "too little data"),
        ("a.bmp", lying(ImageFormat::Bmp, b"\x03\0\0\0\x05\0"), "too little data"),
        ("a.exr", with_false_size(f_exr(&["Y"], false, openexr::Encoding::UNCOMPRESSED), b"\x02\0\0\0\x04\0"), "again"),
        ("a.png", b"some text".to_vec(), "not in PNG format"),
        ("a.tif", f_png(), "really a PNG"),
        ("a.hgt", b"PK\x03\x04".to_vec(), "unpack"),
        ("a.png", f_palette_png(1, 5), "at least 2x2"),
        ("a.png", f_palette_png(30_000, 30_000), "too little data"),
        ("a.png", f_palette_png(2_000_000_000, 2), "over the limit"),
    ] {
        assert_refused(read_as(name, &bytes, read), &[name, cause]);
    }
}

#[test]
fn fuzzed_heightmaps_are_whole_or_refused_by_name() {
    let samples = f_in_every_format().into_iter().map(|(name, bytes)| (name.into(), bytes));
    fuzz(3000, samples.chain(more_files(&["tif", "asc", "exr", "hgt", "zip", "gz"])), |name, bytes| {
        let outcome = read_as(name, bytes, |path| {
            read_with(path, &if name.starts_with("f.") { F_HINTS } else { Hints::default() })
        });
        let whole = |map: Loaded| assert_eq!(map.samples.len(), map.width * map.height);
        outcome.map(whole).inspect_err(|error| assert_explains(error, &[name]))
    });
}
