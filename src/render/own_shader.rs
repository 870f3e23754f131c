//! Shaders that are compiled while the program runs: those of effects, and of a library user's passes.

use anyhow::{Result, anyhow, bail};
use shaderc::ShaderKind;
use spirq::prelude::{AccessType, DescriptorType, ReflectConfig, Variable};

use super::shaders::INCLUDES;
use crate::gpu::{Shader, Slot, vk};
use crate::graph::Bindings;

/// GLSL for a pass of your own. `name` ends in its stage: `.vert`, `.tesc`, `.tese`, `.frag` or `.comp`. Its bindings
/// are in set 0, below [`Bindings::SLOTS`]. The shader is never freed, so compile each once.
pub fn compile_shader(name: &str, glsl: &str) -> Result<&'static Shader> {
    use vk::ShaderStageFlags as Stage;
    let (kind, stage) = match name.rsplit('.').next() {
        Some("vert") => (ShaderKind::Vertex, Stage::VERTEX),
        Some("tesc") => (ShaderKind::TessControl, Stage::TESSELLATION_CONTROL),
        Some("tese") => (ShaderKind::TessEvaluation, Stage::TESSELLATION_EVALUATION),
        Some("frag") => (ShaderKind::Fragment, Stage::FRAGMENT),
        Some("comp") => (ShaderKind::Compute, Stage::COMPUTE),
        _ => bail!("{name} names no stage; end it in .vert, .tesc, .tese, .frag or .comp"),
    };
    let spirv = spirv(name, glsl, kind)?;
    let slots = slots(name, &spirv)?.leak();
    let (name, spirv) = (name.to_owned().leak(), bytemuck::cast_slice(spirv.leak()));
    Ok(Box::leak(Box::new(Shader { name, stage, spirv, slots })))
}

/// `text` can include the `.glsl` files of `shaders/`.
pub(super) fn spirv(file: &str, text: &str, kind: ShaderKind) -> Result<Vec<u32>> {
    let include = |name: &str| {
        INCLUDES
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, text)| (*text).to_owned())
            .ok_or("there is no such file".into())
    };
    crate::glsl::module::compile(file, text, kind, include).map_err(|error| match error {
        // The later messages mostly follow from the first.
        shaderc::Error::CompilationError(_, messages) => anyhow!("{}", messages.lines().next().unwrap_or_default()),
        other => other.into(),
    })
}

fn slots(name: &str, spirv: &[u32]) -> Result<Vec<Slot>> {
    use vk::DescriptorType as Kind;
    let entries =
        ReflectConfig::new().spv(spirv).ref_all_rscs(true).reflect().map_err(|error| anyhow!("{name}: {error}"))?;
    let refusal = || {
        let most = Bindings::SLOTS;
        anyhow!("{name} declares what a pass cannot bind; use single buffers and images in set 0, below binding {most}")
    };
    let mut slots = Vec::new();
    for variable in entries.iter().flat_map(|entry| &entry.vars) {
        let (index, kind) = match variable {
            Variable::Descriptor { desc_bind, desc_ty, nbind: 1, .. }
                if desc_bind.set() == 0 && (desc_bind.bind() as usize) < Bindings::SLOTS =>
            {
                (desc_bind.bind(), desc_ty)
            }
            Variable::Descriptor { .. } | Variable::PushConstant { .. } => return Err(refusal()),
            _ => continue,
        };
        let (kind, access) = match kind {
            DescriptorType::UniformBuffer() => (Kind::UNIFORM_BUFFER, AccessType::ReadOnly),
            DescriptorType::CombinedImageSampler() => (Kind::COMBINED_IMAGE_SAMPLER, AccessType::ReadOnly),
            DescriptorType::StorageBuffer(access) => (Kind::STORAGE_BUFFER, *access),
            DescriptorType::StorageImage(access) => (Kind::STORAGE_IMAGE, *access),
            _ => return Err(refusal()),
        };
        slots.push(Slot { index, kind, written: access != AccessType::ReadOnly });
    }
    Ok(slots)
}
