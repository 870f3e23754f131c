//! The Vulkan instance, and the validation layer's messages.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};

use anyhow::{Context, Result, anyhow, ensure};
use ash::{ext, khr, vk};
use winit::raw_window_handle::RawDisplayHandle;

use super::Injection;
use super::renderdoc::INSTALL_RENDERDOC;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
const RENDERDOC_LAYER: &CStr = c"VK_LAYER_RENDERDOC_Capture";
pub(super) const INSTALL_A_DRIVER: &str =
    "install your GPU's Vulkan driver, or a software one (Debian and Ubuntu: libvulkan1 and mesa-vulkan-drivers)";

/// Counts validation messages. A clone outlives the instance, so objects leaked at the very end count too.
#[derive(Clone, Default)]
pub struct ValidationLog(Arc<AtomicUsize>);

impl ValidationLog {
    /// Since it was made, over all its clones.
    pub fn message_count(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

/// The Vulkan layers to load. The default is none.
#[derive(Clone, Copy, Default)]
pub struct Layers<'a> {
    /// Core and synchronization validation, with their messages counted here.
    pub validation: Option<&'a ValidationLog>,
    /// RenderDoc's, so that frames can be captured.
    pub renderdoc: bool,
}

/// The loaded Vulkan library, from which devices are made.
pub struct Instance {
    pub(super) entry: ash::Entry,
    pub(super) raw: ash::Instance,
    pub(super) has_debug_utils: bool,
    pub(super) has_display: bool,
    pub(super) injections: RwLock<Vec<Injection>>,
    messenger: Option<(vk::DebugUtilsMessengerEXT, ValidationLog)>,
}

impl Instance {
    /// With a `display` the instance can present there.
    pub fn new(display: Option<RawDisplayHandle>, Layers { validation: log, renderdoc }: Layers) -> Result<Arc<Self>> {
        let entry = load()?;
        let has_debug_utils = offers(&entry, None, ext::debug_utils::NAME);
        let mut extensions = Vec::from_iter(has_debug_utils.then_some(ext::debug_utils::NAME.as_ptr()));
        if let Some(display) = display {
            extensions.extend(ash_window::enumerate_required_extensions(display).context("unknown window system")?);
        }

        let application =
            vk::ApplicationInfo::default().application_name(c"timberline").api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        let wanted = [(renderdoc, RENDERDOC_LAYER), (log.is_some(), VALIDATION_LAYER)];
        let layers = Vec::from_iter(wanted.iter().filter(|(is_wanted, _)| *is_wanted).map(|(_, name)| name.as_ptr()));
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let settings = [report_missing_barriers_between_passes()];
        let mut layer_settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        // This one hears the messages about creating and destroying the instance.
        let mut early_listener = log.map(listener);
        if let Some(listener) = &mut early_listener {
            ensure!(
                offers(&entry, Some(VALIDATION_LAYER), ext::validation_features::NAME),
                "validation needs the Khronos validation layer; install vulkan-validationlayers or the Vulkan SDK"
            );
            extensions.push(ext::validation_features::NAME.as_ptr());
            info = info.push_next(&mut features).push_next(listener);
            // The layer reads its settings without the extension being enabled, which older loaders would refuse.
            if offers(&entry, Some(VALIDATION_LAYER), ext::layer_settings::NAME) {
                info = info.push_next(&mut layer_settings);
            }
        }
        // SAFETY: every name is a static C string.
        let raw = unsafe {
            entry.create_instance(&info.enabled_layer_names(&layers).enabled_extension_names(&extensions), None)
        }
        .map_err(|error| explain_failed_start(error, display.is_some()))?;

        let mut instance = Self {
            entry,
            raw,
            has_debug_utils,
            has_display: display.is_some(),
            injections: RwLock::default(),
            messenger: None,
        };
        if let Some(log) = log {
            let debug_utils = ext::debug_utils::Instance::new(&instance.entry, &instance.raw);
            // SAFETY: the instance keeps a clone of `log`, and so the counter, until it is destroyed.
            let messenger = unsafe { debug_utils.create_debug_utils_messenger(&listener(log), None) };
            instance.messenger = Some((messenger.context("cannot listen to the validation layer")?, log.clone()));
        }
        Ok(Arc::new(instance))
    }

    /// To be asked before a window is opened. RenderDoc cannot, and hides the extension.
    pub fn can_draw_to_wayland(layers: Layers) -> bool {
        !layers.renderdoc && load().is_ok_and(|entry| offers(&entry, None, khr::wayland_surface::NAME))
    }
}

fn load() -> Result<ash::Entry> {
    // SAFETY: the system's Vulkan loader is trusted, and the entry keeps it loaded for as long as we call it.
    unsafe { ash::Entry::load() }.map_err(|_| anyhow!("no Vulkan loader found; {INSTALL_A_DRIVER}"))
}

/// `log` must outlive the messenger.
fn listener(log: &ValidationLog) -> vk::DebugUtilsMessengerCreateInfoEXT<'_> {
    use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};
    vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Type::VALIDATION | Type::PERFORMANCE)
        .pfn_user_callback(Some(on_message))
        .user_data(Arc::as_ptr(&log.0).cast_mut().cast())
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: devices and surfaces hold an `Arc` of the instance, so none is left.
        unsafe {
            if let Some((messenger, _)) = self.messenger {
                ext::debug_utils::Instance::new(&self.entry, &self.raw).destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

fn offers(entry: &ash::Entry, layer: Option<&CStr>, extension: &CStr) -> bool {
    // SAFETY: a query with no preconditions; an absent layer is an error value.
    let offered = unsafe { entry.enumerate_instance_extension_properties(layer) }.unwrap_or_default();
    offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(extension))
}

/// Newer layers have this check off by default.
fn report_missing_barriers_between_passes() -> vk::LayerSettingEXT<'static> {
    static ON: vk::Bool32 = vk::TRUE;
    vk::LayerSettingEXT { value_count: 1, p_values: (&raw const ON).cast(), ..Default::default() }
        .layer_name(VALIDATION_LAYER)
        .setting_name(c"syncval_load_op_after_store_op_validation")
        .ty(vk::LayerSettingTypeEXT::BOOL32)
}

fn explain_failed_start(error: vk::Result, windowed: bool) -> anyhow::Error {
    match error {
        vk::Result::ERROR_INCOMPATIBLE_DRIVER => anyhow!("no Vulkan driver found; {INSTALL_A_DRIVER}"),
        vk::Result::ERROR_LAYER_NOT_PRESENT => anyhow!(INSTALL_RENDERDOC),
        vk::Result::ERROR_EXTENSION_NOT_PRESENT if windowed => {
            anyhow!("no Vulkan driver can draw to this window system; {INSTALL_A_DRIVER}")
        }
        _ => anyhow!("cannot start Vulkan: {error}"),
    }
}

unsafe extern "system" fn on_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    counter: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid callback data, and the pointer that `listener` gave it.
    let (id, message, counter) =
        unsafe { ((*data).message_id_name_as_c_str(), (*data).message_as_c_str(), &*counter.cast::<AtomicUsize>()) };
    // Some versions of the layer obey our setting and yet say that they do not know it.
    if id != Some(c"VALIDATION-SETTINGS") {
        eprintln!("validation: {}", message.unwrap_or_default().to_string_lossy());
        counter.fetch_add(1, Ordering::Relaxed);
    }
    vk::FALSE
}
