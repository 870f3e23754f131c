//! Decoded textures, and those made from others, each held once.

use std::fmt;
use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use glam::{Vec3, Vec4};
use image::{ImageError, ImageFormat, ImageReader, Rgba, RgbaImage};
use xxhash_rust::xxh3::xxh3_128;

use super::Texture;
use super::limits::MAX_TEXTURE_SIDE;
use super::memo::Memo;

/// How far white stands above black in a bump map, as a share of the map's width.
const BUMP_DEPTH: f32 = 1.0 / 128.0;
/// A prime, so that the samples do not line up in columns.
const SAMPLE_STEP: usize = 61;

/// A decoded picture, which textures share.
pub struct Image {
    /// For messages.
    pub name: String,
    /// A hash of the content.
    pub key: u128,
    /// Whether they are sRGB depends on the map that uses them.
    pub pixels: RgbaImage,
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        (self.key, &self.name) == (other.key, &other.name)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Image").field("name", &self.name).field("key", &self.key).finish_non_exhaustive()
    }
}

impl Image {
    /// The share of its texels that pass, judged from a sample.
    pub(super) fn share(&self, passes: impl Fn(Vec4) -> bool) -> f32 {
        let step = if self.pixels.len() < 1 << 16 { 1 } else { SAMPLE_STEP };
        let texels = self.pixels.as_chunks::<4>().0.iter().step_by(step);
        texels.clone().filter(|&&texel| passes(unpack(texel))).count() as f32 / texels.len() as f32
    }

    fn nearest(&self, [x, y]: [u32; 2], [width, height]: [u32; 2]) -> Vec4 {
        unpack(self.pixels[(x * self.pixels.width() / width, y * self.pixels.height() / height)].0)
    }
}

#[derive(Default)]
pub struct Images {
    decoded: Memo<u128, Result<Arc<Image>, String>>,
    derived: Memo<u128, Arc<Image>>,
}

impl Images {
    pub fn decode(&self, name: &str, bytes: &[u8]) -> Result<Arc<Image>> {
        let key = xxh3_128(bytes);
        let image = self.decoded.get_or_make(key, || {
            let pixels = reader(bytes).decode().map_err(undecodable)?.into_rgba8();
            Ok(Arc::new(Image { name: name.to_owned(), key, pixels }))
        });
        image.map_err(anyhow::Error::msg)
    }

    /// Mixes two textures texel by texel, and maps the result as the first. One that is absent is white.
    /// `recipe` must tell this `mix` from any other.
    pub fn combine(
        &self,
        recipe: &str,
        textures: [Option<&Texture>; 2],
        mix: impl Fn([Vec4; 2]) -> Vec4,
    ) -> Option<Texture> {
        let images = textures.map(|texture| texture.map(|texture| &texture.image));
        let recipe = format!("{recipe} {:?}", images.map(|image| image.map(|image| image.key)));
        let size = images.iter().flatten().map(|image| image.pixels.dimensions()).max()?.into();
        let texel = |at| mix(images.map(|image| image.map_or(Vec4::ONE, |image| image.nearest(at, size))));
        Some(self.derive(&recipe, textures[0].or(textures[1])?, size, texel))
    }

    pub fn normals_from_heights(&self, heights: &Texture) -> Texture {
        let pixels = &heights.image.pixels;
        let (width, height) = pixels.dimensions();
        let level = |x, y| f32::from(pixels[(x % width, y % height)][0]) / 255.0 * BUMP_DEPTH * width as f32;
        self.derive(&format!("normals {}", heights.image.key), heights, [width, height], |[x, y]| {
            let (right, down) = (level(x + 1, y) - level(x + width - 1, y), level(x, y + 1) - level(x, y + height - 1));
            (Vec3::new(-right, down, 2.0).normalize() * 0.5 + 0.5).extend(1.0)
        })
    }

    fn derive(&self, recipe: &str, like: &Texture, size: [u32; 2], texel: impl Fn([u32; 2]) -> Vec4) -> Texture {
        let key = xxh3_128(recipe.as_bytes());
        let image = self.derived.get_or_make(key, || {
            let pack = |x, y| Rgba((texel([x, y]) * 255.0 + 0.5).as_u8vec4().into());
            Arc::new(Image { name: like.image.name.clone(), key, pixels: RgbaImage::from_fn(size[0], size[1], pack) })
        });
        Texture { image, ..like.clone() }
    }
}

/// From the header alone.
pub fn texels(bytes: &[u8]) -> Result<u64> {
    let (width, height) = reader(bytes).into_dimensions().map_err(|error| anyhow!(undecodable(error)))?;
    ensure!(
        width.min(height) > 0 && width.max(height) <= MAX_TEXTURE_SIDE,
        "it is {width}x{height}; resize it to between 1 and {MAX_TEXTURE_SIDE} a side"
    );
    Ok(u64::from(width) * u64::from(height))
}

/// IEC 61966-2-1.
pub fn linear_from_srgb(colour: Vec3) -> Vec3 {
    colour.map(|value| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) })
}

fn reader(bytes: &[u8]) -> ImageReader<Cursor<&[u8]>> {
    // TGA has no signature.
    let format = image::guess_format(bytes).unwrap_or(ImageFormat::Tga);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(u64::from(MAX_TEXTURE_SIDE).pow(2) * 10);
    reader.limits(limits);
    reader
}

fn undecodable(error: ImageError) -> String {
    format!("it cannot be decoded ({}); save it as PNG, JPEG, TGA, BMP or WebP", error.to_string().trim())
}

fn unpack(texel: [u8; 4]) -> Vec4 {
    Vec4::from(texel.map(f32::from)) / 255.0
}
