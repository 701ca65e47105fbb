//! What the statements of one model or post pass ask for in vain, and what its programs read in vain.

use rustc_hash::FxHashSet;

use super::names::{declaration, knows, unknown};
use crate::gpu_scene::material::GpuMaterial;
use crate::shading::bindings::{Feed, ProgramBindings, Sampled, Supplied};
use crate::shading::draw_state::DrawState;
use hotset_format::diagnostic::Diagnostic;
use hotset_format::glsl::ShaderStage;
use hotset_format::mesh::parameters::built_in_maps;
use hotset_format::mesh::{Geometry, Topology};
use hotset_format::text;
use hotset_gpu::StageInput;
use hotset_scene::inputs::{self, Input};
use hotset_scene::model::{Material, Shading};

#[derive(Clone, Copy)]
pub enum DrawnOn<'a> {
    /// This is one of the geometries that it draws.
    Mesh(&'a Geometry),
    /// Or it is a compute shader.
    Quad,
    Post,
}

/// Says nothing while one of them does not compile, since most of it would only be that error's echo.
pub fn materials(drawn: &[(&GpuMaterial, DrawnOn)], warnings: &mut Vec<Diagnostic>) {
    if !drawn.iter().all(|(material, _)| material.is_sound()) {
        return;
    }
    let mut filled = FxHashSet::default();
    for state in drawn.iter().flat_map(|(material, _)| &material.main) {
        let samplers = state.bindings.samplers().filter(|(_, sampled)| matches!(sampled, Sampled::Image(..)));
        filled.extend(samplers.map(|(name, _)| name));
    }
    for &(material, on) in drawn {
        let Some(state) = &material.main else { continue };
        let mut trial = DrawState::clone(state);
        for statement in &material.source.uniforms {
            if let Err(message) = trial.assign(&statement.name, &statement.value) {
                warnings.push(statement.span.warning(message));
            }
        }
        samplers(&state.bindings, &filled, on, &material.scene.targets, warnings);
        if let DrawnOn::Mesh(geometry) = on {
            vertex_inputs(&material.source, &state.bindings, geometry, warnings);
        }
    }
    statements(drawn.iter().map(|(material, _)| &*material.source), warnings);
}

/// A statement may serve several materials, and need suit only one.
fn statements<'a>(materials: impl Iterator<Item = &'a Material>, warnings: &mut Vec<Diagnostic>) {
    let (mut suited, mut doubted) = (FxHashSet::default(), Vec::new());
    for material in materials {
        for statement in &material.uniforms {
            if knows(material, &statement.name) {
                suited.insert(&statement.span);
            } else {
                doubted.push(unknown(material, &statement.name, &statement.span));
            }
        }
        for texture in &material.textures {
            let (name, Some(span)) = (&texture.name, &texture.span) else { continue };
            let is_built_in = matches!(material.shading, Shading::BuiltIn)
                || (material.shader().is_some_and(|shader| shader.has_material()) && !knows(material, name));
            if is_built_in && built_in_maps().all(|row| Some(row.role) != texture.role) {
                let nearest = text::suggestion(name, built_in_maps().map(|row| row.name));
                doubted.push(span.warning(format!("the built-in material has no texture `{name}`{nearest}")));
            } else if !is_built_in && !knows(material, name) {
                doubted.push(unknown(material, name, span));
            } else {
                suited.insert(span);
            }
        }
    }
    warnings.extend(doubted.into_iter().filter(|warning| !suited.contains(&warning.span)));
}

/// `filled` names those that have an image in some material of the model.
fn samplers(
    bindings: &ProgramBindings,
    filled: &FxHashSet<&str>,
    on: DrawnOn,
    targets: &[String],
    warnings: &mut Vec<Diagnostic>,
) {
    for (name, sampled) in bindings.samplers() {
        let near_target = text::suggestion(name, targets.iter().map(String::as_str));
        let message = match sampled {
            Sampled::Nothing(_) if filled.contains(name) => continue,
            // glslViewer's shaders ask whether there is one.
            Sampled::Nothing(_)
                if name.starts_with("u_tex") && bindings.variant.shader.mentions(&format!("{name}Resolution")) =>
            {
                continue;
            }
            Sampled::Nothing(_) if !near_target.is_empty() => {
                format!("the sampler `{name}` has no texture, and no target has its name{near_target}")
            }
            Sampled::Nothing(_) if matches!(on, DrawnOn::Mesh(_)) => {
                format!("the sampler `{name}` has no texture; add `t {name} IMAGE` to the model")
            }
            Sampled::Nothing(_) => {
                format!("the sampler `{name}` has no texture; give it `textures`, or `--texture {name}=IMAGE`")
            }
            Sampled::Supplied(Supplied::SceneColour | Supplied::SceneDepth | Supplied::PreviousFrame, _)
                if !matches!(on, DrawnOn::Post) =>
            {
                format!("the sampler `{name}` has an image only in a post pass")
            }
            Sampled::Image(image, _) if image.skipped > 0 => {
                let [width, height] = image.texture.desc.size;
                format!("the image for `{name}` is too large for this driver, and is scaled down to {width}x{height}")
            }
            _ => continue,
        };
        warnings.push(declaration(&bindings.variant.shader, name).warning(message));
    }
}

fn vertex_inputs(material: &Material, bindings: &ProgramBindings, geometry: &Geometry, warnings: &mut Vec<Diagnostic>) {
    let shader = &bindings.variant.shader;
    let lacking = |name: &str, input: Input| {
        declaration(shader, name).warning(format!("`{name}` is read, but the mesh has no {}", input.plural()))
    };
    if !bindings.variant.left_out.is_empty() {
        let names = Vec::from_iter(bindings.variant.left_out.iter().map(|role| role.row().name)).join(", ");
        let message = format!(
            "the material `{}` has more maps than this driver has texture units, and goes without {names}",
            material.pbr.name
        );
        warnings.push(material.span.clone().unwrap_or_else(|| shader.last().start()).warning(message));
    }
    if shader.is_built_in() || (shader.has_material() && shader.first().is_built_in()) {
        if let Some(span) = material.textures.iter().find_map(|texture| texture.span.as_ref())
            && !Input::Uv.is_in(geometry)
        {
            warnings.push(span.warning("the mesh has no UVs, so this texture shows as one colour"));
        }
    } else if shader.first().is_built_in() {
        for (name, input) in [("UV", Input::Uv), ("WorldNormal", Input::Normal), ("WorldTangent", Input::Tangent)] {
            if !input.is_in(geometry) && shader.last().read_inputs().any(|read| read.name == name) {
                warnings.push(lacking(name, input));
            }
        }
    } else {
        for (input, feed) in bindings.program.inputs.iter().zip(&bindings.feeds) {
            let name = &input.name;
            match *feed {
                Feed::Mesh(data) if !data.is_in(geometry) => warnings.push(lacking(name, data)),
                Feed::Nothing => {
                    let nearest = text::suggestion(name, inputs::NAMES.iter().flat_map(|(_, names)| *names).copied());
                    let message = format!("the mesh has nothing for the input `{name}`{nearest}");
                    warnings.push(declaration(shader, name).warning(message));
                }
                _ => {}
            }
        }
    }
    if let (Some(stage), StageInput::Only(takes)) = (shader.stage(ShaderStage::Geometry), bindings.program.takes)
        && ![Some(geometry.topology), Some(Topology::Points)].contains(&takes)
    {
        let message =
            format!("this geometry shader cannot take the mesh's {:?}, so they are not drawn", geometry.topology);
        warnings.push(stage.start().warning(message.to_lowercase()));
    }
}
