//! Reading a scene's targets back from the canvas that they were last drawn on.

use crate::pass::TargetName;
use crate::shading::bindings::Supplied;
use crate::{Canvas, Frame, GpuScene, Renderer};
use hotset_format::texture::TargetRef;
use hotset_gpu::{Slot, Texture};

/// Bottom row first. A depth is a grey.
pub struct Texels {
    pub size: [usize; 2],
    pub values: Vec<[f32; 4]>,
}

fn slot(texture: &Texture, level: usize, slice: usize) -> Slot<'_> {
    Slot { texture, level: level.min(texture.desc.levels - 1), slice: Some(slice.min(texture.desc.slices - 1)) }
}

impl GpuScene {
    /// The targets that one of the plan's passes writes.
    pub fn written_by(&self, pass: usize) -> Vec<TargetRef> {
        let planned = &self.snapshot.plan().passes[pass];
        let stores = self.usage.passes[pass].iter().flat_map(|usage| &usage.stores);
        let images =
            stores.filter_map(|(store, _)| if let Supplied::Target(image) = store { Some(image) } else { None });
        planned
            .to
            .iter()
            .flatten()
            .chain(images)
            .cloned()
            .chain(planned.spec.depth.as_deref().map(TargetRef::new))
            .collect()
    }
}

impl Renderer {
    fn read(&self, slot: Slot) -> Texels {
        Texels { size: slot.whole().size, values: self.gpu.read_floats(slot, slot.whole()) }
    }

    pub fn read_picture(&self, canvas: &Canvas) -> Texels {
        self.read(Slot::of(canvas.output()))
    }

    /// `None` if no pass has used it.
    pub fn read_target(&self, canvas: &Canvas, name: &str, level: usize, slice: usize) -> Option<Texels> {
        Some(self.read(slot(canvas.texture(&TargetName::Named(name.into()))?, level, slice)))
    }

    pub fn read_thumbnail(&self, canvas: &Canvas, name: &str) -> Option<Texels> {
        Some(self.read(Slot::of(canvas.texture(&TargetName::Thumbnail(name.into()))?)))
    }

    /// Which texel of the target that fills the picture is at a pixel, and its value.
    pub fn texel_under(&self, canvas: &Canvas, frame: &Frame, pixel: [usize; 2]) -> Option<([usize; 2], [f32; 4])> {
        let view = frame.target_view.as_ref()?;
        let slot = slot(canvas.texture(&TargetName::Named(view.name[..].into()))?, view.level, view.slice);
        let texel = [0, 1].map(|axis| (2 * pixel[axis] + 1) * slot.whole().size[axis] / (2 * frame.size[axis]));
        Some((texel, self.gpu.read_texel(slot, texel)))
    }
}
