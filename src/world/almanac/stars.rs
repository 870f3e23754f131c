//! The stars that the naked eye sees.

use glam::Vec3;

use super::unit_vector;

const CATALOGUE: &str = include_str!("../../../assets/stars.csv");

/// An entry of the built-in catalogue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Star {
    /// In J2000 equatorial axes.
    pub direction: Vec3,
    /// Apparent: less is brighter.
    pub magnitude: f32,
    /// B-V.
    pub colour_index: f32,
}

/// The brightest come first.
pub fn stars() -> Vec<Star> {
    CATALOGUE.lines().filter_map(star).collect()
}

fn star(line: &str) -> Option<Star> {
    let mut cells = line.split(',');
    let mut number = || cells.next()?.parse::<f32>().ok();
    let direction = unit_vector(number()?.into(), number()?.into()).as_vec3();
    Some(Star { direction, magnitude: number()?, colour_index: number()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_a_star_and_sirius_leads() {
        let stars = stars();
        assert_eq!(stars.len(), CATALOGUE.lines().filter(|line| !line.starts_with('#')).skip(1).count());
        assert!(stars.len() > 2000 && stars.is_sorted_by_key(|star| star.magnitude));
        assert!(stars[0].direction.abs_diff_eq(unit_vector(101.287, -16.716).as_vec3(), 2e-4));
    }
}
