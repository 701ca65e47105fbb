//! The passes and targets that a scene asks for.

use glam::{Quat, Vec3};

use super::{FramePasses, NOTHING, SMOOTH, input};
use crate::execution::staleness::fingerprint;
use crate::gpu_scene::usage::Usage;
use crate::pass::{Draw, Input, Output, PartFilter, Pass, Probed, Queue, Slices, Storage, TargetDesc, TargetName};
use crate::shading::bindings::Supplied;
use crate::shading::variant::Purpose;
use hotset_format::limits;
use hotset_format::scene::passes::{Clear, Resize, Target, TargetFormat};
use hotset_format::texture::TargetRef;
use hotset_gpu::{Format, TextureDesc, TextureKind};
use hotset_scene::camera::{Camera, Lens};
use hotset_scene::plan::{Plan, PlannedPass};

pub fn kind_of(target: &Target) -> TextureKind {
    match (target.cube, target.layers) {
        (true, _) => TextureKind::Cube,
        (false, 0) => TextureKind::Flat,
        (false, _) => TextureKind::Array,
    }
}

/// One by one.
pub fn slices_of(target: TextureDesc) -> Slices {
    if target.kind == TextureKind::Cube { Slices::Faces(6) } else { Slices::Layers(target.slices) }
}

fn named(name: &str) -> TargetName {
    TargetName::Named(name.into())
}

/// `location` picks among several colours.
fn cleared(output: Output, clear: &Option<Clear>, location: usize, usual: [f32; 4]) -> Output {
    let clear = match clear {
        None => output.clear,
        Some(Clear::No) => None,
        Some(Clear::Yes | Clear::Background) => Some(usual),
        Some(Clear::Colours(colours)) => colours.get(location).or(colours.first()).copied(),
    };
    Output { clear, ..output }
}

/// Describes the scene's `targets` and `buffers` for a picture of this size.
pub fn scene_targets(plan: &Plan, picture_size: [usize; 2]) -> Vec<TargetDesc> {
    let mut targets = Vec::new();
    for (name, target) in &plan.file.scene.targets.0 {
        let format = match target.format {
            TargetFormat::Rgba8 => Format::Bytes,
            TargetFormat::Rgba16F => Format::Half,
            TargetFormat::Rgba32F => Format::Float,
            TargetFormat::Depth => Format::Depth,
        };
        let size = plan.size_of(target, picture_size);
        let desc = TextureDesc {
            kind: kind_of(target),
            format,
            size,
            slices: target.slices(),
            levels: target.levels(size),
            samples: 1,
        };
        targets.push(TargetDesc { name: named(name), storage: Storage::Texture(desc), resize: target.resize });
    }
    for (name, buffer) in &plan.file.scene.buffers.0 {
        let name = TargetName::Buffer(name[..].into());
        targets.push(TargetDesc { name, storage: Storage::Buffer(buffer.padded()), resize: Resize::Crop });
    }
    targets
}

