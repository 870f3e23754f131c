//! The leaves of the coarser levels: crossed cards that each stand for a cluster of sprays.

use glam::{Mat3, Quat, Vec2, Vec3};
use image::RgbaImage;

use super::cover::{Cover, measure};
use super::dice::{Dice, GOLDEN_ANGLE, bearing};
use super::foliage::SPRAY_VERTICES;
use super::shade::MIN_OPENNESS;
use super::{Level, Mesh, Textures, Vertex};

const CORNERS: [Vec2; 4] = [Vec2::new(-1.0, -1.0), Vec2::new(1.0, -1.0), Vec2::new(1.0, 1.0), Vec2::new(-1.0, 1.0)];
const SIDE_VIEWS: usize = 5;

/// The first level, as the others must match them.
pub struct Original {
    /// The mean vertex of each spray.
    sprays: Vec<Vertex>,
    /// The standard deviation of one spray's leaves about its middle.
    spray_spread_m: f32,
    top_m: f32,
    looks: Looks,
}

/// From the side and from above.
type Looks = [Cover; 2];

fn looks(parts: [(&Mesh, &RgbaImage); 2]) -> Looks {
    let mut side = Cover::default();
    for view in 0..SIDE_VIEWS {
        let eye = (bearing(view as f32 * GOLDEN_ANGLE) + 0.1 * view as f32 * Vec3::Y).normalize();
        let cover = measure(parts, eye);
        side.area_m2 += cover.area_m2 / SIDE_VIEWS as f32;
        side.brightness += cover.brightness / SIDE_VIEWS as f32;
        // Turned as if all were seen from +X, or the views would cancel out.
        side.normal += Quat::from_rotation_y(view as f32 * GOLDEN_ANGLE) * cover.normal / SIDE_VIEWS as f32;
    }
    [side, measure(parts, Vec3::Y)]
}

impl Original {
    pub fn new(Level { bark, leaves }: &Level, textures: &Textures, spray_m: f32) -> Self {
        let sprays = leaves.vertices.chunks(SPRAY_VERTICES).map(|card| mean(card, |_| 1.0)).collect();
        let top_m = leaves.vertices.iter().map(|vertex| vertex.position.y).fold(0.0, f32::max);
        let looks = looks([(bark, &textures.bark), (leaves, &textures.spray)]);
        Self { sprays, spray_spread_m: 0.3 * spray_m, top_m, looks }
    }

    /// Three cards to a clump, so that it looks as full from every side and to every sun. They are sized and
    /// shaded to make up for the wood that `bark` leaves out as well.
    pub fn clumps(&self, count: usize, bark: &Mesh, textures: &Textures, dice: &mut Dice) -> Mesh {
        let mut mesh = Mesh::default();
        let mut centres = Vec::new();
        for cluster in clusters(&self.sprays, count) {
            let centre = mean(&cluster, |_| 1.0).position;
            self.add_clump(&cluster, centre, dice, &mut mesh);
            centres.resize(mesh.vertices.len(), centre);
        }
        let offsets = Vec::from_iter(mesh.vertices.iter().zip(&centres).map(|(at, centre)| at.position - centre));
        let (mut width, mut height) = (2.1f32, 2.1f32);
        for _ in 0..5 {
            for ((vertex, centre), offset) in mesh.vertices.iter_mut().zip(&centres).zip(&offsets) {
                let position = centre + offset * Vec3::new(width, height, width);
                vertex.position = position.with_y(position.y.min(1.02 * self.top_m));
            }
            let seen = looks([(bark, &textures.bark), (&mesh, &textures.clump)]);
            let [side, above] = [0, 1].map(|view| self.looks[view].area_m2 / seen[view].area_m2);
            // Only the width counts from above; the height makes up what is then missing from the side.
            width = (width * above.powf(0.9)).clamp(0.3, 5.0);
            height = (height * side.powf(1.6) / above.powf(0.7)).clamp(0.6 * width, 1.7 * width);
            self.match_shading(&seen, &mut mesh);
        }
        mesh
    }

