//! Compiles the GLSL in `shaders/`. `build.rs` uses it, and so does the `live-shaders` feature.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use shaderc::{CompileOptions, Compiler, EnvVersion, IncludeType, ResolvedInclude, ShaderKind, TargetEnv};
use spirq::prelude::{AccessType, DescriptorType, ReflectConfig, Variable};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub struct Compiled {
    /// Such as `shaders/sky/sky.frag`.
    pub file: String,
    pub spirv: Vec<u32>,
    pub slots: String,
}

pub fn compile_all(folder: &Path) -> Result<Vec<Compiled>> {
    let (compiler, options, mut compiled) = (Compiler::new()?, options(folder)?, Vec::new());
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
        let spirv = compiler.compile_into_spirv(&fs::read_to_string(&path)?, kind, &file, "main", Some(&options))?;
        let slots = slots(spirv.as_binary()).map_err(|error| format!("{file}: {error}"))?;
        compiled.push(Compiled { file, spirv: spirv.as_binary().to_vec(), slots });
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

/// Optimising is left to the driver, so that names and source lines survive for RenderDoc and for reflection.
fn options(folder: &Path) -> Result<CompileOptions<'_>> {
    let mut options = CompileOptions::new()?;
    // Lavapipe under RenderDoc reports Vulkan 1.2, and we use nothing from SPIR-V 1.6.
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_2 as u32);
    options.set_generate_debug_info();
    options.set_warnings_as_errors();
    options.set_include_callback(|requested, _: IncludeType, _, _| {
        let resolved_name = format!("shaders/{requested}");
        let content =
            fs::read_to_string(folder.join(requested)).map_err(|error| format!("{resolved_name}: {error}"))?;
        Ok(ResolvedInclude { resolved_name, content })
    });
    Ok(options)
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
