//! The workshop's undo: whole recipes.

use crate::tree::Recipe;

const MAX_STEPS: usize = 200;
/// Painted points in all steps together: 48 MB.
const MAX_KEPT_POINTS: usize = 4_000_000;

pub(super) struct History {
    steps: Vec<Recipe>,
    now: usize,
}

impl History {
    pub fn new(recipe: &Recipe) -> Self {
        Self { steps: vec![recipe.clone()], now: 0 }
    }

    /// Makes a step of whatever has changed.
    pub fn note(&mut self, recipe: &Recipe) {
        if self.steps[self.now] == *recipe {
            return;
        }
        self.steps.truncate(self.now + 1);
        self.steps.push(recipe.clone());
        let points = |step: &Recipe| step.painted_points.as_ref().map_or(0, Vec::len);
        let is_long =
            |steps: &[Recipe]| steps.len() > MAX_STEPS || steps.iter().map(points).sum::<usize>() > MAX_KEPT_POINTS;
        while self.steps.len() > 1 && is_long(&self.steps) {
            self.steps.remove(0);
        }
        self.now = self.steps.len() - 1;
    }

    /// -1 is an undo, and 1 a redo.
    pub fn can_go(&self, by: isize) -> bool {
        self.now.checked_add_signed(by).is_some_and(|step| step < self.steps.len())
    }

    pub fn go(&mut self, by: isize, recipe: &mut Recipe) {
        self.note(recipe);
        if self.can_go(by) {
            self.now = self.now.wrapping_add_signed(by);
            recipe.clone_from(&self.steps[self.now]);
        }
    }
}
