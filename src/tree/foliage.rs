//! The first level's leaves: cards that each show one leafy twig.

use glam::{Vec2, Vec3};

use super::dice::Dice;
use super::shade::{MIN_OPENNESS, Shade};
use super::skeleton::{Knot, Skeleton, TWIG_LOOSENESS};
use super::{Mesh, Recipe, Vertex};

/// A card is folded along its stem by this angle each side, so that it never vanishes edge on.
const FOLD_RADIANS: f32 = 0.4;
pub const SPRAY_VERTICES: usize = 6;

#[derive(Clone, Copy)]
pub struct Spray {
    pub base: Vec3,
    /// From the base to the tip. The card is as wide as it is long.
    pub stem: Vec3,
    facing: Vec3,
    looseness: f32,
    /// Its neighbours shade it more finely than the grid of `Shade` can tell.
    exposure: f32,
}

/// Sprays spread evenly over the young wood of a skeleton about 1 high.
pub fn sprays(recipe: &Recipe, skeleton: &Skeleton) -> Vec<Spray> {
    let (leaves, mut dice) = (&recipe.leaves, Dice::new(recipe.seed, "leaves"));
    let segments = skeleton.branches.iter().flat_map(|branch| branch.knots.windows(2));
    let twigs: Vec<&[Knot]> = segments.filter(|pair| pair[1].to_tip <= leaves.depth).collect();
    let top = twigs.iter().map(|twig| twig[1].position.y).fold(1e-3, f32::max);
    Vec::from_iter((0..leaves.sprays as usize).map(|index| {
        let twig = twigs[index * twigs.len() / leaves.sprays as usize];
        let knot = twig[0].lerp(twig[1], dice.between(0.3, 1.0));
        let along = (twig[1].position - twig[0].position).normalize_or_zero();
        let outward = knot.position.with_y(0.0).normalize_or_zero();
        // The top shoots are the youngest: short and upright, which gives a conifer its spire.
        let youth = (knot.position.y / top).max(0.0).powi(8) * f32::from(recipe.crown.tiers > 0);
        let hang = leaves.hang * dice.between(0.3, 1.7) - 1.8 * youth;
        let heading = (0.8 * along + 0.5 * outward + 0.7 * dice.direction() - hang * Vec3::Y).normalize_or(Vec3::Y);
        // Leaves turn to the light.
        let facing = (0.7 * Vec3::Y + 0.5 * outward + dice.direction()).reject_from_normalized(heading);
        Spray {
            base: knot.position,
            stem: heading * leaves.size * dice.between(0.8, 1.2) * (1.0 - 0.4 * youth),
            facing: facing.normalize_or(heading.any_orthonormal_vector()),
            looseness: knot.looseness,
            exposure: 1.0 - 0.6 * (index as f32 * std::f32::consts::SQRT_2).fract().powi(2),
        }
    }))
}

impl Spray {
    pub fn centre(&self) -> Vec3 {
        self.base + 0.5 * self.stem
    }

    pub fn scaled(self, factor: f32) -> Self {
        Self { base: self.base * factor, stem: self.stem * factor, ..self }
    }

    /// Positions and texture coordinates, left to right along the base and then along the tip.
    pub fn corners(&self) -> [(Vec3, Vec2); SPRAY_VERTICES] {
        let right = self.stem.cross(self.facing) * FOLD_RADIANS.cos();
        let down = -self.facing * self.stem.length() * FOLD_RADIANS.sin();
        std::array::from_fn(|corner| {
            let (aside, along) = ((corner % 3) as f32 * 0.5 - 0.5, (corner / 3) as f32);
            (self.base + self.stem * along + right * aside + down * aside.abs(), Vec2::new(0.5 + aside, 1.0 - along))
        })
    }
}

pub fn cards(sprays: &[Spray], shade: &Shade) -> Mesh {
    let mut mesh = Mesh::default();
    for spray in sprays {
        let first = mesh.vertices.len() as u32;
        mesh.indices.extend([0, 1, 4, 0, 4, 3, 1, 2, 5, 1, 5, 4].map(|corner| first + corner));
        mesh.vertices.extend(spray.corners().map(|(position, uv)| {
            let (openness, outward) = shade.at(position);
            // A little of the card's own facing keeps a crown from looking like a smooth ball.
            let facing = spray.facing * spray.facing.dot(outward).signum();
            let looseness = spray.looseness + (1.0 - TWIG_LOOSENESS) * (1.0 - uv.y);
            // A twig is darkest where it leaves the branch.
            let openness = (openness * spray.exposure * (1.15 - 0.45 * uv.y)).clamp(MIN_OPENNESS, 1.0);
            Vertex { position, openness, normal: (outward + 0.6 * facing).normalize(), looseness, uv }
        }));
    }
    mesh
}
