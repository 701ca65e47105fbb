//! Programs that do nothing, which are the last that a context runs before it falls idle or changes threads.
//!
//! When a program is deleted, Mesa has each other context free its own code for it at that context's next flush. Mesa 22
//! unbinds whatever shader is bound then, and does not bind it again until the program changes. A parked context holds
//! no program that could be deleted, so only the drawing one deletes any; and its next program is always another.

use super::{Format, Gpu, Linking, Program, Query, Rect, Slot, Texture, TextureDesc};
use hotset_format::glsl::ShaderStage;

#[derive(Default)]
pub(super) struct Parking {
    drawing: Option<Program>,
    /// Only once a compute shader has run.
    computing: Option<Program>,
}

/// The ids of those.
#[derive(Clone, Copy)]
pub(super) struct ParkingIds([Option<u32>; 2]);

fn link(gpu: &Gpu, stages: &[(ShaderStage, &str)]) -> Option<Program> {
    Linking::start(gpu, stages.iter().copied(), true).finish(gpu).program.ok()
}

impl Parking {
    pub fn ids(&mut self, gpu: &Gpu) -> ParkingIds {
        let vertex = (ShaderStage::Vertex, "#version 330 core\nvoid main() { gl_Position = vec4(0.0); }");
        let fragment = (ShaderStage::Fragment, "#version 330 core\nvoid main() {}");
        let compute = (ShaderStage::Compute, "#version 430 core\nlayout(local_size_x = 1) in;\nvoid main() {}");
        if self.drawing.is_none() {
            self.drawing = link(gpu, &[vertex, fragment]);
        }
        if self.computing.is_none() && gpu.has_dispatched.get() {
            self.computing = link(gpu, &[compute]);
        }
        ParkingIds([&self.drawing, &self.computing].map(|program| program.as_ref().map(Program::id)))
    }
}

impl Gpu {
    pub(super) fn park(&self, ParkingIds([drawing, computing]): ParkingIds) {
        let target = Texture::for_target(self, TextureDesc::flat(Format::Bytes, [1; 2]), "parking");
        self.set_target(&[Some(Slot::of(&target))], None);
        self.set_viewport(Rect::whole([1; 2]), None);
        self.restore_defaults();
        // So llvmpipe binds them without compiling them.
        Query::fragments(self).end().as_condition_for(|| {
            if let Some(program) = computing {
                self.use_program(program);
                self.dispatch([1; 3]);
            }
            if let Some(program) = drawing {
                self.use_program(program);
                self.draw_screen();
            }
        });
    }
}
