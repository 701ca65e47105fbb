//! UsdSkel: skeletons with their animation, and the meshes that they and blend shapes deform.

use glam::{Affine3A, DMat4, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::convert::{Converter, Lineage};
use super::geometry::{Corner, Primvar};
use super::stage::{Data, Prim};
use super::transform::{self, channel};
use crate::mesh::{Geometry, Morph, Node, Property, Skin};

/// Of four joints each.
const MOST_INFLUENCE_SETS: usize = 2;

#[derive(Clone, Default)]
pub struct Deformation<'a> {
    /// The numbers of joints, and their weights.
    skin: Option<(Primvar<'a>, Primvar<'a>)>,
    blend_shapes: Vec<Option<&'a Prim>>,
}

struct Skeleton<'a> {
    node: usize,
    /// The joints' nodes follow each other.
    first_joint: usize,
    animation: Option<&'a Prim>,
}

/// A mesh that waits for its skeleton, which may come after it.
struct Bound<'a> {
    node: usize,
    skeleton: &'a Prim,
    /// Empty if it numbers them as the skeleton does.
    joints: &'a [String],
    /// `None` if it has only blend shapes.
    bind_matrix: Option<DMat4>,
}

#[derive(Default)]
pub struct Rigs<'a> {
    /// By path. One in a prototype is there once for each instance.
    skeletons: FxHashMap<&'a str, Vec<Skeleton<'a>>>,
    bound: Vec<Bound<'a>>,
}

fn matrices(value: Option<&Data>) -> Vec<DMat4> {
    value.map_or(Vec::new(), Data::doubles).as_chunks().0.iter().map(DMat4::from_cols_array).collect()
}

fn numbered(names: &[String]) -> FxHashMap<&str, usize> {
    names.iter().map(String::as_str).zip(0..).collect()
}

impl Deformation<'_> {
    pub fn is_skinned(&self) -> bool {
        self.skin.is_some()
    }

    /// To a geometry whose vertices are still the prim's points.
    pub fn apply(&self, geometry: &mut Geometry) {
        let count = geometry.positions.len();
        geometry.morphs =
            self.blend_shapes.iter().map(|shape| shape.map_or(Morph::default(), |shape| morph(shape, count))).collect();
        let Some((joints, weights)) = self.skin else { return };
        let numbers = |primvar: Primvar| primvar.attribute.value.as_ref().map_or(Vec::new(), Data::doubles);
        let (size, all_joints, all_weights) = (joints.attribute.element_size.max(1), numbers(joints), numbers(weights));
        geometry.influences = vec![Vec::new(); size.div_ceil(4).min(MOST_INFLUENCE_SETS)];
        for point in 0..count as u32 {
            let own = |primvar: Primvar, all: &[f64]| {
                all.chunks(size).nth(primvar.element(Corner(0, 0, point))).unwrap_or_default().to_vec()
            };
            let mut shares = Vec::from_iter(own(joints, &all_joints).into_iter().zip(own(weights, &all_weights)));
            shares.sort_by(|a, b| b.1.total_cmp(&a.1));
            for (number, set) in geometry.influences.iter_mut().enumerate() {
                let four = [0, 1, 2, 3].map(|slot| shares.get(4 * number + slot).copied().unwrap_or_default());
                set.push((four.map(|(joint, _)| joint as u16), Vec4::from(four.map(|(_, weight)| weight as f32))));
            }
        }
    }
}

fn morph(shape: &Prim, points: usize) -> Morph {
    let spread = |name| {
        let (offsets, listed): (Vec<Vec3>, _) = (shape.vectors(name), shape.integers("pointIndices"));
        let mut all = vec![Vec3::ZERO; if offsets.is_empty() { 0 } else { points }];
        for (at, offset) in offsets.into_iter().enumerate().filter(|(_, offset)| offset.is_finite()) {
            if let Some(slot) = all.get_mut(listed.get(at).map_or(at, |&point| point as usize)) {
                *slot = offset;
            }
        }
        all
    };
    Morph { positions: spread("offsets"), normals: spread("normalOffsets"), tangents: Vec::new() }
}

