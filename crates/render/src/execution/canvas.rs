//! The pool of targets behind one picture, which carries them from frame to frame.
//!
//! A target with feedback keeps what it held when this step of time began. Within one step it is drawn again from that,
//! so a save or a camera move shows at once, and only time advances it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Moment;
use crate::execution::refinement::Progress;
use crate::execution::staleness::Versions;
use crate::pass::{Output, Pass, PassList, Storage, TargetDesc, TargetName};
use hotset_format::scene::passes::Resize;
use hotset_gpu::{Buffer, Format, Gpu, Texture};

pub enum Surface {
    Texture(Texture),
    Buffer(Buffer),
}

impl Surface {
    fn blank(gpu: &Gpu, desc: &TargetDesc) -> Rc<Self> {
        Rc::new(match (desc.storage, &desc.name) {
            (Storage::Texture(texture), TargetName::Named(name)) => {
                Self::Texture(Texture::for_target(gpu, texture, name))
            }
            (Storage::Texture(texture), other) => {
                Self::Texture(Texture::for_target(gpu, texture, &format!("{other:?}")))
            }
            (Storage::Buffer(bytes), _) => Self::Buffer(Buffer::zeroed(gpu, bytes)),
        })
    }

    pub fn texture(&self) -> Option<&Texture> {
        if let Self::Texture(texture) = self { Some(texture) } else { None }
    }

    pub fn buffer(&self) -> Option<&Buffer> {
        if let Self::Buffer(buffer) = self { Some(buffer) } else { None }
    }

    /// As far as the two can hold the same.
    fn copy_from(&self, gpu: &Gpu, other: &Self, resize: Resize) {
        match (self, other) {
            (Self::Buffer(to), Self::Buffer(from)) => to.copy_from(from),
            (Self::Texture(to), Self::Texture(from)) => {
                let is_alike = (to.desc.format == Format::Depth) == (from.desc.format == Format::Depth);
                if to.desc == from.desc || (is_alike && to.desc.samples.max(from.desc.samples) == 1) {
                    for level in 0..to.desc.levels.min(from.desc.levels) {
                        gpu.copy(from, to, [level; 2], resize == Resize::Crop);
                    }
                }
            }
            _ => {}
        }
    }
}

struct Pooled {
    desc: TargetDesc,
    current: Rc<Surface>,
    /// For feedback. It may be `current` itself, and is never drawn to.
    past: Option<Rc<Surface>>,
    /// Those two, and any that is spare.
    all: Vec<Rc<Surface>>,
}

impl Pooled {
    fn new(gpu: &Gpu, desc: &TargetDesc, has_feedback: bool) -> Self {
        let current = Surface::blank(gpu, desc);
        Self { desc: desc.clone(), past: has_feedback.then(|| current.clone()), all: vec![current.clone()], current }
    }
}

#[derive(Default)]
pub struct Canvas {
    pool: FxHashMap<TargetName, Pooled>,
    /// Of the list that is being run.
    with_feedback: FxHashSet<TargetName>,
    moment: Option<Moment>,
    pub(crate) versions: Versions,
    pub progress: Progress,
    is_miniature: bool,
}

impl Canvas {
    /// For a recording, which needs its targets' formats but not their pixels.
    pub(crate) fn miniature() -> Self {
        Self { is_miniature: true, ..Self::default() }
    }

    /// A new one, whose feedback starts where that of this one began its present step.
    pub fn branch(&self, gpu: &Gpu) -> Self {
        let copy = |(name, pooled): (&TargetName, &Pooled)| {
            let (past, own) = (pooled.past.as_ref()?, Pooled::new(gpu, &pooled.desc, true));
            own.current.copy_from(gpu, past, Resize::Crop);
            Some((name.clone(), own))
        };
        Self { pool: self.pool.iter().filter_map(copy).collect(), moment: self.moment, ..Self::default() }
    }

