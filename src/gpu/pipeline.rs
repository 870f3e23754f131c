//! Pipelines. Their layouts come from what `build.rs` found in the shaders: one set of push descriptors.

use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Result, ensure};
use ash::vk;

use super::Device;
use super::image::sample_count;
use super::owned::Owned;

/// The push descriptors that every device has, and many have no more.
const MOST_SLOTS: usize = 32;

/// A SPIR-V module: embedded in the binary, or compiled while it runs.
pub struct Shader {
    /// Its source file, for messages and labels.
    pub name: &'static str,
    /// Exactly one.
    pub stage: vk::ShaderStageFlags,
    /// Its entry point is `main`.
    pub spirv: &'static [u8],
    /// Every binding that it declares.
    pub slots: &'static [Slot],
}

/// A descriptor binding that a shader uses.
#[derive(Clone, Copy)]
pub struct Slot {
    /// Its `binding`, in set 0.
    pub index: u32,
    /// A uniform or storage buffer, a sampled image or a storage image.
    pub kind: vk::DescriptorType,
    /// Whether the shader may write to it, so that later passes must wait.
    pub written: bool,
}

/// Depth is reversed everywhere: greater is nearer.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum DepthTest {
    /// What is at least as near passes, and leaves its depth.
    #[default]
    Write,
    /// The same test, leaving the depth as it was.
    ReadOnly,
    /// What lies before the near plane is flattened onto it, not clipped.
    WriteClamped,
    /// Whatever is there.
    Replace,
}

/// How a fragment's colour joins what is in the target.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Blend {
    /// Overwrites it.
    #[default]
    Replace,
    /// Sums the two.
    Add,
    /// Of a colour that is multiplied by its alpha already.
    Over,
    /// Multiplies all that is there by one minus its alpha.
    Dim,
    /// Adds as much as the alpha that is there leaves room for.
    Under,
}

/// Vertices come from storage buffers or from their index. With tessellation stages, each vertex is a patch.
#[derive(Clone, Copy, Default)]
pub struct RasterDesc<'a> {
    /// One for each stage.
    pub shaders: &'a [&'static Shader],
    /// The specialization constants, by id.
    pub constants: &'a [u32],
    /// The target's format, if there is a colour target.
    pub colour: Option<(vk::Format, Blend)>,
    /// Likewise for depth.
    pub depth: Option<(vk::Format, DepthTest)>,
    /// Front faces are anticlockwise on the screen.
    pub cull: vk::CullModeFlags,
    /// Draws only the triangles' edges.
    pub wireframe: bool,
    /// Brings a surface nearer by what its depth changes over this many pixels.
    pub slope_bias: f32,
    /// For targets with four samples a pixel.
    pub is_multisampled: bool,
}

/// Shaders and their state, compiled. Making one is slow, so keep it from frame to frame.
pub struct Pipeline {
    /// For labels and messages.
    pub name: String,
    /// Each slot once, with the stages that use it.
    pub slots: Vec<(Slot, vk::ShaderStageFlags)>,
    pub(super) bind_point: vk::PipelineBindPoint,
    pub(super) handle: Owned<vk::Pipeline>,
    pub(super) layout: Owned<vk::PipelineLayout>,
    _set_layout: Owned<vk::DescriptorSetLayout>,
}

impl Pipeline {
    /// It takes its name from `shader`.
    pub fn compute(device: &Arc<Device>, shader: &'static Shader) -> Result<Arc<Self>> {
        Self::specialised(device, shader, &[])
    }

    /// A compute pipeline with specialization constants, by id.
    pub fn specialised(device: &Arc<Device>, shader: &'static Shader, constants: &[u32]) -> Result<Arc<Self>> {
        Self::new(device, shader.name, &[shader], constants, vk::PipelineBindPoint::COMPUTE, |stages, layout| {
            let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
            // SAFETY: the layout was made from this shader's own bindings.
            unsafe { device.raw.create_compute_pipelines(device.pipeline_cache.raw, &[info], None) }
        })
    }

