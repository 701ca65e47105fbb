//! Warnings for the mistakes that would otherwise show only as a wrong or empty picture.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::builtins::Builtin;
use super::look::{Feed, Look, Sampled, Supplied};
use super::plan::{Plan, Source};
use super::stage::Stage;
use super::variants::MATERIAL_ROLES;
use crate::format::diagnostic::{Diagnostic, Place};
use crate::format::mesh::{Geometry, Topology};
use crate::format::model::UniformValue;
use crate::format::{glsl, text};
use crate::scene::inputs::Input;
use crate::scene::model::{Shading, Style};

const MATERIAL_UNIFORMS: [&str; 7] =
    ["BaseColor", "Metallic", "Roughness", "Emissive", "NormalScale", "OcclusionStrength", "AlphaCutoff"];
const MATERIAL_TEXTURES: [&str; 8] =
    ["Diffuse", "NormalMap", "Roughness", "Metallic", "Occlusion", "Emissive", "Bump", "Opacity"];

/// Whether the style's source has the name, in whichever branch and whether or not the compiler kept it.
fn knows(style: &Style, name: &str) -> bool {
    match &style.shading {
        Shading::BuiltIn => MATERIAL_UNIFORMS.contains(&name),
        Shading::Custom(shader) => glsl::words(name).all(|(_, word)| shader.stages().any(|stage| stage.mentions(word))),
        Shading::Placeholder => true,
    }
}

fn unknown(style: &Style, name: &str, place: &Place) -> Diagnostic {
    let Some(shader) = style.shader() else {
        return place.warning(format!(
            "the built-in material has no uniform `{name}`{}",
            text::suggestion(name, MATERIAL_UNIFORMS)
        ));
    };
    let missing = glsl::words(name).map(|(_, word)| word).find(|word| !knows(style, word)).unwrap_or(name);
    let written = shader.stages().filter(|stage| !stage.is_built_in()).flat_map(|stage| stage.written_names());
    place.warning(format!("`{missing}` appears nowhere in the shaders{}", text::suggestion(missing, written)))
}

/// The statements of one model or pass. A statement may serve several styles, and need suit only one.
pub fn statements<'a>(styles: impl Iterator<Item = &'a Style>, warnings: &mut Vec<Diagnostic>) {
    let (mut suited, mut doubted) = (FxHashSet::default(), Vec::new());
    for style in styles {
        for statement in &style.uniforms {
            match knows(style, &statement.name) {
                true => drop(suited.insert(&statement.place)),
                false => doubted.push(unknown(style, &statement.name, &statement.place)),
            }
            if let UniformValue::Tie(name) = &statement.value
                && Builtin::named(name).is_none()
            {
                warnings.push(
                    statement.place.warning(format!(
                        "there is no built-in `{name}`{}",
                        text::suggestion(name, Builtin::all_names())
                    )),
                );
            }
        }
        for (texture, place) in style.textures.iter().filter_map(|texture| Some((texture, texture.place.as_ref()?))) {
            let (name, is_built_in) = (&texture.name, matches!(style.shading, Shading::BuiltIn));
            if is_built_in && !texture.role.is_some_and(|role| MATERIAL_ROLES.contains(&role)) {
                doubted.push(place.warning(format!(
                    "the built-in material has no texture `{name}`{}",
                    text::suggestion(name, MATERIAL_TEXTURES)
                )));
            } else if !is_built_in && !knows(style, name) {
                doubted.push(unknown(style, name, place));
            } else {
                suited.insert(place);
            }
        }
    }
    warnings.extend(doubted.into_iter().filter(|warning| !suited.contains(&warning.place)));
}

