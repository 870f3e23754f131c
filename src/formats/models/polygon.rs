//! Triangles from polygons, fans and strips. Ears and bridges follow Eberly, "Triangulation by Ear Clipping", 2002.

use anyhow::{Context, Result};
use glam::{DVec2, DVec3, Vec3};

/// About a second's work, which is enough for a concave polygon of 10,000 corners.
const MAX_TESTS: usize = 1 << 28;

pub fn fan<T: Copy>(corners: &[T]) -> impl Iterator<Item = T> {
    corners.windows(2).skip(1).flat_map(|edge| [corners[0], edge[0], edge[1]])
}

pub fn strip<T: Copy>(corners: &[T]) -> impl Iterator<Item = T> {
    corners.windows(3).enumerate().flat_map(|(number, three)| [three[number % 2], three[1 - number % 2], three[2]])
}

/// Adds n - 2 triangles for n corners, and two more for each hole. They turn the way the outline does.
pub fn triangulate<T: Copy>(
    outline: &[T],
    holes: &[&[T]],
    position: impl Fn(T) -> Vec3,
    triangles: &mut Vec<T>,
) -> Result<()> {
    if outline.len() < 3 || outline.len() == 3 && holes.is_empty() {
        triangles.extend(fan(outline));
        return Ok(());
    }
    let origin = position(outline[0]).as_dvec3();
    let offset = |corner| position(corner).as_dvec3() - origin;
    let normal: DVec3 = outline.windows(2).map(|edge| offset(edge[0]).cross(offset(edge[1]))).sum();
    // Dropping an axis is exact, so corners in a line stay in a line.
    let axis = normal.abs().max_position();
    let flatten = |corners: &[T]| {
        Vec::from_iter(corners.iter().map(|&corner| {
            let point = offset(corner);
            (DVec2::new(point[(axis + 1) % 3], point[(axis + 2) % 3] * normal[axis].signum()), corner)
        }))
    };
    let mut ring = Ring { corners: flatten(outline), tests_left: MAX_TESTS };
    let mut holes = Vec::from_iter(holes.iter().filter(|hole| hole.len() >= 3).map(|hole| as_hole(flatten(hole))));
    holes.sort_by(|a, b| b[0].0.x.total_cmp(&a[0].0.x));
    holes.iter().try_for_each(|hole| ring.bridge(hole))?;
    ring.clip(triangles)
}

/// Clockwise, from its rightmost corner.
fn as_hole<T>(mut corners: Vec<(DVec2, T)>) -> Vec<(DVec2, T)> {
    if corners.windows(2).map(|edge| turn(corners[0].0, edge[0].0, edge[1].0)).sum::<f64>() > 0.0 {
        corners.reverse();
    }
    let rightmost = (0..corners.len()).max_by(|&a, &b| corners[a].0.x.total_cmp(&corners[b].0.x));
    corners.rotate_left(rightmost.unwrap_or(0));
    corners
}

/// Positive to the left.
fn turn(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - a)
}

/// An anticlockwise outline.
struct Ring<T> {
    corners: Vec<(DVec2, T)>,
    tests_left: usize,
}

impl<T: Copy> Ring<T> {
    fn around(&self, index: usize) -> [(DVec2, T); 3] {
        let count = self.corners.len();
        [index + count - 1, index, index + 1].map(|index| self.corners[index % count])
    }

    fn points(&self, index: usize) -> [DVec2; 3] {
        self.around(index).map(|corner| corner.0)
    }

    fn turn_at(&self, index: usize) -> f64 {
        let [a, b, c] = self.points(index);
        turn(a, b, c)
    }

    fn spend_a_lap(&mut self) -> Result<()> {
        self.tests_left = (self.tests_left.checked_sub(self.corners.len()))
            .context("a polygon has too many corners; triangulate the model as you export it")?;
        Ok(())
    }

    /// Joins a hole to the nearest corner that it can see.
    fn bridge(&mut self, hole: &[(DVec2, T)]) -> Result<()> {
        let from = hole[0].0;
        let mut nearest = Vec::from_iter(0..self.corners.len());
        let cost = |index: usize| (self.corners[index].0.x < from.x, self.corners[index].0.distance(from).to_bits());
        nearest.sort_by_cached_key(|&index| cost(index));
        let mut to = nearest[0];
        for index in nearest {
            self.spend_a_lap()?;
            if self.sees(index, from) {
                to = index;
                break;
            }
        }
        let detour = [&[self.corners[to]], hole, &hole[..1]].concat();
        self.corners.splice(to..to, detour);
        Ok(())
    }

