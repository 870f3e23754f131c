//! The tools that change a world, and their history.

mod brush;
pub mod bulk;
mod coat;
mod earthworks;
mod erosion;
mod field;
mod fill;
pub(crate) mod minimap;
mod noise;
mod planting;
#[cfg(feature = "script")]
mod press;
mod sculpt;
mod session;
mod stroke;
#[cfg(test)]
mod tests;
pub(crate) mod thumbnail;
pub(crate) mod workshop;

pub use brush::Brush;
pub use earthworks::{Road, ramp, ramp_edit};
pub use fill::fill;
pub use noise::Noise;
#[cfg(feature = "script")]
pub(crate) use press::Press;
pub use session::{HISTORY_BYTES, Session};
pub use stroke::{Action, Kind, Stroke};
