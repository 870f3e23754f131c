//! Rectangles, boxes and frusta.

mod bounds;
mod rect;

pub use bounds::{Aabb, Frustum};
pub use rect::Rect;