impl FramePasses<'_> {
    pub(super) fn sizes(&self) -> Vec<(u64, [usize; 2])> {
        let plan = self.snapshot.plan();
        let size = |(name, target): &(String, Target)| (fingerprint(&name[..]), plan.size_of(target, self.frame.size));
        plan.file.scene.targets.0.iter().map(size).collect()
    }

    /// Each has the shape of what the first pass from it draws to, or else the picture's.
    pub(super) fn views(&self) -> Vec<(u64, Lens)> {
        let plan = self.snapshot.plan();
        let lens = |(name, written): &(String, _)| {
            let first = plan.passes.iter().find(|pass| pass.spec.view.as_ref() == Some(name));
            (fingerprint(name), self.lens_of(written, first.map_or(self.frame.size, |pass| self.shape(pass).size)))
        };
        plan.file.scene.views.0.iter().map(lens).collect()
    }

    /// That of the view which the user sees the scene from.
    pub(super) fn main_lens(&self) -> Lens {
        let is_seen =
            |pass: &&PlannedPass| pass.spec.draw.is_some() && pass.to.as_ref().is_none_or(|to| !to.is_empty());
        let seen = self.snapshot.plan().passes.iter().filter(is_seen).filter(|_| self.follows_plan());
        let main = seen.min_by_key(|pass| (!pass.writes_picture(), pass.spec.view.is_some()));
        main.and_then(|pass| self.lens(pass.spec.view.as_ref()?, self.shape(pass).size)).unwrap_or(self.eye)
    }

    fn lens(&self, view: &str, size: [usize; 2]) -> Option<Lens> {
        Some(self.lens_of(self.snapshot.plan().file.scene.views.get(view)?, size))
    }

    fn lens_of(&self, written: &hotset_format::scene::Camera, [width, height]: [usize; 2]) -> Lens {
        let aspect = width as f32 / height as f32;
        Camera::new(written, self.snapshot.bounds, aspect).lens(self.snapshot.bounds, aspect)
    }

    /// A level that a small picture leaves it without is its last.
    fn level_of(&self, wanted: &TargetRef) -> Option<(TextureDesc, usize)> {
        let desc = self.desc_of(&named(&wanted.name))?;
        Some((desc, wanted.level.unwrap_or(0).min(desc.levels - 1)))
    }

    /// Of the level that a pass draws to.
    fn shape(&self, pass: &PlannedPass) -> TextureDesc {
        let first = pass.to.iter().flatten().next().cloned().or(pass.spec.depth.as_deref().map(TargetRef::new));
        match first.and_then(|first| self.level_of(&first)) {
            Some((desc, level)) => TextureDesc { size: desc.size_of(level), ..desc },
            None => TextureDesc::flat(Format::Bytes, self.frame.size),
        }
    }

    fn named_output(&mut self, wanted: &TargetRef) -> Option<Output> {
        let (desc, level) = self.level_of(wanted)?;
        let names_a_level = |other: &TargetRef| other.name == wanted.name && other.level.is_some();
        let mut drawn = self.snapshot.plan().passes.iter().flat_map(|pass| pass.to.iter().flatten());
        let makes_mips = desc.levels > 1 && wanted.level.is_none() && !drawn.any(names_a_level);
        Some(Output { makes_mips, ..self.output(&named(&wanted.name), level, NOTHING) })
    }

    /// Those that are targets or buffers. A single mip is copied out first.
    pub(super) fn inputs(&mut self, reads: &[Supplied]) -> Vec<Input> {
        let mut inputs = Vec::new();
        for read in reads {
            match read {
                Supplied::Buffer(name) if self.fits => {
                    inputs.push(input(read.clone(), &TargetName::Buffer(name[..].into()), SMOOTH))
                }
                Supplied::Target(wanted) => {
                    let Some(((desc, level), target)) =
                        self.level_of(wanted).zip(self.snapshot.plan().target(&wanted.name))
                    else {
                        continue;
                    };
                    let mut source = named(&wanted.name);
                    if wanted.level.is_some() {
                        let copy = TargetName::Level(wanted.name[..].into(), level);
                        self.declare(&copy, TextureDesc { size: desc.size_of(level), levels: 1, ..desc });
                        self.passes.push(self.copy(&source, level, &copy));
                        source = copy;
                    }
                    inputs.push(input(read.clone(), &source, target.sampling()));
                }
                _ => {}
            }
        }
        inputs
    }

    /// An image that is also read, and any buffer, is cleared only if the pass says so.
    pub(super) fn stores(&mut self, usage: &Usage, clear: &Option<Clear>) -> Vec<(Supplied, Output)> {
        let mut stores: Vec<(Supplied, Output)> = Vec::new();
        for (store, _) in if self.fits { &usage.stores[..] } else { &[] } {
            let output = match store {
                _ if stores.iter().any(|(other, _)| other == store) => None,
                Supplied::Target(wanted) => {
                    let is_read = usage.stores.contains(&(store.clone(), true));
                    let output = self
                        .named_output(wanted)
                        .map(|output| Output { clear: output.clear.filter(|_| !is_read), ..output });
                    output.map(|output| cleared(output, clear, 0, NOTHING))
                }
                Supplied::Buffer(name) => Some(Output::new(&TargetName::Buffer(name[..].into()), None)),
                _ => None,
            };
            stores.extend(output.map(|output| (store.clone(), output)));
        }
        stores
    }

    pub(super) fn planned(&mut self) {
        let plan = self.snapshot.plan();
        for &(index, iteration) in &plan.order {
            let (planned, Some(usage)) = (&plan.passes[index], &self.usage.passes[index]) else { continue };
            let label = plan.is_written().then(|| planned.label.clone());
            let mut pass = Pass { label, iteration, inputs: self.inputs(&usage.reads), ..self.pass(Draw::Nothing) };
            if usage.is_lit {
                pass.inputs.extend(self.shadow_inputs());
            }
            if planned.is_compute() {
                self.compute(index, usage, pass);
            } else {
                self.raster(index, usage, pass);
            }
        }
    }

    fn compute(&mut self, index: usize, usage: &Usage, mut pass: Pass) {
        let spec = &self.snapshot.plan().passes[index].spec;
        let mut covering = None;
        if let Some((Supplied::Target(image), group)) = &usage.work
            && let Some((desc, level)) = self.level_of(image)
        {
            pass.size = desc.size_of(level);
            let work = [pass.size[0], pass.size[1], desc.slices];
            covering = Some([0, 1, 2].map(|axis| (work[axis].div_ceil(group[axis]) as u32).min(limits::GROUPS)));
        }
        pass.lens = spec.view.as_ref().and_then(|view| self.lens(view, pass.size)).unwrap_or(self.eye);
        pass.stores = self.stores(usage, &spec.clear);
        self.passes.push(Pass { draw: Draw::Compute(index, spec.groups.or(covering).unwrap_or([1; 3])), ..pass });
    }

    fn raster(&mut self, index: usize, usage: &Usage, mut pass: Pass) {
        let planned = &self.snapshot.plan().passes[index];
        let (spec, shape) = (&planned.spec, self.shape(planned));
        let filter = PartFilter { pass: Some(index), ..PartFilter::all(Purpose::Picture) };
        pass.draw = match (&spec.draw, &spec.shader[..]) {
            (Some(_), _) => Draw::Parts(filter.clone(), Queue::Both),
            (None, []) => Draw::Nothing,
            (None, _) => Draw::Quad(index),
        };
        pass.slices =
            if usage.is_layered && shape.kind != TextureKind::Flat { Slices::Chosen } else { slices_of(shape) };
        // A quad on a cube sees only directions, so the camera's moves must not make it stale.
        let is_sky = spec.draw.is_none() && shape.kind == TextureKind::Cube;
        let at_origin =
            Lens { position: Vec3::ZERO, orientation: Quat::IDENTITY, near: 0.1, far: 10.0, ..self.eye }.cube_face(5);
        pass.lens = spec.view.as_ref().and_then(|view| self.lens(view, shape.size)).unwrap_or(if is_sky {
            at_origin
        } else {
            self.eye
        });
        (pass.size, pass.state) = (shape.size, spec.state());
        pass.covers = matches!(pass.draw, Draw::Quad(_)) && usage.covers && spec.stencil.is_none();
        pass.only_tests_depth = !usage.writes_depth && spec.stencil.is_none();
        let has_live_view = spec.view.is_none() && shape.kind == TextureKind::Flat;
        pass.probed = Some(Probed { writes_picture: planned.writes_picture(), has_live_view });
        self.attach(planned, &mut pass);
        pass.stores = self.stores(usage, &None);
        pass.stores.retain(|(_, store)| pass.colours.iter().flatten().all(|colour| colour.target != store.target));

        if spec.draw.is_some() && has_live_view && !planned.writes_picture() {
            self.scene_depth = pass
                .depth
                .as_ref()
                .map(|depth| depth.target.clone())
                .filter(|_| spec.depth.is_some() || !pass.colours.is_empty());
        }
        if planned.writes_picture() && spec.draw.is_some() && pass.stores.is_empty() {
            self.scene_on_picture(pass, filter, usage);
        } else if planned.writes_picture() {
            self.push_on_picture(pass);
        } else if spec.clear == Some(Clear::Background) {
            self.push_over_background(pass, None);
        } else {
            self.passes.push(pass);
        }
    }

    fn attach(&mut self, planned: &PlannedPass, pass: &mut Pass) {
        let spec = &planned.spec;
        let has_background = planned.writes_picture() || spec.clear == Some(Clear::Background);
        let usual = if has_background { self.background() } else { NOTHING };
        let colours = match &planned.to {
            None => vec![self.output(&self.drawn_in(), 0, usual)],
            Some(to) => to.iter().filter_map(|wanted| self.named_output(wanted)).collect(),
        };
        let needs_depth =
            spec.draw.is_some() || spec.depth_test.is_some() || spec.stencil.is_some() || colours.is_empty();
        let depth = match &spec.depth {
            Some(name) => self.named_output(&TargetRef::new(name)),
            None if needs_depth => {
                let (beside, level) =
                    colours.first().map_or((self.drawn_in(), 0), |first| (first.target.clone(), first.level));
                let own = self.own_depth(&beside, level);
                Some(self.output(&own, 0, NOTHING))
            }
            None => None,
        };
        // A colour says nothing of a depth that passes share, and a depth of its own never lasts from frame to frame.
        pass.depth = depth.map(|depth| match (&spec.clear, &spec.depth) {
            (Some(Clear::Colours(_)), Some(_)) | (Some(Clear::No), None) => depth,
            _ => cleared(depth, &spec.clear, 0, NOTHING),
        });
        for (location, colour) in colours.into_iter().enumerate() {
            let colour = cleared(colour, &spec.clear, location, if location == 0 { usual } else { NOTHING });
            pass.colours.push(Some(Output { clear: colour.clear.filter(|_| !pass.covers), ..colour }));
        }
    }
}
