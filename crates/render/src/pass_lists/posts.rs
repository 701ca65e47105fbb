//! The passes from the drawn scene to the picture: resolving its samples, and the scene's `post` shaders.

use hotset_format::text::file_name;
use hotset_gpu::{Format, Pipeline, TextureDesc};

use super::builder::ListBuilder;
use super::{NEAREST_CLAMPED, TRILINEAR_CLAMPED, scene_targets};
use crate::pass::{Draw, Input, Pass, Probed, TargetName};
use crate::shading::bindings::Supplied;

pub(super) fn declare_targets(list: &mut ListBuilder) {
    let frame = list.setup.frame;
    for (id, usage) in &list.setup.usage.posts {
        // Feedback adds up the rounding of half floats.
        let needs_floats = frame.is_float || usage.reads.contains(&Supplied::PreviousFrame);
        let format = if needs_floats { Format::Float } else { Format::Half };
        list.declare(&TargetName::Post(id.clone()), TextureDesc::flat(format, frame.size));
    }
}

pub(super) fn add(list: &mut ListBuilder) {
    let setup = list.setup;
    if setup.samples > 1 {
        add_resolve(list);
    }
    let mut result = setup.resolved();
    if setup.runs_posts() {
        for index in 0..setup.usage.posts.len() {
            add_post(list, index);
            result = target_of(list, index);
        }
    }
    if setup.shows_nan() {
        let inputs = vec![Input::new(Supplied::Image, &result, NEAREST_CLAMPED)];
        list.push(list.fullscreen_pass(Draw::Screen("nan.frag", None, Pipeline::SCREEN), &TargetName::Picture, inputs));
    } else if result != TargetName::Picture {
        list.push_copy(&result, 0, &TargetName::Picture);
    }
}

/// Resolves the scene's colour, and its depth too if a post pass reads that.
fn add_resolve(list: &mut ListBuilder) {
    let setup = list.setup;
    list.push_copy(&TargetName::Multisampled, 0, &setup.resolved());
    let mut reads = setup.usage.posts.iter().flat_map(|(_, usage)| usage.reads.iter().chain(&usage.probes_read));
    if setup.runs_posts() && reads.any(|read| *read == Supplied::SceneDepth) {
        let multisampled = list.depth_of(&TargetName::Multisampled, 0);
        let resolved = list.depth_of(&setup.resolved(), 0);
        list.push_copy(&multisampled, 0, &resolved);
        list.picture_depth = Some(resolved);
    }
}

fn target_of(list: &ListBuilder, index: usize) -> TargetName {
    let (id, _) = &list.setup.usage.posts[index];
    TargetName::Post(id.clone())
}

fn add_post(list: &mut ListBuilder, index: usize) {
    let (id, usage) = &list.setup.usage.posts[index];
    let inputs = inputs(list, index, &usage.reads);
    let stores = scene_targets::stores(list, usage, None);
    list.push(Pass {
        label: Some(file_name(&id.shader).into()),
        lens: list.setup.main_lens(),
        probed: Some(Probed::IN_PICTURE),
        stores,
        ..list.fullscreen_pass(Draw::Post(index), &target_of(list, index), inputs)
    });
}

/// Returns the inputs that give the post pass with this index what it `reads`.
pub(super) fn inputs(list: &mut ListBuilder, index: usize, reads: &[Supplied]) -> Vec<Input> {
    let mut inputs = scene_targets::inputs(list, reads);
    let previous_result = if index == 0 { list.setup.resolved() } else { target_of(list, index - 1) };
    let depth = list.picture_depth.as_ref().or(list.scene_depth.as_ref());
    for read in reads.iter().cloned() {
        match (&read, depth) {
            (Supplied::SceneColour, _) => inputs.push(Input::new(read, &previous_result, TRILINEAR_CLAMPED)),
            (Supplied::SceneDepth, Some(depth)) => inputs.push(Input::new(read, depth, NEAREST_CLAMPED)),
            (Supplied::PreviousFrame, _) => inputs.push(Input::new(read, &target_of(list, index), TRILINEAR_CLAMPED)),
            _ => {}
        }
    }
    inputs
}
