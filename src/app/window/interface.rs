//! Joins egui to the window: events go in, and meshes for the overlay pass come out.

use egui::{ClippedPrimitive, Context, Ui, ViewportId};
use winit::event::WindowEvent;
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