    /// Moves on to this moment, and frees every target that is not just as the list says.
    pub(crate) fn begin(&mut self, gpu: &Gpu, list: &PassList, moment: Moment) {
        let last = self.moment.replace(moment).unwrap_or(moment);
        let is_new_step = (last.time, last.number) != (moment.time, moment.number);
        self.with_feedback = list.passes.iter().flat_map(Pass::feedback).cloned().collect();
        let written: FxHashSet<&TargetName> =
            list.passes.iter().flat_map(Pass::writes).map(|output| &output.target).collect();
        let wanted: FxHashMap<&TargetName, &TargetDesc> = list.targets.iter().map(|desc| (&desc.name, desc)).collect();
        self.pool.retain(|name, pooled| {
            if self.with_feedback.contains(name) || (pooled.past.is_some() && !written.contains(name)) {
                pooled.past = pooled.past.take().filter(|_| !is_new_step).or(Some(pooled.current.clone()));
            } else if pooled.past.take().is_some() {
                pooled.all = vec![pooled.current.clone()];
            }
            let desc = wanted.get(name).filter(|_| last.run == moment.run || pooled.past.is_none());
            if desc.is_some_and(|desc| **desc == pooled.desc) {
                return true;
            }
            self.versions.forget(name);
            let Some((desc, past)) = desc.zip(pooled.past.take()) else { return false };
            *pooled = Pooled::new(gpu, desc, true);
            pooled.current.copy_from(gpu, &past, desc.resize);
            true
        });
    }

    fn pooled(&mut self, gpu: &Gpu, list: &PassList, name: &TargetName) -> &mut Pooled {
        self.pool.entry(name.clone()).or_insert_with(|| {
            let desc = list.targets.iter().find(|desc| desc.name == *name).expect("a list has its own targets");
            let storage = if self.is_miniature { desc.storage.miniature() } else { desc.storage };
            Pooled::new(gpu, &TargetDesc { storage, ..desc.clone() }, self.with_feedback.contains(name))
        })
    }

    pub(crate) fn for_reading(&mut self, gpu: &Gpu, list: &PassList, name: &TargetName, is_past: bool) -> Rc<Surface> {
        let pooled = self.pooled(gpu, list, name);
        pooled.past.clone().filter(|_| is_past).unwrap_or_else(|| pooled.current.clone())
    }

    /// Gives another surface than the one that the pass reads, or that holds the past.
    pub(crate) fn for_writing(&mut self, gpu: &Gpu, list: &PassList, pass: &Pass, output: &Output) -> Rc<Surface> {
        let source = self.for_reading(gpu, list, &output.target, output.is_first_write);
        let pooled = self.pooled(gpu, list, &output.target);
        let is_past = |surface: &Rc<Surface>| pooled.past.as_ref().is_some_and(|past| Rc::ptr_eq(past, surface));
        if is_past(&source) || pass.samples(&output.target) {
            let spare = pooled.all.iter().find(|surface| !is_past(surface) && !Rc::ptr_eq(surface, &source)).cloned();
            pooled.current = spare.unwrap_or_else(|| {
                pooled.all.push(Surface::blank(gpu, &pooled.desc));
                pooled.all[pooled.all.len() - 1].clone()
            });
            let has_other_levels =
                source.texture().is_some_and(|texture| texture.desc.levels > 1) && !output.makes_mips;
            if pass.keeps(output) || has_other_levels {
                pooled.current.copy_from(gpu, &source, Resize::Crop);
            }
        }
        pooled.current.clone()
    }

    pub(crate) fn texture(&self, name: &TargetName) -> Option<&Texture> {
        self.pool.get(name)?.current.texture()
    }

    /// The finished picture.
    pub fn output(&self) -> &Texture {
        self.texture(&TargetName::Picture).expect("a canvas is drawn on before it is read")
    }

    /// The picture, top row first. It is opaque unless `transparent`, and then has straight alpha.
    pub fn picture(&self, gpu: &Gpu, transparent: bool) -> image::RgbaImage {
        let mut pixels = Vec::new();
        gpu.read_bytes(self.output(), &mut pixels);
        for pixel in &mut pixels {
            let alpha = u32::from(pixel[3]);
            if !transparent {
                pixel[3] = 255;
            } else if (1..255).contains(&alpha) {
                for channel in &mut pixel[..3] {
                    *channel = ((u32::from(*channel) * 255 + alpha / 2) / alpha).min(255) as u8;
                }
            }
        }
        let [width, height] = self.output().desc.size.map(|side| side as u32);
        let mut picture =
            image::RgbaImage::from_raw(width, height, pixels.into_flattened()).expect("it was read at this size");
        image::imageops::flip_vertical_in_place(&mut picture);
        picture
    }
}
