//! Rectangles, boxes, frusta and seeded randomness.

mod bounds;
mod order;
mod random;
mod rect;

pub use bounds::{Aabb, Frustum};
pub(crate) use order::{greater, lesser};
pub use random::random;
pub(crate) use random::random_bits;
pub use rect::Rect;
