//! The commands of one planned pass.

use crate::gpu::{Commands, Descriptor, Pipeline, Queries, vk};
use crate::graph::pass::{Bindings, Pass, Work};

pub fn pass(commands: &mut Commands, pass: &Pass, measure: Option<(&Queries, u32)>) {
    let body = |commands: &mut Commands| {
        commands.barriers(pass.images.barriers(), pass.buffers.barriers());
        work(commands, pass);
    };
    commands.labelled(pass.name, |commands| match measure {
        Some((queries, number)) => queries.measure(commands, number, body),
        None => body(commands),
    });
}

fn work(commands: &mut Commands, pass: &Pass) {
    match &pass.work {
        Work::Raster { colour, depth, lists } => {
            commands.rendering(colour.as_ref(), depth.as_ref(), |commands, whole| {
                for list in lists {
                    let area = list.area.unwrap_or(whole);
                    if list.clear_depth {
                        commands.clear_depth(area);
                    }
                    if !list.draws.is_empty() {
                        bind(commands, pass, &list.pipeline, &list.bindings);
                        commands.set_area(area);
                        commands.draw(list.indices.as_ref(), &list.draws);
                    }
                }
            })
        }
        Work::Compute { pipeline, bindings, groups } => {
            bind(commands, pass, pipeline, bindings);
            commands.dispatch(*groups);
        }
        Work::Upload { image, parts } => {
            parts.iter().for_each(|(layer, mip, texels)| commands.copy_to_image(texels, image, *layer, *mip))
        }
        Work::FillBuffer { source, target } => commands.copy_buffer(source, target),
        Work::FillMips(image) => commands.fill_mips(image),
        Work::Download { image, layer, target } => {
            commands.copy_from_image(image, *layer, target);
            commands.hand_to_host(&target.buffer);
        }
        // Its barrier is all there is to it.
        Work::Present(_) => {}
    }
}

fn bind(commands: &mut Commands, pass: &Pass, pipeline: &Pipeline, bindings: &Bindings) {
    commands.bind(pipeline, |slot| match bindings.at(slot) {
        descriptor @ (Descriptor::Sampled(image, _) | Descriptor::Storage { image, .. }) => {
            (descriptor, pass.layout_of(image))
        }
        descriptor @ Descriptor::Buffer(_) => (descriptor, vk::ImageLayout::UNDEFINED),
    });
}
