//! The passes of `lighting: Global`. They come just before the first pass that draws models to the picture, and leave
//! the light that its materials read. `tracing::progress` decides which of them a frame has.

use hotset_format::model::{Blend, Depth};
use hotset_format::scene::Lighting;
use hotset_format::scene::state::{BlendFactor, Blending, PassState};
use hotset_format::shader_layouts::{PROBE_COLUMNS, PROBE_SIDE};
use hotset_gpu::{Format, Pipeline, Rect, TextureDesc, TextureKind};
use hotset_scene::camera::Lens;

use super::builder::ListBuilder;
use super::{NEAREST_CLAMPED, TRILINEAR_CLAMPED};
use crate::pass::{Draw, Input, Output, PartFilter, Pass, Queue, Slices, TargetName, Viewport};
use crate::shading::bindings::Supplied;
use crate::shading::features::GUIDE_LOCATION;
use crate::shading::variant::{Feature, IndirectLight, Purpose};
use crate::tracing::probe_grid::PROBE_ROWS;
use crate::tracing::progress::{GlobalLight, Slice, Work};

/// The numbers of outputs of `probe_rays.frag` and of `trace.frag`.
const PROBE_OUTPUTS: usize = 4;
const PATH_OUTPUTS: usize = 5;
/// The layers of the traced light, which `hotset/guide.glsl` lists. A moving picture has only the first three.
const LAYERS: usize = 5;
const REFLECTED_LAYERS: usize = 3;
/// The denoiser goes back and forth between two targets, so an odd number of rounds ends in the second.
const STILL_ROUNDS: u32 = 5;
const MOVING_ROUNDS: u32 = 3;

const RAYS_SIZE: [usize; 2] = [PROBE_COLUMNS * PROBE_SIDE, PROBE_ROWS * PROBE_SIDE];
const CACHE_SIZE: [usize; 2] = [PROBE_COLUMNS * PROBE_SIDE, PROBE_ROWS * (PROBE_SIDE + 1)];

/// Declares the targets, so that they last from frame to frame. None takes memory until a pass uses it.
pub(super) fn declare_targets(list: &mut ListBuilder) {
    if list.setup.lighting == Lighting::Direct {
        return;
    }
    let per_pixel = TextureDesc::flat(Format::Float, list.setup.frame.size);
    for output in 0..PROBE_OUTPUTS {
        list.declare(&TargetName::ProbeRays(output), TextureDesc::flat(Format::Float, RAYS_SIZE));
    }
    for target in [TargetName::ProbeSums, TargetName::LightCache] {
        list.declare(&target, TextureDesc::flat(Format::Float, CACHE_SIZE));
    }
    list.declare(&TargetName::Guide, per_pixel);
    list.depth_of(&TargetName::Guide, 0);
    for output in 0..PATH_OUTPUTS {
        list.declare(&TargetName::PathSums(output), per_pixel);
    }
    for target in [TargetName::NoisyLight, TargetName::TracedLight] {
        list.declare(
            &target,
            TextureDesc { kind: TextureKind::Array, format: Format::Half, slices: LAYERS, ..per_pixel },
        );
    }
}

/// Returns where the materials take their indirect light from, or `None` while there is only direct light.
pub(super) fn indirect_light(global: &GlobalLight) -> Option<IndirectLight> {
    if global.is_traced {
        return Some(IndirectLight::Traced);
    }
    let has_reflections = global.scene.as_ref().is_some_and(|scene| scene.has_smooth_surfaces);
    global.cache.map(|_| if has_reflections { IndirectLight::Reflected } else { IndirectLight::Cached })
}

/// Returns what a shader reads to get its indirect light.
pub(super) fn inputs(global: &GlobalLight) -> Vec<Input> {
    let cache = Input::new(Supplied::LightCache, &TargetName::LightCache, TRILINEAR_CLAMPED);
    let traced = Input::new(Supplied::TracedLight, &TargetName::TracedLight, NEAREST_CLAMPED);
    match indirect_light(global) {
        None => Vec::new(),
        Some(IndirectLight::Cached) => vec![cache, guide_input()],
        Some(IndirectLight::Reflected) => vec![cache, guide_input(), traced],
        Some(IndirectLight::Traced) => vec![guide_input(), traced],
    }
}

