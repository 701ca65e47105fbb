//! Draws egui's triangles with OpenGL.

use std::sync::Arc;

use hotset_gpu::Gpu;

use super::Output;
use crate::Window;

pub struct Painter(egui_glow::Painter);

impl Painter {
    pub fn new(gpu: &Gpu, window: &mut Window) -> Result<Self, String> {
        let painter = egui_glow::Painter::new(Arc::new(gpu.glow(|name| window.function(name))), "", None, false);
        painter.map(Self).map_err(|error| format!("the panels cannot be drawn ({error}); try --no-ui."))
    }

    pub fn paint(&mut self, mut output: Output, gpu: &Gpu, size: [usize; 2]) {
        gpu.restore_defaults();
        let size = size.map(|side| side as u32);
        self.0.paint_and_update_textures(size, output.pixels_per_point, &output.primitives, &mut output.textures);
    }
}

impl Drop for Painter {
    fn drop(&mut self) {
        self.0.destroy();
    }
}
