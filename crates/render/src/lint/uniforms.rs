//! Uniforms whose value is not the one that their author will expect.

use rustc_hash::FxHashSet;

use super::InUse;
use super::names::{declaration, knows};
use super::placements::settings;
use crate::GpuScene;
use crate::gpu_scene::material::GpuMaterial;
use crate::shading::builtins::{Builtin, VIEW_PROPERTIES};
use crate::shading::draw_state::{DrawState, UniformSource};
use hotset_format::diagnostic::Diagnostic;
use hotset_format::glsl::{self, Shader};
use hotset_format::model::UniformValue;
use hotset_format::scene::entry_of;
use hotset_format::text;
use hotset_gpu::Uniform;

/// Each of the users' own materials that is drawn, with its placements.
fn users_materials<'a>(used: &'a [InUse]) -> impl Iterator<Item = (&'a GpuMaterial, &'a DrawState, &'a [u32])> {
    let sound = used.iter().filter_map(|used| Some((used.material, used.material.main.as_deref()?, &used.users[..])));
    sound.filter(|(material, state, _)| material.is_sound() && !state.shader().is_built_in())
}

/// Without indices, since an array need not be filled to its end.
fn stem(uniform: &Uniform) -> String {
    Vec::from_iter(glsl::words(&uniform.name).map(|(_, word)| word)).join(".")
}

/// Whether the code reads it, and has no initialiser for it, nor a comment that asks for a widget.
fn needs_a_value(shader: &Shader, uniform: &Uniform) -> bool {
    let Some(declared) = shader.uniform(&uniform.name) else { return false };
    let is_read =
        shader.stages().any(|stage| stage.symbols.uses(&declared.name) || stage.symbols.selects(&declared.name));
    let whole = glsl::words(&uniform.name).next().and_then(|(_, first)| shader.uniform(first));
    let has_value =
        [Some(declared), whole].into_iter().flatten().any(|found| found.initialiser.is_some() || found.hint.is_some());
    uniform.shape.count() > 0 && is_read && !has_value
}

/// A uniform that some placements set and others leave at zero is as its author meant it.
pub fn unset(scene: &GpuScene, used: &[InUse], warnings: &mut Vec<Diagnostic>) {
    let (mut lacking, mut set) = (Vec::new(), FxHashSet::default());
    for (material, state, users) in users_materials(used) {
        let (shader, uniforms) = (state.shader(), &state.bindings.program.uniforms);
        let key = |index: usize| (shader.last().hash, stem(&uniforms[index]));
        let count_before = lacking.len();
        for (index, source) in state.sources.iter().enumerate() {
            match source {
                UniformSource::Initial if needs_a_value(shader, &uniforms[index]) => {
                    lacking.push((key(index), shader, &uniforms[index]))
                }
                UniformSource::Initial => {}
                _ => drop(set.insert(key(index))),
            }
        }
        if lacking.len() > count_before {
            let mut names: FxHashSet<&str> =
                settings(&scene.snapshot.layout, users).iter().map(|setting| setting.name).collect();
            // A statement that does not fit has a warning of its own.
            names.extend(material.source.uniforms.iter().map(|statement| &statement.name[..]));
            names.extend(scene.snapshot.scene().uniforms.names());
            set.extend(names.into_iter().flat_map(|name| state.uniforms_named(name)).map(key));
        }
    }
    for (key, shader, uniform) in lacking {
        if set.insert(key) {
            warnings.push(declaration(shader, &uniform.name).warning(unset_message(uniform)));
        }
    }
}

fn unset_message(uniform: &Uniform) -> String {
    let name = &uniform.name;
    if let Some((_, count)) = Builtin::named(name) {
        let built_in = match count {
            1 => "float".to_owned(),
            2..=4 => format!("vec{count}"),
            _ => format!("mat{}", count.isqrt()),
        };
        return format!("the built-in `{name}` is a {built_in}, so this one is all zeros");
    }
    let of_its_size = Builtin::all_names()
        .filter(|other| Builtin::named(other).is_some_and(|(_, count)| count == uniform.shape.count()));
    let mut help = text::suggestion(name, of_its_size);
    if help.is_empty() {
        help = "; give it an initialiser, a `u` line or an entry in `uniforms`".to_owned();
    }
    format!("nothing sets `{name}`, so it is zero{help}")
}