/// Adds the frame's tracing, and makes `pass` and `filter` draw with its light.
pub(super) fn add(list: &mut ListBuilder, pass: &mut Pass, filter: &mut PartFilter) {
    let global = &list.setup.global;
    let light = indirect_light(global);
    match &global.work {
        Some(Work::Capture) => add_capture(list, pass, filter),
        Some(Work::Probes(slice)) => add_probes(list, slice),
        _ => {}
    }
    if matches!(global.work, Some(Work::Paths(_))) || light.is_some() {
        add_guide(list, pass, filter);
    }
    if let Some(Work::Paths(slice)) = &global.work {
        add_paths(list, slice, pass.lens);
    }
    if light == Some(IndirectLight::Reflected) {
        add_reflections(list, pass.lens);
    }
    if let Some(light) = light {
        filter.purpose = Purpose::Global(light);
        pass.inputs.extend(inputs(global));
    }
}

pub(super) fn add_every_program(list: &mut ListBuilder) {
    // The first round replaces what its targets hold and later ones blend, which are two programs to a driver.
    for round in 0..2 {
        let slice = Slice { round, rows: 0..1, is_shown: true };
        if list.setup.frame.caches_light {
            add_probes(list, &slice);
        }
        if list.setup.frame.refine > 0 {
            add_paths(list, &slice, list.setup.eye);
        }
    }
    if list.setup.frame.caches_light {
        add_reflections(list, list.setup.eye);
    }
}

fn guide_input() -> Input {
    Input::new(Supplied::Guide, &TargetName::Guide, NEAREST_CLAMPED)
}

fn sum_inputs(count: usize, target: fn(usize) -> TargetName) -> Vec<Input> {
    (0..count).map(|output| Input::new(Supplied::Sum(output), &target(output), NEAREST_CLAMPED)).collect()
}

fn screen(shader: &'static str) -> Draw {
    Draw::Screen(shader, None, Pipeline::SCREEN)
}

/// Returns a pass that draws the models as `scene_pass` does, for another purpose and with only the guide's depth.
fn redrawn(list: &mut ListBuilder, scene_pass: &Pass, filter: &PartFilter, purpose: Purpose) -> Pass {
    let parts = PartFilter { purpose, is_all_opaque: true, ..filter.clone() };
    Pass {
        depth: Some(Output::cleared(&list.depth_of(&TargetName::Guide, 0))),
        inputs: scene_pass.inputs.clone(),
        lens: scene_pass.lens,
        iteration: scene_pass.iteration,
        ..list.pass(Draw::Parts(parts, Queue::All))
    }
}

fn add_capture(list: &mut ListBuilder, scene_pass: &Pass, filter: &PartFilter) {
    let pass = redrawn(list, scene_pass, filter, Purpose::Capture);
    list.push(Pass { is_forced: true, ..pass });
}

fn add_guide(list: &mut ListBuilder, scene_pass: &Pass, filter: &PartFilter) {
    let mut pass = redrawn(list, scene_pass, filter, Purpose::Guide);
    pass.colours = vec![None; GUIDE_LOCATION];
    pass.colours.push(Some(Output::cleared(&TargetName::Guide)));
    list.push(pass.clone());
    if list.setup.snapshot.scene().ground {
        let draw = Draw::Screen("ground.frag", Some(Feature::Guide), Pipeline { depth: Depth::On, ..Pipeline::SCREEN });
        pass.keep_contents();
        list.push(Pass { draw, colours: vec![Some(Output::new(&TargetName::Guide))], inputs: Vec::new(), ..pass });
    }
}

