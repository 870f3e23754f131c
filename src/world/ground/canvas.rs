//! Stamps things into a material.