    /// The cards are the planes of the ellipsoid that fits the cluster, in a random turn so that no view finds
    /// them all edge on.
    fn add_clump(&self, cluster: &[Vertex], centre: Vec3, dice: &mut Dice, mesh: &mut Mesh) {
        let mut covariance = Mat3::IDENTITY * self.spray_spread_m.powi(2);
        for offset in cluster.iter().map(|spray| spray.position - centre) {
            covariance +=
                Mat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z) / cluster.len() as f32;
        }
        let tree_from_ball = cholesky(covariance);
        let ball_from_tree = tree_from_ball.inverse();
        let turn = Quat::from_axis_angle(dice.direction(), 0.6) * Quat::from_rotation_y(dice.between(0.0, 6.3));
        for (right, up) in [(Vec3::X, Vec3::Y), (Vec3::Z, Vec3::Y), (Vec3::X, Vec3::Z)] {
            let first = mesh.vertices.len() as u32;
            mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
            mesh.vertices.extend(CORNERS.map(|corner| {
                let in_ball = turn * (right * corner.x + up * corner.y);
                // A corner is shaded like the sprays on its side of the cluster.
                let like =
                    mean(cluster, |spray| (ball_from_tree * (spray.position - centre)).dot(in_ball).min(4.0).exp());
                let uv = 0.5 + corner * Vec2::new(0.5, -0.5);
                Vertex { position: centre + tree_from_ball * in_ball, uv, ..like }
            }));
        }
    }

    /// Cards cut through a cluster whose outside is what the first level shows, so they start out too dark.
    fn match_shading(&self, seen: &Looks, mesh: &mut Mesh) {
        let [side, above] = [0, 1].map(|view| self.looks[view].brightness / seen[view].brightness.max(1e-6));
        let lean = self.looks[0].normal - seen[0].normal;
        for (index, vertex) in mesh.vertices.iter_mut().enumerate() {
            // The last card of each clump lies flat, and is most of what is seen from above.
            let gain = if index / CORNERS.len() % 3 == 2 { above.powf(1.5) } else { side };
            vertex.openness = (vertex.openness * gain).clamp(MIN_OPENNESS, 1.0);
            let outward = vertex.position.with_y(0.0).normalize_or_zero();
            let nudge = 0.5 * (outward * lean.x + Vec3::Y * lean.y);
            vertex.normal = (vertex.normal + nudge).normalize_or(Vec3::Y);
        }
    }
}

fn mean(vertices: &[Vertex], weight_of: impl Fn(&Vertex) -> f32) -> Vertex {
    let (mut sum, mut total): (Vertex, f32) = (bytemuck::Zeroable::zeroed(), 0.0);
    for vertex in vertices {
        let weight = weight_of(vertex);
        sum.position += vertex.position * weight;
        sum.normal += vertex.normal * weight;
        sum.openness += vertex.openness * weight;
        sum.looseness += vertex.looseness * weight;
        total += weight;
    }
    let (position, normal) = (sum.position / total, sum.normal.normalize_or(Vec3::Y));
    Vertex { position, normal, openness: sum.openness / total, looseness: sum.looseness / total, ..sum }
}

/// The matrix that takes a ball of unit variance to this covariance.
fn cholesky(covariance: Mat3) -> Mat3 {
    let x = covariance.x_axis / covariance.x_axis.x.sqrt();
    let y = (covariance.y_axis - x * x.y).with_x(0.0);
    let y = y / y.y.max(1e-9).sqrt();
    Mat3::from_cols(x, y, Vec3::Z * (covariance.z_axis.z - x.z * x.z - y.z * y.z).max(1e-9).sqrt())
}

/// K-means, started from farthest points so that the tips that make the outline get clusters of their own.
fn clusters(sprays: &[Vertex], count: usize) -> Vec<Vec<Vertex>> {
    let mut centres = Vec::new();
    let (mut gaps, mut farthest) = (vec![f32::MAX; sprays.len()], 0);
    for _ in 0..count {
        let (centre, mut widest) = (sprays[farthest].position, 0.0);
        centres.push(centre);
        for (index, (gap, spray)) in gaps.iter_mut().zip(sprays).enumerate() {
            *gap = gap.min(spray.position.distance_squared(centre));
            if *gap > widest {
                (widest, farthest) = (*gap, index);
            }
        }
    }
    let mut clusters = Vec::new();
    // Few clusters are cheap to refine, and each one shows more.
    for _ in 0..(480 / count).clamp(2, 12) {
        clusters = vec![Vec::new(); centres.len()];
        for spray in sprays {
            // Floats that are not negative sort as their bits do.
            let nearest = (0..centres.len()).min_by_key(|&at| centres[at].distance_squared(spray.position).to_bits());
            clusters[nearest.unwrap_or(0)].push(*spray);
        }
        clusters.retain(|cluster| !cluster.is_empty());
        centres = clusters.iter().map(|cluster| mean(cluster, |_| 1.0).position).collect();
    }
    clusters
}
