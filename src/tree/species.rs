//! The built-in kinds of tree.

use serde::{Deserialize, Serialize};

/// The built-in trees, each with its own bark, leaves and default recipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Species {
    /// Broad and spreading
    Oak,
    /// A narrow cone of needles
    Spruce,
    /// Slender, with white bark
    Birch,
    /// Needles on a tall, bare trunk
    Pine,
}
