//! Samplers.

use std::sync::Arc;

use anyhow::Result;
use ash::vk;

use super::Device;
use super::owned::Owned;

/// How a texture is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SamplerDesc {
    /// Within a mip and between mips.
    pub filter: vk::Filter,
    /// Along U and V.
    pub address: [vk::SamplerAddressMode; 2],
    /// Makes it a shadow sampler.
    pub compare: Option<vk::CompareOp>,
}

impl SamplerDesc {
    /// One texel, unblended.
    pub const NEAREST: Self =
        Self { filter: vk::Filter::NEAREST, address: [vk::SamplerAddressMode::CLAMP_TO_EDGE; 2], compare: None };
    /// As `NEAREST`, but blending texels and mips.
    pub const LINEAR: Self = Self { filter: vk::Filter::LINEAR, ..Self::NEAREST };

    /// Wrapping around along both axes.
    pub fn repeating(self) -> Self {
        Self { address: [vk::SamplerAddressMode::REPEAT; 2], ..self }
    }
}

/// Any number of images can share one.
pub struct Sampler(pub(super) Owned<vk::Sampler>);

impl Sampler {
    /// `name` shows in RenderDoc and in errors.
    pub fn new(device: &Arc<Device>, name: &str, desc: SamplerDesc) -> Result<Arc<Self>> {
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(desc.filter)
            .min_filter(desc.filter)
            .mipmap_mode(if desc.filter == vk::Filter::LINEAR {
                vk::SamplerMipmapMode::LINEAR
            } else {
                vk::SamplerMipmapMode::NEAREST
            })
            .address_mode_u(desc.address[0])
            .address_mode_v(desc.address[1])
            .compare_enable(desc.compare.is_some())
            .compare_op(desc.compare.unwrap_or_default())
            .max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: it asks for no optional feature.
        let created = unsafe { device.raw.create_sampler(&info, None) };
        Ok(Arc::new(Self(Owned::new(device, name, created, ash::Device::destroy_sampler)?)))
    }
}
