//! Every change to a world is an [`Edit`], and applying one gives its inverse.

mod thing;

pub use thing::{Change, Thing};
