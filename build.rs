//! Compiles `shaders/` to SPIR-V and writes `shaders.rs`, which embeds each module with the bindings it declares,
//! and repeats the constants of `shaders/common/constants.glsl` for Rust.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use folder::{Compiled, Result};

#[path = "src/glsl/folder.rs"]
mod folder;
#[path = "src/glsl/module.rs"]
mod module;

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
    let mut rust = constants(&fs::read_to_string(Path::new(ROOT).join("common/constants.glsl"))?);
    let (mut names, mut all_slots) = (Vec::new(), String::new());
    for Compiled { file, spirv, slots } in folder::compile_all(Path::new(ROOT))? {
        let stage = match &file[file.len() - 4..] {
            "vert" => "VERTEX",
            "tesc" => "TESSELLATION_CONTROL",
            "tese" => "TESSELLATION_EVALUATION",
            "frag" => "FRAGMENT",
            _ => "COMPUTE",
        };
        let name = file[ROOT.len() + 1..].replace(['/', '.'], "_").to_uppercase();
        fs::write(out.join(format!("{name}.spv")), Vec::from_iter(spirv.iter().flat_map(|word| word.to_le_bytes())))?;
        writeln!(
            rust,
            "pub static {name}: Shader = Shader {{ name: {file:?}, stage: vk::ShaderStageFlags::{stage}, \
             spirv: include_bytes!(\"{name}.spv\"), slots: &[{slots}] }};"
        )?;
        writeln!(all_slots, "{file} {slots}")?;
        names.push(format!("&{name}"));
    }
    fs::write(out.join("slots.txt"), all_slots)?;
    writeln!(rust, "pub static ALL: &[&Shader] = &[{}];", names.join(", "))?;
    writeln!(rust, "pub static INCLUDES: &[(&str, &str)] = &[{}];", includes()?)?;
    Ok(fs::write(out.join("shaders.rs"), rust)?)
}

/// The name and the text of every `.glsl` file, for users' effects to include.
fn includes() -> Result<String> {
    let mut rust = String::new();
    for file in folder::files_under(Path::new(ROOT))?.iter().filter(|file| file.extension() == Some("glsl".as_ref())) {
        let name = file.strip_prefix(ROOT)?.display().to_string().replace('\\', "/");
        write!(rust, "({name:?}, {:?}), ", fs::read_to_string(file)?)?;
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
