//! The trees of a world: a few grown kinds, and many plants of each.

mod scatter;

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, Vec3, Vec3Swizzles};

pub use scatter::scatter;

use crate::math::Aabb;
use crate::tree::Tree;

/// Each kind takes about 7 MiB of device memory.
pub const MAX_KINDS: usize = 64;
/// As many as the smallest storage buffer that Vulkan allows can hold.
pub const MAX_PLANTS: usize = 4_000_000;
/// A stand with more plants than this is split in two.
const STAND_PLANTS: usize = 32;

/// A grown tree, with the upright cylinder around what is above the ground.
#[derive(Clone)]
pub struct Kind {
    pub tree: Arc<Tree>,
    pub height_m: f32,
    pub radius_m: f32,
}

impl Kind {
    pub fn new(tree: Tree) -> Self {
        let points =
            || tree.levels.iter().flat_map(|level| [&level.bark, &level.leaves]).flat_map(|mesh| &mesh.vertices);
        let most = |of: fn(Vec3) -> f32| points().map(|vertex| of(vertex.position)).fold(1e-3, f32::max);
        Self { height_m: most(|point| point.y), radius_m: most(|point| point.xz().length()), tree: Arc::new(tree) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plant {
    /// Where the trunk leaves the ground.
    pub position: Vec3,
    /// About +Y, anticlockwise seen from above.
    pub yaw_degrees: f32,
    pub scale: f32,
    pub kind: u32,
}

/// Plants that stand together, which are neighbours in the list too.
#[derive(Clone)]
pub struct Stand {
    pub plants: Range<usize>,
    pub bounds: Aabb,
    pub tallest_m: f32,
    pub halves: Option<Box<[Stand; 2]>>,
}

#[derive(Clone, Default)]
pub struct Forest {
    kinds: Vec<Kind>,
    plants: Vec<Plant>,
    all: Option<Stand>,
}

impl Forest {
    /// Sorts the plants into a tree of stands.
    pub fn new(kinds: Vec<Kind>, mut plants: Vec<Plant>) -> Self {
        assert!(kinds.len() <= MAX_KINDS && plants.len() <= MAX_PLANTS);
        let all = (!plants.is_empty()).then(|| Stand::new(&kinds, &mut plants, 0, 0));
        Self { kinds, plants, all }
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub fn plants(&self) -> &[Plant] {
        &self.plants
    }

    /// The stand of all plants, if there are any.
    pub fn all(&self) -> Option<&Stand> {
        self.all.as_ref()
    }
}

impl Plant {
    pub fn bounds(&self, kind: &Kind) -> Aabb {
        // The margin is for the wind, and the roots.
        let (foot, reach) = (self.position.as_dvec3(), f64::from(self.scale * (kind.radius_m + 0.05 * kind.height_m)));
        let top = f64::from(self.scale * kind.height_m);
        Aabb { min: foot - DVec3::new(reach, 0.15 * top, reach), max: foot + DVec3::new(reach, top, reach) }
    }
}

impl Stand {
    /// Splits at the median, across X and across Z in turn.
    fn new(kinds: &[Kind], plants: &mut [Plant], first: usize, axis: usize) -> Self {
        let range = first..first + plants.len();
        if plants.len() <= STAND_PLANTS {
            let bounds = plants.iter().map(|plant| plant.bounds(&kinds[plant.kind as usize])).reduce(Aabb::hull);
            let tallest_m =
                plants.iter().map(|plant| plant.scale * kinds[plant.kind as usize].height_m).fold(0.0, f32::max);
            return Self { plants: range, bounds: bounds.unwrap_or_default(), tallest_m, halves: None };
        }
        let middle = plants.len() / 2;
        plants.select_nth_unstable_by(middle, |a, b| a.position[axis].total_cmp(&b.position[axis]));
        let (low, high) = plants.split_at_mut(middle);
        let (a, b) =
            rayon::join(|| Self::new(kinds, low, first, 2 - axis), || Self::new(kinds, high, first + middle, 2 - axis));
        Self {
            plants: range,
            bounds: a.bounds.hull(b.bounds),
            tallest_m: a.tallest_m.max(b.tallest_m),
            halves: Some(Box::new([a, b])),
        }
    }
}
