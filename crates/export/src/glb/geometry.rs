//! Meshes and skins, held to glTF's rules. Each geometry is in the buffer once.

use std::sync::Arc;

use bytemuck::cast_slice;
use glam::{Mat4, Vec2, Vec3, Vec4};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::Writer;
use super::document::{INDICES, VERTICES, slot};
use super::materials::Written;
use super::nodes::Copy;
use hotset_format::diagnostic::Span;
use hotset_format::image::srgb_to_linear;
use hotset_format::mesh::{Geometry, Morph, Node, Primitive, Topology};
use hotset_scene::model::Model;

const VARIANTS: &str = "/extensions/KHR_materials_variants/variants";

/// What a node and its materials ask of a geometry beyond what it has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Needs {
    uv_sets: usize,
    targets: usize,
    joints: Option<usize>,
}

#[derive(Default)]
pub struct Meshes {
    /// Without materials.
    primitives: FxHashMap<(*const Geometry, Needs), Value>,
    /// By their text.
    meshes: FxHashMap<String, usize>,
    /// By model and node: the accessor of the inverse bind matrices, and whether the node itself is the last joint.
    skins: FxHashMap<(*const Model, usize), (usize, bool)>,
    variants: FxHashMap<String, usize>,
}

/// A vertex's joints, each once, with weights that come to 1. One that has none goes with the joint after the last.
fn shares(geometry: &Geometry, vertex: usize, joints: usize) -> Vec<(u16, f32)> {
    let mut shares = Vec::<(u16, f32)>::new();
    let all = geometry.influences.iter().flat_map(|set| set[vertex].0.into_iter().zip(set[vertex].1.to_array()));
    for (joint, weight) in
        all.filter(|&(joint, weight)| weight.is_normal() && weight > 0.0 && usize::from(joint) < joints)
    {
        match shares.iter_mut().find(|(other, _)| *other == joint) {
            Some((_, sum)) => *sum += weight,
            None => shares.push((joint, weight)),
        }
    }
    let sum: f32 = shares.iter().map(|(_, weight)| weight).sum();
    shares.iter_mut().for_each(|(_, weight)| *weight /= sum);
    if sum.is_normal() { shares } else { vec![(joints as u16, 1.0)] }
}

fn joints_of(model: &Model, node: &Node) -> Option<usize> {
    let is_skinned = node.primitives.iter().any(|primitive| !primitive.geometry.influences.is_empty());
    node.skin.filter(|_| is_skinned).map(|skin| model.mesh.skins[skin].joints.len())
}

