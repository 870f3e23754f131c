//! The wood as centre lines with radii: the grown nodes joined into branches, with roots.

use std::cmp::Reverse;
use std::f32::consts::TAU;

use glam::Vec3;

use super::Recipe;
use super::dice::{Dice, bearing};
use super::growth::{Growth, Node};

/// Deep enough that the downhill side of a trunk still meets a steep slope.
const ROOT_DEPTH_M: f32 = 1.0;
const ROOTS: usize = 5;
/// What is left up to 1 is for the leaves.
pub const TWIG_LOOSENESS: f32 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Knot {
    pub position: Vec3,
    pub radius: f32,
    pub looseness: f32,
    /// The length of wood from here to the farthest tip that it carries.
    pub to_tip: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// The first lies on the parent's centre line.
    pub knots: Vec<Knot>,
    pub parent: Option<usize>,
    pub is_root: bool,
}

/// A tree's branches as lines with thickness, from which its meshes are made.
#[derive(Clone, Debug, PartialEq)]
pub struct Skeleton {
    /// The trunk, then the others by how much they carry, so a parent comes before its children.
    pub(super) branches: Vec<Branch>,
}

impl Skeleton {
    /// About 1 high, and without roots.
    pub(super) fn of(recipe: &Recipe, growth: &Growth) -> Self {
        let (mut nodes, trunk_nodes, loads) =
            (growth.nodes.clone(), growth.counts[0], growth.loads(growth.nodes.len()));
        // The child that carries a branch on: the trunk's next node, or else the most laden.
        let mut heirs: Vec<Option<usize>> = vec![None; nodes.len()];
        for (index, node) in nodes.iter().enumerate().skip(1).rev() {
            if index < trunk_nodes || heirs[node.parent].is_none_or(|heir| loads[heir] < loads[index]) {
                heirs[node.parent] = Some(index);
            }
        }
        for index in 1..nodes.len() {
            let Some(heir) = heirs[index] else { continue };
            let between = nodes[nodes[index].parent].position.midpoint(nodes[heir].position);
            nodes[index].position = nodes[index].position.midpoint(between);
        }
        let knots = knots(recipe, &nodes, &loads, trunk_nodes);
        let mut starts = Vec::from_iter((0..nodes.len()).filter(|&index| heirs[nodes[index].parent] != Some(index)));
        starts.sort_by_key(|&start| Reverse(loads[start]));
        let mut owners = vec![0; nodes.len()];
        let branches = Vec::from_iter(starts.into_iter().enumerate().map(|(branch, start)| {
            let fork = (start > 0).then_some(nodes[start].parent);
            let base = fork.map(|fork| Knot { radius: 1.15 * knots[start].radius, ..knots[fork] });
            let chain = std::iter::successors(Some(start), |&node| heirs[node]).inspect(|&node| owners[node] = branch);
            let knots = base.into_iter().chain(chain.map(|node| knots[node])).collect();
            Branch { knots, parent: fork.map(|fork| owners[fork]), is_root: false }
        }));
        Self { branches }
    }

    /// How many steps of growth it holds.
    pub fn segments(&self) -> usize {
        self.branches.iter().map(|branch| branch.knots.len() - 1).sum()
    }

    pub(super) fn scale(&mut self, factor: f32) {
        for knot in self.branches.iter_mut().flat_map(|branch| &mut branch.knots) {
            knot.position *= factor;
            knot.radius *= factor;
            knot.to_tip *= factor;
        }
    }

    /// Flares the trunk and takes it under ground. The skeleton must be in metres by now.
    pub(super) fn take_root(&mut self, recipe: &Recipe) {
        let trunk = &mut self.branches[0].knots;
        let foot = trunk[0];
        for knot in trunk.iter_mut() {
            knot.radius *= 1.0 + recipe.trunk.flare * (-knot.position.y.max(0.0) / (2.0 * foot.radius)).exp();
        }
        let radius = trunk[0].radius * (1.0 + 0.6 * recipe.trunk.flare);
        trunk.insert(0, Knot { position: Vec3::NEG_Y * ROOT_DEPTH_M, radius, ..foot });
        let mut dice = Dice::new(recipe.seed, "roots");
        let roots = (0..ROOTS).map(|index| {
            let outward = bearing((index as f32 + dice.between(-0.25, 0.25)) * TAU / ROOTS as f32);
            let spread = (1.0 + recipe.trunk.flare) * dice.between(0.85, 1.15);
            // Out, up and girth, in trunk radii: a buttress that leans out of the trunk, levels off and dives.
            let path = [(0.0, 2.4, 0.5), (0.6, 0.7, 0.55), (1.25, -0.1, 0.42), (2.3, -0.7, 0.28), (3.3, -1.9, 0.1)];
            let mut knots = path.map(|(out, up, girth): (f32, f32, f32)| {
                let y = (up * foot.radius).max(-0.7 * ROOT_DEPTH_M);
                Knot { position: (outward * out * spread * foot.radius).with_y(y), radius: girth * foot.radius, ..foot }
            });
            knots[path.len() - 1].position.y = -ROOT_DEPTH_M;
            Branch { knots: knots.into(), parent: Some(0), is_root: true }
        });
        for parent in self.branches.iter_mut().filter_map(|branch| branch.parent.as_mut()) {
            *parent += if *parent > 0 { ROOTS } else { 0 };
        }
        self.branches.splice(1..1, roots);
    }
}

