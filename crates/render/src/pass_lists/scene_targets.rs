//! The scene's own `targets` and `buffers`: their descriptions, and the inputs and outputs that name them.

use hotset_format::scene::passes::{Clear, Resize, Target, TargetFormat};
use hotset_format::texture::TargetRef;
use hotset_gpu::{Format, TextureDesc, TextureKind};
use hotset_scene::plan::Plan;

use super::builder::ListBuilder;
use super::{TRANSPARENT_BLACK, TRILINEAR_CLAMPED};
use crate::gpu_scene::usage::Usage;
use crate::pass::{Input, Output, Pass, Slices, Storage, TargetDesc, TargetName};
use crate::shading::bindings::Supplied;

pub fn kind_of(target: &Target) -> TextureKind {
    if target.cube {
        TextureKind::Cube
    } else if target.volume > 0 {
        TextureKind::Volume
    } else if target.layers > 0 {
        TextureKind::Array
    } else {
        TextureKind::Flat
    }
}

pub fn format_of(target: &Target) -> Format {
    match target.format {
        TargetFormat::Rgba8 => Format::Bytes,
        TargetFormat::Rgba16F => Format::Half,
        TargetFormat::Rgba32F => Format::Float,
        TargetFormat::Depth => Format::Depth,
        TargetFormat::R8 => Format::R8,
        TargetFormat::Rg8 => Format::Rg8,
        TargetFormat::R16F => Format::R16F,
        TargetFormat::Rg16F => Format::Rg16F,
        TargetFormat::R32F => Format::R32F,
        TargetFormat::Rg32F => Format::Rg32F,
        TargetFormat::R32I => Format::Signed { channels: 1 },
        TargetFormat::Rg32I => Format::Signed { channels: 2 },
        TargetFormat::Rgba32I => Format::Signed { channels: 4 },
        TargetFormat::R32Ui => Format::Unsigned { channels: 1 },
        TargetFormat::Rg32Ui => Format::Unsigned { channels: 2 },
        TargetFormat::Rgba32Ui => Format::Unsigned { channels: 4 },
    }
}

/// Returns the slices for a pass that draws each face or layer of a target in turn.
pub(super) fn slices_of(target: TextureDesc) -> Slices {
    if target.kind == TextureKind::Cube { Slices::Faces(target.slices) } else { Slices::Layers(target.slices) }
}

/// Describes the scene's `targets` and `buffers` for a picture of this size.
pub fn scene_targets(plan: &Plan, picture_size: [usize; 2]) -> Vec<TargetDesc> {
    let mut targets = Vec::new();
    for (name, target) in &plan.file.scene.targets.0 {
        let size = plan.size_of(target, picture_size);
        let storage = Storage::Texture(TextureDesc {
            kind: kind_of(target),
            format: format_of(target),
            size,
            slices: target.slices(),
            levels: target.levels(size),
            samples: 1,
        });
        targets.push(TargetDesc { name: TargetName::named(name), storage, resize: target.resize });
    }
    for (name, buffer) in &plan.file.scene.buffers.0 {
        let storage = Storage::Buffer(buffer.padded());
        targets.push(TargetDesc { name: TargetName::buffer(name), storage, resize: Resize::Crop });
    }
    targets
}

/// Returns the colour that an output is cleared to under a pass's `clear` field, or `None` if it is not cleared.
/// `location` picks among several colours, and `usual` is the colour if the field gives none.
pub(super) fn clear_colour(clear: &Clear, location: usize, usual: [f32; 4]) -> Option<[f32; 4]> {
    match clear {
        Clear::No => None,
        Clear::Yes | Clear::Background => Some(usual),
        Clear::Colours(colours) => colours.get(location).or(colours.first()).copied(),
    }
}

/// Returns the output for a target that a pass names. Mips are made after it, unless some pass draws them itself.
pub(super) fn output(list: &mut ListBuilder, wanted: &TargetRef) -> Option<Output> {
    let target = list.setup.target_level(wanted)?;
    let mut all_outputs = list.setup.plan().passes.iter().flat_map(|pass| pass.to.iter().flatten());
    let names_a_level = |other: &TargetRef| other.name == wanted.name && other.level.is_some();
    let makes_mips = target.desc.levels > 1 && wanted.level.is_none() && !all_outputs.any(names_a_level);
    Some(Output { makes_mips, ..list.output(&TargetName::named(&wanted.name), target.level, TRANSPARENT_BLACK) })
}

/// Returns an input for each of `reads` that is one of the scene's targets or buffers.
pub(super) fn inputs(list: &mut ListBuilder, reads: &[Supplied]) -> Vec<Input> {
    let mut inputs = Vec::new();
    for read in reads {
        match read {
            Supplied::Buffer(name) if list.setup.targets_fit => {
                inputs.push(Input::new(read.clone(), &TargetName::buffer(name), TRILINEAR_CLAMPED));
            }
            Supplied::Target(wanted) => inputs.extend(target_input(list, wanted)),
            _ => {}
        }
    }
    inputs
}

/// Returns the inputs that the models' shapes need at this point of the frame. They read the same at any later point.
pub(super) fn shape_inputs(list: &mut ListBuilder) -> Vec<Input> {
    let mut inputs = inputs(list, &list.setup.usage.shapes.reads);
    for input in &mut inputs {
        input.is_past = !list.passes.iter().flat_map(Pass::writes).any(|output| output.target == input.target);
    }
    inputs
}

/// Returns the inputs for a pass that draws the models in the shapes that the picture gives them.
pub(super) fn shown_shape_inputs(list: &mut ListBuilder) -> Vec<Input> {
    list.shape_inputs.clone().unwrap_or_else(|| shape_inputs(list))
}

/// If a single mip level is wanted, this adds a pass that copies it out first.
fn target_input(list: &mut ListBuilder, wanted: &TargetRef) -> Option<Input> {
    let target = list.setup.target_level(wanted)?;
    let sampling = list.setup.plan().target(&wanted.name)?.sampling();
    let mut source = TargetName::named(&wanted.name);
    if wanted.level.is_some() {
        let copy = TargetName::Level(wanted.name[..].into(), target.level);
        list.declare(&copy, target.desc.level(target.level));
        list.push_copy(&source, target.level, &copy);
        source = copy;
    }
    Some(Input::new(Supplied::Target(wanted.clone()), &source, sampling))
}

/// Returns the images and buffers that a pass's shaders write. A buffer is never cleared, and an image that is also
/// read is cleared only if `clear` says so.
pub(super) fn stores(list: &mut ListBuilder, usage: &Usage, clear: Option<&Clear>) -> Vec<(Supplied, Output)> {
    let mut stores: Vec<(Supplied, Output)> = Vec::new();
    if !list.setup.targets_fit {
        return stores;
    }
    for (store, _) in &usage.stores {
        if stores.iter().any(|(earlier, _)| earlier == store) {
            continue;
        }
        match store {
            Supplied::Target(wanted) => {
                let Some(mut output) = output(list, wanted) else { continue };
                let is_read = usage.stores.iter().any(|(other, is_read)| other == store && *is_read);
                match clear {
                    Some(clear) => output.clear = clear_colour(clear, 0, TRANSPARENT_BLACK),
                    None if is_read => output.clear = None,
                    None => {}
                }
                stores.push((store.clone(), output));
            }
            Supplied::Buffer(name) => stores.push((store.clone(), Output::new(&TargetName::buffer(name)))),
            _ => {}
        }
    }
    stores
}
