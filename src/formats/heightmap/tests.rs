use std::io::Cursor;

use ::tiff::encoder::{TiffEncoder, colortype};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use proptest::prelude::*;

use super::*;
use crate::formats::testing::{assert_refused, read_as, seeded};

/// No flip, turn or transpose leaves this the same.
const F: [[u8; 3]; 5] = [[1, 1, 1], [1, 0, 0], [1, 1, 0], [1, 0, 0], [1, 0, 0]];

fn png([width, height]: [u32; 2], colour: ExtendedColorType, pixels: &[u8]) -> Vec<u8> {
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

#[test]
fn an_f_reads_the_same_in_every_format() {
    use ExtendedColorType::*;
    let expected = F.map(|row| row.map(f32::from));
    let mut files = vec![("f.PNG", f_palette_png(3, 5))];
    files.extend([("f.TIF", f_tiff::<colortype::Gray8>()), ("f.tiff", f_tiff::<colortype::RGB8>())]);
    for (colours, channel_bytes) in [([L8, La8, Rgb8, Rgba8], 1), ([L16, La16, Rgb16, Rgba16], 2)] {
        let pixels = |colour: ExtendedColorType| f_pixels(colour.channel_count().into(), channel_bytes);
        files.extend(colours.map(|colour| ("f.png", png([3, 5], colour, &pixels(colour)))));
    }
    for (name, bytes) in files {
        let map = read_as(name, &bytes, Heightmap::read).unwrap();
        assert_eq!((map.width, map.height, map.units, map.spacing), (3, 5, Units::Normalized, None));
        assert_eq!(map.samples, expected.as_flattened());
    }

    let mut tile = vec![0; 2 * 1201 * 1201];
    for (i, &ink) in F.as_flattened().iter().enumerate() {
        tile[2 * (i / 3 * 1201 + i % 3) + 1] = ink;
    }
    let map = read_as("N00E000.HGT", &tile, Heightmap::read).unwrap();
    assert!(map.samples.chunks(1201).zip(expected).all(|(row, expected)| row[..3] == expected));
}

#[test]
fn a_16_bit_ramp_keeps_every_level() {
    let levels: Vec<u16> = (0..=u16::MAX).collect();
    let bytes = png([512, 128], ExtendedColorType::L16, bytemuck::cast_slice(&levels));
    let map = read_as("ramp.png", &bytes, Heightmap::read).unwrap();
    assert!(map.samples.iter().map(|sample| (sample * 65_535.0).round() as u16).eq(levels));
    let Summary { void_count, min, max, mean } = map.summary();
    assert_eq!((void_count, min, max, mean as f32), (0, 0.0, 1.0, 0.5));
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    // The last bytes hold only checksums and the print resolution.
    for (name, bytes) in [("cut.png", f_png()), ("cut.tif", f_tiff::<colortype::Gray8>()), ("cut.hgt", vec![0; 30])] {
        for len in 1..bytes.len() - 20 {
            assert_refused(read_as(name, &bytes[..len], Heightmap::read), &[name, "truncated"]);
        }
    }
}

#[test]
fn each_wrong_file_has_its_own_message() {
    let folder = tempfile::tempdir().unwrap();
    let void = folder.path().join("void.tif");
    crate::formats::write_float_tiff(&void, [2, 2], &[f32::NAN; 4]).unwrap();
    assert_refused(Heightmap::read(&void), &["void.tif", "no valid samples"]);
    assert_refused(Heightmap::read(folder.path()), &["directory"]);
    assert_refused(Heightmap::read(&folder.path().join("a.png")), &["a.png", "no such file"]);
    for (name, bytes, cause) in [
        ("a.png", vec![], "empty"),
        ("a.jpg", vec![1], "(.tif, .tiff)"),
        ("a.png", b"some text".to_vec(), "not a PNG"),
        ("a.tif", f_png(), "really a PNG"),
        ("a.hgt", b"PK\x03\x04".to_vec(), "unpack"),
        ("a.png", f_palette_png(1, 5), "at least 2x2"),
        ("a.png", f_palette_png(30_000, 30_000), "too little data"),
        ("a.png", f_palette_png(2_000_000_000, 2), "over the limit"),
    ] {
        assert_refused(read_as(name, &bytes, Heightmap::read), &[name, cause]);
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn damaged_bytes_never_panic(damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        for (name, mut bytes) in [("a.png", f_png()), ("a.tif", f_tiff::<colortype::RGB8>())] {
            for (index, byte) in &damage {
                *index.get_mut(&mut bytes) = *byte;
            }
            if let Ok(map) = read_as(name, &bytes, Heightmap::read) {
                prop_assert_eq!(map.samples.len(), map.width * map.height);
            }
        }
    }
}
