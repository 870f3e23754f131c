//! Every shader in a folder, with the bindings that it declares.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use shaderc::ShaderKind;
use spirq::prelude::{AccessType, DescriptorType, ReflectConfig, Variable};

use super::module;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub struct Compiled {
    /// Such as `shaders/sky/sky.frag`.
    pub file: String,
    pub spirv: Vec<u32>,
    pub slots: String,
}

pub fn compile_all(folder: &Path) -> Result<Vec<Compiled>> {
    let include = |name: &str| fs::read_to_string(folder.join(name)).map_err(|error| error.to_string());
    let mut compiled = Vec::new();
    for path in files_under(folder)? {
        let kind = match path.extension().and_then(|extension| extension.to_str()) {
            Some("vert") => ShaderKind::Vertex,
            Some("tesc") => ShaderKind::TessControl,
            Some("tese") => ShaderKind::TessEvaluation,
            Some("frag") => ShaderKind::Fragment,
            Some("comp") => ShaderKind::Compute,
            _ => continue,
        };
        let file = format!("shaders/{}", path.strip_prefix(folder)?.display()).replace('\\', "/");
        let spirv = module::compile(&file, &fs::read_to_string(&path)?, kind, include)?;
        let slots = slots(&spirv).map_err(|error| format!("{file}: {error}"))?;
        compiled.push(Compiled { file, spirv, slots });
    }
    Ok(compiled)
}

pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}

/// The declared descriptors, as Rust source. The used ones would lack a sampler that is only passed to a function.
fn slots(spirv: &[u32]) -> Result<String> {
    let mut rust = String::new();
    for variable in ReflectConfig::new().spv(spirv).ref_all_rscs(true).reflect()?.iter().flat_map(|entry| &entry.vars) {
        let Variable::Descriptor { desc_bind, desc_ty, name, .. } = variable else { continue };
        let (kind, access) = match desc_ty {
            DescriptorType::UniformBuffer() => ("UNIFORM_BUFFER", AccessType::ReadOnly),
            DescriptorType::CombinedImageSampler() => ("COMBINED_IMAGE_SAMPLER", AccessType::ReadOnly),
            DescriptorType::StorageBuffer(access) => ("STORAGE_BUFFER", *access),
            DescriptorType::StorageImage(access) => ("STORAGE_IMAGE", *access),
            other => return Err(format!("{name:?} is a {other:?}, which the frame graph cannot bind").into()),
        };
        let (index, written) = (desc_bind.bind(), access != AccessType::ReadOnly);
        write!(rust, "Slot {{ index: {index}, kind: vk::DescriptorType::{kind}, written: {written} }}, ")?;
    }
    Ok(rust)
}
