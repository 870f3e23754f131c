//! Writes a GeoTIFF of one band, in deflated strips.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use glam::DAffine2;
use rayon::prelude::*;
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::{CompressionMethod, Tag, Type};
use tiff::{TiffError, TiffResult};

use super::gdal;
use crate::formats::heightmap::{Coding, Georeference, SampleType};
use crate::formats::output::write_streamed;

/// A band's rows are a multiple of this.
const STRIP_ROWS: usize = 16;
/// Plain TIFF has 32-bit offsets. This leaves room for data that deflate makes a little larger.
const MAX_PLAIN_BYTES: u64 = 4_000_000_000;

type Directory<'a, 'b, K> = DirectoryEncoder<'a, &'b mut File, K>;
/// Takes the next band of stored values, in which NaN is a void.
type Sink<'a> = &'a mut (dyn FnMut(&[f64]) -> Result<()> + Send);

/// Writes heights as a GeoTIFF.
pub struct GeoTiffWriter {
    size: [u32; 2],
    coding: Coding,
    georeference: Option<Georeference>,
}

impl GeoTiffWriter {
    /// If the map `has_voids`, it gets a nodata value that its sample type can hold.
    pub fn new(size: [u32; 2], mut coding: Coding, georeference: Option<Georeference>, has_voids: bool) -> Self {
        use SampleType::*;
        // Some files declare a nodata value that their type cannot hold. Others use SRTM's without declaring it.
        let lowest = if let Signed(_) = coding.sample { -coding.sample.white() - 1.0 } else { 0.0 };
        let fits = |nodata: &f64| {
            matches!(coding.sample, Float(_))
                || (nodata.fract() == 0.0 && (lowest..=coding.sample.white()).contains(nodata))
        };
        let is_like_srtm = has_voids && coding.sample == Signed(16) && coding.height(lowest) == lowest;
        coding.nodata = coding.nodata.filter(fits).or(is_like_srtm.then_some(lowest));
        let needs_nan = has_voids && coding.nodata.is_none_or(f64::is_nan);
        coding.nodata = if needs_nan { Some(f64::NAN) } else { coding.nodata };
        coding.sample = match coding.sample {
            Unsigned(32..) | Signed(32..) if needs_nan => Float(64),
            Unsigned(_) | Signed(_) if needs_nan => Float(32),
            // Few programs read these.
            Unsigned(24) => Unsigned(32),
            Float(16) => Float(32),
            sample => sample,
        };
        Self { size, coding, georeference }
    }

    /// `bands` gives its argument each band of `BAND_ROWS` rows in turn.
    pub fn write(&self, path: &Path, bands: impl FnOnce(Sink) -> Result<()>) -> Result<()> {
        let bytes = u64::from(self.size[0]) * u64::from(self.size[1]) * self.coding.sample.bytes() as u64;
        write_streamed(path, |file| {
            if bytes > MAX_PLAIN_BYTES {
                self.write_kind::<TiffKindBig>(file, bands)
            } else {
                self.write_kind::<TiffKindStandard>(file, bands)
            }
        })
    }

    fn write_kind<K: TiffKind + Send>(&self, file: &mut File, bands: impl FnOnce(Sink) -> Result<()>) -> Result<()> {
        let mut encoder = TiffEncoder::<_, K>::new_generic(file).map_err(plain)?;
        let mut directory = encoder.image_directory().map_err(plain)?;
        let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
        bands(&mut |band| {
            let strips = band.par_chunks(STRIP_ROWS * self.size[0] as usize).map(|strip| self.pack(strip));
            for strip in strips.collect::<io::Result<Vec<_>>>()? {
                offsets.push(directory.write_data(&strip[..]).map_err(plain)?);
                lengths.push(strip.len() as u32);
            }
            Ok(())
        })?;
        let offsets: Vec<_> = offsets.into_iter().map(K::convert_offset).collect::<TiffResult<_>>().map_err(plain)?;
        directory.write_tag(Tag::StripOffsets, K::convert_slice(&offsets)).map_err(plain)?;
        directory.write_tag(Tag::StripByteCounts, &lengths[..]).map_err(plain)?;
        self.describe(&mut directory).and_then(|()| directory.finish()).map_err(plain)
    }

