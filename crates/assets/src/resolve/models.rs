//! From a `.model` file or a bare mesh to a model.

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use glam::{Affine3A, Quat, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::fetch::{Fetched, Fetcher, all};
use super::materials::MaterialBuilder;
use super::mesh_index::MeshIndices;
use crate::jobs::Product;
use crate::usd::Lacking;
use hotset_format::diagnostic::{Reference, Severity, Span};
use hotset_format::gltf::{Assembled, Document};
use hotset_format::mesh::material::PbrMaterial;
use hotset_format::mesh::{Mesh, shapes, tangents};
use hotset_format::model::ModelFile;
use hotset_format::table::{FileKind, Value};
use hotset_format::usd::Package;
use hotset_format::{limits, mtl, text};
use hotset_scene::last_good::{Absent, LastGood};
use hotset_scene::model::{Material, Model};

static SHAPES: LazyLock<[Arc<Mesh>; 5]> =
    LazyLock::new(|| shapes::NAMES.map(|name| Arc::new(shapes::named(name).expect("it is built in"))));

/// Checks a `builtin:` name, or finds the file. `kinds` are those that may stand here.
pub fn locate(
    fetcher: &mut Fetcher,
    from: &Path,
    name: &str,
    kinds: &[FileKind],
    span: &dyn Fn() -> Span,
) -> Fetched<Arc<Path>> {
    if let Some(shape) = name.strip_prefix(shapes::PREFIX) {
        let error = || span().error(format!("there is no `{name}`; the shapes are {}", shapes::NAMES.join(", ")));
        return if shapes::NAMES.contains(&shape) { Ok(Path::new(name).into()) } else { fetcher.fail(error()) };
    }
    if !FileKind::of(Path::new(name)).is_some_and(|kind| kinds.contains(&kind)) {
        let expected = FileKind::list_extensions(kinds);
        return fetcher.fail(span().error(format!("cannot use `{name}` here: expected a {expected} file")));
    }
    fetcher.locate(from, name, Severity::Error, span)
}

/// `path` came from `locate`. Where the mesh is broken or still loading, that of `before` stands in.
pub fn model(
    builder: &mut MaterialBuilder,
    indices: &mut MeshIndices,
    path: &Arc<Path>,
    passes_read_tangents: bool,
    before: Option<&Model>,
) -> Fetched<Arc<Model>> {
    let fetcher = &mut *builder.fetcher;
    let (file, mesh_path) = if FileKind::of(path) == Some(FileKind::Model) {
        let file: Arc<ModelFile> = fetcher.read(FileKind::Model, path)?;
        let mesh_path = locate(fetcher, path, &file.mesh.name, &[FileKind::Mesh], &|| file.mesh.span.clone());
        (file, mesh_path)
    } else {
        (Arc::new(ModelFile::bare(Reference { name: String::new(), span: Span::whole(path) })), Ok(path.clone()))
    };
    let own = mesh_path.and_then(|path| Ok((mesh(fetcher, &path)?, Some(path))));
    let shown = LastGood::after(before.map(|before| (before.mesh.clone(), None)), own);
    let shown = shown.get();
    let parts = shown.as_ref().map_err(|absent| *absent).and_then(|(mesh, path)| {
        let chosen = chosen_nodes(fetcher, indices, mesh, file.node.as_ref())?;
        Ok((mesh_materials(fetcher, mesh)?, mesh.clone(), path.clone(), chosen))
    });
    let (of_mesh, mut mesh, mesh_path, chosen) = parts.inspect_err(|_| {
        // Shaders and textures load, and show their errors, without waiting for the mesh.
        let _ = builder.material(&PbrMaterial::plain(), &file.base, "mesh.vert", None);
    })?;

    for (name, _) in file.materials.iter().filter(|(name, _)| of_mesh.iter().all(|material| material.name != name.name))
    {
        let nearest = text::suggestion(&name.name, of_mesh.iter().map(|material| &material.name[..]));
        builder.fetcher.say(name.span.warning(format!("the mesh has no material `{}`{nearest}", name.name)));
    }
    let (mut used, mut material_of) = (Vec::new(), FxHashMap::default());
    for material in
        chosen.iter().flat_map(|&node| &mesh.nodes[node].primitives).flat_map(|primitive| primitive.materials())
    {
        material_of.entry(material).or_insert_with(|| {
            used.push(material);
            used.len() - 1
        });
    }
    let materials = all(used.iter().map(|&material| &of_mesh[material]).enumerate().map(|(index, material)| {
        let own = file
            .materials
            .iter()
            .find(|(name, _)| name.name == material.name)
            .map(|(_, section)| section.over(&file.base));
        let earlier = before.and_then(|before| before.materials.get(index).or(before.materials.first()));
        builder
            .material(material, own.as_ref().unwrap_or(&file.base), "mesh.vert", earlier.map(Arc::as_ref))
            .map(|material| Arc::new(Material { span: Some(Span::whole(path)), ..material }))
    }))?;

    let lacks_tangents = |primitive: &hotset_format::mesh::Primitive| {
        tangents::are_missing(&primitive.geometry)
            && primitive
                .materials()
                .map(|material| &materials[material_of[&material]])
                .any(|material| passes_read_tangents || material.reads_tangents())
    };
    if let Some(mesh_path) =
        mesh_path.filter(|_| chosen.iter().flat_map(|&node| &mesh.nodes[node].primitives).any(lacks_tangents))
    {
        // Until they are made for this very mesh, the model stays as it was.
        let made: Arc<(Arc<Mesh>, Arc<Mesh>)> =
            builder.fetcher.derive(Product::Tangents, &mesh_path, vec![Value::of(&mesh)])?;
        mesh = Arc::ptr_eq(&made.0, &mesh).then(|| made.1.clone()).ok_or(Absent::Loading)?;
    }
    let upright = if file.z_up { Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2) } else { Quat::IDENTITY };
    let correction = Affine3A::from_scale_rotation_translation(Vec3::splat(file.scale), upright, Vec3::ZERO);
    let rest = indices.of(&mesh).rest(correction);
    Ok(Arc::new(Model::new(path.clone(), mesh, chosen, correction, rest, used.into_iter().zip(materials).collect())))
}