/// The looks of one model, each with a geometry that it draws; or of one pass, with none.
pub fn looks(looks: &[(&Style, &Rc<Look>, Option<&Geometry>)], warnings: &mut Vec<Diagnostic>) {
    let samplers = |look: &Rc<Look>| {
        look.program.samplers.iter().map(|&index| look.program.uniforms[index].name.clone()).collect::<Vec<_>>()
    };
    let with_image = |(_, look, _): &(_, &Rc<Look>, _)| {
        samplers(look)
            .into_iter()
            .zip(&look.sampled)
            .filter(|(_, sampled)| matches!(sampled, Sampled::Image(..)))
            .map(|(name, _)| name)
            .collect::<Vec<_>>()
    };
    let filled: FxHashSet<String> = looks.iter().flat_map(with_image).collect();
    for &(style, look, geometry) in looks {
        let mut plan = Plan::new(look.clone(), style, &[], false);
        for statement in &style.uniforms {
            warnings.extend(
                plan.assign(&statement.name, &statement.value).err().map(|message| statement.place.warning(message)),
            );
        }
        warnings.extend(unfed_matrices(&plan));
        for (name, sampled) in samplers(look).iter().zip(&look.sampled) {
            let message = match (sampled, geometry) {
                (Sampled::Nothing(_), _) if filled.contains(name) => continue,
                (Sampled::Nothing(_), Some(_)) => {
                    format!("the sampler `{name}` has no texture; add `t {name} IMAGE` to the model")
                }
                (Sampled::Nothing(_), None) => {
                    format!("the sampler `{name}` has no texture; give it `textures`, or `--texture {name}=IMAGE`")
                }
                (
                    Sampled::Supplied(Supplied::SceneColour | Supplied::SceneDepth | Supplied::PreviousFrame),
                    Some(_),
                ) => {
                    format!("the sampler `{name}` has an image only in a post pass")
                }
                (Sampled::Image(image, _), _) if image.skipped > 0 => {
                    let [width, height] = image.texture.size;
                    format!(
                        "the image for `{name}` is too large for this driver, and is scaled down to {width}x{height}"
                    )
                }
                _ => continue,
            };
            warnings.push(declaration(look, name).warning(message));
        }
        geometry.into_iter().for_each(|geometry| inputs(style, look, geometry, warnings));
    }
}

/// A matrix with a built-in's name but another size gets nothing, and a matrix of zeros is never meant.
fn unfed_matrices(plan: &Plan) -> impl Iterator<Item = Diagnostic> {
    plan.look.program.uniforms.iter().zip(&plan.sources).filter_map(|(uniform, source)| {
        let (name, (_, count)) = (&uniform.name, Builtin::named(&uniform.name)?);
        let is_unfed = matches!(source, Source::Value(values) if values.iter().all(|value| *value == 0.0));
        let message = || format!("the built-in `{name}` is a mat{}, so this one is all zeros", count.isqrt());
        (is_unfed && count.min(uniform.shape.count()) > 4).then(|| declaration(&plan.look, name).warning(message()))
    })
}

fn declaration(look: &Look, name: &str) -> Place {
    let own = || look.recipe.shader.users_stages();
    let declared = glsl::words(name).last().and_then(|(_, word)| own().find_map(|stage| stage.place_of(word)));
    declared.unwrap_or_else(|| own().next_back().unwrap_or(&look.recipe.shader.vertex).start())
}

