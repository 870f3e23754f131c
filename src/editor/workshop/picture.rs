//! The finished tree in the preview, drawn on the CPU in the background.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use egui::{Color32, ColorImage, Painter, Rect, TextureHandle, TextureOptions, pos2};
use glam::{Vec2, Vec3};
use image::RgbaImage;

use super::Grown;
use super::latest::Latest;
use super::orbit::Orbit;
use crate::editor::thumbnail::{SUN, draw_tree};
use crate::tree::portrait::{Film, Frame};
use crate::tree::textures::{self, mips};

/// The most pixels in a picture while the view moves, and the most samples once it rests.
const HASTY_PIXELS: f32 = 160_000.0;
const CAREFUL_PIXELS: f32 = 3_000_000.0;
/// How much of the ground's light the shadow takes.
const SHADOW: f32 = 0.35;

#[derive(Clone)]
struct Sitting {
    grown: Arc<Grown>,
    frame: Frame,
    samples: u32,
}

impl PartialEq for Sitting {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.grown, &other.grown) && (self.frame, self.samples) == (other.frame, other.samples)
    }
}

#[derive(Default)]
pub(super) struct Picture {
    painter: Latest<Sitting, (Sitting, ColorImage)>,
    shown: Option<(Sitting, TextureHandle)>,
    pub is_behind: bool,
}

impl Picture {
    /// A hasty picture comes first, and a careful one when that is up to date and the pointer has let go.
    pub fn show(&mut self, painter: &Painter, orbit: &Orbit, grown: &Arc<Grown>, is_held: bool) {
        let [hasty, careful] = [(HASTY_PIXELS, 1), (CAREFUL_PIXELS, 2)].map(|(most, samples)| {
            let size = Vec2::new(orbit.rect.width(), orbit.rect.height()) * painter.pixels_per_point();
            let shrink = (most / size.element_product()).sqrt() / samples as f32;
            let size_px = (size * shrink.min(1.0)).round().max(Vec2::ONE).as_uvec2() * samples;
            let frame = orbit.frame(grown.draft.metres_per_unit / grown.recipe.unit(), size_px);
            Sitting { grown: grown.clone(), frame, samples }
        });
        let has = |sitting: &Sitting| self.shown.as_ref().is_some_and(|(shown, _)| shown == sitting);
        self.is_behind = !has(&careful);
        let wish = if has(&careful) || has(&hasty) && !is_held { careful } else { hasty };
        if let Some(Ok((sitting, image))) = self.painter.ask(&wish, paint) {
            self.shown = Some((sitting, painter.ctx().load_texture("workshop", image, TextureOptions::LINEAR)));
        }
        if let Some((_, texture)) = &self.shown {
            painter.image(texture.id(), orbit.rect, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
        }
    }
}

fn paint(sitting @ Sitting { grown, frame, samples }: &Sitting) -> Result<(Sitting, ColorImage)> {
    static MIPS: [OnceLock<[Vec<RgbaImage>; 2]>; 4] = [const { OnceLock::new() }; 4];
    let (level, species) = (&grown.draft.level, grown.recipe.species);
    let mips = MIPS[species as usize].get_or_init(|| {
        let textures = textures::generate(species);
        [&textures.bark, &textures.spray].map(mips)
    });
    let (mut tree, mut shadow) = (Film::new(*frame), Film::new(*frame));
    tree.floor_m = 0.0;
    draw_tree(&mut tree, level, mips);
    // A high sun keeps the shadow in view.
    let towards_sun = (frame.view_from_tree.transpose() * SUN).with_y(0.0) * 0.3 + Vec3::Y;
    for (mesh, mips) in [&level.bark, &level.leaves].into_iter().zip(mips) {
        shadow.mesh(mesh, mips, |vertex| (vertex.position - towards_sun * vertex.position.y, Vec3::ZERO));
    }
    let (tree, shadow) = (tree.develop(*samples), shadow.develop(*samples));
    let pixels = tree.pixels().zip(shadow.pixels()).map(|(&image::Rgba([r, g, b, a]), shadow)| {
        Color32::from_black_alpha((f32::from(shadow[3]) * SHADOW) as u8)
            .blend(Color32::from_rgba_unmultiplied(r, g, b, a))
    });
    Ok((sitting.clone(), ColorImage::new([tree.width() as usize, tree.height() as usize], pixels.collect())))
}
