//! Writes a geometry's vertices, indices and morph targets into the buffer.
//!
//! glTF is stricter than hotset: numbers must be finite, normals of unit length, colours from 0 to 1, and the weights
//! of a vertex must add up to 1. Values are corrected on the way.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec4};
use gltf::json::buffer::Target;
use gltf::json::mesh::{Mode, MorphTarget, Primitive, Semantic};
use gltf::json::validation::Checked::{self, Valid};
use gltf::json::{Accessor, Index};
use hotset_format::image::srgb_to_linear;
use hotset_format::mesh::{Geometry, Morph, Topology};

use super::document::{Document, Element};

const VERTEX_BUFFER: Option<Target> = Some(Target::ArrayBuffer);
const INDEX_BUFFER: Option<Target> = Some(Target::ElementArrayBuffer);

/// The attributes that a node and its materials need. glTF requires them even if the geometry lacks them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Requirements {
    pub uv_sets: usize,
    pub morph_targets: usize,
    /// The number of joints in the node's skin, if it has one.
    pub joints: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Influence {
    joint: u16,
    weight: f32,
}

/// Returns a primitive that has no material yet.
pub fn write_geometry(geometry: &Geometry, requirements: Requirements, document: &mut Document) -> Primitive {
    let mut writer = AttributeWriter { geometry, document, attributes: BTreeMap::new() };
    writer.write_positions();
    writer.write_normals_and_tangents();
    writer.write_uvs(requirements.uv_sets);
    writer.write_colours();
    if let Some(joint_count) = requirements.joints {
        writer.write_influences(joint_count);
    }
    let indices = writer.write_indices();
    let no_morph = Morph::default();
    let targets: Vec<MorphTarget> = (0..requirements.morph_targets)
        .map(|target| writer.write_morph_target(geometry.morphs.get(target).unwrap_or(&no_morph)))
        .collect();
    let mode = match geometry.topology {
        Topology::Triangles => Mode::Triangles,
        Topology::Lines => Mode::Lines,
        Topology::Points => Mode::Points,
    };
    Primitive {
        attributes: writer.attributes,
        indices: Some(indices),
        mode: Valid(mode),
        targets: (!targets.is_empty()).then_some(targets),
        material: None,
        extensions: None,
        extras: Default::default(),
    }
}

/// Returns whether no joint moves some vertex. Such a vertex is bound to an extra joint, after the skin's own.
pub fn has_unweighted_vertex(geometry: &Geometry, joint_count: usize) -> bool {
    (0..geometry.positions.len()).any(|vertex| normalised_influences(geometry, vertex, joint_count).is_none())
}

/// Returns a vertex's joints, each once, with weights that add up to 1. Returns `None` if no joint moves the vertex.
fn normalised_influences(geometry: &Geometry, vertex: usize, joint_count: usize) -> Option<Vec<Influence>> {
    let mut influences: Vec<Influence> = Vec::new();
    for set in &geometry.influences {
        let (joints, weights) = set[vertex];
        for (joint, weight) in joints.into_iter().zip(weights.to_array()) {
            if weight.is_normal() && weight > 0.0 && usize::from(joint) < joint_count {
                match influences.iter_mut().find(|influence| influence.joint == joint) {
                    Some(influence) => influence.weight += weight,
                    None => influences.push(Influence { joint, weight }),
                }
            }
        }
    }
    let total: f32 = influences.iter().map(|influence| influence.weight).sum();
    for influence in &mut influences {
        influence.weight /= total;
    }
    total.is_normal().then_some(influences)
}

struct AttributeWriter<'a> {
    geometry: &'a Geometry,
    document: &'a mut Document,
    attributes: BTreeMap<Checked<Semantic>, Index<Accessor>>,
}

