//! How a population is drawn in one sort of view. Each kind has forms, from near to far; an object goes into the
//! bucket of each form that it takes; and a part is a piece of geometry that is drawn for every object in a bucket.

use std::ops::Range;

use crate::gpu::Draw;
use crate::render::layouts::{Form, Shape};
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

/// Parts that share a pipeline, and so a list of draws.
pub struct Batch {
    pub made_of: MadeOf,
    /// Each is a bucket, and the elements to draw for its objects.
    pub parts: Vec<(u32, Range<u32>)>,
}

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
    pub(super) buckets: u32,
    pub(super) batches: Vec<Batch>,
    /// Every object that is smaller than this is a card of `far_batch`, or without one is not drawn at all.
    pub(super) far_px: f32,
    pub(super) far_batch: Option<usize>,
}

impl Catalogue {
    pub fn new(batches: impl IntoIterator<Item = MadeOf>) -> Self {
        let batches = batches.into_iter().map(|made_of| Batch { made_of, parts: Vec::new() }).collect();
        Self { shapes: Vec::new(), forms: Vec::new(), buckets: 0, batches, far_px: f32::INFINITY, far_batch: None }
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

    /// The next kind, with the bucket of each of its forms.
    pub fn add_kind(&mut self, Extent { reach_m, low_m, high_m, size_m }: Extent, forms: &[(Threshold, u32)]) {
        let first_form = self.forms.len() as u32;
        let form = |&(Threshold { least_px, fade }, bucket): &_| Form { least_px, fade, bucket, first_entry: 0 };
        self.forms.extend(forms.iter().map(form));
        self.shapes.push(Shape { reach_m, low_m, high_m, size_m, first_form, end_form: self.forms.len() as u32 });
        let (last_near, _) = forms[forms.len() - 1 - usize::from(self.far_batch.is_some())];
        self.far_px = self.far_px.min(last_near.least_px);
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