/// Radii follow the pipe model (Shinozaki et al. 1964), with a pipe for every node so that bare runs taper too.
fn knots(recipe: &Recipe, nodes: &[Node], loads: &[u32], trunk_nodes: usize) -> Vec<Knot> {
    let step = recipe.branches.step;
    let (mut from_trunk, mut to_tip) = (vec![0f32; nodes.len()], vec![0f32; nodes.len()]);
    for index in trunk_nodes..nodes.len() {
        from_trunk[index] = from_trunk[nodes[index].parent] + step;
    }
    for (index, node) in nodes.iter().enumerate().skip(1).rev() {
        to_tip[node.parent] = to_tip[node.parent].max(to_tip[index] + step);
    }
    let longest = from_trunk.iter().copied().fold(step, f32::max);
    Vec::from_iter(nodes.iter().enumerate().map(|(index, node)| {
        let share = (loads[index] as f32 / loads[0] as f32).powf(recipe.branches.pipe_exponent.recip());
        // The pipes of branches long since shed thicken the lower trunk.
        let taper = 1.0 - 0.4 * node.position.y.clamp(0.0, 1.0);
        let looseness = TWIG_LOOSENESS * (from_trunk[index] / longest).powf(1.5);
        Knot { position: node.position, radius: recipe.trunk.radius * share * taper, looseness, to_tip: to_tip[index] }
    }))
}

/// Merges runs that stay within `tolerance` of a straight taper (Douglas and Peucker 1973). Unlike a test of the
/// angle at each knot, this keeps a slow bend.
pub fn simplify(knots: &[Knot], tolerance: f32) -> Vec<Knot> {
    let mut kept = vec![knots[0]];
    let mut runs = vec![(0, knots.len() - 1)];
    while let Some((first, last)) = runs.pop() {
        let errors = (first + 1..last).map(|index| {
            let (knot, merged) = (knots[index], nearest_between(knots[first], knots[last], knots[index].position));
            // A wrong girth shows more than a wrong course.
            (index, knot.position.distance(merged.position) + 3.0 * (knot.radius - merged.radius).abs())
        });
        match errors.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((worst, error)) if error > tolerance => runs.extend([(worst, last), (first, worst)]),
            _ => kept.push(knots[last]),
        }
    }
    kept
}

pub fn nearest_between(a: Knot, b: Knot, point: Vec3) -> Knot {
    let run = b.position - a.position;
    a.lerp(b, ((point - a.position).dot(run) / run.length_squared().max(1e-12)).clamp(0.0, 1.0))
}

impl Knot {
    pub fn lerp(self, other: Self, share: f32) -> Self {
        let mix = |a: f32, b: f32| a + (b - a) * share;
        Self {
            position: self.position.lerp(other.position, share),
            radius: mix(self.radius, other.radius),
            looseness: mix(self.looseness, other.looseness),
            to_tip: mix(self.to_tip, other.to_tip),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn straight_runs_merge_and_slow_bends_stay() {
        let knot = |position| Knot { position, radius: 0.1, looseness: 0.0, to_tip: 0.0 };
        let line = Vec::from_iter((0..200).map(|index| knot(Vec3::ONE * index as f32)));
        assert_eq!(simplify(&line, 0.01).len(), 2);
        let arc = Vec::from_iter((0..200).map(|index| knot(bearing(index as f32 * 0.005) * 10.0)));
        let kept = simplify(&arc, 0.05);
        assert!(kept.len() < 12);
        assert!(kept.windows(2).all(|pair| pair[0].position.midpoint(pair[1].position).length() > 9.949));
    }
}
