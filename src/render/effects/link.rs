//! From an effect's file to shaders and the bytes of their parameters, with every mismatch between the two named.

use anyhow::{Context, Result, anyhow, bail, ensure};
use parking_lot::Mutex;
use spirq::prelude::{DescriptorType, ReflectConfig, Type, Variable};
use spirq::ty::ScalarType;

use crate::gpu::{Shader, Slot, vk};
use crate::render::own_shader;
use crate::render::shaders::{self, *};
use crate::world::effect::{Effect, Pass};

/// The most that every device allows a uniform block.
const MOST_PARAMETER_BYTES: usize = 16_384;

pub struct Linked {
    /// Of the pass and of its image.
    pub name: String,
    pub shader: Shader,
    pub parameters: Vec<f32>,
}

/// One for each pass. The frame graph takes names and shaders that last as long as the program, so each effect is
/// linked once and kept.
pub fn link(effect: &Effect) -> Result<&'static [Linked]> {
    static KEPT: Mutex<Vec<(Effect, &'static [Linked])>> = Mutex::new(Vec::new());
    let mut kept = KEPT.lock();
    if let Some((_, linked)) = kept.iter().find(|(known, _)| known == effect) {
        return Ok(linked);
    }
    let mut is_used = vec![false; effect.parameters.len()];
    let link = |pass: &Pass| {
        link_pass(effect, pass, &mut is_used).with_context(|| format!("{}: line {}", effect.file.display(), pass.line))
    };
    let linked = effect.passes.iter().map(link).collect::<Result<Vec<_>>>()?;
    if let Some((unused, _)) = effect.parameters.iter().zip(is_used).find(|(_, is_used)| !is_used) {
        bail!(
            "{}: line {}: no shader has a parameter {:?}; check its spelling",
            effect.file.display(),
            unused.line,
            unused.name
        );
    }
    kept.push((effect.clone(), linked.leak()));
    Ok(kept[kept.len() - 1].1)
}

fn link_pass(effect: &Effect, pass: &Pass, is_used: &mut [bool]) -> Result<Linked> {
    let (file, spirv) = (pass.shader.display().to_string(), spirv_of(pass)?);
    let entries = ReflectConfig::new()
        .spv(&spirv[..])
        .ref_all_rscs(true)
        .reflect()
        .map_err(|error| anyhow!("{file}: {error}"))?;
    let (mut slots, mut parameters) = (Vec::new(), Vec::new());
    for variable in entries.iter().flat_map(|entry| &entry.vars) {
        let (index, kind, contents) = match variable {
            Variable::Descriptor { desc_bind, desc_ty, ty, nbind: 1, .. } if desc_bind.set() == 0 => {
                (desc_bind.bind(), desc_ty, ty)
            }
            Variable::Input { name, .. } | Variable::Output { name, .. }
                if matches!(name.as_deref(), Some("uv" | "result")) =>
            {
                continue;
            }
            other => bail!("{file} declares {}, which an effect is not given", other.name().unwrap_or("something")),
        };
        let is_input = (SLOT_INPUTS..SLOT_INPUTS + pass.reads.len() as u32).contains(&index);
        let kind = match (index, kind, contents) {
            (SLOT_PARAMETERS, DescriptorType::UniformBuffer(), block) => {
                parameters = fill(effect, block, is_used).with_context(|| file.clone())?;
                vk::DescriptorType::UNIFORM_BUFFER
            }
            (SLOT_VIEW | SLOT_OUTDOORS | SLOT_LIGHT, DescriptorType::UniformBuffer(), _) => {
                vk::DescriptorType::UNIFORM_BUFFER
            }
            (_, _, Type::CombinedImageSampler(_))
                if (is_input || index == SLOT_NOISE) && is_plain_sampler(contents) =>
            {
                vk::DescriptorType::COMBINED_IMAGE_SAMPLER
            }
            _ => bail!(
                "{file} declares {}, which this pass does not give it; it reads {:?}, each a sampler2D from SLOT_INPUTS on",
                variable.name().filter(|name| !name.is_empty()).unwrap_or("a block"),
                pass.reads
            ),
        };
        ensure!(slots.iter().all(|slot: &Slot| slot.index != index), "{file} gives two things the same binding");
        slots.push(Slot { index, kind, written: false });
    }
    let name = format!("{}, {}", effect.file.file_stem().unwrap_or_default().display(), pass.writes);
    let (spirv, slots) = (bytemuck::cast_slice(spirv.leak()), slots.leak());
    Ok(Linked {
        name,
        shader: Shader { name: file.leak(), stage: vk::ShaderStageFlags::FRAGMENT, spirv, slots },
        parameters,
    })
}

fn spirv_of(Pass { shader, text, .. }: &Pass) -> Result<Vec<u32>> {
    let Some(text) = text else {
        let own = shaders::ALL.iter().find(|own| {
            own.name.starts_with("shaders/effects/") && own.name.strip_prefix("shaders/") == shader.to_str()
        });
        let own =
            own.with_context(|| format!("there is no file {shader:?}; shaders are named from where the effect lies"))?;
        return Ok(bytemuck::pod_collect_to_vec(own.spirv));
    };
    own_shader::spirv(&shader.display().to_string(), text, shaderc::ShaderKind::Fragment)
}

fn is_plain_sampler(kind: &Type) -> bool {
    let Type::CombinedImageSampler(sampler) = kind else { return false };
    let image = &sampler.sampled_image_ty;
    let is_float = matches!(image.scalar_ty, ScalarType::Float { .. });
    is_float
        && image.dim == spirq::spirv::Dim::Dim2D
        && !image.is_array
        && !image.is_multisampled
        && image.is_depth != Some(true)
}

/// Lays the effect's parameters out as `block` has them.
fn fill(effect: &Effect, block: &Type, is_used: &mut [bool]) -> Result<Vec<f32>> {
    let mut floats = Vec::new();
    for member in block.as_struct().iter().flat_map(|block| &block.members) {
        let (name, first) = (member.name.as_deref().unwrap_or_default(), member.offset.unwrap_or(0) / 4);
        let count = match &member.ty {
            Type::Scalar(ScalarType::Float { bits: 32 }) => 1,
            Type::Vector(vector) if vector.scalar_ty == (ScalarType::Float { bits: 32 }) => vector.nscalar as usize,
            _ => bail!("the parameter {name} must be a float, vec2, vec3 or vec4"),
        };
        let index = effect.parameters.iter().position(|given| given.name.replace('-', "_").eq_ignore_ascii_case(name));
        let index =
            index.with_context(|| format!("it has a parameter {name}; give that a value under [parameters]"))?;
        let given = &effect.parameters[index];
        ensure!(
            given.values.len() == count,
            "{name} takes {count} numbers, but line {} gives {}",
            given.line,
            given.values.len()
        );
        ensure!(
            4 * (first + count) <= MOST_PARAMETER_BYTES,
            "its parameters take more than {MOST_PARAMETER_BYTES} bytes"
        );
        floats.resize(floats.len().max((first + count).next_multiple_of(4)), 0.0);
        floats[first..first + count].copy_from_slice(&given.values);
        is_used[index] = true;
    }
    Ok(floats)
}
