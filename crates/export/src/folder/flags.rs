//! Writes the textures of `--texture` into the copy, which is opened without that flag.
//!
//! A model file gets a `t` line for each. A mesh that is placed by itself gets a model file to hold those lines.

use std::path::{Path, PathBuf};

use hotset_assets::editable::{self, TextureFlag};
use hotset_assets::paths;
use hotset_format::mesh::shapes;
use hotset_format::model;
use hotset_format::references::FileRole;
use hotset_format::table::FileKind;
use hotset_format::text::{self, file_name};
use hotset_scene::model::Model;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{Plan, PlannedFile};
use crate::Source;

/// Returns the flags, each with the name that a file in a folder of the copy has for its image.
pub fn as_named_from(folder: &Path, plan: &Plan, source: &Source) -> Vec<TextureFlag> {
    let mut flags: Vec<TextureFlag> = Vec::new();
    for (sampler, image) in &source.options.textures {
        // Of two flags for one sampler, the first is used.
        if flags.iter().all(|earlier| earlier.sampler != *sampler)
            && let Some(copy) = plan.copy_of(&paths::in_real_folder(image))
        {
            flags.push(TextureFlag { sampler: sampler.clone(), image: paths::relative_name(folder, copy) });
        }
    }
    flags
}

pub fn bind_textures(plan: &mut Plan, source: &Source) -> Result<(), String> {
    // The keys are the paths of meshes in the copy, and the names of built-in shapes.
    let mut model_files_by_mesh: FxHashMap<PathBuf, PathBuf> = FxHashMap::default();
    let mut seen = FxHashSet::default();
    for model in source.snapshot.models.iter().flatten().filter(|model| seen.insert(&model.path)) {
        if !source.options.textures.iter().any(|(sampler, _)| editable::is_changed_by_texture(model, sampler)) {
            continue;
        }
        let path = plan.copy_of(&model.path).unwrap_or(&model.path).to_owned();
        let model_file = if FileKind::of(&path) == Some(FileKind::Model) {
            path
        } else {
            let model_file = add_model_file(plan, &path)?;
            model_files_by_mesh.insert(path, model_file.clone());
            model_file
        };
        bind_in_model_file(plan, source, model, &model_file)?;
    }
    if !model_files_by_mesh.is_empty() {
        place_model_files(plan, &model_files_by_mesh)?;
    }
    Ok(())
}

/// Adds a model file that names only this mesh, and returns its path. It lies beside the mesh, or for a built-in
/// shape beside the scene.
fn add_model_file(plan: &mut Plan, mesh: &Path) -> Result<PathBuf, String> {
    let name = file_name(mesh);
    let path = match name.strip_prefix(shapes::PREFIX) {
        Some(shape) => plan.free_path(paths::folder_of(&plan.scene), &shape.replace('/', "-"), ".model"),
        None => {
            let stem = mesh.file_stem().unwrap_or_default().to_string_lossy();
            plan.free_path(paths::folder_of(mesh), &stem, ".model")
        }
    };
    let text = model::text_for_mesh(&name).ok_or_else(|| unspellable(&name))?;
    let original = plan.files()[&plan.scene].original.clone();
    plan.add(path.clone(), PlannedFile { original, is_copy: false, kind: FileKind::Model, content: Some(text.into()) });
    Ok(path)
}

fn bind_in_model_file(plan: &mut Plan, source: &Source, model: &Model, path: &Path) -> Result<(), String> {
    let mut text = text::decode(&plan.files()[path].bytes()?).into_owned();
    for flag in as_named_from(paths::folder_of(path), plan, source) {
        if editable::is_changed_by_texture(model, &flag.sampler) {
            text = model::with_texture(&text, &flag.sampler, &flag.image).ok_or_else(|| unspellable(&flag.image))?;
        }
    }
    plan.set_content(path, text.into());
    Ok(())
}

/// Makes the placements of these meshes name their new model files.
fn place_model_files(plan: &mut Plan, model_files_by_mesh: &FxHashMap<PathBuf, PathBuf>) -> Result<(), String> {
    let mut rewritten = Vec::new();
    for (path, scene) in plan.files().iter().filter(|(_, file)| file.kind == FileKind::Scene) {
        let folder = paths::folder_of(path);
        let bytes = scene.bytes()?;
        let references = FileKind::Scene.format_for(path).references(&bytes);
        let mut new_names = Vec::new();
        for (index, reference) in references.list.iter().enumerate() {
            let mesh = plan.look_up(&reference.name, folder).unwrap_or_else(|| PathBuf::from(&reference.name));
            if reference.role == FileRole::Placeable
                && let Some(model_file) = model_files_by_mesh.get(&mesh)
            {
                new_names.push((index, paths::relative_name(folder, model_file)));
            }
        }
        let renaming = references.rename(new_names);
        if let Some(&refused) = renaming.refused.first() {
            return Err(unspellable(&references.list[refused].name));
        }
        rewritten.push((path.clone(), references.file_with(&renaming.edits)));
    }
    for (path, bytes) in rewritten {
        plan.set_content(&path, bytes);
    }
    Ok(())
}

fn unspellable(name: &str) -> String {
    format!("`--texture` needs a model file that names `{name}`, and such a name cannot have a quote; rename that file")
}
