//! Compiles `shaders/` to SPIR-V and writes `shaders.rs`, which embeds each module with the bindings it declares,
//! and repeats the constants of `shaders/common/constants.glsl` for Rust.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use shaderc::{CompileOptions, Compiler, EnvVersion, IncludeType, ResolvedInclude, ShaderKind, TargetEnv};
use spirq::prelude::{AccessType, DescriptorType, ReflectConfig, Variable};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROOT: &str = "shaders";

fn main() -> ExitCode {
    // Cargo watches a folder recursively, so this covers every include and every new file.
    println!("cargo::rerun-if-changed={ROOT}");
    let Err(error) = generate() else { return ExitCode::SUCCESS };
    error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
    // After the messages alone, the next build would go on with the shaders from before the mistake.
    ExitCode::FAILURE
}

fn generate() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let compiler = Compiler::new()?;
    let mut rust = constants(&fs::read_to_string(Path::new(ROOT).join("common/constants.glsl"))?);
    let mut names = Vec::new();
    for path in files_under(Path::new(ROOT))? {
        let Some((kind, stage)) = stage_of(&path) else { continue };
        let file = path.to_string_lossy().replace('\\', "/");
        let name = file[ROOT.len() + 1..].replace(['/', '.'], "_").to_uppercase();
        let source = fs::read_to_string(&path)?;
        let spirv = compiler.compile_into_spirv(&source, kind, &file, "main", Some(&options()?))?;
        fs::write(out.join(format!("{name}.spv")), spirv.as_binary_u8())?;
        writeln!(
            rust,
            "pub static {name}: Shader = Shader {{ name: {file:?}, stage: vk::ShaderStageFlags::{stage}, \
             spirv: include_bytes!(\"{name}.spv\"), slots: &[{}] }};",
            slots(spirv.as_binary()).map_err(|error| format!("{file}: {error}"))?
        )?;
        names.push(format!("&{name}"));
    }
    writeln!(rust, "#[cfg(test)] pub static ALL: &[&Shader] = &[{}];", names.join(", "))?;
    Ok(fs::write(out.join("shaders.rs"), rust)?)
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}

fn stage_of(path: &Path) -> Option<(ShaderKind, &'static str)> {
    Some(match path.extension()?.to_str()? {
        "vert" => (ShaderKind::Vertex, "VERTEX"),
        "tesc" => (ShaderKind::TessControl, "TESSELLATION_CONTROL"),
        "tese" => (ShaderKind::TessEvaluation, "TESSELLATION_EVALUATION"),
        "frag" => (ShaderKind::Fragment, "FRAGMENT"),
        "comp" => (ShaderKind::Compute, "COMPUTE"),
        _ => return None,
    })
}

/// Optimising is left to the driver, so that names and source lines survive for RenderDoc and for reflection.
fn options() -> Result<CompileOptions<'static>> {
    let mut options = CompileOptions::new()?;
    // Lavapipe under RenderDoc reports Vulkan 1.2, and we use nothing from SPIR-V 1.6.
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_2 as u32);
    options.set_generate_debug_info();
    options.set_warnings_as_errors();
    options.set_include_callback(|requested, _: IncludeType, _, _| {
        let resolved_name = format!("{ROOT}/{requested}");
        let content = fs::read_to_string(&resolved_name).map_err(|error| format!("{resolved_name}: {error}"))?;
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

/// Turns each line `const int NAME = VALUE;` or `const float NAME = VALUE;` into Rust.
fn constants(glsl: &str) -> String {
    let translate = |line: &str| {
        let (kind, rest) = line.strip_prefix("const ")?.split_once(' ')?;
        let (name, value) = rest.split_once(';')?.0.split_once(" = ")?;
        Some(format!("pub const {name}: {} = {value};\n", if kind == "float" { "f32" } else { "u32" }))
    };
    glsl.lines().filter_map(translate).collect()
}
