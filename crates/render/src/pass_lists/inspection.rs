//! The passes that look inside a frame: at one pixel of each pass, and at its targets.

use rustc_hash::FxHashSet;

use super::{FramePasses, NOTHING, SHARP, depth_of, input};
use crate::TargetView;
use crate::pass::{Draw, Output, PartFilter, Pass, PassList, Queue, Slices, TargetName, Viewport};
use crate::shading::bindings::Supplied;
use crate::shading::variant::{Feature, Purpose};
use hotset_format::glsl::PROBE_LOCATION;
use hotset_format::image::{Filter, Sampling};
use hotset_gpu::{Format, Pipeline, TextureDesc};

/// What a shader writes, a probed value, and that value's size.
pub const PROBED_LOCATIONS: [usize; 3] = [0, PROBE_LOCATION, PROBE_LOCATION + 1];
/// Pixels further out, in a target that is larger than the picture, are not probed.
const PROBED_SIDE: usize = 2048;
const THUMBNAIL_SIDE: usize = 96;

impl FramePasses<'_> {
    /// They are as large as what they stand for, because `gl_FragCoord` must be the same.
    fn probe_size(&self) -> [usize; 2] {
        let sizes = self.sizes();
        let largest = |axis: usize| sizes.iter().map(|(_, size)| size[axis].min(PROBED_SIDE)).max().unwrap_or(0);
        [0, 1].map(|axis| self.frame.size[axis].max(largest(axis)))
    }

    pub(super) fn declare_probes(&mut self, has_colours: bool) {
        let size = self.probe_size();
        self.declare(&depth_of(&TargetName::Probe(0)), TextureDesc::flat(Format::Depth, size));
        for location in PROBED_LOCATIONS.into_iter().filter(|_| has_colours) {
            self.declare(&TargetName::Probe(location), TextureDesc::flat(Format::Float, size));
        }
    }

    /// The picture, and a reading of which surface each pass from the live camera has at a pixel.
    pub fn pick(self, pixel: [usize; 2]) -> PassList {
        self.with_readings(pixel, false)
    }

    /// The picture, and readings of what each pass writes at a pixel and of each call of `probe` in it.
    pub fn probe(self, pixel: [usize; 2]) -> PassList {
        self.with_readings(pixel, true)
    }

    /// Each reading comes just before its pass, so that it reads what that does. Of repeats, the last is read.
    fn with_readings(mut self, pixel: [usize; 2], has_colours: bool) -> PassList {
        self.add_picture();
        self.declare_probes(has_colours);
        let (mut passes, mut seen) = (std::mem::take(&mut self.passes), FxHashSet::default());
        for pass in passes.iter_mut().rev() {
            pass.probed.take_if(|_| pass.draw != Draw::Nothing && !seen.insert(pass.draw.clone()));
        }
        for pass in passes {
            let is_surface =
                matches!(pass.draw, Draw::Parts(..)) && pass.probed.is_some_and(|probed| probed.has_live_view);
            if pass.probed.is_some() && (has_colours || is_surface) {
                self.readings(&pass, pixel, has_colours);
            }
            self.passes.push(pass);
        }
        self.into_list()
    }

    /// With the real shaders, so that moved vertices and `discard` count.
    fn readings(&mut self, pass: &Pass, pixel: [usize; 2], has_colours: bool) {
        let pixel = [0, 1].map(|axis| (2 * pixel[axis] + 1) * pass.size[axis] / (2 * self.frame.size[axis]));
        if (0..2).any(|axis| pixel[axis] >= self.probe_size()[axis]) {
            return;
        }
        let is_background = matches!(pass.draw, Draw::Nothing | Draw::Screen(..));
        let colour = pass.colours.first().and_then(|first| first.as_ref()?.clear).filter(|_| is_background);
        if pass.draw == Draw::Nothing && colour.is_none() {
            return;
        }
        let output = |location| {
            PROBED_LOCATIONS
                .contains(&location)
                .then(|| Output::new(&TargetName::Probe(location), colour.or(Some(NOTHING))))
        };
        let purposed = |purpose| match &pass.draw {
            Draw::Parts(filter, _) => Draw::Parts(PartFilter { purpose, solid: true, ..filter.clone() }, Queue::Both),
            other => other.clone(),
        };
        let reading = Pass {
            draw: purposed(Purpose::Picture),
            colours: if has_colours { (0..=PROBE_LOCATION + 1).map(output).collect() } else { Vec::new() },
            depth: Some(Output::new(&depth_of(&TargetName::Probe(0)), Some(NOTHING))),
            stores: Vec::new(),
            slices: if matches!(pass.slices, Slices::Faces(_)) { Slices::Faces(1) } else { Slices::Layers(1) },
            viewport: Viewport::Pixel(pixel),
            state: Default::default(),
            is_forced: true,
            is_linear: false,
            lens: if pass.probed.is_some_and(|probed| probed.has_live_view) && matches!(pass.draw, Draw::Parts(..)) {
                self.eye
            } else {
                pass.lens
            },
            ..pass.clone()
        };
        self.passes.push(reading.clone());
        let Some(usage) = self.usage_of(&pass.draw).filter(|usage| has_colours && usage.probes > 0) else { return };
        let more = if let Draw::Post(index) = pass.draw {
            self.post_inputs(index, &usage.probes_read)
        } else {
            self.inputs(&usage.probes_read)
        };
        let probing = Pass { draw: purposed(Purpose::Probing), inputs: [&pass.inputs[..], &more].concat(), ..reading };
        self.passes.extend((0..usage.probes).map(|call| Pass { probe_call: Some(call), ..probing.clone() }));
    }

    fn show(&mut self, view: TargetView, to: &TargetName) {
        let source = TargetName::Named(view.name[..].into());
        let Some((desc, size)) = self.desc_of(&source).zip(self.desc_of(to).map(|to| to.size)) else { return };
        let draw = Draw::Screen("target.frag", Some(Feature::Reads(desc.kind)), Pipeline::SCREEN);
        let inputs = vec![input(Supplied::Image, &source, Sampling { mipmap: Some(Filter::Nearest), ..SHARP })];
        let is_depth = desc.format == Format::Depth;
        let (slice, channel) = (view.slice.min(desc.slices - 1), if is_depth { Some(0) } else { view.channel });
        self.passes.push(Pass {
            size,
            shows: Some(TargetView { slice, channel, ..view }),
            ..self.covering(draw, to, inputs)
        });
    }

    pub(super) fn show_targets(&mut self) {
        if let Some(view) = &self.frame.target_view {
            self.show(view.clone(), &TargetName::Picture);
        }
        for name in self.snapshot.plan().file.scene.targets.names().filter(|_| self.frame.has_thumbnails) {
            let Some(desc) = self.desc_of(&TargetName::Named(name.into())) else { continue };
            let size = desc.size.map(|side| (side * THUMBNAIL_SIDE / desc.size[0].max(desc.size[1])).max(8));
            let thumbnail = TargetName::Thumbnail(name.into());
            self.declare(&thumbnail, TextureDesc::flat(Format::Float, size));
            let chosen = self.frame.target_view.as_ref().filter(|view| view.name == name);
            let (slice, level) = chosen.map_or((0, 0), |view| (view.slice, view.level));
            self.show(
                TargetView { slice, level, channel: chosen.and_then(|view| view.channel), ..TargetView::of(name) },
                &thumbnail,
            );
        }
    }
}
