//! The tools that change a world, and their history.
