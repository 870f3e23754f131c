//! A right-triangulated irregular network (Evans, Kirkpatrick and Townsend, 2001) within a vertical error.
//!
//! A square around the map is cut into two triangles, and a triangle that strays from any sample under it is halved
//! across its hypotenuse. Its neighbour there is halved too, after whatever must be halved for that neighbour to
//! exist, so no vertex lies on another triangle's edge. Working from the top down takes memory for the mesh alone.

use glam::IVec2;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::math::Rect;
use crate::world::Heights;
use crate::world::grid::PAGE_SIDE;

/// The ends of the hypotenuse, then the right angle.
pub type Triangle = [IVec2; 3];

struct Network {
    side: i32,
    vertices: FxHashSet<IVec2>,
    unjudged: Vec<Triangle>,
}

/// Triangles whose corners are samples of level 0. `None` if it would take over `max_vertices`.
pub fn triangulate(heights: &Heights, error_m: f64, max_vertices: usize) -> Option<Vec<Triangle>> {
    let last = heights.size() - 1;
    let side = last.max_element().cast_unsigned().next_power_of_two().cast_signed();
    let corners @ [a, b, c, d] = [IVec2::ZERO, IVec2::ONE, IVec2::X, IVec2::Y].map(|corner| corner * side);
    let roots = vec![[a, b, c], [a, b, d]];
    let mut network = Network { side, vertices: corners.into_iter().collect(), unjudged: roots.clone() };
    while !network.unjudged.is_empty() {
        let mut wave = std::mem::take(&mut network.unjudged);
        // In this order a large map's pages are read once a wave.
        wave.par_sort_unstable_by_key(|&[.., apex]| (apex.y / PAGE_SIDE, apex.x));
        let strays = |&triangle: &Triangle| match middle(triangle) {
            Some(at) if !network.vertices.contains(&at) && touches(triangle, last) => {
                (bounds(triangle).max.cmpgt(last + 1).any() || strays(heights, triangle, error_m)).then_some(at)
            }
            _ => None,
        };
        for at in wave.par_iter().filter_map(strays).collect::<Vec<_>>() {
            network.split(at);
            (network.vertices.len() <= max_vertices).then_some(())?;
        }
    }
    let (mut open, mut leaves) = (roots, Vec::new());
    while let Some(triangle) = open.pop() {
        match middle(triangle).filter(|at| network.vertices.contains(at)) {
            Some(at) => open.extend(halves(triangle, at)),
            None => leaves.extend(touches(triangle, last).then_some(triangle)),
        }
    }
    Some(leaves)
}

impl Network {
    /// Halves the two triangles whose hypotenuse has this middle.
    fn split(&mut self, at: IVec2) {
        if !self.vertices.insert(at) {
            return;
        }
        let reach = 1 << (at.x | at.y).trailing_zeros();
        let odd = (at / reach) & 1;
        // A square's diagonal runs through the centre of the square of which it is a quarter.
        let is_rising = odd == IVec2::ONE && (at / (2 * reach)).element_sum() % 2 == 1;
        let along = reach * if is_rising { IVec2::new(1, -1) } else { odd };
        for apex in [at + along.perp(), at - along.perp()] {
            if apex.min_element() >= 0 && apex.max_element() <= self.side {
                self.split(apex);
                self.unjudged.extend(halves([at - along, at + along, apex], at));
            }
        }
    }
}

/// Of the hypotenuse. Half a cell has none.
fn middle([a, b, _]: Triangle) -> Option<IVec2> {
    ((a + b) & 1 == IVec2::ZERO).then_some((a + b) / 2)
}

fn halves([a, b, apex]: Triangle, middle: IVec2) -> [Triangle; 2] {
    [[apex, a, middle], [b, apex, middle]]
}

/// The samples around it.
fn bounds([a, b, c]: Triangle) -> Rect {
    Rect { min: a.min(b).min(c), max: a.max(b).max(c) + 1 }
}

/// Whether it may cover any of the map, whose last sample is given.
fn touches(triangle: Triangle, last: IVec2) -> bool {
    bounds(triangle).min.cmplt(last).all()
}

fn strays(heights: &Heights, triangle: Triangle, error_m: f64) -> bool {
    let ([a, b, apex], area) = (triangle, bounds(triangle));
    let [a_m, b_m, apex_m] = triangle.map(|corner| f64::from(sample(heights, corner)));
    // The legs are square to each other and of one length, so a point's share of each is a dot product.
    let [to_a, to_b] = [a, b].map(|end| (end - apex).as_dvec2() / (end - apex).as_dvec2().length_squared());
    let mut samples = Vec::new();
    area.coarsened(PAGE_SIDE).cells().any(|page| {
        let part = area.intersection(Rect::new(page * PAGE_SIDE, IVec2::splat(PAGE_SIDE)));
        samples.resize(part.size().element_product() as usize, 0.0);
        heights.read(0, part, &mut samples);
        part.cells().zip(&samples).any(|(cell, &height_m)| {
            let [u, v] = [to_a, to_b].map(|leg| leg.dot((cell - apex).as_dvec2()));
            let mesh_m = apex_m + u * (a_m - apex_m) + v * (b_m - apex_m);
            u >= 0.0 && v >= 0.0 && u + v <= 1.0 && (mesh_m - f64::from(height_m)).abs() > error_m
        })
    })
}

pub fn sample(heights: &Heights, cell: IVec2) -> f32 {
    let mut height_m = [0.0];
    heights.read(0, Rect::new(cell, IVec2::ONE), &mut height_m);
    height_m[0]
}
