//! Joins egui to the window: events go in, and meshes for the overlay pass come out.

use egui::{ClippedPrimitive, Context, Ui, ViewportId};
use winit::event::WindowEvent;
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::Window;

use crate::render::Overlay;

pub struct Interface {
    pub overlay: Overlay,
    input: egui_winit::State,
}

impl Interface {
    pub fn new(window: &Window) -> Self {
        let (context, scale) = (Context::default(), Some(window.scale_factor() as f32));
        context.set_theme(egui::Theme::Dark);
        // A number that is being typed belongs to what is selected now, and a press may select something else.
        context.options_mut(|options| options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses);
        context.all_styles_mut(|style| style.visuals.weak_text_alpha = 0.85);
        Self {
            overlay: Overlay::default(),
            input: egui_winit::State::new(context, ViewportId::ROOT, window, scale, None, None),
        }
    }

    pub fn is_typing(&self) -> bool {
        self.input.egui_ctx().text_edit_focused()
    }

    /// Returns whether the pointer's event is for a panel alone. A release ends a drag wherever it is.
    pub fn takes(&mut self, window: &Window, event: &WindowEvent) -> bool {
        // A held key must not run through one question after another.
        if matches!(event, WindowEvent::KeyboardInput { event, .. } if event.repeat && is_final(event.physical_key, self.is_typing()))
        {
            return false;
        }
        let is_pointer = matches!(event, WindowEvent::MouseWheel { .. })
            || matches!(event, WindowEvent::MouseInput { state, .. } if state.is_pressed());
        self.input.on_window_event(window, event).consumed && is_pointer
    }

    /// Returns the meshes, and their pixels per point.
    pub fn lay_out(&mut self, window: &Window, contents: impl FnMut(&mut Ui)) -> (Vec<ClippedPrimitive>, f32) {
        let context = self.input.egui_ctx().clone();
        let output = context.run_ui(self.input.take_egui_input(window), contents);
        // Tab opens the editor, and Space and Enter are no clicks, so only text may hold the focus.
        if !self.is_typing() {
            context.memory_mut(|memory| memory.stop_text_input());
        }
        self.input.handle_platform_output(window, output.platform_output);
        self.overlay.update(output.textures_delta);
        (context.tessellate(output.shapes, output.pixels_per_point), output.pixels_per_point)
    }
}

fn is_final(key: PhysicalKey, is_typing: bool) -> bool {
    let is_one_of = |codes: &[KeyCode]| codes.iter().any(|code| key == *code);
    is_one_of(&[KeyCode::Escape, KeyCode::Enter, KeyCode::NumpadEnter, KeyCode::Tab])
        || (!is_typing && is_one_of(&[KeyCode::KeyD, KeyCode::KeyH, KeyCode::KeyS]))
}
