//! Reading a scene's targets back from the canvas that they were last drawn on.

use hotset_gpu::{Attachment, Gpu};

use crate::frame::scaled_pixel;
use crate::pass::TargetName;
use crate::{Canvas, Frame};

/// The values of a target, bottom row first. A depth is given as a grey.
pub struct Texels {
    pub size: [usize; 2],
    pub values: Vec<[f32; 4]>,
}

impl Texels {
    pub(crate) fn read(gpu: &Gpu, source: Attachment) -> Self {
        Self { size: source.whole().size, values: gpu.read_floats(source, source.whole()) }
    }
}

/// Finds a level and slice of one of the scene's targets. If the target has too few of either, its last is taken.
pub fn part_of_target<'a>(canvas: &'a Canvas, name: &str, level: usize, slice: usize) -> Option<Attachment<'a>> {
    let texture = canvas.texture(&TargetName::named(name))?;
    let desc = texture.desc;
    let level = level.min(desc.levels - 1);
    Some(Attachment { texture, level, slice: Some(slice.min(desc.slices_of(level) - 1)) })
}

/// Returns which texel of the target that fills the picture is at a pixel, and its value.
pub fn texel_under(gpu: &Gpu, canvas: &Canvas, frame: &Frame, pixel: [usize; 2]) -> Option<([usize; 2], [f32; 4])> {
    let view = frame.target_view.as_ref()?;
    let shown = part_of_target(canvas, &view.name, view.level, view.slice)?;
    let texel = scaled_pixel(pixel, frame.size, shown.whole().size);
    Some((texel, gpu.read_texel(shown, texel)))
}
