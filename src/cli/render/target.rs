//! `hotset render --target`, which writes one of the scene's targets in place of the picture.

use std::ops::Range;

use hotset_format::texture::TargetRef;
use hotset_render::Texels;
use hotset_scene::plan::Plan;
use image::Rgba32FImage;

use crate::cli::Failure;
use crate::cli::arguments::TargetFlags;
use crate::cli::headless::Offscreen;

/// The target that the flags name, checked against the scene.
pub struct TargetChoice<'a> {
    target: TargetRef,
    /// The faces or layers to write.
    slices: Range<usize>,
    flags: &'a TargetFlags,
}

impl<'a> TargetChoice<'a> {
    /// Returns `None` if `--target` is not given.
    pub fn new(flags: &'a TargetFlags, plan: &Plan, picture_size: [usize; 2]) -> Result<Option<Self>, Failure> {
        let Some(target) = flags.target.as_deref().map(TargetRef::new) else { return Ok(None) };
        let name = &target.name;
        let declared = plan.find(&target).map_err(Failure::Call)?;
        let level_count = declared.levels(plan.size_of(declared, picture_size));
        if target.level.is_some_and(|level| level >= level_count) {
            return Err(Failure::Call(format!("at this size, `{name}` has only the mips 0 to {}", level_count - 1)));
        }
        let slice_count = declared.slices_at(target.level.unwrap_or(0));
        let slices = match flags.layer {
            Some(layer) if layer >= slice_count => {
                return Err(Failure::Call(format!("`{name}` has only the faces or layers 0 to {}", slice_count - 1)));
            }
            Some(layer) => layer..layer + 1,
            None => 0..slice_count,
        };
        Ok(Some(Self { target, slices, flags }))
    }

    pub fn read(&self, offscreen: &Offscreen) -> Result<Rgba32FImage, Failure> {
        let name = &self.target.name;
        let level = self.target.level.unwrap_or(0);
        let read_slice = |slice| offscreen.renderer.read_target(&offscreen.canvas, name, level, slice);
        let slices: Option<Vec<Texels>> = self.slices.clone().map(read_slice).collect();
        let slices = slices.ok_or_else(|| Failure::System(format!("no pass that runs writes the target `{name}`")))?;
        let mut image = side_by_side(&slices);
        for texel in image.pixels_mut() {
            if let Some(channel) = self.flags.channel {
                texel.0 = [texel[channel], texel[channel], texel[channel], 1.0];
            }
            if let Some([low, high]) = self.flags.range {
                for value in &mut texel.0[..3] {
                    *value = (*value - low) / (high - low);
                }
            }
        }
        Ok(image)
    }
}

/// Joins slices of one size from left to right. OpenGL has the bottom row first, and an image has the top row first.
pub fn side_by_side(slices: &[Texels]) -> Rgba32FImage {
    let [width, height] = slices[0].size;
    Rgba32FImage::from_fn((width * slices.len()) as u32, height as u32, |x, y| {
        let column = x as usize;
        let row = height - 1 - y as usize;
        slices[column / width].values[row * width + column % width].into()
    })
}
