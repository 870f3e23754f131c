//! Culling on the CPU. Far stands are taken or left whole, so the work follows what is near, and hardly the size of the
//! population. The objects of near stands are shared out among the threads.

use std::ops::Range;

use glam::{Mat3A, Vec3A, Vec4Swizzles};

use super::Catalogue;
use crate::gpu::Draw;
use crate::graph::Graph;
use crate::math::greater;
use crate::render::layouts::{self, Piece, Shape};
use crate::render::shaders::{FIRST_UNLISTED, OBJECT_BITS, SHARE_BITS};
use crate::render::view::View;
use crate::world::Object;
use crate::world::population::Stand;

/// A far stand that spans less than this angle, in radians, is not worth culling in parts.
const WHOLE_STAND_ANGLE: f64 = 0.2;
/// Fewer stands than this are culled sooner than another thread wakes.
const LEAST_SHARE: usize = 96;
/// So many objects are all measured before any is sorted, so that no mispredicted branch waits for a division.
const BATCH: usize = 32;
const WHOLE_SHARE: u32 = (1 << SHARE_BITS) - 1;
/// The entry for all of the first object.
pub const FIRST_OBJECT: u32 = entry(0, 0..WHOLE_SHARE);

/// An entry for a list of chosen objects.
const fn entry(object: usize, share: Range<u32>) -> u32 {
    object as u32 | (share.start | share.end << SHARE_BITS) << OBJECT_BITS
}

/// The chosen objects, bucket after bucket, and each batch's draws.
pub fn cull(
    graph: &Graph,
    catalogue: &Catalogue,
    (objects, all): (&[Object], &Stand),
    view: &View,
    instancing: bool,
) -> (Vec<u32>, Vec<Vec<Draw>>) {
    let mut stands = Stands { catalogue, view, near: Vec::new(), far: Vec::new() };
    stands.visit(all, false);
    let uniform = view.uniform();
    let shares = graph.cull_in_shares(&stands.near, LEAST_SHARE, |near| {
        let mut choices = Vec::with_capacity(near.iter().map(|(range, _)| range.len()).sum());
        for (range, is_inside) in near {
            for (first, batch) in range.clone().step_by(BATCH).zip(objects[range.clone()].chunks(BATCH)) {
                choose(catalogue, &uniform, (first, batch), *is_inside, &mut choices);
            }
        }
        choices
    });
    sorted(catalogue, &shares, &stands.far, instancing)
}

/// Likewise, for objects that have been culled and measured: each is a number, a kind and a size on the screen.
pub fn of_sizes(
    catalogue: &Catalogue,
    sizes: impl Iterator<Item = (usize, u32, f32)>,
    instancing: bool,
) -> Option<(Vec<u32>, Vec<Vec<Draw>>)> {
    let mut choices = Vec::new();
    for (number, kind, size_px) in sizes {
        let add = |piece: &Piece, share| choices.push((piece.bucket, entry(number, share)));
        share_out(catalogue, &catalogue.shapes[kind as usize], size_px, add);
    }
    (!choices.is_empty()).then(|| sorted(catalogue, &[choices], &[], instancing))
}

/// `shares` hold buckets with their entries, and `far` the runs of objects that are in none.
fn sorted(
    catalogue: &Catalogue,
    shares: &[Vec<(u32, u32)>],
    far: &[Range<usize>],
    instancing: bool,
) -> (Vec<u32>, Vec<Vec<Draw>>) {
    // A counting sort, which keeps each bucket's objects in their order from near to far.
    let mut buckets = vec![0..0; catalogue.buckets as usize];
    shares.iter().flatten().for_each(|(bucket, _)| buckets[*bucket as usize].end += 1);
    let mut total = 0;
    for bucket in &mut buckets {
        (*bucket, total) = (total..total, total + bucket.end);
    }
    let mut chosen = vec![0; total as usize];
    for &(bucket, entry) in shares.iter().flatten() {
        let end = &mut buckets[bucket as usize].end;
        (chosen[*end as usize], *end) = (entry, *end + 1);
    }

    let draws = catalogue.batches.iter().enumerate().map(|(number, batch)| {
        let mut draws = Vec::new();
        for (bucket, elements) in &batch.parts {
            draws.extend(batch.made_of.draws(elements, buckets[*bucket as usize].clone(), instancing));
            for run in far.iter().filter(|_| catalogue.far_batch == Some(number)) {
                let unlisted = FIRST_UNLISTED + run.start as u32..FIRST_UNLISTED + run.end as u32;
                draws.extend(batch.made_of.draws(elements, unlisted, instancing));
            }
        }
        draws
    });
    (chosen, draws.collect())
}

/// The objects of the stands that a view sees, nearest first.
struct Stands<'a> {
    catalogue: &'a Catalogue,
    view: &'a View,
    /// With whether they are all within the view.
    near: Vec<(Range<usize>, bool)>,
    far: Vec<Range<usize>>,
}

