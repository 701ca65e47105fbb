//! Point instancers, which place many copies of a few prototypes. Each prototype becomes nodes that have instances.

use glam::{Affine3A, Quat, Vec3, Vec4};
use rustc_hash::FxHashSet;

use super::geometry::Parts;
use super::stage::Prim;
use crate::mesh::Node;

/// Returns the transforms of the visible instances, with one list for each of the instancer's prototypes.
pub fn instances_by_prototype(instancer: &Prim) -> Vec<Vec<Affine3A>> {
    let positions: Vec<Vec3> = instancer.vectors("positions");
    let scales: Vec<Vec3> = instancer.vectors("scales");
    let has_float_orientations = instancer.value("orientationsf").is_some();
    let orientations: Vec<[f32; 4]> =
        instancer.vectors(if has_float_orientations { "orientationsf" } else { "orientations" });
    let ids = instancer.integers("ids");
    let invisible_ids: FxHashSet<i64> = instancer.integers("invisibleIds").iter().copied().collect();

    let mut instances = vec![Vec::new(); instancer.targets("prototypes").len()];
    for (index, (&prototype, &position)) in instancer.integers("protoIndices").iter().zip(&positions).enumerate() {
        let rotation = match orientations.get(index) {
            Some(&[w, x, y, z]) => Quat::from_vec4(Vec4::new(x, y, z, w).normalize_or(Vec4::W)),
            None => Quat::IDENTITY,
        };
        let scale = scales.get(index).copied().unwrap_or(Vec3::ONE);
        let matrix = Affine3A::from_scale_rotation_translation(scale, rotation, position);
        let id = ids.get(index).copied().unwrap_or(index as i64);
        if matrix.is_finite()
            && !invisible_ids.contains(&id)
            && let Some(list) = instances.get_mut(prototype as usize)
        {
            list.push(matrix);
        }
    }
    instances
}

/// Gives instances to the nodes of one prototype, which are those from `first_node` on.
///
/// USD applies an instance's transform after those within the prototype, but `Node::instances` are applied before the
/// node's own. So the nodes' transforms are moved into their instances.
pub fn instantiate(nodes: &mut [Node], first_node: usize, instances: &[Affine3A], parts: &Parts) {
    let mut prototype_from_nodes: Vec<Affine3A> = Vec::new();
    for (index, node) in nodes.iter_mut().enumerate().skip(first_node) {
        let prototype_from_parent = match node.parent {
            Some(parent) if parent >= first_node => prototype_from_nodes[parent - first_node],
            _ => Affine3A::IDENTITY,
        };
        let prototype_from_node = prototype_from_parent * node.local_matrix(&node.pose);
        prototype_from_nodes.push(prototype_from_node);

        if parts.any_on_node(index) {
            // The node already has instances if the prototype has an instancer of its own.
            let nested = if node.instances.is_empty() { &[Affine3A::IDENTITY] } else { node.instances.as_slice() };
            let mut combined = Vec::with_capacity(instances.len() * nested.len());
            for &outer in instances {
                combined.extend(nested.iter().map(|&inner| outer * prototype_from_node * inner));
            }
            node.instances = combined;
        }
        node.matrix = Some(Affine3A::IDENTITY);
        node.camera = None;
    }
}
