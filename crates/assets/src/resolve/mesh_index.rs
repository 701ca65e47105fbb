//! Work that is shared by the models which each take one node of the same mesh, so that none of them costs as much as
//! the whole mesh.

use std::cell::OnceCell;
use std::sync::Arc;

use glam::Affine3A;
use hotset_format::mesh::Mesh;
use hotset_scene::animation::{self, Posed};
use rustc_hash::FxHashMap;

/// The index of each mesh, by the mesh's address. An index keeps its mesh alive, so that address stays its own.
#[derive(Default)]
pub struct MeshIndices(FxHashMap<*const Mesh, MeshIndex>);

impl MeshIndices {
    pub fn of(&mut self, mesh: &Arc<Mesh>) -> &mut MeshIndex {
        let new = || MeshIndex { mesh: mesh.clone(), hierarchy: OnceCell::new(), rest_poses: FxHashMap::default() };
        self.0.entry(Arc::as_ptr(mesh)).or_insert_with(new)
    }
}

pub struct MeshIndex {
    mesh: Arc<Mesh>,
    hierarchy: OnceCell<Hierarchy>,
    /// The keys are the bits of a model's correction matrix.
    rest_poses: FxHashMap<[u32; 12], Arc<Posed>>,
}

struct Hierarchy {
    nodes_by_name: FxHashMap<String, Vec<usize>>,
    children: Vec<Vec<usize>>,
}

impl Hierarchy {
    fn of(mesh: &Mesh) -> Self {
        let mut hierarchy = Self { nodes_by_name: FxHashMap::default(), children: vec![Vec::new(); mesh.nodes.len()] };
        for (index, node) in mesh.nodes.iter().enumerate() {
            hierarchy.nodes_by_name.entry(node.name.clone()).or_default().push(index);
            if let Some(parent) = node.parent {
                hierarchy.children[parent].push(index);
            }
        }
        hierarchy
    }
}

impl MeshIndex {
    /// Returns the nodes of this name and all nodes below them, in the mesh's order.
    pub fn nodes_from(&self, name: &str) -> Vec<usize> {
        let hierarchy = self.hierarchy.get_or_init(|| Hierarchy::of(&self.mesh));
        let mut waiting = hierarchy.nodes_by_name.get(name).cloned().unwrap_or_default();
        let mut nodes = Vec::new();
        while let Some(node) = waiting.pop() {
            nodes.push(node);
            // A child of the same name is among the starting nodes already.
            waiting.extend(hierarchy.children[node].iter().filter(|&&child| self.mesh.nodes[child].name != name));
        }
        nodes.sort_unstable();
        nodes
    }

    /// Returns the mesh's pose without any animation. `correction` is the model file's `up` and `scale`.
    pub fn rest_pose(&mut self, correction: Affine3A) -> Arc<Posed> {
        let pose = || Arc::new(animation::pose(&self.mesh, correction, None, 0.0, &[]));
        self.rest_poses.entry(correction.to_cols_array().map(f32::to_bits)).or_insert_with(pose).clone()
    }
}

#[cfg(test)]
mod tests {
    use hotset_format::mesh::Node;

    use super::*;

    #[test]
    fn a_name_gives_each_node_once_and_models_share_the_pose() {
        let node = |name: &str, parent| Node { name: name.to_owned(), parent, ..Node::default() };
        let nodes = vec![node("a", None), node("b", None), node("a", Some(0)), node("c", Some(2)), node("a", Some(1))];
        let mesh = Arc::new(Mesh { nodes, ..Mesh::default() });
        let mut indices = MeshIndices::default();
        assert_eq!(indices.of(&mesh).nodes_from("a"), [0, 2, 3, 4]);
        assert_eq!(indices.of(&mesh).nodes_from("b"), [1, 4]);
        let first = indices.of(&mesh).rest_pose(Affine3A::IDENTITY);
        assert!(Arc::ptr_eq(&first, &indices.of(&mesh).rest_pose(Affine3A::IDENTITY)));
    }
}