fn inputs(style: &Style, look: &Look, geometry: &Geometry, warnings: &mut Vec<Diagnostic>) {
    let lacking = |name: &str, input: Input| {
        declaration(look, name).warning(format!("`{name}` is read, but the mesh has no {}", input.plural()))
    };
    if look.recipe.is_built_in() {
        let bound =
            style.textures.iter().filter_map(|texture| texture.place.as_ref()).filter(|_| !Input::Uv.is_in(geometry));
        warnings.extend(
            bound.take(1).map(|place| place.warning("the mesh has no UVs, so this texture shows as one colour")),
        );
    } else if look.recipe.shader.vertex.is_built_in() {
        let passed_on = [("UV", Input::Uv), ("WorldNormal", Input::Normal), ("WorldTangent", Input::Tangent)];
        let is_read = |name: &str| look.recipe.shader.fragment.symbols.uses(name);
        warnings.extend(
            passed_on
                .into_iter()
                .filter(|(name, input)| !input.is_in(geometry) && is_read(name))
                .map(|(name, input)| lacking(name, input)),
        );
    } else {
        for (input, feed) in look.program.inputs.iter().zip(&look.feeds) {
            let name = &input.name;
            match *feed {
                Feed::Mesh(data) if !data.is_in(geometry) => warnings.push(lacking(name, data)),
                Feed::Nothing => {
                    let nearest = text::suggestion(
                        name,
                        crate::scene::inputs::NAMES.iter().flat_map(|(_, names)| *names).copied(),
                    );
                    warnings.push(
                        declaration(look, name)
                            .warning(format!("the mesh has nothing for the input `{name}`{nearest}")),
                    );
                }
                _ => {}
            }
        }
    }
    if look
        .program
        .geometry_input
        .is_some_and(|takes| takes != Some(geometry.topology) && takes != Some(Topology::Points))
    {
        let message =
            format!("this geometry shader cannot take the mesh's {:?}, so they are not drawn", geometry.topology)
                .to_lowercase();
        warnings.extend(look.recipe.shader.geometry.as_ref().map(|stage| stage.start().warning(message)));
    }
}

/// What placements say: their `uniforms` and `animation`.
pub fn placements(stage: &Stage, warnings: &mut Vec<Diagnostic>) {
    const MOST: usize = 50;
    let layout = &stage.snapshot.layout;
    // An entry reaches all children, and need suit only one. Its address in memory stands for it, across grid copies.
    let (mut doubted, mut misfits) = (Vec::new(), FxHashSet::default());
    let mut seen = FxHashSet::default();
    for (staged, users) in
        stage.models.iter().zip(&layout.users).filter_map(|(staged, users)| Some((staged.as_ref()?, users)))
    {
        let model = &staged.model;
        seen.clear();
        for (index, placement) in users.iter().map(|&index| (index as usize, &layout.placements[index as usize])) {
            let clip = placement.spec.animation.as_deref().filter(|name| !name.is_empty() && !model.is_placeholder());
            if let Some(name) = clip.filter(|name| {
                model.clip(Some(name)).is_none() && misfits.len() < MOST && misfits.insert(name.as_ptr())
            }) {
                let nearest = text::suggestion(name, model.mesh.clips.iter().map(|clip| &clip.name[..]));
                warnings.push(
                    layout.place_of(index, "animation").warning(format!("the mesh has no animation `{name}`{nearest}")),
                );
            }
            if !placement.uniforms.is_some_and(|set| seen.insert(set)) {
                continue;
            }
            for (style, mut plan) in staged.fresh_plans() {
                for setting in layout.settings(index) {
                    if !knows(style, setting.name) {
                        doubted.push((style, setting));
                        continue;
                    }
                    let misfit = plan.assign(setting.name, &UniformValue::Numbers(setting.values.into())).err();
                    if let Some(message) =
                        misfit.filter(|_| misfits.len() < MOST && misfits.insert(setting.name.as_ptr()))
                    {
                        warnings.push(layout.place_of_setting(&setting).warning(message));
                    }
                }
            }
        }
    }
    let is_known_below = |owner, name| {
        let models = layout.subtree(owner).filter_map(|index| stage.snapshot.model_of(index));
        models.flat_map(|model| &model.styles).any(|style| knows(style, name))
    };
    let mut asked = FxHashSet::default();
    doubted.retain(|(_, setting)| asked.insert(setting.name.as_ptr()) && !is_known_below(setting.owner, setting.name));
    doubted.truncate(MOST);
    warnings
        .extend(doubted.iter().map(|(style, setting)| unknown(style, setting.name, &layout.place_of_setting(setting))));
}
