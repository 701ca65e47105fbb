//! Samplers, images and storage blocks that do not suit the targets and buffers that they name.

use super::InUse;
use super::names::declaration;
use crate::GpuScene;
use crate::pass_lists::kind_of;
use crate::shading::bindings::{ProgramBindings, Sampled, Store, Supplied};
use hotset_format::diagnostic::Diagnostic;
use hotset_format::scene::passes::{Target, TargetFormat};
use hotset_format::text;
use hotset_format::texture::TargetRef;
use hotset_gpu::{Shape, TextureKind};
use hotset_scene::model::TextureBinding;
use hotset_scene::plan::{KEYBOARD, Plan};

pub fn check(scene: &GpuScene, used: &[InUse], said: &mut Vec<Diagnostic>) {
    let plan = scene.snapshot.plan();
    // A pass that is broken or still on its way may be the one that writes it.
    let is_complete = scene.awaited.is_none() && !said.iter().any(Diagnostic::is_error);
    for used in used.iter().filter(|used| used.material.is_sound()) {
        for texture in &used.material.source.textures {
            if let (Some((wanted, _)), Some(span)) = (&texture.target, &texture.span)
                && let Err(message) = plan.find(wanted)
                && wanted.name != KEYBOARD
                && is_complete
            {
                said.push(span.error(message));
            }
        }
        let Some(bindings) = used.material.main.as_ref().map(|state| &state.bindings) else { continue };
        let (program, span) = (&bindings.program, |name: &str| declaration(&bindings.variant.shader, name));
        for (&index, sampled) in program.samplers.iter().zip(&bindings.sampled) {
            let (uniform, Sampled::Supplied(Supplied::Target(wanted), _)) = (&program.uniforms[index], sampled) else {
                continue;
            };
            let Some(target) = plan.target(&wanted.name) else { continue };
            said.extend(
                wrong_type(uniform.shape, &wanted.name, target).map(|message| span(&uniform.name).error(message)),
            );
            if is_complete && !is_written(scene, wanted) {
                let names_it =
                    |texture: &&TextureBinding| texture.target.as_ref().is_some_and(|(other, _)| other == wanted);
                let stated =
                    used.material.source.textures.iter().find(names_it).and_then(|texture| texture.span.clone());
                let span = stated.unwrap_or_else(|| span(&uniform.name));
                said.push(span.warning(format!("the target `{}` is read, but no pass writes it", wanted.name)));
            }
        }
        for (&index, image) in program.images.iter().zip(&bindings.images) {
            let fault = image_fault(plan, bindings, image, program.uniforms[index].shape);
            said.extend(fault.map(|message| span(&image.name).error(message)));
        }
        for (name, least) in &program.storage_blocks {
            if let Some(buffer) = plan.file.scene.buffers.get(name).filter(|buffer| buffer.padded() < *least) {
                let message =
                    format!("the block `{name}` takes at least {least} bytes, but its buffer has {}", buffer.bytes);
                said.push(span(name).error(message));
            }
        }
        for Store { name, .. } in bindings.buffers.iter().filter(|buffer| buffer.target.is_none()) {
            let near = text::suggestion(name, plan.file.scene.buffers.names());
            said.push(span(name).error(format!("the scene's `buffers` has nothing for the block `{name}`{near}")));
        }
    }
}

fn is_written(scene: &GpuScene, wanted: &TargetRef) -> bool {
    let is_it = |name: &str| TargetRef::new(name).name == wanted.name;
    let passes = &scene.snapshot.plan().passes;
    let mut drawn = passes.iter().flat_map(|pass| pass.spec.to.iter().flatten().chain(&pass.spec.depth));
    let usages = scene.usage.passes.iter().flatten().chain(scene.usage.posts.iter().map(|(_, usage)| usage));
    let mut stored = usages.flat_map(|usage| &usage.stores);
    drawn.any(|name| is_it(name))
        || stored.any(|(store, _)| matches!(store, Supplied::Target(target) if is_it(&target.name)))
}

fn wrong_type(shape: Shape, name: &str, target: &Target) -> Option<String> {
    let (what, suffix) = match kind_of(target) {
        TextureKind::Flat | TextureKind::Multisample => ("flat", "2D"),
        TextureKind::Cube => ("a cube", "Cube"),
        TextureKind::Array => ("layered", "2DArray"),
    };
    match shape {
        Shape::Sampler { kind: None, .. } | Shape::Image(None) => Some(format!(
            "the target `{name}` is {what} and holds floats, so this must be a `sampler{suffix}` or `image{suffix}`"
        )),
        Shape::Sampler { kind, .. } if kind != Some(kind_of(target)) => {
            Some(format!("the target `{name}` is {what}, so this must be a `sampler{suffix}`"))
        }
        Shape::Sampler { compares: true, .. } if target.format != TargetFormat::Depth => {
            Some(format!("the target `{name}` holds colours, and a shadow sampler needs `format: Depth`"))
        }
        Shape::Image(kind) if kind != Some(kind_of(target)) => {
            Some(format!("the target `{name}` is {what}, so this must be an `image{suffix}`"))
        }
        _ => None,
    }
}

fn image_fault(plan: &Plan, bindings: &ProgramBindings, image: &Store, shape: Shape) -> Option<String> {
    let Some(Supplied::Target(wanted)) = &image.target else {
        let near = text::suggestion(&image.name, plan.file.scene.targets.names());
        return Some(format!("the image `{}` needs a target of its name{near}", image.name));
    };
    let (name, target) = (&wanted.name, plan.target(&wanted.name)?);
    let needed = format!("{:?}", target.format).to_lowercase();
    let is_format =
        |word: &&String| word.starts_with('r') && word.contains(|character: char| character.is_ascii_digit());
    match bindings.variant.shader.uniform(&image.name)?.qualifiers.iter().find(is_format) {
        _ if target.format == TargetFormat::Depth => {
            Some(format!("the target `{name}` holds depth, which only a sampler can read"))
        }
        Some(format) if *format != needed => {
            Some(format!("this image is `{format}`, but the target `{name}` has `format: {:?}`", target.format))
        }
        _ => wrong_type(shape, name, target),
    }
}
