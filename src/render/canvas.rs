//! The pool of targets behind one picture, which carries them from frame to frame.

use super::Moment;
use super::pass::{Attachment, TargetDesc, TargetName};
use super::staleness::Versions;
use crate::gpu::{Gpu, Target, Texture};

struct Pooled {
    desc: TargetDesc,
    target: Target,
    /// For feedback: what it held before, and the moment since which that is so.
    previous: Option<(Target, Moment)>,
}

#[derive(Default)]
pub struct Canvas {
    pool: Vec<Pooled>,
    pub(super) versions: Versions,
}

fn blank(gpu: &Gpu, desc: &TargetDesc) -> Target {
    let target = if desc.samples > 1 {
        Target::multisampled(gpu, desc.size, desc.colours[0], desc.samples)
    } else {
        Target::new(gpu, desc.size, &desc.colours, desc.depth)
    };
    target.bind();
    gpu.clear([0.0; 4]);
    target
}

impl Canvas {
    /// Frees every target that is not just as one of these says.
    pub(super) fn keep_only(&mut self, wanted: &[TargetDesc]) {
        for freed in self.pool.extract_if(.., |pooled| !wanted.contains(&pooled.desc)) {
            self.versions.forget(&freed.desc.name);
        }
    }

    fn find(&self, name: &TargetName) -> Option<&Pooled> {
        self.pool.iter().find(|pooled| pooled.desc.name == *name)
    }

    /// Readies a target to be written. `feedback` is the present moment, if the writer reads what it held before.
    pub(super) fn prepare(&mut self, gpu: &Gpu, desc: &TargetDesc, feedback: Option<Moment>) {
        let index = self.pool.iter().position(|pooled| pooled.desc == *desc).unwrap_or_else(|| {
            self.pool.push(Pooled { desc: desc.clone(), target: blank(gpu, desc), previous: None });
            self.pool.len() - 1
        });
        let Pooled { target, previous, .. } = &mut self.pool[index];
        *previous = match (previous.take(), feedback) {
            (_, None) => None,
            // Within one moment it is drawn again from the same past, so only time advances it.
            (Some((same, since)), Some(now)) if since == now => Some((same, since)),
            (older, Some(now)) => {
                let spare = older.map_or_else(|| blank(gpu, desc), |(spare, _)| spare);
                Some((std::mem::replace(target, spare), now))
            }
        };
    }

    pub(super) fn target(&self, name: &TargetName) -> Option<&Target> {
        Some(&self.find(name)?.target)
    }

    pub(super) fn texture(&self, name: &TargetName, attachment: Attachment) -> Option<&Texture> {
        let pooled = self.find(name)?;
        match attachment {
            Attachment::Colour => pooled.target.colours.first(),
            Attachment::Depth => pooled.target.depth.as_ref(),
            Attachment::PreviousColour => pooled.previous.as_ref()?.0.colours.first(),
        }
    }

    /// The finished picture.
    pub fn output(&self) -> &Target {
        self.target(&TargetName::Picture).expect("a canvas is drawn on before it is read")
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
                for channel in &mut pixel[..3] {
                    *channel = ((u32::from(*channel) * 255 + alpha / 2) / alpha).min(255) as u8;
                }
            }
        }
        let mut picture = image::RgbaImage::from_raw(output.size[0] as u32, output.size[1] as u32, bytes)
            .expect("`read` gives this size");
        image::imageops::flip_vertical_in_place(&mut picture);
        picture
    }
}
