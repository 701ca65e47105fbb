//! Playing glTF clips. Skins and morphs are applied here, so that any shader sees the moved vertices.

use glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::model::Part;
use hotset_format::mesh::material::UvTransform;
use hotset_format::mesh::parameters::{Role, glsl};
use hotset_format::mesh::{Beam, Channel, Clip, Interpolation, Light, Mesh, Pose, Property, normals};
use hotset_format::scene::Weight;

/// A mesh's nodes at one moment.
#[derive(Debug)]
pub struct Posed {
    /// In the model's space.
    pub worlds: Vec<Affine3A>,
    poses: Vec<Pose>,
    /// By node, those that a clip changes.
    lights: FxHashMap<usize, Light>,
    /// By the mesh's material: the uniforms that a clip changes, with linear values.
    pub uniforms: FxHashMap<usize, Vec<(String, Vec<f32>)>>,
}

impl Posed {
    pub fn light(&self, mesh: &Mesh, node: usize) -> Option<Light> {
        self.lights.get(&node).copied().or(mesh.nodes[node].light)
    }

    fn apply(
        &mut self,
        mesh: &Mesh,
        channel: &Channel,
        value: Vec<f32>,
        maps: &mut FxHashMap<(usize, Role), UvTransform>,
    ) {
        let target = channel.target;
        match channel.property {
            Property::Translation => self.poses[target].translation = Vec3::from_slice(&value),
            Property::Rotation => self.poses[target].rotation = unit(&value),
            Property::Scale => self.poses[target].scale = Vec3::from_slice(&value),
            Property::Weights => self.poses[target].weights = value,
            Property::Parameter(parameter) => {
                let value = value.into_iter().map(|number| parameter.convert(number)).collect();
                self.uniforms.entry(target).or_default().push((parameter.row().name.to_owned(), value));
            }
            Property::MapOffset(role) | Property::MapRotation(role) | Property::MapScale(role) => {
                let Some(map) = mesh.materials[target].map(role) else { return };
                let transform = maps.entry((target, role)).or_insert(map.transform);
                match channel.property {
                    Property::MapOffset(_) => transform.offset = Vec2::from_slice(&value),
                    Property::MapScale(_) => transform.scale = Vec2::from_slice(&value),
                    _ => transform.rotation = value[0],
                }
            }
            of_light => {
                let Some(mut light) = self.light(mesh, target) else { return };
                match (of_light, &mut light.beam) {
                    (Property::LightColour, _) => light.colour = Vec3::from_slice(&value),
                    (Property::LightIntensity, _) => light.intensity = value[0] * Light::LUX,
                    (Property::LightRange, _) => light.range = Some(value[0]).filter(|range| *range > 0.0),
                    (Property::InnerCone, Beam::Spot { inner, .. }) => *inner = value[0],
                    (Property::OuterCone, Beam::Spot { outer, .. }) => *outer = value[0],
                    _ => {}
                }
                self.lights.insert(target, light);
            }
        }
    }

    pub fn weights(&self, node: usize) -> &[f32] {
        &self.poses[node].weights
    }

    pub fn matrix(&self, part: &Part) -> Affine3A {
        self.worlds[part.node] * part.instance
    }
}

/// In the space of the part's node.
pub struct Deformed {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec4>,
}

pub fn pose(mesh: &Mesh, root: Affine3A, clip: Option<&Clip>, time: f64, morphs: &[(String, Weight)]) -> Posed {
    let poses = mesh.nodes.iter().map(|node| node.pose.clone()).collect();
    let mut posed = Posed { worlds: Vec::new(), poses, lights: Default::default(), uniforms: Default::default() };
    if let Some(clip) = clip {
        let time = if clip.duration > 0.0 { time.rem_euclid(clip.duration.into()) as f32 } else { 0.0 };
        let mut maps = FxHashMap::default();
        for channel in &clip.channels {
            posed.apply(mesh, channel, sample(channel, time), &mut maps);
        }
        for ((material, role), transform) in maps {
            let name = format!("{}{}", role.row().sampler, glsl::TRANSFORM);
            posed.uniforms.entry(material).or_default().push((name, transform.matrix().to_cols_array().into()));
        }
    }
    for (node, pose) in mesh.nodes.iter().zip(&mut posed.poses) {
        for (name, weight) in node.morph_names.iter().zip(&mut pose.weights) {
            *weight = morphs.iter().find(|(other, _)| other == name).map_or(*weight, |(_, given)| given.0);
        }
        posed.worlds.push(node.parent.map_or(root, |parent| posed.worlds[parent]) * node.local_matrix(pose));
    }
    posed
}

fn unit(value: &[f32]) -> Quat {
    Quat::from_vec4(Vec4::from_slice(value).normalize_or(Vec4::W))
}

/// By appendix C of the glTF 2.0 specification.
pub fn sample(channel: &Channel, time: f32) -> Vec<f32> {
    let (times, cubic) = (&channel.times, channel.interpolation == Interpolation::Cubic);
    let slot = |index: usize| &channel.values[index * channel.width..][..channel.width];
    let value = |key: usize| slot(if cubic { 3 * key + 1 } else { key });
    let next = times.partition_point(|&key| key <= time);
    if next == 0 || next == times.len() || channel.interpolation == Interpolation::Step {
        return value(next.saturating_sub(1)).to_vec();
    }
    let (from, to, span) = (value(next - 1), value(next), times[next] - times[next - 1]);
    let t = (time - times[next - 1]) / span;
    if cubic {
        let (leaving, arriving, eased) = (slot(3 * next - 1), slot(3 * next), t * t * (3.0 - 2.0 * t));
        let bend = |at: usize| span * t * (1.0 - t) * ((1.0 - t) * leaving[at] - t * arriving[at]);
        (0..channel.width).map(|at| from[at] + (to[at] - from[at]) * eased + bend(at)).collect()
    } else if channel.property == Property::Rotation {
        unit(from).slerp(unit(to), t).to_array().into()
    } else {
        from.iter().zip(to).map(|(from, to)| from + (to - from) * t).collect()
    }
}