impl Writer<'_> {
    /// `materials` is by the mesh's.
    pub fn mesh(&mut self, model: &Model, number: usize, materials: &[Option<[Written; 2]>]) -> usize {
        let node = &model.mesh.nodes[number];
        let mut mesh = json!({"primitives": Vec::from_iter(node.primitives.iter().map(|own| self.primitive(model, node, own, materials)))});
        if !node.morph_names.is_empty() {
            mesh["extras"] = json!({"targetNames": node.morph_names});
        }
        *self.meshes.meshes.entry(mesh.to_string()).or_insert_with(|| {
            mesh["name"] = json!(if node.name.is_empty() {
                hotset_format::text::file_name(&model.path)
            } else {
                node.name.clone()
            });
            self.document.add("/meshes", mesh)
        })
    }

    fn primitive(
        &mut self,
        model: &Model,
        node: &Node,
        primitive: &Primitive,
        materials: &[Option<[Written; 2]>],
    ) -> Value {
        let geometry = &primitive.geometry;
        let written = |material: usize| {
            materials[material].expect("all that are used are written")[usize::from(!geometry.colours.is_empty())]
        };
        let uv_sets = primitive.materials().map(|material| written(material).uv_sets).max().unwrap_or(0);
        let needs = Needs { uv_sets, targets: node.morph_names.len(), joints: joints_of(model, node) };
        let key = (Arc::as_ptr(geometry), needs);
        let mut result =
            self.meshes.primitives.get(&key).cloned().unwrap_or_else(|| self.geometry(model, geometry, needs));
        self.meshes.primitives.entry(key).or_insert_with(|| result.clone());

        let chosen = primitive.variants.iter().find(|(variant, _)| Some(*variant) == self.materials.variant);
        result["material"] = written(chosen.map_or(primitive.material, |(_, material)| *material)).number.into();
        let (mut mappings, mut seen) = (Vec::new(), FxHashSet::default());
        for (name, material) in primitive
            .variants
            .iter()
            .filter_map(|&(variant, material)| Some((model.mesh.variants.get(variant)?, material)))
        {
            let variant = *self
                .meshes
                .variants
                .entry(name.clone())
                .or_insert_with(|| self.document.add(VARIANTS, json!({"name": name})));
            mappings.extend(
                seen.insert(variant).then(|| json!({"material": written(material).number, "variants": [variant]})),
            );
        }
        if !mappings.is_empty() {
            *slot(&mut result, "/extensions/KHR_materials_variants/mappings") = mappings.into();
        }
        result
    }

    fn attribute<T: bytemuck::Pod>(&mut self, values: impl Iterator<Item = T>) -> Value {
        let values = Vec::from_iter(values);
        self.document.add_accessor::<f32>(cast_slice(&values), size_of::<T>() / 4, VERTICES).into()
    }

    fn geometry(&mut self, model: &Model, geometry: &Geometry, needs: Needs) -> Value {
        if geometry.is_splats() {
            self.leave_out(Span::whole(&model.path), "Gaussian splats, so they become plain points");
        } else if geometry.colours.iter().any(|colour| colour.max_element() > 1.0) {
            self.leave_out(Span::whole(&model.path), "vertex colours past 1, so they are cut off there");
        }
        let count = geometry.positions.len();
        let mut attributes =
            json!({"POSITION": self.document.add_bounded(cast_slice(&geometry.positions), 3, VERTICES)});
        // Without normals, facets get them anew as they morph.
        if !geometry.normals.is_empty() && !geometry.is_faceted {
            attributes["NORMAL"] = self.attribute(geometry.normals.iter().map(|normal| normal.normalize_or(Vec3::Z)));
            if !geometry.tangents.is_empty() {
                let unit = |tangent: &Vec4| {
                    tangent.truncate().normalize_or(Vec3::X).extend(if tangent.w < 0.0 { -1.0 } else { 1.0 })
                };
                attributes["TANGENT"] = self.attribute(geometry.tangents.iter().map(unit));
            }
        }
        let uv_sets =
            geometry.uvs.iter().rposition(|uvs| !uvs.is_empty()).map_or(0, |last| last + 1).max(needs.uv_sets);
        for (set, uvs) in geometry.uvs.iter().enumerate().take(uv_sets) {
            let uv = |vertex: usize| uvs.get(vertex).copied().filter(|uv| uv.is_finite()).unwrap_or(Vec2::ZERO);
            attributes[format!("TEXCOORD_{set}")] = self.attribute((0..count).map(uv).map(|uv| uv.with_y(1.0 - uv.y)));
        }
        if !geometry.colours.is_empty() {
            let linear = |colour: &Vec4| {
                if geometry.linear_colours { *colour } else { srgb_to_linear(colour.truncate()).extend(colour.w) }
            };
            let within_range = |colour: Vec4| colour.map(|value| if value > 0.0 { value.min(1.0) } else { 0.0 });
            attributes["COLOR_0"] = self.attribute(geometry.colours.iter().map(linear).map(within_range));
        }
        if let Some(joints) = needs.joints {
            let shares = Vec::from_iter((0..count).map(|vertex| shares(geometry, vertex, joints)));
            for set in 0..geometry.influences.len().max(1) {
                let fours = shares
                    .iter()
                    .flat_map(|own| (4 * set..4 * set + 4).map(|at| own.get(at).copied().unwrap_or_default()));
                let (joints, weights): (Vec<u16>, Vec<f32>) = fours.unzip();
                attributes[format!("JOINTS_{set}")] = self.document.add_accessor(&joints, 4, VERTICES).into();
                attributes[format!("WEIGHTS_{set}")] = self.document.add_accessor(&weights, 4, VERTICES).into();
            }
        }
        let indices = match count < usize::from(u16::MAX) {
            true => self.document.add_accessor(
                &Vec::from_iter(geometry.indices.iter().map(|&index| index as u16)),
                1,
                INDICES,
            ),
            false => self.document.add_accessor(&geometry.indices, 1, INDICES),
        };
        let mut primitive = json!({"indices": indices});
        if geometry.topology != Topology::Triangles {
            primitive["mode"] = usize::from(geometry.topology == Topology::Lines).into();
        }
        if needs.targets > 0 {
            let target =
                |at: usize| self.target(geometry.morphs.get(at).unwrap_or(&Morph::default()), count, &attributes);
            primitive["targets"] = (0..needs.targets).map(target).collect();
        }
        primitive["attributes"] = attributes;
        primitive
    }

    fn target(&mut self, morph: &Morph, count: usize, attributes: &Value) -> Value {
        let all = |offsets: &[Vec3]| {
            Vec::from_iter(
                (0..count).map(|at| offsets.get(at).copied().filter(|offset| offset.is_finite()).unwrap_or(Vec3::ZERO)),
            )
        };
        let mut target =
            json!({"POSITION": self.document.add_bounded(cast_slice(&all(&morph.positions)), 3, VERTICES)});
        for (name, offsets) in [("NORMAL", &morph.normals), ("TANGENT", &morph.tangents)] {
            if !offsets.is_empty() && attributes.get(name).is_some() {
                target[name] = self.attribute(all(offsets).into_iter());
            }
        }
        target
    }

    pub fn skin(&mut self, model: &Model, number: usize, copies: &[Copy]) -> Option<usize> {
        let node = &model.mesh.nodes[number];
        let (count, joints) = (joints_of(model, node)?, &model.mesh.skins[node.skin?].joints);
        let (matrices, has_loose) = *self.meshes.skins.entry((model, number)).or_insert_with(|| {
            let is_loose = |geometry: &Geometry, vertex| usize::from(shares(geometry, vertex, count)[0].0) == count;
            let mut geometries = node.primitives.iter().map(|primitive| &primitive.geometry);
            let has_loose =
                geometries.any(|geometry| (0..geometry.positions.len()).any(|vertex| is_loose(geometry, vertex)));
            let finite = |matrix: Mat4| if matrix.is_finite() { matrix } else { Mat4::IDENTITY };
            let matrices =
                joints.iter().map(|(_, matrix)| finite((*matrix).into())).chain(has_loose.then_some(Mat4::IDENTITY));
            (self.document.add_accessor::<f32>(cast_slice(&Vec::from_iter(matrices)), 16, None), has_loose)
        });
        // No node may be two joints, so a child stands in.
        let (nodes, mut seen) =
            (joints.iter().map(|(joint, _)| *joint).chain(has_loose.then_some(number)), FxHashSet::default());
        let once =
            |node: usize| if seen.insert(node) { node } else { self.add_node(Some(node), json!({"name": "joint"})) };
        let joints = Vec::from_iter(nodes.map(|node| copies[node].node).map(once));
        Some(self.document.add("/skins", json!({"joints": joints, "inverseBindMatrices": matrices})))
    }
}