fn mesh(fetcher: &mut Fetcher, path: &Arc<Path>) -> Fetched<Arc<Mesh>> {
    if let Some(shape) = path.to_str().and_then(|name| name.strip_prefix(shapes::PREFIX)) {
        return shapes::NAMES
            .iter()
            .position(|name| *name == shape)
            .map(|index| SHAPES[index].clone())
            .ok_or(Absent::Failed);
    }
    let value = fetcher.value(FileKind::Mesh, path, None)?;
    if value.get::<Package>().is_some() {
        return stage(fetcher, path, value);
    }
    let Some(document) = value.get::<Document>() else { return value.get().ok_or(Absent::Failed) };
    let buffers = all(document.files.iter().map(|file| {
        let buffer = fetcher.find(file, Severity::Error)?;
        fetcher.value(FileKind::Buffer, &buffer, None)
    }))?;
    let assembled: Arc<Assembled> = fetcher.derive(Product::AssembledGltf, path, [vec![value], buffers].concat())?;
    // Two buffers may name one file, which is needed if either is.
    let files = || document.files.iter().zip(&assembled.files_used);
    let used: FxHashSet<&str> = files().filter(|(_, is_used)| **is_used).map(|(file, _)| file.name.as_str()).collect();
    for file in document.files.iter().filter(|file| !used.contains(file.name.as_str())) {
        fetcher.mark_unneeded(file);
    }
    Ok(assembled.mesh.clone())
}