    fn sees(&self, index: usize, point: DVec2) -> bool {
        let [before, corner, after] = self.points(index);
        let sides = [turn(before, corner, point) > 0.0, turn(corner, after, point) > 0.0];
        let faces_it = if self.turn_at(index) > 0.0 { sides[0] && sides[1] } else { sides[0] || sides[1] };
        let is_in_the_way = |[_, a, b]: [DVec2; 3]| {
            a != corner
                && b != corner
                && turn(a, b, corner) * turn(a, b, point) < 0.0
                && turn(corner, point, a) * turn(corner, point, b) <= 0.0
        };
        faces_it && !(0..self.corners.len()).any(|edge| is_in_the_way(self.points(edge)))
    }

    fn is_ear(&mut self, index: usize) -> Result<bool> {
        let ear @ [a, b, c] = self.points(index);
        if turn(a, b, c) <= 0.0 {
            return Ok(a == b || b == c || a == c);
        }
        self.spend_a_lap()?;
        // The two banks of a bridge have the same corners.
        let blocks = |p| turn(a, b, p) >= 0.0 && turn(b, c, p) >= 0.0 && turn(c, a, p) >= 0.0 && !ear.contains(&p);
        Ok(!self.corners.iter().any(|corner| blocks(corner.0)))
    }

    fn clip(mut self, triangles: &mut Vec<T>) -> Result<()> {
        let is_convex = (0..self.corners.len()).all(|index| self.turn_at(index) > 0.0);
        let (mut index, mut misses) = (0, 0);
        // A lap without an ear admits corners that lie in a line. After two, the outline crosses itself.
        while !is_convex && self.corners.len() > 3 && misses < 2 * self.corners.len() {
            if self.is_ear(index)? || misses >= self.corners.len() && self.turn_at(index) == 0.0 {
                self.spend_a_lap()?;
                triangles.extend(self.around(index).map(|corner| corner.1));
                self.corners.remove(index);
                (index, misses) = (index.saturating_sub(1), 0);
            } else {
                (index, misses) = ((index + 1) % self.corners.len(), misses + 1);
            }
        }
        triangles.extend(fan(&self.corners).map(|corner| corner.1));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use glam::{Quat, Vec2};
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn area(corners: &[Vec3]) -> Vec3 {
        corners.windows(2).map(|edge| (edge[0] - corners[0]).cross(edge[1] - corners[0]) / 2.0).sum()
    }

    /// Triangles that overlapped or strayed outside would add to the area.
    fn assert_covers(outline: &[Vec3], holes: &[&[Vec3]]) {
        let mut triangles = Vec::new();
        triangulate(outline, holes, |point| point, &mut triangles).unwrap();
        assert_eq!(triangles.len() / 3, outline.len() - 2 + holes.iter().map(|hole| hole.len() + 2).sum::<usize>());
        let wanted = area(outline).length() - holes.iter().map(|hole| area(hole).length()).sum::<f32>();
        let covered: f32 = triangles.chunks(3).map(|triangle| area(triangle).length()).sum();
        assert!((covered - wanted).abs() < 1e-4 * wanted, "{covered} should be {wanted}");
        assert!(triangles.chunks(3).all(|triangle| area(triangle).dot(area(outline).normalize()) > -1e-4));
    }

    fn star(middle: Vec2, radii: &[f32], turn: Quat) -> Vec<Vec3> {
        let point = |index: usize| middle + Vec2::from_angle(index as f32 * TAU / radii.len() as f32) * radii[index];
        (0..radii.len()).map(|index| turn * point(index).extend(0.0)).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(200))]

        #[test]
        fn stars_with_holes_are_covered_once(
            outline in vec(8.0..30.0f32, 8..40),
            holes in vec(vec(0.2..1.4f32, 3..9), 0..5),
            axis in prop::array::uniform3(-3.0..3.0f32),
        ) {
            let turn = Quat::from_scaled_axis(axis.into());
            let middles = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|middle| middle * 3.0);
            let holes = Vec::from_iter(holes.iter().zip(middles).map(|(radii, middle)| star(middle, radii, turn)));
            assert_covers(&star(Vec2::ZERO, &outline, turn), &Vec::from_iter(holes.iter().map(Vec::as_slice)));
        }

        #[test]
        fn combs_with_redundant_corners_are_covered_once(heights in vec(1..4u8, 1..20), first in 0..40usize) {
            let tops = heights.iter().zip(0u8..).flat_map(|(&height, x)| [[x, height], [x + 1, height]]);
            let corners = tops.chain([[heights.len() as u8, 0], [0, 0]]);
            let mut outline = Vec::from_iter(corners.map(|[x, y]| Vec3::new(x.into(), 0.0, y.into())));
            outline.rotate_left(first % heights.len());
            assert_covers(&outline, &[]);
        }

        #[test]
        fn any_scribble_gives_its_count(points in vec(prop::array::uniform3(0..4u8), 3..30)) {
            let mut triangles = Vec::new();
            triangulate(&points, &[], |point| point.map(f32::from).into(), &mut triangles).unwrap();
            prop_assert_eq!(triangles.len(), 3 * (points.len() - 2));
        }
    }
}
