//! Timed runs along a camera path, and their statistics.

mod churn;
mod path;
mod presets;
mod results;
mod run;

pub use path::{DEFAULT_POSES, spread, tour};
pub use presets::Preset;
pub use results::{Conditions, Results, Setting, Skipped, Summary, compare, trace};
pub use run::{Run, Workload};
