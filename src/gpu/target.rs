//! Framebuffers to draw into, copy between and read back.

use std::ops::Range;

use gl::types::{GLenum, GLint};

use super::{Format, Gpu, Name, Pipeline, Texture, TextureKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthBuffer {
    None,
    Plain,
    /// To be read as a shadow map.
    Shadow,
}

pub struct Target {
    name: Name,
    pub size: [usize; 2],
    /// Empty if it is multisampled.
    pub colours: Vec<Texture>,
    pub depth: Option<Texture>,
    _renderbuffers: Vec<Name>,
}

impl Target {
    fn empty(size: [usize; 2], colours: usize) -> Self {
        // SAFETY: each call writes or reads one name.
        let name =
            Name::generate(|id| unsafe { gl::GenFramebuffers(1, id) }, |id| unsafe { gl::DeleteFramebuffers(1, &id) });
        let attachments: Vec<GLenum> =
            (0..colours as GLenum).map(|index| gl::COLOR_ATTACHMENT0 + index).chain([gl::NONE]).collect();
        // SAFETY: the count is no more than the list's length.
        unsafe {
            gl::BindFramebuffer(gl::FRAMEBUFFER, name.id);
            gl::DrawBuffers(colours.max(1) as GLint, attachments.as_ptr());
            gl::ReadBuffer(attachments[0]);
        }
        Self { name, size, colours: Vec::new(), depth: None, _renderbuffers: Vec::new() }
    }

    pub fn new(gpu: &Gpu, size: [usize; 2], colours: &[Format], depth: DepthBuffer) -> Self {
        let target = Self::empty(size, colours.len());
        let attach = |attachment: GLenum, kind, format| {
            let texture = Texture::new(gpu, kind, format, size, 1);
            // SAFETY: no pointers.
            unsafe { gl::FramebufferTexture2D(gl::FRAMEBUFFER, attachment, gl::TEXTURE_2D, texture.name.id, 0) };
            texture
        };
        let colours = colours
            .iter()
            .zip(gl::COLOR_ATTACHMENT0..)
            .map(|(&format, at)| attach(at, TextureKind::Flat, format))
            .collect();
        let kind = if depth == DepthBuffer::Shadow { TextureKind::Shadow } else { TextureKind::Flat };
        Self {
            colours,
            depth: (depth != DepthBuffer::None).then(|| attach(gl::DEPTH_ATTACHMENT, kind, Format::Depth)),
            ..target
        }
    }

    /// With depth.
    pub fn multisampled(_: &Gpu, size: [usize; 2], colour: Format, samples: usize) -> Self {
        let target = Self::empty(size, 1);
        let attach = |(attachment, format): (GLenum, Format)| {
            // SAFETY: each call writes or reads one name.
            let name = Name::generate(
                |id| unsafe { gl::GenRenderbuffers(1, id) },
                |id| unsafe { gl::DeleteRenderbuffers(1, &id) },
            );
            // SAFETY: no pointers.
            unsafe {
                gl::BindRenderbuffer(gl::RENDERBUFFER, name.id);
                gl::RenderbufferStorageMultisample(
                    gl::RENDERBUFFER,
                    samples as GLint,
                    format.enums()[0],
                    size[0] as GLint,
                    size[1] as GLint,
                );
                gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, attachment, gl::RENDERBUFFER, name.id);
            }
            name.weigh(size[0] * size[1] * samples * format.texel_bytes());
            name
        };
        Self {
            _renderbuffers: [(gl::COLOR_ATTACHMENT0, colour), (gl::DEPTH_ATTACHMENT, Format::Depth)].map(attach).into(),
            ..target
        }
    }

    /// Draws go to all of it.
    pub fn bind(&self) {
        self.bind_region([0, 0], self.size);
    }

    /// Draws are fitted into a part of it, and clearing keeps to that part.
    pub fn bind_region(&self, corner: [usize; 2], size: [usize; 2]) {
        let [x, y, width, height] = [corner[0], corner[1], size[0], size[1]].map(|number| number as GLint);
        // SAFETY: no pointers.
        unsafe {
            gl::BindFramebuffer(gl::FRAMEBUFFER, self.name.id);
            gl::Viewport(x, y, width, height);
            gl::Scissor(x, y, width, height);
            super::draw::switch(gl::SCISSOR_TEST, size != self.size);
        }
    }

    /// Draws are fitted to all of it, but touch one pixel.
    pub fn bind_pixel(&self, [x, y]: [usize; 2]) {
        self.bind();
        // SAFETY: no pointers.
        unsafe {
            gl::Scissor(x as GLint, y as GLint, 1, 1);
            gl::Enable(gl::SCISSOR_TEST);
        }
    }

    /// Copies to a target of the same size, which also resolves samples.
    pub fn copy_to(&self, other: &Self, with_depth: bool) {
        self.blit(
            other.name.id,
            0..self.size[0],
            gl::COLOR_BUFFER_BIT | if with_depth { gl::DEPTH_BUFFER_BIT } else { 0 },
        );
    }

    /// Copies some columns to the same columns of the window, and leaves the window bound.
    pub fn copy_to_window(&self, columns: Range<usize>) {
        self.blit(0, columns, gl::COLOR_BUFFER_BIT);
    }

    fn blit(&self, to: u32, columns: Range<usize>, what: GLenum) {
        let [left, right, top] = [columns.start, columns.end, self.size[1]].map(|number| number as GLint);
        // SAFETY: no pointers.
        unsafe {
            gl::Disable(gl::SCISSOR_TEST);
            gl::BindFramebuffer(gl::READ_FRAMEBUFFER, self.name.id);
            gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, to);
            gl::BlitFramebuffer(left, 0, right, top, left, 0, right, top, what, gl::NEAREST);
        }
    }

    /// RGBA bytes, bottom row first.
    pub fn read(&self, bytes: &mut Vec<u8>) {
        bytes.resize(self.size[0] * self.size[1] * 4, 0);
        // SAFETY: the vector was just sized for these pixels, whose rows need no padding.
        unsafe {
            gl::BindFramebuffer(gl::READ_FRAMEBUFFER, self.name.id);
            gl::ReadPixels(
                0,
                0,
                self.size[0] as GLint,
                self.size[1] as GLint,
                gl::RGBA,
                gl::UNSIGNED_BYTE,
                bytes.as_mut_ptr().cast(),
            );
        }
    }

    /// One pixel of a colour attachment, unclamped.
    pub fn read_colour(&self, location: usize, pixel: [usize; 2]) -> [f32; 4] {
        // SAFETY: no pointers.
        unsafe {
            gl::BindFramebuffer(gl::READ_FRAMEBUFFER, self.name.id);
            gl::ReadBuffer(gl::COLOR_ATTACHMENT0 + location as GLenum);
        }
        self.read_pixel(gl::RGBA, pixel)
    }

    pub fn read_depth(&self, pixel: [usize; 2]) -> f32 {
        self.read_pixel(gl::DEPTH_COMPONENT, pixel)[0]
    }

    fn read_pixel(&self, layout: GLenum, [x, y]: [usize; 2]) -> [f32; 4] {
        let mut values = [0.0; 4];
        // SAFETY: one pixel is at most four floats.
        unsafe {
            gl::BindFramebuffer(gl::READ_FRAMEBUFFER, self.name.id);
            gl::ReadPixels(x as GLint, y as GLint, 1, 1, layout, gl::FLOAT, values.as_mut_ptr().cast());
        }
        values
    }
}

impl Gpu {
    /// Clears the colour and depth of what is bound.
    pub fn clear(&self, [red, green, blue, alpha]: [f32; 4]) {
        self.set_pipeline(Pipeline::default());
        // SAFETY: no pointers.
        unsafe {
            gl::ClearColor(red, green, blue, alpha);
            gl::Clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT);
        }
    }
}
