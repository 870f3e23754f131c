//! Rectangles, boxes, frusta and seeded randomness.

mod bounds;
mod random;
mod rect;

pub use bounds::{Aabb, Frustum};
pub use random::random;
pub use rect::Rect;