impl Stands<'_> {
    fn visit(&mut self, stand: &Stand, is_inside: bool) {
        let Self { catalogue, view, .. } = *self;
        let distance_m = stand.bounds.distance_to(view.eye);
        let is_far = f64::from(stand.largest_m) < f64::from(catalogue.far_px) * view.detail.footprint_m(distance_m);
        if (is_far && catalogue.far_batch.is_none()) || !(is_inside || view.sees(&stand.bounds)) {
            return;
        }
        let is_inside = is_inside || view.contains(&stand.bounds);
        let is_whole = is_far && (is_inside || stand.bounds.size().max_element() < WHOLE_STAND_ANGLE * distance_m);
        if let Some([a, b]) = stand.halves.as_deref().filter(|_| !is_whole) {
            let [to_a, to_b] = [a, b].map(|half| half.bounds.centre().distance_squared(view.eye));
            let halves = if to_a < to_b { [a, b] } else { [b, a] };
            return halves.into_iter().for_each(|half| self.visit(half, is_inside));
        }
        match self.far.last_mut() {
            _ if !is_far => self.near.push((stand.objects.clone(), is_inside)),
            Some(last) if last.end == stand.objects.start => last.end = stand.objects.end,
            Some(last) if last.start == stand.objects.end => last.start = stand.objects.start,
            _ => self.far.push(stand.objects.clone()),
        }
    }
}

/// Adds a bucket and an entry for each form that each object takes, as `shaders/objects/cull.comp` does.
fn choose(
    catalogue: &Catalogue,
    view: &layouts::View,
    (first, objects): (usize, &[Object]),
    is_inside: bool,
    choices: &mut Vec<(u32, u32)>,
) {
    let mut sizes_px = [0.0; BATCH];
    for (size_px, object) in sizes_px.iter_mut().zip(objects) {
        let (shape, origin) = (&catalogue.shapes[object.kind as usize], origin_of(object, view));
        let low = origin + object.scale * Vec3A::new(-shape.reach_m, shape.low_m, -shape.reach_m);
        let high = origin + object.scale * Vec3A::new(shape.reach_m, shape.high_m, shape.reach_m);
        if is_inside || in_view(view, low, high) {
            let distance_m = greater(low.midpoint(high).length() - object.scale * shape.nearer_m, 1e-6);
            *size_px = object.scale * shape.size_m / greater(view.least_footprint_m, view.footprint_per_m * distance_m);
        }
    }
    for ((number, object), size_px) in (first..).zip(objects).zip(sizes_px) {
        let mut approach = None;
        share_out(catalogue, &catalogue.shapes[object.kind as usize], size_px, |piece, share| {
            let gates = &catalogue.gates[piece.first_gate as usize..piece.end_gate as usize];
            let is_open =
                |gate| approach.get_or_insert_with(|| Approach::to(object, view)).opens(gate, view, is_inside);
            if gates.is_empty() || gates.iter().any(is_open) {
                choices.push((piece.bucket, entry(number, share)));
            }
        });
    }
}

fn origin_of(object: &Object, view: &layouts::View) -> Vec3A {
    Vec3A::from(object.position - view.eye_m - view.eye_rest_m)
}

/// Gives each piece of the forms that suit `size_px` its share of the pixels.
fn share_out(catalogue: &Catalogue, shape: &Shape, size_px: f32, mut give: impl FnMut(&Piece, Range<u32>)) {
    let mut from = 0;
    for form in catalogue.forms_of(shape).iter().filter(|form| size_px > form.least_px) {
        let to = match size_px >= form.least_px * (1.0 + 2.0 * form.fade) {
            true => WHOLE_SHARE,
            false => (((size_px / form.least_px - 1.0) / form.fade).min(1.0) * WHOLE_SHARE as f32) as u32,
        };
        if to > from {
            catalogue.pieces_of(form).iter().for_each(|piece| give(piece, from..to));
            from = to;
        }
        if from == WHOLE_SHARE {
            break;
        }
    }
}

fn in_view(view: &layouts::View, low: Vec3A, high: Vec3A) -> bool {
    view.planes.iter().all(|plane| {
        let normal = Vec3A::from(plane.xyz());
        normal.dot(Vec3A::select(normal.cmpgt(Vec3A::ZERO), high, low)) + plane.w >= 0.0
    })
}

/// What all of an object's gates are tested with.
struct Approach {
    turn: Mat3A,
    scale: f32,
    /// From the eye, in the kind's own space.
    origin: Vec3A,
}

impl Approach {
    /// Inlined, its sine and cosine would be hoisted, and paid for by the many objects that have no gates.
    #[inline(never)]
    fn to(object: &Object, view: &layouts::View) -> Self {
        let turn = Mat3A::from_rotation_y(object.yaw_degrees.to_radians());
        Self { turn, scale: object.scale, origin: turn.transpose() * origin_of(object, view) / object.scale }
    }

    /// If the whole object `is_inside` the view, so is every gate.
    fn opens(&self, gate: &layouts::Gate, view: &layouts::View, is_inside: bool) -> bool {
        let (from_eye, axis) = (Vec3A::from(gate.centre) + self.origin, Vec3A::from(gate.axis));
        if gate.is_room != 0 {
            return from_eye.abs().cmple(axis).all();
        }
        let (centre, radius_m) = (self.scale * (self.turn * from_eye), self.scale * gate.radius_m);
        from_eye.dot(axis) < gate.sine * from_eye.length() + gate.slack_m
            && (is_inside || in_view(view, centre - radius_m, centre + radius_m))
    }
}
