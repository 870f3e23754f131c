//! Samplers.

use std::sync::Arc;

use anyhow::Result;
use ash::vk;

use super::Device;
use super::owned::Owned;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SamplerDesc {
    pub filter: vk::Filter,
    /// Along U and V.
    pub address: [vk::SamplerAddressMode; 2],
    pub compare: Option<vk::CompareOp>,
}

impl SamplerDesc {
    pub const NEAREST: Self =
        Self { filter: vk::Filter::NEAREST, address: [vk::SamplerAddressMode::CLAMP_TO_EDGE; 2], compare: None };
    pub const LINEAR: Self = Self { filter: vk::Filter::LINEAR, ..Self::NEAREST };

    pub fn repeating(self) -> Self {
        Self { address: [vk::SamplerAddressMode::REPEAT; 2], ..self }
    }
}

pub struct Sampler(pub(super) Owned<vk::Sampler>);

impl Sampler {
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
