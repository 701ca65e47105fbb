//! The passes that a scene asks for in its `passes`. A scene without that field has one, which draws all its models.

use glam::{Quat, Vec3};
use hotset_format::limits;
use hotset_format::scene::passes::Clear;
use hotset_format::texture::TargetRef;
use hotset_gpu::{TextureDesc, TextureKind};
use hotset_scene::camera::Lens;
use hotset_scene::plan::{PlannedPass, Turn};

use super::builder::ListBuilder;
use super::scene_targets::{self, clear_colour, slices_of};
use super::{TRANSPARENT_BLACK, layers, shadow_maps};
use crate::gpu_scene::usage::Usage;
use crate::pass::{ColourSpace, Draw, Output, PartFilter, Pass, Probed, Queue, Slices};
use crate::shading::bindings::Supplied;
use crate::shading::variant::Purpose;

/// The face of a cube map that looks along -Z, as a camera that is not turned does.
const FORWARD_FACE: usize = 5;

pub(super) fn add(list: &mut ListBuilder) {
    let plan = list.setup.plan();
    for &Turn { pass: index, iteration } in &plan.order {
        let planned = &plan.passes[index];
        // A pass whose shader has never compiled is left out.
        let Some(usage) = &list.setup.usage.passes[index] else { continue };
        if list.shape_inputs.is_none() && planned.draws_models_in_colour() && planned.spec.view.is_none() {
            list.shape_inputs = Some(scene_targets::shape_inputs(list));
        }
        // A debug view takes the place of the passes to the picture.
        if planned.writes_picture() && !list.setup.follows_plan() {
            continue;
        }
        let mut pass = Pass {
            label: plan.is_written().then(|| planned.label.clone()),
            iteration,
            inputs: scene_targets::inputs(list, &usage.reads),
            ..list.pass(Draw::Nothing)
        };
        if usage.is_lit {
            pass.inputs.extend(shadow_maps::inputs(list));
        }
        let source = ScenePass { index, planned, usage };
        if planned.is_compute() {
            source.add_compute(list, pass);
        } else {
            source.add_raster(list, pass);
        }
    }
}

/// One of the plan's passes, with what its programs turned out to do.
struct ScenePass<'a> {
    index: usize,
    planned: &'a PlannedPass,
    usage: &'a Usage,
}

