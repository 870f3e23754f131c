//! One shader, from its text to SPIR-V.

use shaderc::{CompileOptions, Compiler, EnvVersion, IncludeType, ResolvedInclude, ShaderKind, TargetEnv};

/// `include` gives the text of a file that is named from the top of `shaders/`. Optimising is left to the driver, so
/// that names and source lines survive for RenderDoc and for reflection.
pub fn compile(
    file: &str,
    text: &str,
    kind: ShaderKind,
    include: impl Fn(&str) -> Result<String, String>,
) -> shaderc::Result<Vec<u32>> {
    let mut options = CompileOptions::new()?;
    // Lavapipe under RenderDoc reports Vulkan 1.2, and we use nothing from SPIR-V 1.6.
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_2 as u32);
    options.set_generate_debug_info();
    options.set_warnings_as_errors();
    options.set_include_callback(|requested, _: IncludeType, _, _| {
        let resolved_name = format!("shaders/{requested}");
        let content = include(requested).map_err(|error| format!("{resolved_name}: {error}"))?;
        Ok(ResolvedInclude { resolved_name, content })
    });
    Ok(Compiler::new()?.compile_into_spirv(text, kind, file, "main", Some(&options))?.as_binary().to_vec())
}
