//! The trunk that growth starts from, for a tree of height 1.

use glam::Vec3;

use super::Recipe;
use super::dice::{Dice, bearing};

/// From the root up, a step apart, and at least three. `high` is the top of the crown.
pub fn course(recipe: &Recipe, high: f32, dice: &mut Dice) -> Vec<Vec3> {
    let step = recipe.branches.step;
    let [lean, bend, kink] = [(); 3].map(|()| bearing(dice.between(0.0, 6.3)) * recipe.trunk.wander);
    let Some(drawn) = &recipe.drawn_trunk else {
        return Vec::from_iter((0..=((recipe.trunk.length * high / step) as usize).max(2)).map(|index| {
            let y = index as f32 * step;
            (lean * y + bend * 0.5 * (1.0 - (7.0 * y).cos()) + kink * 0.15 * (1.0 - (17.0 * y).cos())).with_y(y)
        }));
    };
    let (mut course, mut last, unit) = (vec![Vec3::ZERO], Vec3::ZERO, recipe.unit());
    for point in drawn.iter().map(|point| Vec3::from(*point) / unit) {
        while last.distance(point) >= step {
            last = last.move_towards(point, step);
            course.push(last);
        }
    }
    while course.len() < 3 {
        last.y += step;
        course.push(last);
    }
    course
}

/// The length of the trunk up to where it first reaches `height`.
pub fn length_up_to(recipe: &Recipe, course: &[Vec3], height: f32) -> f32 {
    match recipe.drawn_trunk {
        Some(_) => course.iter().take_while(|node| node.y < height).count() as f32 * recipe.branches.step,
        None => height,
    }
}

/// How far up the trunk a point is, and how far from it. Past its end, the trunk is taken to go straight on.
pub fn along_and_aside(recipe: &Recipe, course: &[Vec3], point: Vec3) -> [f32; 2] {
    if recipe.drawn_trunk.is_none() {
        return [point.y, point.with_y(0.0).length()];
    }
    let distances = course.iter().map(|node| node.distance_squared(point)).enumerate().skip(1);
    let nearest = distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1, |(index, _)| index);
    let (offset, heading) = (point - course[nearest], (course[nearest] - course[nearest - 1]).normalize_or(Vec3::Y));
    let along = nearest as f32 * recipe.branches.step + offset.dot(heading);
    [along, offset.reject_from_normalized(heading).length()]
}
