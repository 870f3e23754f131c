//! Space colonisation (Runions, Lane and Prusinkiewicz 2007), for a tree of height 1.
//!
//! Each attraction point remembers its nearest node, so only new nodes are ever searched from: against the points
//! that pulled on their parent, however far those are, and against a grid of the points close by.

use anyhow::{Result, ensure};
use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::dice::Dice;
use super::recipe::{Branches, Recipe};
use super::trunk;

/// Within this many steps a node takes points from other branches.
const REACH_STEPS: f32 = 3.0;
/// Within this many steps a node uses a point up.
const KILL_STEPS: f32 = 1.1;
/// A node that has sprouted this often gives up its points, so growth always ends.
const MAX_SHOOTS: u8 = 8;
const MAX_NODES: usize = 500_000;
const MAX_ROUNDS: usize = 2_000;

/// Parents come before their children. The first node is on the ground and is its own parent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub position: Vec3,
    pub parent: usize,
}

/// How a tree grew.
pub struct Growth {
    /// In the order in which they grew.
    pub nodes: Vec<Node>,
    /// How many nodes there were after each round. The first is for the trunk, before any.
    pub counts: Vec<usize>,
    /// Each attraction point, and the round that used it up.
    pub points: Vec<(Vec3, usize)>,
}

struct Attractor {
    position: Vec3,
    nearest: usize,
    distance_squared: f32,
}

/// What the points of one node ask of it in one round.
#[derive(Clone, Copy)]
struct Pull {
    node: usize,
    sum: Vec3,
    count: f32,
    closest: Vec3,
}

struct Colony<'a> {
    recipe: &'a Recipe,
    dice: Dice,
    nodes: Vec<Node>,
    shoots: Vec<u8>,
    /// Where in this round's pulls a node is, if the pull there names it.
    slots: Vec<usize>,
    attractors: Vec<Attractor>,
    alive: Vec<usize>,
    grid: FxHashMap<IVec3, Vec<usize>>,
}

pub fn colonise(recipe: &Recipe, points: &[Vec3]) -> Result<Growth> {
    let mut colony = Colony::new(recipe, points);
    let mut counts = vec![colony.nodes.len()];
    let mut points = Vec::from_iter(colony.attractors.iter().map(|attractor| (attractor.position, 0)));
    for round in 1..=MAX_ROUNDS {
        if colony.alive.is_empty() {
            break;
        }
        colony.alive.iter().for_each(|&index| points[index].1 = round);
        colony.grow_one_step();
        counts.push(colony.nodes.len());
        ensure!(
            colony.nodes.len() <= MAX_NODES,
            "over {MAX_NODES} nodes: use fewer points or a longer `branches.step`"
        );
    }
    Ok(Growth { nodes: colony.nodes, counts, points })
}

impl Growth {
    /// How many nodes each of the first `count` carries, itself included.
    pub fn loads(&self, count: usize) -> Vec<u32> {
        let mut loads = vec![1; count];
        for (index, node) in self.nodes[..count].iter().enumerate().skip(1).rev() {
            loads[node.parent] += loads[index];
        }
        loads
    }
}

impl<'a> Colony<'a> {
    fn new(recipe: &'a Recipe, points: &[Vec3]) -> Self {
        let Branches { step, spacing, rise, .. } = recipe.branches;
        let mut dice = Dice::new(recipe.seed, "growth");
        let (low, high) = points.iter().fold((f32::MAX, 0f32), |(low, high), p| (low.min(p.y), high.max(p.y)));
        let course = trunk::course(recipe, high, &mut dice);
        let lowest_fork = trunk::length_up_to(recipe, &course, (low - 0.04).max(0.5 * low));
        let cell_of = |point: Vec3| (point / (REACH_STEPS * step)).floor().as_ivec3();
        // Neighbours in space become neighbours in memory.
        let mut points = points.to_vec();
        points.sort_by_cached_key(|&point| cell_of(point).to_array());
        let node = |(index, position): (usize, Vec3)| Node { position, parent: index.saturating_sub(1) };
        let nodes = Vec::from_iter(course.iter().copied().enumerate().map(node));
        let mut grid = FxHashMap::<_, Vec<_>>::default();
        let attractors = Vec::from_iter(points.into_iter().enumerate().map(|(index, position)| {
            grid.entry(cell_of(position)).or_default().push(index);
            // The truly nearest node would send every limb out level.
            let [along, aside] = trunk::along_and_aside(recipe, &course, position);
            let fork = (along - rise * aside).max(lowest_fork);
            let fork = lowest_fork + ((fork - lowest_fork) / spacing).round() * spacing;
            let nearest = ((fork / step) as usize).clamp(1, nodes.len() - 1);
            Attractor { position, nearest, distance_squared: position.distance_squared(nodes[nearest].position) }
        }));
        let (shoots, slots) = (vec![0; nodes.len()], vec![0; nodes.len()]);
        Self { recipe, dice, nodes, shoots, slots, alive: (0..attractors.len()).collect(), attractors, grid }
    }