/// An initialiser that was just edited, but that a value from elsewhere wins over.
pub fn masked_initialisers(scene: &GpuScene, used: &[InUse], warnings: &mut Vec<Diagnostic>) {
    let layout = &scene.snapshot.layout;
    for (material, state, users) in
        users_materials(used).filter(|(material, ..)| !material.edited_initialisers.is_empty())
    {
        let settings = settings(layout, users);
        for &index in &material.edited_initialisers {
            let masks = |name: &str| state.uniforms_named(name).contains(&index);
            let in_scene =
                settings.iter().find(|setting| masks(setting.name)).map(|setting| layout.span_of_setting(setting));
            let in_model = material.source.uniforms.iter().rfind(|statement| masks(&statement.name));
            let root = &scene.snapshot.root;
            let for_all = || {
                root.scene
                    .uniforms
                    .names()
                    .find(|name| masks(name))
                    .map(|name| root.span(&entry_of(&[], "uniforms", name)))
            };
            let Some(span) = in_scene.or(in_model.map(|statement| statement.span.clone())).or_else(for_all) else {
                continue;
            };
            let (name, file) = (&state.bindings.program.uniforms[index].name, text::file_name(&span.file));
            let line = span.line().map_or(String::new(), |line| format!(":{line}"));
            let message =
                format!("this new value of `{name}` does not show where {file}{line} sets it; remove or reset that");
            warnings.push(declaration(state.shader(), name).warning(message));
        }
    }
}

fn bad_tie(scene: &GpuScene, value: &UniformValue) -> Option<String> {
    let UniformValue::Tie(name) = value else { return None };
    let Some((view, property)) = name.rsplit_once('.') else {
        let nearest = || text::suggestion(name, Builtin::all_names());
        return Builtin::named(name).is_none().then(|| format!("there is no built-in `{name}`{}", nearest()));
    };
    let (views, properties) = (&scene.snapshot.scene().views, VIEW_PROPERTIES.map(|(name, ..)| name));
    if views.get(view).is_none() {
        return Some(format!("there is no view `{view}`{}", text::suggestion(view, views.names())));
    }
    (!properties.contains(&property)).then(|| format!("a view has no `{property}`, only {}", properties.join(", ")))
}

/// The scene's own `uniforms`, and ties wherever they are written.
pub fn of_scene(scene: &GpuScene, used: &[InUse], warnings: &mut Vec<Diagnostic>) {
    for statement in used.iter().flat_map(|used| &used.material.source.uniforms) {
        warnings.extend(bad_tie(scene, &statement.value).map(|message| statement.span.warning(message)));
    }
    let root = &scene.snapshot.root;
    let is_complete = scene.awaited.is_none()
        && !warnings.iter().any(Diagnostic::is_error)
        && scene.snapshot.models.iter().all(Option::is_some);
    for (name, value) in &root.scene.uniforms.0 {
        let takers = used
            .iter()
            .filter_map(|used| used.material.main.as_deref())
            .filter(|state| !state.uniforms_named(name).is_empty());
        let misfit = takers.into_iter().find_map(|state| DrawState::clone(state).assign(name, value).err());
        let mut sizes = root.scene.targets.0.iter().flat_map(|(_, target)| target.size.iter().flatten());
        let is_known = used.iter().any(|used| knows(&used.material.source, name))
            || sizes.any(|side| side.variables().contains(&&name[..]));
        let unknown = (is_complete && !is_known).then(|| {
            let stages =
                used.iter().filter_map(|used| used.material.source.shader()).flat_map(|shader| shader.users_stages());
            format!(
                "`{name}` appears in no shader{}",
                text::suggestion(name, stages.flat_map(|stage| stage.written_names()))
            )
        });
        warnings.extend(
            bad_tie(scene, value)
                .or(misfit)
                .or(unknown)
                .map(|message| root.span(&entry_of(&[], "uniforms", name)).warning(message)),
        );
    }
}
