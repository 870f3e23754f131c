//! Boxes, and the frusta that cull them. World positions are f64, so they are as good far from the origin as near it.

use glam::{DMat4, DVec3, DVec4};

/// A box along the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Aabb {
    /// The corner with the least X, Y and Z.
    pub min: DVec3,
    /// The opposite one.
    pub max: DVec3,
}

impl Aabb {
    /// Around no points, it is the origin.
    pub fn around(points: impl Iterator<Item = DVec3>) -> Self {
        points.map(|point| Self { min: point, max: point }).reduce(Self::hull).unwrap_or_default()
    }

    /// Half way between the corners.
    pub fn centre(&self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    /// The whole length of each side.
    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    /// The smallest box around both.
    pub fn hull(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// 0 for a point inside.
    pub fn distance_to(&self, point: DVec3) -> f64 {
        point.clamp(self.min, self.max).distance(point)
    }

    /// The least and greatest of `direction.dot(point)` over the box.
    pub fn span_along(&self, direction: DVec3) -> [f64; 2] {
        let (middle, reach) = (self.centre().dot(direction), self.size().dot(direction.abs()) / 2.0);
        [middle - reach, middle + reach]
    }
}

/// The four sides and the far end of a view with reversed depth. It is open towards the near end: a shadow view
/// keeps every caster between itself and the sun.
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    /// Each is positive on the inside.
    pub planes: [DVec4; 5],
}

impl Frustum {
    /// Gribb and Hartmann, "Fast Extraction of Viewing Frustum Planes from the World-View-Projection Matrix", 2001.
    pub fn new(clip_from_space: DMat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_space.row(row));
        Self { planes: [w + x, w - x, w + y, w - y, z] }
    }

    /// False only if `bounds` lies wholly outside one of the planes, so a near miss may pass.
    pub fn contains(&self, bounds: &Aabb) -> bool {
        self.planes.iter().all(|plane| bounds.span_along(plane.truncate())[0] + plane.w >= 0.0)
    }

    /// May be true of a box that lies just outside a corner.
    pub fn touches(&self, bounds: &Aabb) -> bool {
        self.planes.iter().all(|plane| bounds.span_along(plane.truncate())[1] + plane.w >= 0.0)
    }
}
