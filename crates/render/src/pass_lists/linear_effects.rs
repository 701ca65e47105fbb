//! Our own passes on the whole picture's linear light: gathering that light, depth of field, bloom and tone mapping.

use hotset_format::model::Blend;
use hotset_gpu::{Format, Pipeline, TextureDesc};

use super::builder::ListBuilder;
use super::setup::FrameSetup;
use super::{NEAREST_CLAMPED, TRILINEAR_CLAMPED, layers};
use crate::pass::{Draw, Input, Output, Pass, TargetName};
use crate::shading::bindings::Supplied;
use crate::shading::variant::Feature;
use crate::{BLOOM_LABEL, DEPTH_OF_FIELD_LABEL};

/// With more stops of exposure than this either way, the scene's light may not fit in half floats.
const MOST_STOPS_IN_HALF_FLOATS: f32 = 4.0;
/// The bloom's smallest step is at least this many pixels high, so its reach is the same share of any picture.
const SMALLEST_BLOOM_HEIGHT: usize = 6;
/// Depth of field reads mips of the light down to this level.
const DEFOCUS_LEVELS: usize = 5;

pub(super) fn light_format(setup: &FrameSetup) -> Format {
    let needs_floats = setup.frame.is_float || setup.snapshot.scene().exposure.abs() > MOST_STOPS_IN_HALF_FLOATS;
    if needs_floats { Format::Float } else { Format::Half }
}

/// Returns the target that has the scene's light, as the lens sees it.
pub(super) fn light_through_lens(setup: &FrameSetup) -> TargetName {
    if setup.has_depth_of_field() { TargetName::Defocused } else { TargetName::Light }
}

/// Turns the drawn scene into linear light, and leaves that in `light_through_lens`.
pub(super) fn add_light(list: &mut ListBuilder) {
    let setup = list.setup;
    let desc = TextureDesc::flat(light_format(setup), setup.frame.size);
    if list.desc_of(&TargetName::Lit).is_none() {
        layers::add_empty_lit_layer(list);
    }
    list.declare(&TargetName::Light, desc);
    list.push(layers::merging(list, "light.frag", Pipeline::SCREEN, &[TargetName::Light]));
    if setup.has_depth_of_field() {
        add_depth_of_field(list, desc);
    }
}

/// `desc` is that of the light.
fn add_depth_of_field(list: &mut ListBuilder, desc: TextureDesc) {
    let levels = DEFOCUS_LEVELS.min(desc.size[0].max(desc.size[1]).ilog2() as usize + 1);
    list.declare(&TargetName::OutOfFocus, TextureDesc { levels, ..desc });
    list.declare(&TargetName::Defocused, desc);
    let lens_pass = |list: &ListBuilder, shader, target: &TargetName| {
        let mut inputs = vec![Input::new(Supplied::Lit, &TargetName::Light, NEAREST_CLAMPED)];
        if let Some(depth) = list.picture_depth.as_ref().or(list.scene_depth.as_ref()) {
            inputs.push(Input::new(Supplied::SceneDepth, depth, NEAREST_CLAMPED));
        }
        Pass {
            label: Some(DEPTH_OF_FIELD_LABEL.into()),
            lens: list.setup.main_lens(),
            ..list.fullscreen_pass(Draw::Screen(shader, None, Pipeline::SCREEN), target, inputs)
        }
    };
    let colours = vec![Some(Output { makes_mips: true, ..Output::new(&TargetName::OutOfFocus) })];
    list.push(Pass { colours, ..lens_pass(list, "out_of_focus.frag", &TargetName::OutOfFocus) });
    let mut blur = lens_pass(list, "defocus.frag", &TargetName::Defocused);
    blur.inputs.push(Input::new(Supplied::Image, &TargetName::OutOfFocus, TRILINEAR_CLAMPED));
    list.push(blur);
}

/// Mixes the bloom into `light`, and tone maps that.
pub(super) fn add_tone_mapping(list: &mut ListBuilder, light: &TargetName, destination: &TargetName) {
    let mut inputs = vec![Input::new(Supplied::Image, light, NEAREST_CLAMPED)];
    let has_bloom = list.setup.has_bloom();
    if has_bloom {
        add_bloom(list, light);
        inputs.push(Input::new(Supplied::Bloom, &TargetName::Bloom(0), TRILINEAR_CLAMPED));
    }
    let draw = Draw::Screen("tonemap.frag", has_bloom.then_some(Feature::Bloom), Pipeline::SCREEN);
    list.push(list.fullscreen_pass(draw, destination, inputs));
}

/// Halves the light again and again, and then blends each step into the next larger. The result is in the first.
fn add_bloom(list: &mut ListBuilder, light: &TargetName) {
    let [width, height] = list.setup.frame.size;
    let step_count = (height / SMALLEST_BLOOM_HEIGHT).max(2).ilog2() as usize;
    let size_of = |step: usize| [width, height].map(|side| side.div_ceil(2 << step));
    let bloom_pass = |list: &ListBuilder, draw: Draw, source: &TargetName, step: usize| Pass {
        label: Some(BLOOM_LABEL.into()),
        size: size_of(step),
        ..list.fullscreen_pass(
            draw,
            &TargetName::Bloom(step),
            vec![Input::new(Supplied::Image, source, TRILINEAR_CLAMPED)],
        )
    };
    for step in 0..step_count {
        list.declare(&TargetName::Bloom(step), TextureDesc::flat(light_format(list.setup), size_of(step)));
        let source = if step == 0 { light.clone() } else { TargetName::Bloom(step - 1) };
        list.push(bloom_pass(list, Draw::Screen("bloom_down.frag", None, Pipeline::SCREEN), &source, step));
    }
    for step in (0..step_count - 1).rev() {
        let draw = Draw::Screen("bloom_up.frag", None, Pipeline { blend: Blend::Alpha, ..Pipeline::SCREEN });
        list.push(Pass { covers: false, ..bloom_pass(list, draw, &TargetName::Bloom(step + 1), step) });
    }
}
