//! The targets of one picture, and what it carries from frame to frame.

use std::path::Path;
use std::sync::Arc;

use super::shadows::Shadows;
use super::{Frame, Show};
use crate::gpu::{Depth, Format, Gpu, Target};

/// A post pass's output, and the one before it if the pass reads that.
pub struct PassTargets {
    /// The pass's shader, and how many passes before it have the same one.
    pub key: (Arc<Path>, usize),
    pub latest: Target,
    pub previous: Option<Target>,
}

struct Targets {
    shape: ([usize; 2], usize, Format),
    multisampled: Option<Target>,
    /// The scene, with one sample a pixel.
    resolved: Target,
    /// For the screen, unless `resolved` will do.
    output: Option<Target>,
    mask: Option<Target>,
    probe: Option<Target>,
}

#[derive(Default)]
pub struct Canvas {
    targets: Option<Targets>,
    pub(super) passes: Vec<PassTargets>,
    pub(super) shadows: Shadows,
}

impl Canvas {
    pub(super) fn fit(&mut self, gpu: &Gpu, frame: &Frame, has_post: bool) {
        let format = match frame.show {
            Some(Show::Nan) => Format::Float,
            _ if has_post => Format::Half,
            _ => Format::Bytes,
        };
        let (size, samples) = (frame.size, frame.samples.min(gpu.most_samples));
        self.passes.retain(|pass| pass.latest.size == size);
        if self.targets.as_ref().is_none_or(|targets| targets.shape != (size, samples, format)) {
            self.targets = None;
            let needs_depth = samples <= 1 || has_post;
            self.targets = Some(Targets {
                shape: (size, samples, format),
                multisampled: (samples > 1).then(|| Target::multisampled(gpu, size, format, samples)),
                resolved: Target::new(
                    gpu,
                    size,
                    &[format],
                    if needs_depth || format == Format::Float { Depth::Plain } else { Depth::None },
                ),
                output: (format != Format::Bytes).then(|| Target::new(gpu, size, &[Format::Bytes], Depth::None)),
                mask: None,
                probe: None,
            });
        }
    }

    fn targets(&self) -> &Targets {
        self.targets.as_ref().expect("a canvas is drawn on before it is read")
    }

    /// Where the scene is drawn.
    pub(super) fn scene(&self) -> &Target {
        self.targets().multisampled.as_ref().unwrap_or(self.resolved())
    }

    pub(super) fn resolve(&self, with_depth: bool) {
        self.targets().multisampled.iter().for_each(|target| target.copy_to(self.resolved(), with_depth));
    }

    pub(super) fn resolved(&self) -> &Target {
        &self.targets().resolved
    }

    /// The finished picture.
    pub fn output(&self) -> &Target {
        self.targets().output.as_ref().unwrap_or(self.resolved())
    }

    /// Makes the targets that only the outline and the probe need.
    pub(super) fn add_targets(&mut self, gpu: &Gpu, mask: bool, probe: bool) {
        let Some(Targets { shape: (size, ..), mask: for_mask, probe: for_probe, .. }) = &mut self.targets else {
            return;
        };
        if mask && for_mask.is_none() {
            *for_mask = Some(Target::new(gpu, *size, &[], Depth::Plain));
        }
        if probe && for_probe.is_none() {
            *for_probe = Some(Target::new(gpu, *size, &[Format::Float; 3], Depth::Plain));
        }
    }

    pub(super) fn mask(&self) -> &Target {
        self.targets().mask.as_ref().expect("it is added first")
    }

    /// Its colours are what a shader writes, a probed value, and that value's size.
    pub(super) fn probe(&self) -> &Target {
        self.targets().probe.as_ref().expect("it is added first")
    }

    /// The picture, top row first. It is opaque unless `transparent`, and then has straight alpha.
    pub fn picture(&self, transparent: bool) -> image::RgbaImage {
        let (output, mut bytes) = (self.output(), Vec::new());
        output.read(&mut bytes);
        for pixel in bytes.as_chunks_mut::<4>().0 {
            let alpha = u32::from(pixel[3]);
            if !transparent {
                pixel[3] = 255;
            } else if (1..255).contains(&alpha) {
                pixel[..3]
                    .iter_mut()
                    .for_each(|channel| *channel = ((u32::from(*channel) * 255 + alpha / 2) / alpha).min(255) as u8);
            }
        }
        let mut picture = image::RgbaImage::from_raw(output.size[0] as u32, output.size[1] as u32, bytes)
            .expect("`read` gives this size");
        image::imageops::flip_vertical_in_place(&mut picture);
        picture
    }
}
