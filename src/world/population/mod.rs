//! Many copies of a few kinds of thing, sorted into a tree of stands so that a view can take or leave many at once.

mod changes;

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use crate::math::Aabb;
use changes::List;

/// As many as the smallest storage buffer that Vulkan allows can hold.
pub const MAX_OBJECTS: usize = 4_000_000;
/// A stand with more objects than this is split in two.
const STAND_OBJECTS: usize = 32;

/// One copy of a kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    /// Of the kind's origin. For a tree, that is where the trunk leaves the ground.
    pub position: Vec3,
    /// About +Y, anticlockwise seen from above.
    pub yaw_degrees: f32,
    /// 1 is the kind's own size.
    pub scale: f32,
    /// An index into its population's kinds.
    pub kind: u32,
}

/// The upright cylinder around a kind, whichever way it is turned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    /// The radius, from the kind's origin.
    pub reach_m: f32,
    /// Its bottom, above that origin.
    pub low_m: f32,
    /// Its top.
    pub high_m: f32,
    /// Levels of detail go by how many pixels this length covers,
    pub size_m: f32,
    /// this much nearer to the eye than the cylinder's middle.
    pub nearer_m: f32,
}

/// What a population can hold copies of.
pub trait Kind: Sync {
    /// At a scale of 1.
    fn extent(&self) -> Extent;
}

/// Objects that stand together, which are neighbours in the list too.
#[derive(Clone)]
pub struct Stand {
    /// Indices into [`Population::objects`].
    pub objects: Range<usize>,
    /// Around the cylinders of them all.
    pub bounds: Aabb,
    /// The greatest `size_m` among them, at their own scales.
    pub largest_m: f32,
    /// `None` for a stand that is not split further.
    pub halves: Option<Arc<[Stand; 2]>>,
}

/// Many objects of a few kinds, sorted into a binary tree of stands.
#[derive(Clone)]
pub struct Population<K> {
    kinds: Arc<[K]>,
    extents: Arc<[Extent]>,
    list: List,
    all: Option<Stand>,
}

impl<K> Default for Population<K> {
    fn default() -> Self {
        Self { kinds: Arc::new([]), extents: Arc::new([]), list: List::default(), all: None }
    }
}

impl<K: Kind> Population<K> {
    /// It reorders `objects`. Each one's `kind` must be an index into `kinds`.
    pub fn new(kinds: Vec<K>, objects: Vec<Object>) -> Self {
        Self::sorted(kinds.into(), objects)
    }

    fn sorted(kinds: Arc<[K]>, mut objects: Vec<Object>) -> Self {
        assert!(objects.len() <= MAX_OBJECTS);
        let extents = Arc::from_iter(kinds.iter().map(K::extent));
        let all = (!objects.is_empty()).then(|| Stand::new(&extents, &mut objects, 0, 0));
        Self { kinds, extents, list: List::new(objects), all }
    }

    /// By the number that objects know them by.
    pub fn kinds(&self) -> &[K] {
        &self.kinds
    }

    /// In the order of their stands, which an edit may change.
    pub fn objects(&self) -> &[Object] {
        &self.list.objects
    }

    /// The number of objects of each kind.
    pub fn census(&self) -> Vec<u32> {
        let mut census = vec![0; self.kinds.len()];
        self.objects().iter().for_each(|object| census[object.kind as usize] += 1);
        census
    }

    /// The stand of all objects, if there are any.
    pub fn all(&self) -> Option<&Stand> {
        self.all.as_ref()
    }
}

impl Object {
    /// In the world, given its kind's extent. It holds at any yaw.
    pub fn bounds(&self, &Extent { reach_m, low_m, high_m, .. }: &Extent) -> Aabb {
        let corner = |x: f32, y: f32| self.position.as_dvec3() + DVec3::from(self.scale * Vec3::new(x, y, x));
        Aabb { min: corner(-reach_m, low_m), max: corner(reach_m, high_m) }
    }
}

impl Stand {
    /// Splits at the median, across X and across Z in turn.
    fn new(extents: &[Extent], objects: &mut [Object], first: usize, axis: usize) -> Self {
        if objects.len() <= STAND_OBJECTS {
            return Self::leaf(extents, objects, first);
        }
        let middle = objects.len() / 2;
        objects.select_nth_unstable_by(middle, |a, b| a.position[axis].total_cmp(&b.position[axis]));
        let (low, high) = objects.split_at_mut(middle);
        let (a, b) = rayon::join(
            || Self::new(extents, low, first, 2 - axis),
            || Self::new(extents, high, first + middle, 2 - axis),
        );
        Self::joined(a, b)
    }

    fn leaf(extents: &[Extent], objects: &[Object], first: usize) -> Self {
        let each = || objects.iter().map(|object| (object, &extents[object.kind as usize]));
        let bounds = each().map(|(object, extent)| object.bounds(extent)).reduce(Aabb::hull);
        let largest_m = each().map(|(object, extent)| object.scale * extent.size_m).fold(0.0, f32::max);
        Self { objects: first..first + objects.len(), bounds: bounds.unwrap_or_default(), largest_m, halves: None }
    }

    fn joined(a: Self, b: Self) -> Self {
        let (bounds, largest_m) = (a.bounds.hull(b.bounds), a.largest_m.max(b.largest_m));
        Self { objects: a.objects.start..b.objects.end, bounds, largest_m, halves: Some(Arc::new([a, b])) }
    }
}