impl<'a> Converter<'a> {
    pub fn add_skeleton(&mut self, lineage: &Lineage<'a, '_>) {
        let (prim, first_joint) = (lineage.prim, self.mesh.nodes.len());
        let (rest, bind) = (matrices(prim.value("restTransforms")), matrices(prim.value("bindTransforms")));
        let numbers = numbered(prim.words("joints"));
        for (joint, path) in prim.words("joints").iter().enumerate() {
            let mut above = path.rmatch_indices('/').filter_map(|(at, _)| numbers.get(&path[..at]).copied());
            let parent = above.find(|&parent| parent < joint);
            let of_bind = || Some(parent.map_or(DMat4::IDENTITY, |parent| bind[parent].inverse()) * *bind.get(joint)?);
            let matrix = rest.get(joint).copied().or_else(|| bind.get(joint).and_then(|_| of_bind()));
            self.mesh.nodes.push(Node {
                name: path.rsplit('/').next().unwrap_or_default().to_owned(),
                parent: Some(parent.map_or(lineage.node, |parent| first_joint + parent)),
                pose: transform::pose(matrix.filter(DMat4::is_finite).unwrap_or_default()),
                ..Node::default()
            });
        }
        let animation = lineage.target("skel:animationSource").and_then(|path| self.prim(path));
        if let Some(animation) = animation {
            let nodes = animation.words("joints").iter().map(|path| Some(first_joint + numbers.get(&path[..])?));
            self.animate_joints(animation, &Vec::from_iter(nodes));
        }
        self.rigs.skeletons.entry(&prim.path).or_default().push(Skeleton {
            node: lineage.node,
            first_joint,
            animation,
        });
    }

    /// `nodes` is by the animation's joints.
    fn animate_joints(&mut self, animation: &Prim, nodes: &[Option<usize>]) {
        for (name, property) in
            [("translations", Property::Translation), ("rotations", Property::Rotation), ("scales", Property::Scale)]
        {
            let Some(attribute) = animation.attributes.get(name) else { continue };
            let width = if property == Property::Rotation { 4 } else { 3 };
            let read = |data: &Data| {
                let mut values: Vec<[f32; 4]> = data.vectors();
                values.iter_mut().for_each(|value| value.rotate_left(width - 3));
                Some(values).filter(|values| {
                    values.len() == nodes.len() && values.as_flattened().iter().all(|number| number.is_finite())
                })
            };
            let (times, samples): (Vec<f64>, Vec<_>) =
                attribute.samples.iter().filter_map(|(time, data)| Some((*time, read(data)?))).unzip();
            let Some(first) = attribute.value.as_ref().and_then(read) else { continue };
            for (joint, node) in nodes.iter().enumerate().filter_map(|(joint, node)| Some((joint, (*node)?))) {
                let (pose, value) = (&mut self.mesh.nodes[node].pose, Vec4::from(first[joint]));
                match property {
                    Property::Translation => pose.translation = value.truncate(),
                    Property::Rotation => pose.rotation = glam::Quat::from_vec4(value.normalize_or(Vec4::W)),
                    _ => pose.scale = value.truncate(),
                }
                if !times.is_empty() {
                    let values = samples.iter().flat_map(|sample| sample[joint].into_iter().take(width));
                    self.channels.push(channel(node, property, &times, values));
                }
            }
        }
    }

