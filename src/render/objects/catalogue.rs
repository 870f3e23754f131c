//! How a population is drawn in one sort of view. Each kind has forms, from near to far; an object goes into the
//! buckets of each form that it takes, unless their gates are shut; and a part is a piece of geometry that is drawn for every object in a bucket.

use std::ops::Range;

use crate::gpu::Draw;
use crate::graph::Bindings;
use crate::render::layouts::{Form, Gate, Piece, Shape};
use crate::render::shaders::{CARDS_PER_DRAW, PART_CARDS, PART_PATCHES, PART_TRIANGLES};
use crate::world::population::{Extent, MAX_OBJECTS};

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum MadeOf {
    Triangles = PART_TRIANGLES,
    /// They have no indices.
    Patches = PART_PATCHES,
    /// The index buffer must begin with `card_indices`.
    Cards = PART_CARDS,
}

/// When in the frame a batch is drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Solid,
    /// What is see-through dims the scene behind it,
    Dim,
    /// and then adds its own colour to a target of its own.
    Glass,
}

/// Parts that share a pipeline and a material, and so a list of draws.
pub struct Batch {
    pub made_of: MadeOf,
    pub stage: Stage,
    /// The feature's own number for the pipeline.
    pub style: u32,
    pub bindings: Bindings,
    /// Each is a bucket, and the elements to draw for its objects.
    pub parts: Vec<(u32, Range<u32>)>,
}

impl Batch {
    pub fn solid(made_of: MadeOf, style: u32) -> Self {
        Self { made_of, stage: Stage::Solid, style, bindings: Bindings::default(), parts: Vec::new() }
    }
}

/// A bucket of a form, with the gates of which one must be open. It may have none.
pub type Gated = (u32, Vec<Gate>);

/// The size on the screen above which a form is taken, and the share of that size over which it fades in.
#[derive(Clone, Copy)]
pub struct Threshold {
    pub least_px: f32,
    pub fade: f32,
}

impl Threshold {
    /// Every object has reached it.
    pub const ALWAYS: Self = Self::sudden(1e-9);

    pub const fn sudden(least_px: f32) -> Self {
        Self { least_px, fade: 1e-6 }
    }
}

pub struct Catalogue {
    /// By kind.
    pub(super) shapes: Vec<Shape>,
    pub(super) forms: Vec<Form>,
    pub(super) pieces: Vec<Piece>,
    pub(super) gates: Vec<Gate>,
    pub(super) buckets: u32,
    pub(super) batches: Vec<Batch>,
    /// Every object that is smaller than this is a card of `far_batch`, or without one is not drawn at all.
    pub(super) far_px: f32,
    pub(super) far_batch: Option<usize>,
}

impl Catalogue {
    pub fn new(batches: Vec<Batch>) -> Self {
        let (shapes, forms, pieces, gates) = Default::default();
        Self { shapes, forms, pieces, gates, buckets: 0, batches, far_px: f32::INFINITY, far_batch: None }
    }

    /// A new bucket, with its parts: each a batch's number, and elements.
    pub fn bucket(&mut self, parts: impl IntoIterator<Item = (usize, Range<u32>)>) -> u32 {
        for (batch, elements) in parts.into_iter().filter(|(_, elements)| !elements.is_empty()) {
            self.batches[batch].parts.push((self.buckets, elements));
        }
        self.buckets += 1;
        self.buckets - 1
    }

    /// The bucket of a card that any kind may end with, down to no size at all.
    pub fn far_cards(&mut self, batch: usize) -> u32 {
        self.far_batch = Some(batch);
        self.bucket([(batch, 0..6)])
    }

    pub fn add_kind(
        &mut self,
        Extent { reach_m, low_m, high_m, size_m, nearer_m }: Extent,
        forms: Vec<(Threshold, Vec<Gated>)>,
    ) {
        let (last_near, _) = forms[forms.len() - 1 - usize::from(self.far_batch.is_some())];
        self.far_px = self.far_px.min(last_near.least_px);
        let first_form = self.forms.len() as u32;
        for (Threshold { least_px, fade }, buckets) in forms {
            let first_piece = self.pieces.len() as u32;
            for (bucket, gates) in buckets {
                let first_gate = self.gates.len() as u32;
                self.gates.extend(gates);
                self.pieces.push(Piece { bucket, first_entry: 0, first_gate, end_gate: self.gates.len() as u32 });
            }
            self.forms.push(Form { least_px, fade, first_piece, end_piece: self.pieces.len() as u32 });
        }
        self.shapes.push(Shape {
            reach_m,
            low_m,
            high_m,
            size_m,
            nearer_m,
            first_form,
            end_form: self.forms.len() as u32,
        });
    }

    pub(super) fn pieces_of(&self, form: &Form) -> &[Piece] {
        &self.pieces[form.first_piece as usize..form.end_piece as usize]
    }

    pub(super) fn forms_of(&self, shape: &Shape) -> &[Form] {
        &self.forms[shape.first_form as usize..shape.end_form as usize]
    }
}

impl MadeOf {
    pub(super) fn objects_per_draw(self, instancing: bool) -> u32 {
        match self {
            _ if !instancing => 1,
            Self::Cards => CARDS_PER_DRAW,
            _ => MAX_OBJECTS as u32,
        }
    }

    /// `shaders/objects/commands.comp` writes the same. Cards are not instances, which so small would leave most of
    /// the GPU's lanes idle: a card's vertices have its number times four.
    pub(super) fn draws(
        self,
        elements: &Range<u32>,
        entries: Range<u32>,
        instancing: bool,
    ) -> impl Iterator<Item = Draw> {
        let (most, end) = (self.objects_per_draw(instancing), entries.end);
        entries.step_by(most as usize).map(move |first| match (self, most.min(end - first)) {
            (Self::Cards, count) => {
                Draw { elements: 0..elements.end * count, instances: 0..1, vertex_offset: 4 * first as i32 }
            }
            (_, count) => Draw { elements: elements.clone(), instances: first..first + count, vertex_offset: 0 },
        })
    }
}

pub fn card_indices() -> Vec<u32> {
    (0..CARDS_PER_DRAW).flat_map(|card| [0, 2, 1, 1, 2, 3].map(|corner| 4 * card + corner)).collect()
}