/// A layer that is missing is left out, as USD has it. One that is broken keeps the last good stage.
fn stage(fetcher: &mut Fetcher, path: &Arc<Path>, root: Value) -> Fetched<Arc<Mesh>> {
    static MISSING: LazyLock<Value> = LazyLock::new(|| Value::new(()));
    let mut inputs = vec![root];
    for round in 0..limits::DEPTH {
        let value = fetcher.value(Product::UsdRound(round), path, Some(inputs.clone()))?;
        let Some(lacking) = value.get::<Lacking>() else { return value.get().ok_or(Absent::Failed) };
        inputs.push(value);
        inputs.extend(all(lacking.0.iter().map(|(_, name)| match fetcher.find(name, Severity::Warning) {
            Ok(layer) => fetcher.value(FileKind::Mesh, &layer, None),
            Err(_) => Ok(MISSING.clone()),
        }))?);
    }
    fetcher.fail(Span::whole(path).error(format!("its files name each other more than {} deep", limits::DEPTH)))
}

/// Every node, or the named one and those below it.
fn chosen_nodes(
    fetcher: &mut Fetcher,
    indices: &mut MeshIndices,
    mesh: &Arc<Mesh>,
    wanted: Option<&Reference>,
) -> Fetched<Vec<usize>> {
    let Some(wanted) = wanted else { return Ok((0..mesh.nodes.len()).collect()) };
    let chosen = indices.of(mesh).nodes_from(&wanted.name);
    if chosen.is_empty() {
        let nearest = text::suggestion(&wanted.name, mesh.nodes.iter().map(|node| &node.name[..]));
        return fetcher.fail(wanted.span.error(format!("the mesh has no node or object `{}`{nearest}", wanted.name)));
    }
    if chosen.iter().map(|&node| &mesh.nodes[node]).all(|node| node.primitives.is_empty() && node.light.is_none()) {
        fetcher.say(wanted.span.warning(format!("there is nothing to draw in or below the node `{}`", wanted.name)));
    }
    Ok(chosen)
}

/// The mesh's materials, filled in from its MTL files.
fn mesh_materials<'a>(fetcher: &mut Fetcher, mesh: &'a Mesh) -> Fetched<Cow<'a, [PbrMaterial]>> {
    if mesh.libraries.is_empty() {
        return Ok(Cow::Borrowed(&mesh.materials));
    }
    let libraries: Vec<Fetched<Arc<mtl::Library>>> =
        mesh.libraries.iter().map(|name| fetcher.load(FileKind::Materials, name, Severity::Warning)).collect();
    if libraries.iter().any(|library| matches!(library, Err(Absent::Loading))) {
        return Err(Absent::Loading);
    }
    let loaded = || libraries.iter().enumerate().filter_map(|(index, library)| Some((index, library.as_ref().ok()?)));
    let on_offer = || loaded().flat_map(|(index, library)| library.values().map(move |material| (index, material)));
    let first_name = &mesh.libraries[0];

    // A mesh without `usemtl` takes the material of its libraries, if they have just one.
    let mut only_material = None;
    if matches!(&mesh.materials[..], [only] if only.name.is_empty())
        && on_offer().all(|(_, other)| !other.name.is_empty())
    {
        match on_offer().count() {
            0 => {}
            1 => only_material = on_offer().next(),
            count => fetcher.say(first_name.span.warning(format!("no `usemtl` chooses among these {count} materials"))),
        }
    }
    let have_all_loaded = libraries.iter().all(Result::is_ok);
    let mut is_library_needed = vec![false; libraries.len()];
    let mut materials = Vec::new();
    for material in &mesh.materials {
        let by_name = || loaded().find_map(|(index, library)| Some((index, library.get(&material.name)?)));
        match only_material.or_else(by_name) {
            Some((index, found)) => {
                is_library_needed[index] = true;
                materials.push(found.clone());
            }
            None => {
                if have_all_loaded && !material.name.is_empty() {
                    let message = format!("the material `{}` is not in this library", material.name);
                    fetcher.say(first_name.span.warning(message));
                }
                materials.push(material.clone());
            }
        }
    }
    for (name, _) in mesh.libraries.iter().zip(is_library_needed).filter(|(_, is_needed)| !is_needed) {
        fetcher.mark_unneeded(name);
    }
    Ok(Cow::Owned(materials))
}
