//! `timberline devices`.

use anyhow::Result;

use super::print;
use crate::gpu::{Adapter, Instance, Layers};

pub fn run(json: bool) -> Result<()> {
    let instance = Instance::new(None, Layers::default())?;
    let adapters = Adapter::list(&instance, None)?;
    if json {
        return print(&serde_json::to_string_pretty(&adapters)?);
    }
    let default = Adapter::choose(&adapters, None).ok().map(|adapter| adapter.index);
    for Adapter { index, name, kind, driver, vulkan, memory_bytes, supports, lacks, .. } in &adapters {
        let verdict = match lacks.is_empty() {
            true if default == Some(*index) => "usable, and the default".into(),
            true => "usable".into(),
            false => format!("unusable: it lacks {}", lacks.join(", ")),
        };
        print(&format!(
            "{index}: {name}\n   {kind:?}, {} MiB, Vulkan {vulkan}, {driver}\n   supports {}\n   {verdict}",
            memory_bytes >> 20,
            supports.join(", ")
        ))?;
    }
    Ok(())
}
