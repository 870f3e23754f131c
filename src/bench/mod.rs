//! Timed runs along a camera path, and their statistics.

mod path;
mod run;
mod summary;

pub use path::{DEFAULT_POSES, spread, tour};
pub use run::Run;
pub use summary::{Summary, table};