    /// For triangle lists or patches. The viewport is set by each list of draws.
    pub fn raster(device: &Arc<Device>, name: &str, desc: &RasterDesc) -> Result<Arc<Self>> {
        let tessellates = desc.shaders.iter().any(|shader| shader.stage == vk::ShaderStageFlags::TESSELLATION_CONTROL);
        let topology =
            if tessellates { vk::PrimitiveTopology::PATCH_LIST } else { vk::PrimitiveTopology::TRIANGLE_LIST };
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(1);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let test = desc.depth.map(|(_, test)| test);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .depth_clamp_enable(test == Some(DepthTest::WriteClamped))
            .polygon_mode(if desc.wireframe { vk::PolygonMode::LINE } else { vk::PolygonMode::FILL })
            .cull_mode(desc.cull)
            .depth_bias_enable(desc.slope_bias != 0.0)
            .depth_bias_constant_factor(if desc.wireframe { 16.0 } else { 0.0 })
            .depth_bias_slope_factor(desc.slope_bias)
            .line_width(1.0);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(sample_count(desc.is_multisampled));
        let compare =
            if test == Some(DepthTest::Replace) { vk::CompareOp::ALWAYS } else { vk::CompareOp::GREATER_OR_EQUAL };
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(test.is_some())
            .depth_write_enable(test.is_some_and(|test| test != DepthTest::ReadOnly))
            .depth_compare_op(compare);
        let (formats, blends): (Vec<_>, Vec<_>) = desc.colour.iter().map(|&(f, blend)| (f, blend_state(blend))).unzip();
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(desc.depth.map_or(vk::Format::UNDEFINED, |(format, _)| format));
        Self::new(device, name, desc.shaders, desc.constants, vk::PipelineBindPoint::GRAPHICS, |stages, layout| {
            let info = vk::GraphicsPipelineCreateInfo::default()
                .stages(stages)
                .vertex_input_state(&vertex_input)
                .input_assembly_state(&assembly)
                .tessellation_state(&tessellation)
                .viewport_state(&viewport)
                .rasterization_state(&rasterization)
                .multisample_state(&multisample)
                .depth_stencil_state(&depth)
                .color_blend_state(&blend)
                .dynamic_state(&dynamic)
                .layout(layout)
                .push_next(&mut rendering);
            // SAFETY: the layout was made from these shaders' own bindings, and the features used are enabled.
            unsafe { device.raw.create_graphics_pipelines(device.pipeline_cache.raw, &[info], None) }
        })
    }

    fn new(
        device: &Arc<Device>,
        name: &str,
        shaders: &[&Shader],
        constants: &[u32],
        bind_point: vk::PipelineBindPoint,
        create: impl FnOnce(&[vk::PipelineShaderStageCreateInfo], vk::PipelineLayout) -> Created,
    ) -> Result<Arc<Self>> {
        let slots = merged_slots(shaders);
        check_limits(device, name, &slots)?;
        let (set_layout, layout) = layouts(device, name, &slots)?;
        let modules = shaders.iter().map(|shader| module(device, shader)).collect::<Result<Vec<_>>>()?;
        let entry = |id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 };
        let entries = Vec::from_iter((0..constants.len() as u32).map(entry));
        let specialization =
            vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::cast_slice(constants));
        let stage = |(shader, module): (&&Shader, &Owned<vk::ShaderModule>)| {
            let info = vk::PipelineShaderStageCreateInfo::default().stage(shader.stage).module(module.raw);
            info.name(c"main").specialization_info(&specialization)
        };
        let stages = Vec::from_iter(shaders.iter().zip(&modules).map(stage));
        let created = create(&stages, layout.raw).map(|pipelines| pipelines[0]).map_err(|(_, error)| error);
        let handle = Owned::new(device, name, created, ash::Device::destroy_pipeline)?;
        Ok(Arc::new(Self { name: name.to_owned(), slots, bind_point, handle, layout, _set_layout: set_layout }))
    }
}

/// Pipelines that are made when a frame first needs them.
pub struct Variants<K>(Vec<(K, Arc<Pipeline>)>);

impl<K> Default for Variants<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: PartialEq> Variants<K> {
    /// The one for `key`, which `make` makes the first time.
    pub fn get(&mut self, key: K, make: impl FnOnce() -> Result<Arc<Pipeline>>) -> Result<Arc<Pipeline>> {
        match self.0.iter().find(|(known, _)| *known == key) {
            Some((_, pipeline)) => Ok(pipeline.clone()),
            None => make().inspect(|pipeline| self.0.push((key, pipeline.clone()))),
        }
    }
}

type Created = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

