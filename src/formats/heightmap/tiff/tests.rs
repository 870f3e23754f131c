use std::io::Cursor;

use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::compression::{CompressionAlgorithm, Lzw};
use tiff::encoder::{Compression, DeflateLevel, TiffEncoder, TiffValue};
use tiff::tags::Tag;

use crate::formats::Units;
use crate::formats::heightmap::tests::{Loaded, read};
use crate::formats::testing::{assert_refused, read_as};

#[derive(Clone, Copy)]
enum Extra<'a> {
    Scale([f64; 3]),
    Corner([f64; 2]),
    Matrix([f64; 4]),
    Keys(&'a [[u16; 2]]),
    Citation(&'a str),
    Nodata(&'a str),
    Metadata(&'a str),
    WhiteIsZero,
}
use Extra::*;

const LZW: u32 = 5;
const TEN: Extra = Scale([10.0, 10.0, 0.0]);

/// Writes a 3x2 map and reads it back.
fn geotiff<C: ColorType>(values: [C::Inner; 6], extras: &[Extra]) -> Loaded
where
    [C::Inner]: TiffValue,
{
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap();
    let mut image = encoder.new_image::<C>(3, 2).unwrap();
    let tags = image.encoder();
    for &extra in extras {
        match extra {
            Scale(scale) => tags.write_tag::<&[f64]>(Tag::ModelPixelScaleTag, &scale),
            Corner([x, y]) => tags.write_tag::<&[f64]>(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, x, y, 0.0]),
            Matrix([a, b, c, d]) => {
                let rows = [[a, b, 0.0, 5e5], [c, d, 0.0, 4e6], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
                tags.write_tag::<&[f64]>(Tag::ModelTransformationTag, rows.as_flattened())
            }
            Keys(keys) => {
                let entries = keys.iter().flat_map(|&[key, value]| [key, 0, 1, value]);
                let directory: Vec<u16> = [1, 1, 0, keys.len() as u16].into_iter().chain(entries).collect();
                tags.write_tag::<&[u16]>(Tag::GeoKeyDirectoryTag, &directory)
            }
            Citation(text) => tags.write_tag(Tag::GeoAsciiParamsTag, text),
            Nodata(text) => tags.write_tag(Tag::GdalNodata, text),
            Metadata(text) => tags.write_tag(Tag::Unknown(42112), text),
            WhiteIsZero => tags.write_tag(Tag::PhotometricInterpretation, 0_u16),
        }
        .unwrap();
    }
    image.write_data(&values).unwrap();
    read_as("map.tif", bytes.get_ref(), read).unwrap()
}

fn counting(extras: &[Extra]) -> Loaded {
    geotiff::<colortype::Gray16>([1, 2, 3, 4, 5, 6], extras)
}

/// A big-endian file of 16-bit samples in four square tiles, which the encoder cannot write. An empty tile is sparse.
fn tiled([width, height]: [u32; 2], compression: u32, tiles: [&[u16]; 4]) -> Vec<u8> {
    let tiles = tiles.map(|tile| {
        let (plain, mut packed) = (tile.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<_>>(), Vec::new());
        Lzw.write_to(&mut packed, &plain).unwrap();
        if compression == LZW { packed } else { plain }
    });
    // The directory ends at byte 134. The offsets, the lengths and the tiles follow it.
    let lengths = tiles.each_ref().map(|tile| tile.len() as u32);
    let offsets = [0, 1, 2, 3].map(|tile| 166 + lengths[..tile].iter().sum::<u32>());
    let side = width.div_ceil(2).next_multiple_of(16);
    let tags = [[256, 1, width], [257, 1, height], [258, 1, 16], [259, 1, compression], [262, 1, 1]];
    let more_tags = [[277, 1, 1], [322, 1, side], [323, 1, side], [324, 4, 134], [325, 4, 150]];
    let mut bytes = b"MM\0*\0\0\0\x08\0\x0A".to_vec();
    for [tag, count, value] in tags.into_iter().chain(more_tags) {
        bytes.extend([tag << 16 | 4, count, value].map(u32::to_be_bytes).as_flattened());
    }
    bytes.extend([0].into_iter().chain(offsets).chain(lengths).flat_map(u32::to_be_bytes));
    bytes.extend(tiles.concat());
    bytes
}

#[test]
fn every_sample_type_holds_metres_when_georeferenced() {
    use colortype::*;
    for map in [
        geotiff::<Gray8>([0, 1, 2, 3, 4, 99], &[TEN]),
        geotiff::<GrayI8>([0, 1, 2, 3, 4, 99], &[TEN]),
        geotiff::<Gray16>([0, 1, 2, 3, 4, 99], &[TEN, WhiteIsZero]),
        geotiff::<GrayI16>([0, 1, 2, 3, 4, 99], &[TEN]),
        geotiff::<Gray32>([0, 1, 2, 3, 4, 99], &[TEN]),
        geotiff::<GrayI32>([0, 1, 2, 3, 4, 99], &[TEN]),
        geotiff::<Gray64>([0, 1, 2, 3, 4, 99], &[TEN]),
        geotiff::<GrayI64>([0, 1, 2, 3, 4, 99], &[TEN]),
        geotiff::<Gray32Float>([0.0, 1.0, 2.0, 3.0, 4.0, 99.0], &[]),
        geotiff::<Gray64Float>([0.0, 1.0, 2.0, 3.0, 4.0, 99.0], &[]),
    ] {
        assert_eq!((map.units, map.samples), (Units::Metres, vec![0.0, 1.0, 2.0, 3.0, 4.0, 99.0]));
    }
}

#[test]
fn every_compression_reads_across_strips_in_a_bigtiff() {
    let values: Vec<u16> = (0..7 * 11).collect();
    for compression in [Compression::Packbits, Compression::Lzw, Compression::Deflate(DeflateLevel::Fast)] {
        let mut bytes = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new_big(&mut bytes).unwrap().with_compression(compression);
        let mut image = encoder.new_image::<colortype::Gray16>(7, 11).unwrap();
        image.rows_per_strip(2).unwrap();
        image.write_data(&values).unwrap();
        let map = read_as("map.tiff", bytes.get_ref(), read).unwrap();
        assert!(map.samples.into_iter().eq(values.iter().map(|&value| f32::from(value) / 65_535.0)));
    }
}

#[test]
fn padded_and_sparse_big_endian_tiles_land_in_place() {
    let ramp: Vec<u16> = (0..256).collect();
    let map = read_as("map.tif", &tiled([20, 18], 1, [&[7; 256], &[8; 256], &[], &ramp]), read).unwrap();
    let at = |(x, y): (usize, usize)| (map.samples[y * 20 + x] * 65_535.0).round();
    assert_eq!([(15, 15), (16, 15), (15, 16), (19, 17)].map(at), [7.0, 8.0, 0.0, 19.0]);
}

#[test]
fn lzw_tiles_that_overhang_the_right_edge_are_read() {
    let tile: Vec<u16> = (0..256).map(|i| if i % 16 < 4 { i / 40 } else { 0 }).collect();
    for width in 17..32 {
        let map = read_as("map.tif", &tiled([width, 32], LZW, [&tile; 4]), read).unwrap();
        assert_eq!(map.samples[31 * width as usize + 16], 6.0 / 65_535.0);
    }
}

#[test]
fn false_and_unreadable_headers_are_refused() {
    for (size, compression, tile, cause) in [
        ([30_000; 2], 1, &[1; 256][..], "too little data"),
        ([30_000; 2], 8, &[1; 256], "too little data"),
        ([140_000; 2], 8, &[1; 256], "over the limit"),
        ([30_000; 2], 1, &[], "no valid samples"),
        ([20; 2], 34_925, &[1; 256], "gdal_translate"),
    ] {
        assert_refused(read_as("map.tif", &tiled(size, compression, [tile; 4]), read), &[cause]);
    }
}

#[test]
fn voids_are_found_declared_or_not() {
    let values = [-9999.9, f32::INFINITY, f32::MIN, -32_768.0, -10_900.0, f32::NAN];
    let summary = geotiff::<colortype::Gray32Float>(values, &[Nodata("-9999.9")]).summary;
    assert_eq!((summary.void_count, summary.mean), (5, -10_900.0));
    assert_eq!(counting(&[Nodata("2")]).summary.void_count, 1);
}

#[test]
fn heights_are_scaled_offset_and_converted_from_feet() {
    let packed = r#"<GDALMetadata><Item name="SCALE" sample="1" role="scale">9</Item>
        <Item name="OFFSET" sample="0" role="offset">100</Item><Item sample="0" role="scale">0.5</Item>"#;
    for (extras, first) in [
        (&[Metadata(packed), Nodata("2")][..], 100.5),
        (&[Metadata(r#"<Item name="UNITTYPE" sample="0" role="unittype">ft</Item>"#)], 0.3048),
        (&[Keys(&[[4099, 9002]])], 0.3048),
        (&[Keys(&[[4096, 8228]]), Scale([1.0, 1.0, 2.0])], 0.6096),
        (&[Keys(&[[3076, 9002]]), Scale([1.0, 1.0, 2.0])], 1.0),
    ] {
        let map = counting(extras);
        assert_eq!((map.units, map.samples[0]), (Units::Metres, first));
    }
}

#[test]
fn spacing_is_in_ground_metres() {
    let (millidegree, at_60_north) = (Scale([0.001, 0.001, 0.0]), Corner([0.0, 8_399_748.0]));
    for (extras, expected) in [
        (&[Scale([10.0, 20.0, 0.0])][..], [10.0, 20.0]),
        (&[TEN, Keys(&[[1024, 1], [3076, 9003]])], [3.05, 3.05]),
        (&[TEN, Keys(&[[3072, 2241]]), Citation("NAD83 / Idaho East (ftUS) + NAVD88 height|")], [3.05, 3.05]),
        (&[TEN, Keys(&[[3072, 26912]]), Citation("NAD83 / UTM zone 12N + NAVD88 height (ftUS)|")], [10.0, 10.0]),
        (&[millidegree, Corner([10.0, -60.0]), Keys(&[[1024, 2]])], [55.8, 111.41]),
        (&[millidegree, Corner([10.0, 0.0])], [111.32, 110.57]),
        (&[TEN, at_60_north, Keys(&[[1024, 1], [3072, 3857]])], [5.01, 5.0]),
        (&[TEN, at_60_north, Keys(&[[3072, 32767]]), Citation("WGS_1984_Web_Mercator|")], [5.01, 5.0]),
        (&[Matrix([4.0, 6.0, 3.0, -8.0])], [5.0, 10.0]),
    ] {
        assert_eq!(counting(extras).spacing.unwrap().map(|metres| (metres * 100.0).round() / 100.0), expected);
    }
    assert_eq!(counting(&[TEN, at_60_north, Keys(&[[1024, 2]])]).spacing, None);
    assert_eq!(counting(&[Scale([f64::NAN, 1.0, 0.0])]).spacing, None);
}

#[test]
fn the_centre_has_a_latitude_and_longitude() {
    // The places are those that PROJ gives.
    for (extras, expected) in [
        (&[Scale([1.0, 1.0, 0.0]), Corner([350.0, 47.0]), Keys(&[[1024, 2]])][..], [46.0, -8.5]),
        (&[TEN, Corner([1_113_180.0, 8_399_748.0]), Keys(&[[3072, 3857]])], [60.0, 10.0]),
        (&[TEN, Corner([299_985.0, 5_100_010.0]), Keys(&[[3072, 32632]])], [46.0244, 6.4159]),
        (&[TEN, Corner([699_985.0, 6_200_010.0]), Keys(&[[3072, 32719]])], [-34.3220, -66.8262]),
    ] {
        let place = counting(extras).place.unwrap();
        assert!((0..2).all(|axis| (place[axis] - expected[axis]).abs() < 0.002), "{place:?}");
    }
    assert_eq!(counting(&[TEN, Keys(&[[3072, 2241]])]).place, None);
}

#[test]
fn the_first_sample_is_the_north_west_one() {
    for (extra, expected) in [
        (Matrix([1.0, 0.0, 0.0, -1.0]), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        (Matrix([1.0, 0.0, 0.0, 1.0]), [4.0, 5.0, 6.0, 1.0, 2.0, 3.0]),
        (Scale([1.0, -1.0, 0.0]), [4.0, 5.0, 6.0, 1.0, 2.0, 3.0]),
        (Matrix([-1.0, 0.0, 0.0, -1.0]), [3.0, 2.0, 1.0, 6.0, 5.0, 4.0]),
        (Matrix([-1.0, 0.0, 0.0, 1.0]), [6.0, 5.0, 4.0, 3.0, 2.0, 1.0]),
    ] {
        assert_eq!(counting(&[extra]).samples, expected);
    }
}