impl ScenePass<'_> {
    /// `pass` has its label and inputs already.
    fn add_compute(&self, list: &mut ListBuilder, mut pass: Pass) {
        let spec = &self.planned.spec;
        let mut groups_to_cover = [1; 3];
        if let Some((Supplied::Target(image), group_size)) = &self.usage.work
            && let Some(target) = list.setup.target_level(image)
        {
            pass.size = target.size();
            let extent = [pass.size[0], pass.size[1], target.desc.slices_of(target.level)];
            groups_to_cover =
                [0, 1, 2].map(|axis| (extent[axis].div_ceil(group_size[axis]) as u32).min(limits::GROUPS));
        }
        pass.draw = Draw::Compute(self.index, spec.groups.unwrap_or(groups_to_cover));
        pass.lens = list.setup.lens_of_view(self.planned, pass.size).unwrap_or(list.setup.eye);
        pass.stores = scene_targets::stores(list, self.usage, spec.clear.as_ref());
        list.push(pass);
    }

    /// `pass` has its label and inputs already.
    fn add_raster(&self, list: &mut ListBuilder, mut pass: Pass) {
        let Self { planned, usage, .. } = self;
        let spec = &planned.spec;
        let shape = list.setup.output_shape(planned);
        let filter = PartFilter { pass: Some(self.index), ..PartFilter::all(Purpose::Picture) };
        if spec.draw.is_some() {
            pass.draw = Draw::Parts(filter.clone(), Queue::All);
        } else if !spec.shader.is_empty() {
            pass.draw = Draw::Quad(self.index);
            pass.covers = usage.covers && spec.stencil.is_none();
        }
        let is_flat = shape.kind == TextureKind::Flat;
        pass.size = shape.size;
        pass.slices = if usage.is_layered && !is_flat { Slices::Chosen } else { slices_of(shape) };
        pass.lens = self.lens(list, shape);
        if spec.jitter {
            pass.lens = pass.lens.shifted(list.setup.frame.moment.jitter(), pass.size);
        }
        pass.state = spec.state();
        if list.setup.plan().writes_linear_light(planned) {
            pass.colour_space = ColourSpace::Light;
        }
        pass.only_tests_depth = !usage.writes_depth && spec.stencil.is_none();
        pass.probed =
            Some(Probed { writes_picture: planned.writes_picture(), has_live_view: spec.view.is_none() && is_flat });
        self.attach_outputs(list, &mut pass);

        if pass.draws_parts() && pass.has_live_view() && !planned.writes_picture() {
            // A pass with neither colours nor a named depth draws to the picture's own depth.
            let has_own_depth = spec.depth.is_some() || !pass.colours.is_empty();
            list.scene_depth = pass.depth.as_ref().filter(|_| has_own_depth).map(|depth| depth.target.clone());
        }
        if planned.writes_picture() && pass.draws_parts() && pass.stores.is_empty() {
            layers::add_scene_pass(list, pass, filter, usage);
        } else if planned.writes_picture() {
            list.push_to_picture(pass);
        } else if spec.clear == Some(Clear::Background) {
            list.push_over_background(pass, None);
        } else {
            list.push(pass);
        }
    }

    fn lens(&self, list: &ListBuilder, shape: TextureDesc) -> Lens {
        let eye = list.setup.eye;
        if let Some(lens) = list.setup.lens_of_view(self.planned, shape.size) {
            lens
        } else if self.planned.spec.draw.is_none() && shape.kind == TextureKind::Cube {
            // A quad on a cube sees only directions, so the camera's moves must not make it stale.
            Lens { position: Vec3::ZERO, orientation: Quat::IDENTITY, near: 0.1, far: 10.0, ..eye }
                .cube_face(FORWARD_FACE)
        } else {
            eye
        }
    }

    /// Gives the pass its colours, its depth and its stores.
    fn attach_outputs(&self, list: &mut ListBuilder, pass: &mut Pass) {
        let spec = &self.planned.spec;
        let has_background = self.planned.writes_picture() || spec.clear == Some(Clear::Background);
        let background = if has_background { list.setup.background_in(pass.colour_space) } else { TRANSPARENT_BLACK };
        let mut colours: Vec<Output> = match &self.planned.to {
            None => vec![list.output(&list.setup.drawn_in(), 0, background)],
            Some(to) => to.iter().filter_map(|wanted| scene_targets::output(list, wanted)).collect(),
        };
        for (location, colour) in colours.iter_mut().enumerate() {
            if pass.covers {
                colour.clear = None;
            } else if let Some(clear) = &spec.clear {
                colour.clear =
                    clear_colour(clear, location, if location == 0 { background } else { TRANSPARENT_BLACK });
            }
        }
        pass.depth = self.depth_output(list, colours.first());
        pass.stores = scene_targets::stores(list, self.usage, None);
        pass.stores.retain(|(_, store)| colours.iter().all(|colour| colour.target != store.target));
        pass.colours = colours.into_iter().map(Some).collect();
    }

    fn depth_output(&self, list: &mut ListBuilder, first_colour: Option<&Output>) -> Option<Output> {
        let spec = &self.planned.spec;
        let uses_depth = spec.draw.is_some() || spec.depth_test.is_some() || spec.stencil.is_some();
        let mut depth = if let Some(name) = &spec.depth {
            scene_targets::output(list, &TargetRef::new(name))?
        } else {
            let name = match first_colour {
                Some(colour) if uses_depth => list.depth_of(&colour.target, colour.level),
                Some(_) => return None,
                None => list.depth_of(&list.setup.drawn_in(), 0),
            };
            list.output(&name, 0, TRANSPARENT_BLACK)
        };
        match &spec.clear {
            // A colour says nothing about a depth that passes share.
            Some(Clear::Colours(_)) if spec.depth.is_some() => {}
            // A depth without a name never lasts from frame to frame.
            Some(Clear::No) if spec.depth.is_none() => {}
            Some(clear) => depth.clear = clear_colour(clear, 0, TRANSPARENT_BLACK),
            None => {}
        }
        Some(depth)
    }
}