fn merged_slots(shaders: &[&Shader]) -> Vec<(Slot, vk::ShaderStageFlags)> {
    let mut slots: Vec<(Slot, vk::ShaderStageFlags)> = Vec::new();
    for shader in shaders {
        for slot in shader.slots {
            match slots.iter_mut().find(|(known, _)| known.index == slot.index) {
                Some((known, stages)) => {
                    assert_eq!(known.kind, slot.kind, "{} gives slot {} another type", shader.name, slot.index);
                    known.written |= slot.written;
                    *stages |= shader.stage;
                }
                None => slots.push((*slot, shader.stage)),
            }
        }
    }
    slots
}

/// Drivers do not check these, and a user's own shader can pass them.
fn check_limits(device: &Device, name: &str, slots: &[(Slot, vk::ShaderStageFlags)]) -> Result<()> {
    use vk::DescriptorType as Kind;
    ensure!(slots.len() <= MOST_SLOTS, "{name} has {} bindings, past the limit of {MOST_SLOTS}", slots.len());
    let limits = &device.limits;
    let textures = limits.max_per_stage_descriptor_samplers.min(limits.max_per_stage_descriptor_sampled_images);
    for (kind, most, what) in [
        (Kind::UNIFORM_BUFFER, limits.max_per_stage_descriptor_uniform_buffers, "uniform buffers"),
        (Kind::STORAGE_BUFFER, limits.max_per_stage_descriptor_storage_buffers, "storage buffers"),
        (Kind::COMBINED_IMAGE_SAMPLER, textures, "textures"),
        (Kind::STORAGE_IMAGE, limits.max_per_stage_descriptor_storage_images, "storage images"),
    ] {
        let of_kind = || slots.iter().filter(|(slot, _)| slot.kind == kind);
        let in_stage = |bit: u32| of_kind().filter(|(_, stages)| stages.as_raw() >> bit & 1 == 1).count() as u32;
        let count = (0..=vk::ShaderStageFlags::COMPUTE.as_raw().ilog2()).map(in_stage).max().unwrap_or(0);
        ensure!(count <= most, "a shader of {name} has {count} {what}, past this device's {most}");
    }
    Ok(())
}

fn layouts(
    device: &Arc<Device>,
    name: &str,
    slots: &[(Slot, vk::ShaderStageFlags)],
) -> Result<(Owned<vk::DescriptorSetLayout>, Owned<vk::PipelineLayout>)> {
    let binding = |(slot, stages): &(Slot, vk::ShaderStageFlags)| {
        let binding = vk::DescriptorSetLayoutBinding::default().binding(slot.index).descriptor_type(slot.kind);
        binding.descriptor_count(1).stage_flags(*stages)
    };
    let bindings = Vec::from_iter(slots.iter().map(binding));
    let info =
        vk::DescriptorSetLayoutCreateInfo::default().flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
    // SAFETY: each binding number occurs once, and push descriptors are enabled.
    let created = unsafe { device.raw.create_descriptor_set_layout(&info.bindings(&bindings), None) };
    let set = Owned::new(device, name, created, ash::Device::destroy_descriptor_set_layout)?;
    let sets = [set.raw];
    // SAFETY: the set layout is alive.
    let created =
        unsafe { device.raw.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None) };
    Ok((set, Owned::new(device, name, created, ash::Device::destroy_pipeline_layout)?))
}

fn module(device: &Arc<Device>, shader: &Shader) -> Result<Owned<vk::ShaderModule>> {
    let replaced = device.replaced_shaders.lock().get(shader.name).cloned();
    let words = replaced.map_or_else(|| ash::util::read_spv(&mut Cursor::new(shader.spirv)), Ok)?;
    // SAFETY: the code is shaderc's output.
    let created = unsafe { device.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) };
    Owned::new(device, shader.name, created, ash::Device::destroy_shader_module)
}

fn blend_state(blend: Blend) -> vk::PipelineColorBlendAttachmentState {
    use vk::BlendFactor as Factor;
    let (source, destination) = match blend {
        Blend::Replace => (Factor::ONE, Factor::ZERO),
        Blend::Add => (Factor::ONE, Factor::ONE),
        Blend::Over => (Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA),
        Blend::Under => (Factor::ONE_MINUS_DST_ALPHA, Factor::ONE),
        Blend::Dim => (Factor::ZERO, Factor::ONE_MINUS_SRC_ALPHA),
    };
    vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(blend != Blend::Replace)
        .src_color_blend_factor(source)
        .dst_color_blend_factor(destination)
        .src_alpha_blend_factor(source)
        .dst_alpha_blend_factor(destination)
        .color_write_mask(vk::ColorComponentFlags::RGBA)
}
