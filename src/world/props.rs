//! The objects of a world that are not trees.

use glam::{Vec3, Vec3Swizzles};

use super::population::{Extent, Kind, Population};
pub use crate::formats::models::{Material, Mesh, Model, Vertex};

pub type Props = Population<Model>;

impl Kind for Model {
    fn extent(&self) -> Extent {
        let points = || self.meshes.iter().flat_map(|mesh| &mesh.vertices).map(|vertex| vertex.position);
        let most = |of: fn(Vec3) -> f32| points().map(of).reduce(f32::max).unwrap_or(0.0);
        let (reach_m, low_m, high_m) = (most(|at| at.xz().length()), -most(|at| -at.y), most(|at| at.y));
        Extent { reach_m, low_m, high_m, size_m: (2.0 * reach_m).max(high_m - low_m) }
    }
}