impl AttributeWriter<'_> {
    fn vertex_count(&self) -> usize {
        self.geometry.positions.len()
    }

    fn write<T: Element>(&mut self, semantic: Semantic, values: impl IntoIterator<Item = T>) {
        let values: Vec<T> = values.into_iter().collect();
        self.attributes.insert(Valid(semantic), self.document.add_accessor(&values, VERTEX_BUFFER));
    }

    fn write_positions(&mut self) {
        let accessor = self.document.add_bounded_accessor(&self.geometry.positions, VERTEX_BUFFER);
        self.attributes.insert(Valid(Semantic::Positions), accessor);
    }

    fn write_normals_and_tangents(&mut self) {
        let geometry = self.geometry;
        // A faceted geometry is written without normals, so that a viewer makes flat ones anew as it morphs.
        if geometry.normals.is_empty() || geometry.is_faceted {
            return;
        }
        self.write(Semantic::Normals, geometry.normals.iter().map(|normal| normal.normalize_or(Vec3::Z)));
        if !geometry.tangents.is_empty() {
            let normalised = |tangent: &Vec4| {
                let handedness = if tangent.w < 0.0 { -1.0 } else { 1.0 };
                tangent.truncate().normalize_or(Vec3::X).extend(handedness)
            };
            self.write(Semantic::Tangents, geometry.tangents.iter().map(normalised));
        }
    }

    /// glTF allows no gaps among the sets, so one that is missing is filled with zeros.
    fn write_uvs(&mut self, required_sets: usize) {
        let geometry = self.geometry;
        let own_sets = geometry.uvs.iter().rposition(|uvs| !uvs.is_empty()).map_or(0, |last| last + 1);
        for (set, uvs) in geometry.uvs.iter().enumerate().take(own_sets.max(required_sets)) {
            let with_v_downwards = |vertex: usize| {
                let uv = uvs.get(vertex).copied().filter(|uv| uv.is_finite()).unwrap_or(Vec2::ZERO);
                uv.with_y(1.0 - uv.y)
            };
            self.write(Semantic::TexCoords(set as u32), (0..self.vertex_count()).map(with_v_downwards));
        }
    }

    fn write_colours(&mut self) {
        let geometry = self.geometry;
        if geometry.colours.is_empty() {
            return;
        }
        let linear_in_range = |&colour: &Vec4| {
            let linear =
                if geometry.linear_colours { colour } else { srgb_to_linear(colour.truncate()).extend(colour.w) };
            // Unlike `clamp`, this also turns NaN into 0.
            linear.map(|value| if value > 0.0 { value.min(1.0) } else { 0.0 })
        };
        self.write(Semantic::Colors(0), geometry.colours.iter().map(linear_in_range));
    }

    fn write_influences(&mut self, joint_count: usize) {
        let extra_joint = Influence { joint: joint_count as u16, weight: 1.0 };
        let by_vertex: Vec<Vec<Influence>> = (0..self.vertex_count())
            .map(|vertex| {
                normalised_influences(self.geometry, vertex, joint_count).unwrap_or_else(|| vec![extra_joint])
            })
            .collect();
        for set in 0..self.geometry.influences.len().max(1) {
            let four_in_set = |influences: &Vec<Influence>| {
                [0, 1, 2, 3].map(|slot| influences.get(4 * set + slot).copied().unwrap_or_default())
            };
            let fours = by_vertex.iter().map(four_in_set);
            self.write(Semantic::Joints(set as u32), fours.clone().map(|four| four.map(|influence| influence.joint)));
            self.write(
                Semantic::Weights(set as u32),
                fours.map(|four| Vec4::from(four.map(|influence| influence.weight))),
            );
        }
    }

    fn write_indices(&mut self) -> Index<Accessor> {
        // glTF reserves the greatest index, which restarts a strip.
        if self.vertex_count() < usize::from(u16::MAX) {
            let indices: Vec<u16> = self.geometry.indices.iter().map(|&index| index as u16).collect();
            self.document.add_accessor(&indices, INDEX_BUFFER)
        } else {
            self.document.add_accessor(&self.geometry.indices, INDEX_BUFFER)
        }
    }

    fn write_morph_target(&mut self, morph: &Morph) -> MorphTarget {
        let position_offsets = self.finite_offsets(&morph.positions);
        MorphTarget {
            positions: Some(self.document.add_bounded_accessor(&position_offsets, VERTEX_BUFFER)),
            normals: self.write_offsets(Semantic::Normals, &morph.normals),
            tangents: self.write_offsets(Semantic::Tangents, &morph.tangents),
        }
    }

    /// A morph target may only move the attributes that its primitive has.
    fn write_offsets(&mut self, semantic: Semantic, offsets: &[Vec3]) -> Option<Index<Accessor>> {
        if offsets.is_empty() || !self.attributes.contains_key(&Valid(semantic)) {
            return None;
        }
        let offsets = self.finite_offsets(offsets);
        Some(self.document.add_accessor(&offsets, VERTEX_BUFFER))
    }

    /// Returns an offset for every vertex, which is zero where one is missing or not finite.
    fn finite_offsets(&self, offsets: &[Vec3]) -> Vec<Vec3> {
        let offset = |vertex: usize| offsets.get(vertex).copied().filter(|offset| offset.is_finite());
        (0..self.vertex_count()).map(|vertex| offset(vertex).unwrap_or(Vec3::ZERO)).collect()
    }
}
