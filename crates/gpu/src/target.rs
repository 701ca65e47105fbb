//! Drawing into textures, copying between them and reading them back.

use std::cell::Cell;

use gl::types::{GLenum, GLint};

use super::state::switch;
use super::warm_up::{Recording, StandIn};
use super::{Format, Gpu, Object, Pipeline, Texture, TextureKind};

/// In pixels from the bottom left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rect {
    pub corner: [usize; 2],
    pub size: [usize; 2],
}

impl Rect {
    pub fn whole(size: [usize; 2]) -> Self {
        Self { corner: [0, 0], size }
    }

    fn numbers(self) -> [GLint; 4] {
        [self.corner[0], self.corner[1], self.size[0], self.size[1]].map(|number| number as GLint)
    }
}

/// The part of a texture that is drawn to or read.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub texture: &'a Texture,
    pub level: usize,
    /// A face or layer. With `None`, a geometry shader chooses.
    pub slice: Option<usize>,
}

impl<'a> Slot<'a> {
    pub fn of(texture: &'a Texture) -> Self {
        Self { texture, level: 0, slice: Some(0) }
    }

    pub fn whole(&self) -> Rect {
        Rect::whole(self.texture.desc.size_of(self.level))
    }

    fn is_depth(&self) -> bool {
        self.texture.desc.format == Format::Depth
    }
}

/// Textures are attached to these two as they are needed.
pub(super) struct Framebuffers {
    drawing: Object,
    reading: Object,
    /// How many colour locations of `drawing` may have something attached.
    locations: Cell<usize>,
}

impl Framebuffers {
    pub fn new() -> Self {
        let make = || {
            // SAFETY: each call writes or reads one name.
            Object::generate(|id| unsafe { gl::GenFramebuffers(1, id) }, |id| unsafe { gl::DeleteFramebuffers(1, &id) })
        };
        Self { drawing: make(), reading: make(), locations: Cell::new(0) }
    }
}

fn attach(framebuffer: GLenum, attachment: GLenum, slot: Option<Slot>) {
    let (id, level) = slot.map_or((0, 0), |slot| (slot.texture.name.id, slot.level as GLint));
    // SAFETY: no pointers.
    unsafe {
        match slot.map(|slot| (slot.texture.desc.kind, slot.slice)) {
            Some((TextureKind::Cube, Some(face))) => gl::FramebufferTexture2D(
                framebuffer,
                attachment,
                gl::TEXTURE_CUBE_MAP_POSITIVE_X + face as GLenum,
                id,
                level,
            ),
            Some((TextureKind::Array, Some(layer))) => {
                gl::FramebufferTextureLayer(framebuffer, attachment, id, level, layer as GLint)
            }
            _ => gl::FramebufferTexture(framebuffer, attachment, id, level),
        }
    }
}

impl Gpu {
    /// `colours` are by output location.
    pub fn set_target(&self, colours: &[Option<Slot>], depth: Option<Slot>) {
        let note = |Recording { bound, .. }: &mut Recording| {
            bound.colours = colours.iter().map(|slot| slot.map(StandIn::at)).collect();
            (bound.written, bound.depth) = (colours.len(), depth.map(StandIn::at));
        };
        if self.records(note) {
            return;
        }
        let attachment = |location: usize| gl::COLOR_ATTACHMENT0 + location as GLenum;
        let buffer = |(location, slot): (usize, &Option<Slot>)| slot.map_or(gl::NONE, |_| attachment(location));
        let buffers: Vec<GLenum> = colours.iter().enumerate().map(buffer).chain([gl::NONE]).collect();
        // SAFETY: the count is no more than the list's length.
        unsafe {
            gl::BindFramebuffer(gl::FRAMEBUFFER, self.unshared.framebuffers.drawing.id);
            gl::DrawBuffers(colours.len().max(1) as GLint, buffers.as_ptr());
            gl::ReadBuffer(buffers[0]);
        }
        for location in 0..self.unshared.framebuffers.locations.replace(colours.len()).max(colours.len()) {
            attach(gl::FRAMEBUFFER, attachment(location), colours.get(location).copied().flatten());
        }
        attach(gl::FRAMEBUFFER, gl::DEPTH_STENCIL_ATTACHMENT, depth);
    }

    /// Draws leave the colours from this location on as they are.
    pub fn write_only(&self, locations: usize) {
        if self.records(|recording| recording.bound.written = locations) {
            return;
        }
        let buffers = Vec::from_iter((0..locations as GLenum).map(|at| gl::COLOR_ATTACHMENT0 + at).chain([gl::NONE]));
        // SAFETY: the count is no more than the list's length.
        unsafe { gl::DrawBuffers(locations.max(1) as GLint, buffers.as_ptr()) };
    }

    /// Draws are fitted into `viewport`. They and clearing touch only `scissor`, if there is one.
    pub fn set_viewport(&self, viewport: Rect, scissor: Option<Rect>) {
        let ([x, y, width, height], cut) = (viewport.numbers(), scissor.unwrap_or(viewport).numbers());
        switch(gl::SCISSOR_TEST, scissor.is_some());
        // SAFETY: no pointers.
        unsafe {
            gl::Viewport(x, y, width, height);
            gl::Scissor(cut[0], cut[1], cut[2], cut[3]);
        }
    }

