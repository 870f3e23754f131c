//! The commands of one planned pass.

use std::ops::Range;

use crate::gpu::{Commands, Descriptor, Pipeline, Queries, vk};
use crate::graph::pass::{Bindings, DrawList, Draws, Pass, Work};
use crate::math::Rect;

pub fn counted(commands: &mut Commands, queries: Option<&Queries>, number: u32, body: impl FnOnce(&mut Commands)) {
    match queries {
        Some(queries) => queries.count(commands, number, body),
        None => body(commands),
    }
}

pub fn work(commands: &mut Commands, pass: &Pass) {
    match &pass.work {
        Work::Raster { colour, depth, lists } => {
            commands.rendering(colour.as_ref(), depth.as_ref(), false, |commands| {
                lists.iter().for_each(|whole| list(commands, pass, whole, 0..whole.draws.calls()))
            })
        }
        Work::Compute { pipeline, bindings, groups } => {
            bind(commands, pass, pipeline, bindings);
            commands.dispatch(*groups);
        }
        Work::Upload { image, parts, area } => {
            parts.iter().for_each(|(layer, mip, texels)| commands.copy_to_image(texels, image, *layer, *mip, *area))
        }
        Work::FillBuffer { source, target } => commands.copy_buffer(source, target),
        Work::ZeroBuffer(target) => commands.zero_buffer(target),
        Work::FillMips(image) => commands.fill_mips(image),
        Work::Download { image, layer, target } => {
            commands.copy_from_image(image, *layer, target);
            commands.hand_to_host(&target.buffer);
        }
        // Its barrier is all there is to it.
        Work::Present(_) => {}
    }
}

/// Some of a list's draws, inside its pass's rendering.
pub fn list(commands: &mut Commands, pass: &Pass, list: &DrawList, range: Range<usize>) {
    let target = pass.attachments().into_iter().flatten().next().expect("a rendering has an attachment");
    let area = list.area.unwrap_or(Rect::of_size(target.image.desc.size));
    if list.clear_depth && range.start == 0 {
        commands.clear_depth(area);
    }
    if !range.is_empty() {
        commands.labelled(&list.pipeline.name, |commands| {
            bind(commands, pass, &list.pipeline, &list.bindings);
            commands.set_area(area);
            match &list.draws {
                Draws::Listed(draws) => commands.draw(list.indices.as_ref(), &draws[range]),
                Draws::Indirect(draws) => commands.draw_indirect(list.indices.as_ref(), draws),
            }
        });
    }
}

fn bind(commands: &mut Commands, pass: &Pass, pipeline: &Pipeline, bindings: &Bindings) {
    let bindings = bindings.table();
    commands.bind(pipeline, |slot| match bindings.at(slot) {
        descriptor @ (Descriptor::Sampled(image, _) | Descriptor::Storage { image, .. }) => {
            (descriptor, pass.layout_of(image))
        }
        descriptor @ Descriptor::Buffer(_) => (descriptor, vk::ImageLayout::UNDEFINED),
    });
}