    pub fn deformation(&mut self, lineage: &Lineage<'a, '_>) -> Deformation<'a> {
        let (prim, find) = (lineage.prim, |name| Primvar::find(lineage, name));
        let Some(skeleton) = lineage.target("skel:skeleton").and_then(|path| self.prim(path)) else {
            return Deformation::default();
        };
        let skin = find("skel:jointIndices").zip(find("skel:jointWeights"));
        let bind_matrix = matrices(find("skel:geomBindTransform").and_then(|own| own.attribute.value.as_ref())).pop();
        let joints =
            lineage.prims().map(|prim| prim.words("skel:joints")).find(|joints| !joints.is_empty()).unwrap_or_default();
        self.rigs.bound.push(Bound {
            node: lineage.node,
            skeleton,
            joints,
            bind_matrix: skin.map(|_| bind_matrix.unwrap_or_default()),
        });

        let named = prim.words("skel:blendShapes").iter().zip(prim.targets("skel:blendShapeTargets"));
        let (names, blend_shapes): (Vec<_>, Vec<_>) = named.map(|(name, path)| (name.clone(), self.prim(path))).unzip();
        for shape in blend_shapes
            .iter()
            .flatten()
            .filter(|shape| shape.attributes.keys().any(|name| name.starts_with("inbetweens:")))
        {
            self.skip("in-between shape of", shape.name());
        }
        if prim.word("primvars:skel:skinningMethod") == Some("dualQuaternion") {
            self.skip("dual quaternion skinning of", prim.name());
        }
        let node = &mut self.mesh.nodes[lineage.node];
        (node.pose.weights, node.morph_names) = (vec![0.0; names.len()], names);
        Deformation { skin, blend_shapes }
    }

    pub fn bind_skins(&mut self) {
        let Rigs { skeletons, bound } = std::mem::take(&mut self.rigs);
        for Bound { node, skeleton: prim, joints, bind_matrix } in bound {
            let Some(copies) = skeletons.get(&prim.path[..]) else { continue };
            // Nodes are in the order of the tree, so that of its own instance comes just before or just after it.
            let next = copies.partition_point(|copy| copy.node < node);
            let shared = |copy: &&Skeleton| self.mesh.lineage(node).find(|&above| self.mesh.is_below(copy.node, above));
            let Some(skeleton) = copies.iter().take(next + 1).skip(next.saturating_sub(1)).max_by_key(shared) else {
                continue;
            };
            if let Some(bind_matrix) = bind_matrix {
                let (numbers, binds) = (numbered(prim.words("joints")), matrices(prim.value("bindTransforms")));
                let joint =
                    |path: &String| match numbers.get(&path[..]).and_then(|&joint| Some((joint, binds.get(joint)?))) {
                        Some((joint, bind)) => (skeleton.first_joint + joint, bind.inverse() * bind_matrix),
                        None => (skeleton.node, bind_matrix),
                    };
                let joints = if joints.is_empty() { prim.words("joints") } else { joints }.iter().map(joint);
                self.mesh.nodes[node].skin = Some(self.mesh.skins.len());
                self.mesh.skins.push(Skin {
                    joints: joints.map(|(node, matrix)| (node, Affine3A::from_mat4(matrix.as_mat4()))).collect(),
                });
            }
            skeleton.animation.into_iter().for_each(|animation| self.animate_weights(node, animation));
        }
    }

    fn animate_weights(&mut self, number: usize, animation: &Prim) {
        let (node, numbers) = (&mut self.mesh.nodes[number], numbered(animation.words("blendShapes")));
        let Some(attribute) = animation.attributes.get("blendShapeWeights") else { return };
        let weights = |data: &Data| {
            let all = data.doubles();
            let weight = |name: &String| {
                all.get(*numbers.get(&name[..])?).map(|&weight| weight as f32).filter(|own| own.is_finite())
            };
            Vec::from_iter(node.morph_names.iter().map(|name| weight(name).unwrap_or(0.0)))
        };
        let times = Vec::from_iter(attribute.samples.iter().map(|(time, _)| *time));
        if !times.is_empty() {
            let values = attribute.samples.iter().flat_map(|(_, data)| weights(data));
            self.channels.push(channel(number, Property::Weights, &times, values));
        }
        if let Some(first) = attribute.value.as_ref().map(weights) {
            node.pose.weights = first;
        }
    }
}
