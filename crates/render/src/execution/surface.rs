//! The GPU memory behind a target, and what the user is told when the driver will not give it.

use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_format::limits::MIB;
use hotset_format::scene::entry_of;
use hotset_format::scene::passes::Resize;
use hotset_gpu::{Buffer, Format, Gpu, Texture};
use hotset_scene::plan::Plan;

use crate::pass::{Storage, TargetDesc, TargetName};

pub enum Surface {
    Texture(Texture),
    Buffer(Buffer),
}

impl Surface {
    pub fn blank(gpu: &Gpu, desc: &TargetDesc) -> Result<Self, Refused> {
        let surface = match (desc.storage, &desc.name) {
            (Storage::Texture(texture), TargetName::Named(name)) => {
                Self::Texture(Texture::for_target(gpu, texture, name))
            }
            (Storage::Texture(texture), built_in) => {
                Self::Texture(Texture::for_target(gpu, texture, &format!("{built_in:?}")))
            }
            (Storage::Buffer(bytes), _) => Self::Buffer(Buffer::zeroed(gpu, bytes)),
        };
        let is_refused = match &surface {
            Self::Texture(texture) => texture.is_refused(),
            Self::Buffer(buffer) => buffer.is_refused(),
        };
        if is_refused { Err(Refused(Box::new(desc.clone()))) } else { Ok(surface) }
    }

    pub fn texture(&self) -> Option<&Texture> {
        if let Self::Texture(texture) = self { Some(texture) } else { None }
    }

    pub fn buffer(&self) -> Option<&Buffer> {
        if let Self::Buffer(buffer) = self { Some(buffer) } else { None }
    }

    /// Copies as much as OpenGL can copy between the two, which may be nothing.
    pub fn copy_from(&self, gpu: &Gpu, source: &Self, resize: Resize) {
        match (self, source) {
            (Self::Buffer(to), Self::Buffer(from)) => to.copy_from(from),
            (Self::Texture(to), Self::Texture(from)) if can_copy(from, to) => {
                for level in 0..to.desc.levels.min(from.desc.levels) {
                    gpu.copy(from, level, to, level, resize);
                }
            }
            _ => {}
        }
    }
}

/// A blit cannot turn depth into colour or integers into floats. Nor can it resize or convert a texture that has
/// several samples.
fn can_copy(from: &Texture, to: &Texture) -> bool {
    let is_same_kind = (to.desc.format == Format::Depth) == (from.desc.format == Format::Depth);
    let is_single_sampled = to.desc.samples == 1 && from.desc.samples == 1;
    let has_same_numbers = to.desc.format.scalar() == from.desc.format.scalar();
    to.desc == from.desc || (is_same_kind && has_same_numbers && is_single_sampled)
}

/// The driver would not give the memory for this target.
#[derive(Debug)]
pub struct Refused(Box<TargetDesc>);

impl Refused {
    /// Returns an error at the entry of the scene that the target stems from.
    pub fn diagnostic(&self, plan: &Plan) -> Diagnostic {
        let mebibytes = (self.0.storage.bytes() as u64).div_ceil(MIB);
        let amount = match self.0.storage {
            Storage::Texture(texture) => format!("{}x{} pixels, {mebibytes} MiB", texture.size[0], texture.size[1]),
            Storage::Buffer(_) => format!("{mebibytes} MiB"),
        };
        let entry = |map, name: &str| plan.file.span(&entry_of(&[], map, name));
        let refused = "the graphics driver has no room for";
        match (&self.0.name, self.0.name.scene_target()) {
            (TargetName::Buffer(name), _) => {
                entry("buffers", name).error(format!("{refused} the buffer `{name}` ({amount}); give it fewer `bytes`"))
            }
            (_, Some(name)) => entry("targets", name)
                .error(format!("{refused} the target `{name}` ({amount}); give it a smaller size or format")),
            (_, None) => Span::whole(&plan.file.path).error(format!(
                "{refused} the picture's own targets ({amount}); a smaller picture or a lower --msaa may help"
            )),
        }
    }
}
