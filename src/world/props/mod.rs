//! The objects of a world that are not trees: models, each with its levels of detail.

mod clusters;
mod levels;

use std::sync::Arc;

use glam::Vec3Swizzles;

pub use clusters::Cone;
pub use levels::{Level, Shard};

use super::population::{Extent, Kind, Population};
pub use crate::formats::models::{Alpha, Image, Interior, Material, Mesh, Model, Opening, Texture, Vertex, Wrap};

pub type Props = Population<Prop>;

#[derive(Clone)]
pub struct Prop {
    pub model: Arc<Model>,
    /// From the model itself to the coarsest.
    pub levels: Arc<[Level]>,
    extent: Extent,
}

impl Prop {
    pub fn new(model: Arc<Model>) -> Self {
        let (bounds, points) = (model.bounds(), model.meshes.iter().flat_map(|mesh| &mesh.vertices));
        let reach_m = points.map(|vertex| vertex.position.xz().length()).fold(1e-6, f32::max);
        let (low_m, high_m, size_m) =
            (bounds.min.y as f32, bounds.max.y as f32, (bounds.size().max_element() as f32).max(1e-6));
        let extent = Extent { reach_m, low_m, high_m, size_m, nearer_m: reach_m.hypot((high_m - low_m) / 2.0) };
        Self { levels: levels::of(&model, size_m).into(), model, extent }
    }
}

impl Kind for Prop {
    fn extent(&self) -> Extent {
        self.extent
    }
}
