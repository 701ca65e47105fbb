//! What `render` writes of a target, or of a picture in floats.

use image::Rgba32FImage;

use super::Failure;
use super::arguments::Shown;
use super::headless::Offscreen;
use hotset_format::texture::TargetRef;
use hotset_render::Texels;
use hotset_scene::plan::Plan;

/// The target that the flags name, and which of its faces or layers.
pub struct Choice<'a> {
    target: TargetRef,
    slices: std::ops::Range<usize>,
    shown: &'a Shown,
}

/// Top row first, and side by side.
pub fn image(slices: &[Texels], adjust: impl Fn([f32; 4]) -> [f32; 4]) -> Rgba32FImage {
    let [width, height] = slices[0].size;
    Rgba32FImage::from_fn((width * slices.len()) as u32, height as u32, |x, y| {
        let (x, y) = (x as usize, height - 1 - y as usize);
        adjust(slices[x / width].values[y * width + x % width]).into()
    })
}

impl<'a> Choice<'a> {
    pub fn new(shown: &'a Shown, plan: &Plan, picture: [usize; 2]) -> Result<Option<Self>, Failure> {
        let Some(target) = shown.target.as_deref().map(TargetRef::new) else { return Ok(None) };
        let found = plan.find(&target).map_err(Failure::Call)?;
        let (count, levels) = (found.slices(), found.levels(plan.size_of(found, picture)));
        if target.level.is_some_and(|level| level >= levels) {
            return Err(Failure::Call(format!(
                "at this size, `{}` has only the mips 0 to {}",
                target.name,
                levels - 1
            )));
        }
        let slices = match shown.layer {
            Some(layer) if layer >= count => {
                return Err(Failure::Call(format!(
                    "`{}` has only the faces or layers 0 to {}",
                    target.name,
                    count - 1
                )));
            }
            Some(layer) => layer..layer + 1,
            None => 0..count,
        };
        Ok(Some(Self { target, slices, shown }))
    }

    pub fn read(&self, offscreen: &Offscreen) -> Result<Rgba32FImage, Failure> {
        let (name, level) = (&self.target.name, self.target.level.unwrap_or(0));
        let read = |slice| offscreen.renderer.read_target(&offscreen.canvas, name, level, slice);
        let slices = self.slices.clone().map(read).collect::<Option<Vec<_>>>();
        let slices = slices.ok_or_else(|| Failure::System(format!("no pass that runs writes the target `{name}`")))?;
        Ok(image(&slices, |mut texel| {
            if let Some(channel) = self.shown.channel {
                texel = [texel[channel], texel[channel], texel[channel], 1.0];
            }
            if let Some([low, high]) = self.shown.range {
                texel[..3].iter_mut().for_each(|value| *value = (*value - low) / (high - low));
            }
            texel
        }))
    }
}
