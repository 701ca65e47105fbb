//! The tree of nodes in a glTF file's scene, with their meshes, cameras and lights.

use std::f32::consts::FRAC_PI_4;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Quat, Vec3};
use gltf::json::{self, Index};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::accessors::Data;
use super::{extension, get, primitives};
use crate::limits;
use crate::mesh::material::PbrMaterial;
use crate::mesh::{Beam, FieldOfView, Light, Node, Pose, Primitive};
use crate::scene::staging;

pub struct Tree {
    pub nodes: Vec<Node>,
    /// For each of the file's nodes, where it is in `nodes`.
    pub positions: Vec<usize>,
    /// By the file's lights.
    pub users_of_lights: FxHashMap<usize, Vec<usize>>,
}

impl Tree {
    pub fn position(&self, index: Index<json::Node>) -> Result<usize, String> {
        self.positions.get(index.value()).copied().ok_or_else(|| format!("node {index} is out of range"))
    }
}

#[derive(Deserialize)]
struct Instancing {
    attributes: FxHashMap<String, Index<json::Accessor>>,
}

#[derive(Deserialize)]
struct LightUse {
    light: usize,
}

#[derive(Deserialize)]
struct Lights {
    lights: Vec<LightEntry>,
}

#[derive(Deserialize)]
struct LightEntry {
    name: Option<String>,
    #[serde(rename = "type")]
    kind: String,
    color: Option<[f32; 3]>,
    intensity: Option<f32>,
    range: Option<f32>,
    #[serde(default)]
    spot: Cone,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Cone {
    inner_cone_angle: f32,
    outer_cone_angle: Option<f32>,
}

/// The file has the first, and a primitive the second.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Variants {
    variants: Vec<Variant>,
    mappings: Vec<Mapping>,
}

#[derive(Deserialize)]
struct Variant {
    #[serde(default)]
    name: String,
}

#[derive(Deserialize)]
struct Mapping {
    material: Index<json::Material>,
    variants: Vec<usize>,
}

pub fn variant_names(root: &json::Root) -> Result<Vec<String>, String> {
    let listed = extension::<Variants>(root.extensions.as_ref().map(|all| &all.others), "KHR_materials_variants")?;
    Ok(listed.unwrap_or_default().variants.into_iter().map(|variant| variant.name).collect())
}

/// Nodes outside the default scene stay, empty, since skins and animations may name them.
pub fn read(data: &Data, materials: &[PbrMaterial], morph_names: &[Vec<String>]) -> Result<Tree, String> {
    let root = data.root;
    let (order, parents) = parents_first(root)?;
    let mut tree = Tree { nodes: Vec::new(), positions: vec![0; order.len()], users_of_lights: FxHashMap::default() };
    order.iter().enumerate().for_each(|(position, &index)| tree.positions[index] = position);

    let scene = root.scene.map(|index| get(root, index, "scene")).transpose()?.or(root.scenes.first());
    let mut shown = vec![scene.is_none(); order.len()];
    for &index in scene.iter().flat_map(|scene| &scene.nodes) {
        shown[order[tree.position(index)?]] = true;
    }
    order.iter().for_each(|&index| shown[index] |= parents[index].is_some_and(|parent| shown[parent]));

    let mut used: Vec<_> =
        order.iter().filter(|&&index| shown[index]).filter_map(|&index| root.nodes[index].mesh).collect();
    used.sort_by_key(Index::value);
    used.dedup();
    let meshes: FxHashMap<usize, Vec<Primitive>> = used
        .into_par_iter()
        .map(|index| Ok((index.value(), mesh(index, data, materials)?)))
        .collect::<Result<_, String>>()?;
    let lights =
        extension::<Lights>(root.extensions.as_ref().map(|extensions| &extensions.others), "KHR_lights_punctual")?;

    let mut parts = 0;
    for &index in &order {
        let written = &root.nodes[index];
        let mut node = transform(written).ok_or_else(|| format!("the transform of node {index} is not finite"))?;
        node.name = written.name.clone().unwrap_or_else(|| format!("node {index}"));
        node.parent = parents[index].map(|parent| tree.positions[parent]);
        if shown[index] {
            contents(&mut node, written, data, &meshes, lights.as_ref())?;
        }
        let named = |target: usize| morph_names.get(written.mesh?.value())?.get(target).cloned();
        node.morph_names =
            (0..node.pose.weights.len()).map(|at| named(at).unwrap_or_else(|| format!("target {at}"))).collect();
        let others = written.extensions.as_ref().map(|extensions| &extensions.others);
        if let Some(LightUse { light }) = extension(others, "KHR_lights_punctual")? {
            tree.users_of_lights.entry(light).or_default().push(tree.nodes.len());
        }
        parts += node.primitives.len() as u64 * node.instances.len().max(1) as u64;
        if parts > limits::PLACEMENTS {
            return Err(format!("the file places more than the limit of {} primitives", limits::PLACEMENTS));
        }
        tree.nodes.push(node);
    }
    Ok(tree)
}

/// The nodes depth first, and each one's parent.
fn parents_first(root: &json::Root) -> Result<(Vec<usize>, Vec<Option<usize>>), String> {
    let mut parents = vec![None; root.nodes.len()];
    for (index, node) in root.nodes.iter().enumerate() {
        for child in node.children.iter().flatten() {
            let parent = parents.get_mut(child.value()).ok_or_else(|| format!("node {child} is out of range"))?;
            if parent.replace(index).is_some() {
                return Err(format!("node {child} has two parents, or is in a cycle"));
            }
        }
    }
    let mut waiting: Vec<usize> = (0..parents.len()).rev().filter(|&index| parents[index].is_none()).collect();
    let mut order = Vec::new();
    while let Some(index) = waiting.pop() {
        order.push(index);
        waiting.extend(root.nodes[index].children.iter().flatten().rev().map(Index::value));
    }
    if order.len() < parents.len() {
        return Err("the nodes form a cycle: one of them is its own ancestor".to_owned());
    }
    Ok((order, parents))
}