    pub fn clear_colour(&self, location: usize, colour: [f32; 4]) {
        if !self.records(|_| {}) {
            // SAFETY: the call reads four floats.
            unsafe { gl::ClearBufferfv(gl::COLOR, location as GLint, colour.as_ptr()) };
        }
    }

    /// And the stencil.
    pub fn clear_depth(&self) {
        self.set_pipeline(Pipeline::default());
        if !self.records(|_| {}) {
            // SAFETY: no pointers.
            unsafe { gl::ClearBufferfi(gl::DEPTH_STENCIL, 0, 1.0, 0) };
        }
    }

    fn draw_to(&self, slot: Slot) {
        if slot.is_depth() { self.set_target(&[], Some(slot)) } else { self.set_target(&[Some(slot)], None) }
    }

    /// Every level and slice becomes zero, or as far as can be.
    pub fn blank(&self, texture: &Texture) {
        for level in 0..texture.desc.levels {
            let slot = Slot { texture, level, slice: None };
            self.draw_to(slot);
            self.set_viewport(slot.whole(), None);
            if slot.is_depth() { self.clear_depth() } else { self.clear_colour(0, [0.0; 4]) }
        }
    }

    /// Leaves what is drawn to as it is.
    fn reading<T>(&self, slot: Slot, read: impl FnOnce() -> T) -> T {
        let (attachment, buffer) = if slot.is_depth() {
            (gl::DEPTH_STENCIL_ATTACHMENT, gl::NONE)
        } else {
            (gl::COLOR_ATTACHMENT0, gl::COLOR_ATTACHMENT0)
        };
        // SAFETY: no pointers.
        unsafe {
            gl::BindFramebuffer(gl::READ_FRAMEBUFFER, self.unshared.framebuffers.reading.id);
            gl::ReadBuffer(buffer);
        }
        attach(gl::READ_FRAMEBUFFER, attachment, Some(slot));
        let result = read();
        attach(gl::READ_FRAMEBUFFER, attachment, None);
        result
    }

    fn blit(&self, from: Slot, source: Rect, destination: Rect) {
        let what = if from.is_depth() { gl::DEPTH_BUFFER_BIT | gl::STENCIL_BUFFER_BIT } else { gl::COLOR_BUFFER_BIT };
        let ([x, y, width, height], [to_x, to_y, to_width, to_height]) = (source.numbers(), destination.numbers());
        switch(gl::SCISSOR_TEST, false);
        // SAFETY: no pointers.
        self.reading(from, || unsafe {
            gl::BlitFramebuffer(
                x,
                y,
                x + width,
                y + height,
                to_x,
                to_y,
                to_x + to_width,
                to_y + to_height,
                what,
                gl::NEAREST,
            )
        });
    }

    /// Copies each slice of one level, which also resolves samples. It stretches to fit, unless it `crops`.
    pub fn copy(&self, from: &Texture, to: &Texture, [from_level, to_level]: [usize; 2], crops: bool) {
        if self.records(|recording| recording.add_copy(from, to)) {
            return;
        }
        for slice in (0..from.desc.slices.min(to.desc.slices)).map(Some) {
            let (from, to) =
                (Slot { texture: from, level: from_level, slice }, Slot { texture: to, level: to_level, slice });
            self.draw_to(to);
            self.blit(from, from.whole(), if crops { from.whole() } else { to.whole() });
        }
    }

    /// Copies to the same place in the window, and leaves the window bound.
    pub fn copy_to_window(&self, texture: &Texture, part: Rect, offset: [usize; 2]) {
        // SAFETY: no pointers.
        unsafe { gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, 0) };
        let corner = [0, 1].map(|axis| part.corner[axis] + offset[axis]);
        self.blit(Slot::of(texture), part, Rect { corner, ..part });
    }

    fn read<T: Copy + Default>(&self, slot: Slot, part: Rect, [layout, component]: [GLenum; 2], texels: &mut Vec<T>) {
        let [x, y, width, height] = part.numbers();
        texels.resize(part.size[0] * part.size[1], T::default());
        // SAFETY: the vector was just sized for these pixels. Each caller's type is one pixel of its layout, and a
        // multiple of the default alignment of four bytes.
        self.reading(slot, || unsafe {
            gl::ReadPixels(x, y, width, height, layout, component, texels.as_mut_ptr().cast())
        });
    }

    /// Of a texture of colours, bottom row first.
    pub fn read_bytes(&self, texture: &Texture, texels: &mut Vec<[u8; 4]>) {
        self.read(Slot::of(texture), Slot::of(texture).whole(), [gl::RGBA, gl::UNSIGNED_BYTE], texels);
    }

    /// Unclamped, bottom row first. A depth comes as a grey.
    pub fn read_floats(&self, slot: Slot, part: Rect) -> Vec<[f32; 4]> {
        let (mut colours, mut depths) = (Vec::new(), Vec::<f32>::new());
        if slot.is_depth() {
            self.read(slot, part, [gl::DEPTH_COMPONENT, gl::FLOAT], &mut depths);
            return depths.into_iter().map(|depth| [depth, depth, depth, 1.0]).collect();
        }
        self.read(slot, part, [gl::RGBA, gl::FLOAT], &mut colours);
        colours
    }

    pub fn read_texel(&self, slot: Slot, corner: [usize; 2]) -> [f32; 4] {
        self.read_floats(slot, Rect { corner, size: [1, 1] })[0]
    }
}