    fn pack(&self, values: &[f64]) -> io::Result<Vec<u8>> {
        let (void, sample) = (self.coding.nodata.unwrap_or(f64::NAN), self.coding.sample);
        let mut bytes = Vec::with_capacity(values.len() * sample.bytes());
        for row in values.chunks(self.size[0] as usize) {
            let mut before = 0;
            for value in row.iter().map(|&value| if value.is_nan() { void } else { value }) {
                match sample {
                    SampleType::Float(32) => bytes.extend((value as f32).to_ne_bytes()),
                    SampleType::Float(_) => bytes.extend(value.to_ne_bytes()),
                    // The horizontal predictor (TIFF 6.0, section 14).
                    _ => {
                        let value = if value < 0.0 { (value as i64).cast_unsigned() } else { value as u64 };
                        let step = value.wrapping_sub(std::mem::replace(&mut before, value)).to_ne_bytes();
                        let low_end = if cfg!(target_endian = "big") { 8 - sample.bytes() } else { 0 };
                        bytes.extend(&step[low_end..][..sample.bytes()]);
                    }
                }
            }
        }
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
        encoder.write_all(&bytes)?;
        encoder.finish()
    }

    fn describe<K: TiffKind>(&self, directory: &mut Directory<K>) -> TiffResult<()> {
        let (format, predictor, bits) = match self.coding.sample {
            SampleType::Unsigned(bits) => (1, 2, bits),
            SampleType::Signed(bits) => (2, 2, bits),
            SampleType::Float(bits) => (3, 1, bits),
        };
        directory.write_tag(Tag::ImageWidth, self.size[0])?;
        directory.write_tag(Tag::ImageLength, self.size[1])?;
        for (tag, value) in [
            (Tag::BitsPerSample, bits.into()),
            (Tag::Compression, CompressionMethod::Deflate.to_u16()),
            (Tag::PhotometricInterpretation, 1),
            (Tag::SamplesPerPixel, 1),
            (Tag::RowsPerStrip, STRIP_ROWS as u16),
            (Tag::Predictor, predictor),
            (Tag::SampleFormat, format),
        ] {
            directory.write_tag(tag, value)?;
        }
        let nodata = self.coding.nodata.map(|nodata| match self.coding.sample {
            SampleType::Unsigned(_) => (nodata as u64).to_string(),
            SampleType::Signed(_) => (nodata as i64).to_string(),
            SampleType::Float(_) => format!("{nodata:?}").to_lowercase(),
        });
        for (tag, text) in [(Tag::GdalNodata, nodata), (gdal::GDAL_METADATA, gdal::metadata(&self.coding))] {
            text.map(|text| directory.write_tag(tag, text.trim_end_matches(".0"))).transpose()?;
        }
        self.georeference.as_ref().map_or(Ok(()), |georeference| locate(directory, georeference))
    }
}

fn locate<K: TiffKind>(
    directory: &mut Directory<K>,
    Georeference { keys, model_from_raster }: &Georeference,
) -> TiffResult<()> {
    let [a, d, b, e, x, y] = DAffine2::to_cols_array(model_from_raster);
    if (b, d) == (0.0, 0.0) {
        directory.write_tag(Tag::ModelPixelScaleTag, &[a, -e, 0.0][..])?;
        directory.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, x, y, 0.0][..])?;
    } else {
        let rows = [[a, b, 0.0, x], [d, e, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
        directory.write_tag(Tag::ModelTransformationTag, rows.as_flattened())?;
    }
    if !keys.is_empty() {
        directory.write_tag(Tag::GeoKeyDirectoryTag, &keys.directory[..])?;
    }
    if !keys.doubles.is_empty() {
        directory.write_tag(Tag::GeoDoubleParamsTag, &keys.doubles[..])?;
    }
    if !keys.text.is_empty() {
        // As bytes, since the encoder refuses text that is not ASCII, and the keys count in bytes.
        let entry = directory.write_entry_bytes(Type::ASCII, &[&keys.text[..], b"\0"].concat())?;
        directory.extend_from(&tiff::Directory::from_iter([(Tag::GeoAsciiParamsTag, entry)]));
    }
    Ok(())
}

/// Lets a failure of the drive be told from others.
fn plain(error: TiffError) -> anyhow::Error {
    match error {
        TiffError::IoError(error) => error.into(),
        error => error.into(),
    }
}