    fn grow_one_step(&mut self) {
        let first_new = self.nodes.len();
        for pull in self.pulls() {
            self.sprout(pull);
        }
        for &index in &self.alive {
            let attractor = &mut self.attractors[index];
            let shoot = first_new + self.slots[attractor.nearest];
            attractor.offer(shoot, self.nodes[shoot].position);
        }
        for node in first_new..self.nodes.len() {
            self.claim_nearby(node);
        }
        let kill_squared = (KILL_STEPS * self.recipe.branches.step).powi(2);
        self.alive.retain(|&index| {
            let attractor = &self.attractors[index];
            attractor.distance_squared > kill_squared && self.shoots[attractor.nearest] < MAX_SHOOTS
        });
    }

    fn pulls(&mut self) -> Vec<Pull> {
        let mut pulls: Vec<Pull> = Vec::new();
        for &index in &self.alive {
            let Attractor { position, nearest: node, distance_squared } = self.attractors[index];
            let offset = position - self.nodes[node].position;
            if pulls.get(self.slots[node]).is_none_or(|pull| pull.node != node) {
                self.slots[node] = pulls.len();
                pulls.push(Pull { node, sum: Vec3::ZERO, count: 0.0, closest: offset });
            }
            let pull = &mut pulls[self.slots[node]];
            pull.sum += offset / distance_squared.sqrt().max(1e-9);
            pull.count += 1.0;
            if distance_squared < pull.closest.length_squared() {
                pull.closest = offset;
            }
        }
        pulls
    }

    fn sprout(&mut self, pull: Pull) {
        let (branches, from) = (&self.recipe.branches, self.nodes[pull.node]);
        // Points on opposite sides cancel out, and would hold the node between them for ever.
        let torn = pull.sum.length() < 0.6 * pull.count || self.shoots[pull.node] >= 2;
        let mut direction = if torn { pull.closest } else { pull.sum }.normalize_or(Vec3::Y);
        if self.shoots[pull.node] == 0 {
            let heading = (from.position - self.nodes[from.parent].position) / branches.step;
            let bias = 0.7 * heading + Vec3::Y * branches.tropism + self.dice.direction() * branches.crookedness;
            // A shoot that turned away from its points would be wasted.
            direction += bias - direction * bias.dot(direction).min(0.0);
        }
        let position = from.position + direction.normalize_or(Vec3::Y) * branches.step;
        self.shoots[pull.node] += 1;
        self.nodes.push(Node { position, parent: pull.node });
        self.shoots.push(0);
        self.slots.push(0);
    }

    fn claim_nearby(&mut self, node: usize) {
        let (position, step) = (self.nodes[node].position, self.recipe.branches.step);
        let centre = (position / (REACH_STEPS * step)).floor().as_ivec3();
        for offset in (0..27).map(|cell| IVec3::new(cell / 9, cell / 3 % 3, cell % 3) - 1) {
            let Some(cell) = self.grid.get_mut(&(centre + offset)) else { continue };
            cell.retain(|&index| {
                let attractor = &mut self.attractors[index];
                attractor.offer(node, position);
                attractor.distance_squared > (KILL_STEPS * step).powi(2)
            });
        }
    }
}

impl Attractor {
    fn offer(&mut self, node: usize, position: Vec3) {
        let distance_squared = self.position.distance_squared(position);
        if distance_squared < self.distance_squared {
            (self.nearest, self.distance_squared) = (node, distance_squared);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Species;

    #[test]
    fn branches_reach_every_point_even_of_opposite_clouds() {
        let (recipe, mut dice) = (Recipe::of(Species::Oak), Dice::new(0, "test"));
        let centres = [Vec3::new(0.7, 0.5, 0.0), Vec3::new(-0.7, 0.5, 0.0)];
        let points = Vec::from_iter((0..200).map(|index| centres[index % 2] + 0.1 * dice.direction()));
        let Growth { nodes, .. } = colonise(&recipe, &points).unwrap();
        for point in points {
            assert!(nodes.iter().any(|node| node.position.distance(point) < 2.0 * recipe.branches.step), "{point}");
        }
    }
}