/// From the rest pose to this one, in the space of the part's node.
pub fn joints(mesh: &Mesh, part: &Part, posed: &Posed) -> Option<Vec<Mat4>> {
    let skin = &mesh.skins[mesh.nodes[part.node].skin?];
    // Joints place a skinned mesh, not its node. Undoing the node here lets `WorldMatrix` include it as for any other.
    let into_node = posed.worlds[part.node].inverse();
    Some(
        skin.joints
            .iter()
            .map(|&(node, inverse_bind)| Mat4::from(into_node * posed.worlds[node] * inverse_bind))
            .collect(),
    )
}

pub fn deform(mesh: &Mesh, part: &Part, posed: &Posed) -> Deformed {
    let geometry = &part.geometry;
    let mut moved = Deformed {
        positions: geometry.positions.clone(),
        normals: geometry.normals.clone(),
        tangents: geometry.tangents.clone(),
    };
    for (morph, &weight) in
        geometry.morphs.iter().zip(&posed.poses[part.node].weights).filter(|(_, weight)| **weight != 0.0)
    {
        moved.positions.iter_mut().zip(&morph.positions).for_each(|(value, offset)| *value += offset * weight);
        moved.normals.iter_mut().zip(&morph.normals).for_each(|(value, offset)| *value += offset * weight);
        moved
            .tangents
            .iter_mut()
            .zip(&morph.tangents)
            .for_each(|(value, offset)| *value += offset.extend(0.0) * weight);
    }
    if geometry.is_faceted {
        moved.normals = normals::of_facets(&moved.positions);
    }
    let Some(joints) = joints(mesh, part, posed) else { return moved };
    for (vertex, position) in moved.positions.iter_mut().enumerate() {
        let shares = geometry.influences.iter().flat_map(|set| set[vertex].0.into_iter().zip(set[vertex].1.to_array()));
        let sum: Mat4 = shares
            .filter(|&(_, weight)| weight > 0.0)
            .filter_map(|(at, weight)| Some(*joints.get(usize::from(at))? * weight))
            .sum();
        if !sum.w_axis.w.is_normal() {
            continue;
        }
        let matrix = Affine3A::from_mat4(sum / sum.w_axis.w);
        *position = matrix.transform_point3(*position);
        if let Some(normal) = moved.normals.get_mut(vertex) {
            *normal = matrix.transform_vector3(*normal).normalize_or(*normal);
        }
        if let Some(tangent) = moved.tangents.get_mut(vertex) {
            *tangent = matrix.transform_vector3(tangent.truncate()).normalize_or_zero().extend(tangent.w);
        }
    }
    moved
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use hotset_format::mesh::{Geometry, Morph, Node, Skin};

    fn channel(interpolation: Interpolation, values: &[f32]) -> Channel {
        Channel {
            target: 0,
            property: Property::Weights,
            interpolation,
            times: vec![1.0, 3.0],
            values: values.into(),
            width: 1,
        }
    }

    #[test]
    fn the_three_interpolations() {
        let at = |channel: &Channel| [0.0, 1.5, 9.0].map(|time| sample(channel, time)[0]);
        assert_eq!(at(&channel(Interpolation::Step, &[2.0, 6.0])), [2.0, 2.0, 6.0]);
        assert_eq!(at(&channel(Interpolation::Linear, &[2.0, 6.0])), [2.0, 3.0, 6.0]);
        // The Hermite basis at 1/4 is 27/32, 9/64, 5/32 and -3/64, and tangents count double over two seconds.
        let expected = 2.0 * 27.0 / 32.0 + 2.0 * 9.0 / 64.0 + 6.0 * 5.0 / 32.0 - 8.0 * 3.0 / 64.0;
        assert_eq!(at(&channel(Interpolation::Cubic, &[0.0, 2.0, 1.0, 4.0, 6.0, 0.0])), [2.0, expected, 6.0]);
    }

    #[test]
    fn morphs_come_before_the_skin_and_the_node_plays_no_part() {
        let at = |translation, scale| Pose { translation, scale, weights: vec![0.5], ..Pose::default() };
        let nodes = vec![
            Node { pose: at(Vec3::splat(7.0), Vec3::ONE), skin: Some(0), ..Node::default() },
            Node { pose: at(Vec3::Y, Vec3::splat(2.0)), ..Node::default() },
        ];
        let mesh = Mesh { nodes, skins: vec![Skin { joints: vec![(1, Affine3A::IDENTITY)] }], ..Mesh::default() };
        let geometry = Arc::new(Geometry {
            positions: vec![Vec3::X],
            morphs: vec![Morph { positions: vec![Vec3::Z * 2.0], ..Morph::default() }],
            influences: vec![vec![([0; 4], Vec4::X)]],
            ..Geometry::default()
        });
        let part =
            Part { node: 0, geometry, material: 0, variants: Vec::new(), instance: Affine3A::IDENTITY, deforms: true };
        let posed = pose(&mesh, Affine3A::IDENTITY, None, 0.0, &[]);
        assert_eq!(
            posed.matrix(&part).transform_point3(deform(&mesh, &part, &posed).positions[0]),
            Vec3::new(2.0, 1.0, 2.0)
        );
    }
}