/// Returns a pass that writes to `targets` in round 0, and adds to them in later rounds.
pub(super) fn summing(
    list: &ListBuilder,
    shader: &'static str,
    feature: Option<Feature>,
    targets: &[TargetName],
    round: u32,
) -> Pass {
    let blend = if round > 0 { Blend::Add } else { Blend::Off };
    let blending = if round > 0 { vec![Blending::Factors(BlendFactor::One, BlendFactor::One)] } else { Vec::new() };
    Pass {
        colours: targets.iter().map(|target| Some(Output::new(target))).collect(),
        state: PassState { blending, ..PassState::default() },
        iteration: round,
        accumulates: true,
        ..list.pass(Draw::Screen(shader, feature, Pipeline { blend, ..Pipeline::SCREEN }))
    }
}

fn rows_of(slice: &Slice, width: usize) -> Viewport {
    Viewport::Rows(Rect { corner: [0, slice.rows.start], size: [width, slice.rows.len()] })
}

fn add_probes(list: &mut ListBuilder, slice: &Slice) {
    let rays: Vec<_> = (0..PROBE_OUTPUTS).map(TargetName::ProbeRays).collect();
    list.push(Pass {
        size: RAYS_SIZE,
        viewport: rows_of(slice, RAYS_SIZE[0]),
        iteration: slice.round,
        ..summing(list, "probe_rays.frag", None, &rays, 0)
    });
    if slice.is_shown {
        list.push(Pass {
            size: CACHE_SIZE,
            inputs: sum_inputs(PROBE_OUTPUTS, TargetName::ProbeRays),
            ..summing(list, "probe_sums.frag", None, &[TargetName::ProbeSums], slice.round)
        });
        let sums = vec![Input::new(Supplied::Image, &TargetName::ProbeSums, NEAREST_CLAMPED)];
        let cache = list.fullscreen_pass(screen("light_cache.frag"), &TargetName::LightCache, sums);
        list.push(Pass { size: CACHE_SIZE, iteration: slice.round + 1, ..cache });
    }
}

fn add_paths(list: &mut ListBuilder, slice: &Slice, lens: Lens) {
    let sums: Vec<_> = (0..PATH_OUTPUTS).map(TargetName::PathSums).collect();
    list.push(Pass {
        inputs: vec![guide_input()],
        viewport: rows_of(slice, list.setup.frame.size[0]),
        lens,
        ..summing(list, "trace.frag", None, &sums, slice.round)
    });
    if slice.is_shown {
        let inputs = sum_inputs(PATH_OUTPUTS, TargetName::PathSums);
        let mean = list.fullscreen_pass(screen("mean.frag"), &TargetName::NoisyLight, inputs);
        list.push(Pass { slices: Slices::Layers(LAYERS), iteration: slice.round + 1, ..mean });
        add_denoiser(list, LAYERS, STILL_ROUNDS, lens);
    }
}

fn add_reflections(list: &mut ListBuilder, lens: Lens) {
    let inputs = vec![guide_input(), Input::new(Supplied::LightCache, &TargetName::LightCache, TRILINEAR_CLAMPED)];
    let pass = list.fullscreen_pass(screen("reflections.frag"), &TargetName::NoisyLight, inputs);
    list.push(Pass { label: Some("reflections".into()), slices: Slices::Layers(REFLECTED_LAYERS), lens, ..pass });
    add_denoiser(list, REFLECTED_LAYERS, MOVING_ROUNDS, lens);
}

/// Filters the first layers of `NoisyLight` into `TracedLight`.
fn add_denoiser(list: &mut ListBuilder, layers: usize, rounds: u32, lens: Lens) {
    let mut targets = [TargetName::NoisyLight, TargetName::TracedLight];
    for round in 0..rounds {
        let inputs = vec![guide_input(), Input::new(Supplied::Image, &targets[0], NEAREST_CLAMPED)];
        let pass = list.fullscreen_pass(screen("denoise.frag"), &targets[1], inputs);
        list.push(Pass { slices: Slices::Layers(layers), iteration: round, lens, ..pass });
        targets.reverse();
    }
}