fn transform(written: &json::Node) -> Option<Node> {
    let pose = Pose {
        translation: written.translation.map_or(Vec3::ZERO, Vec3::from),
        rotation: written.rotation.map_or(Quat::IDENTITY, |rotation| unit(rotation.0)),
        scale: written.scale.map_or(Vec3::ONE, Vec3::from),
        weights: Vec::new(),
    };
    let matrix = written.matrix.map(|columns| Affine3A::from_mat4(Mat4::from_cols_array(&columns)));
    let finite =
        pose.translation.is_finite() && pose.scale.is_finite() && matrix.is_none_or(|matrix| matrix.is_finite());
    finite.then(|| Node { pose, matrix: matrix.filter(|matrix| *matrix != Affine3A::IDENTITY), ..Node::default() })
}

fn unit(rotation: [f32; 4]) -> Quat {
    Quat::from_vec4(glam::Vec4::from(rotation).normalize_or(glam::Vec4::W))
}

fn mesh(index: Index<json::Mesh>, data: &Data, materials: &[PbrMaterial]) -> Result<Vec<Primitive>, String> {
    let read = |primitive: &json::mesh::Primitive| {
        primitive.material.map(|index| get(data.root, index, "material")).transpose()?;
        let material = primitive.material.map_or(materials.len() - 1, |index| index.value());
        let geometry = primitives::read(primitive, data, &materials[material])
            .map_err(|cause| format!("mesh {index}: {cause}"))?;
        let others = primitive.extensions.as_ref().map(|extensions| &extensions.others);
        let mut variants = Vec::new();
        for mapping in extension::<Variants>(others, "KHR_materials_variants")?.unwrap_or_default().mappings {
            get(data.root, mapping.material, "material")?;
            variants.extend(mapping.variants.into_iter().map(|variant| (variant, mapping.material.value())));
        }
        Ok(Primitive { geometry: Arc::new(geometry), material, variants })
    };
    let mut primitives =
        get(data.root, index, "mesh")?.primitives.par_iter().map(read).collect::<Result<Vec<_>, String>>()?;
    primitives.retain(|primitive| !primitive.geometry.indices.is_empty());
    Ok(primitives)
}

fn contents(
    node: &mut Node,
    written: &json::Node,
    data: &Data,
    meshes: &FxHashMap<usize, Vec<Primitive>>,
    lights: Option<&Lights>,
) -> Result<(), String> {
    let others = written.extensions.as_ref().map(|extensions| &extensions.others);
    if let Some(index) = written.mesh {
        node.primitives = meshes[&index.value()].clone();
        let weights = written.weights.as_ref().or(get(data.root, index, "mesh")?.weights.as_ref());
        node.pose.weights = weights.cloned().unwrap_or_default();
        node.pose.weights.resize(node.primitives.iter().map(|p| p.geometry.morphs.len()).max().unwrap_or(0), 0.0);
        node.skin = written.skin.map(|skin| get(data.root, skin, "skin").map(|_| skin.value())).transpose()?;
    }
    if let Some(instancing) = extension::<Instancing>(others, "EXT_mesh_gpu_instancing")? {
        node.instances = instances(&instancing, data)?;
    }
    if let Some(camera) = written.camera {
        let camera = get(data.root, camera, "camera")?;
        let degrees =
            camera.perspective.as_ref().map(|lens| lens.yfov.to_degrees()).filter(|fov| (0.01..179.0).contains(fov));
        let height = camera.orthographic.as_ref().map(|lens| 2.0 * lens.ymag.abs()).filter(|height| height.is_normal());
        node.camera = degrees.map(FieldOfView::Degrees).or(height.map(FieldOfView::Height));
    }
    if let Some(LightUse { light }) = extension(others, "KHR_lights_punctual")? {
        let entry =
            lights.and_then(|all| all.lights.get(light)).ok_or_else(|| format!("light {light} is out of range"))?;
        let beam = match &entry.kind[..] {
            "directional" => Beam::Parallel,
            "spot" => Beam::Spot {
                inner: entry.spot.inner_cone_angle,
                outer: entry.spot.outer_cone_angle.unwrap_or(FRAC_PI_4),
            },
            _ => Beam::Point,
        };
        let (colour, intensity) =
            (entry.color.map_or(Vec3::ONE, Vec3::from), entry.intensity.unwrap_or(1.0) * Light::LUX);
        let light = Light { beam, colour, intensity, range: entry.range.filter(|range| *range > 0.0) };
        node.light = (entry.name.as_deref() != Some(staging::SUN)).then_some(light);
    }
    Ok(())
}

fn instances(instancing: &Instancing, data: &Data) -> Result<Vec<Affine3A>, String> {
    let index = |name: &str| instancing.attributes.get(name).copied();
    let triples = |name| index(name).map_or(Ok(Vec::new()), |index| data.vectors::<3>(index));
    let (translations, scales) = (triples("TRANSLATION")?, triples("SCALE")?);
    let rotations = index("ROTATION").map_or(Ok(Vec::new()), |index| data.vectors::<4>(index))?;
    let one = |at: usize| {
        Affine3A::from_scale_rotation_translation(
            scales.get(at).map_or(Vec3::ONE, |&scale| scale.into()),
            rotations.get(at).map_or(Quat::IDENTITY, |&rotation| unit(rotation)),
            translations.get(at).map_or(Vec3::ZERO, |&translation| translation.into()),
        )
    };
    Ok((0..translations.len().max(rotations.len()).max(scales.len())).map(one).collect())
}
