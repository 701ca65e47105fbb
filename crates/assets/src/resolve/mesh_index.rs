//! What the models that each take a piece of one mesh share, so that none of them costs as much as the whole.

use std::cell::OnceCell;
use std::sync::Arc;

use glam::Affine3A;
use rustc_hash::FxHashMap;

use hotset_format::mesh::Mesh;
use hotset_scene::animation::{self, Posed};

struct Family {
    by_name: FxHashMap<String, Vec<usize>>,
    children: Vec<Vec<usize>>,
}

pub struct MeshIndex {
    mesh: Arc<Mesh>,
    family: OnceCell<Family>,
    /// By the bits of a model's correction.
    rests: FxHashMap<[u32; 12], Arc<Posed>>,
}

#[derive(Default)]
pub struct MeshIndices(FxHashMap<*const Mesh, MeshIndex>);

impl MeshIndices {
    pub fn of(&mut self, mesh: &Arc<Mesh>) -> &mut MeshIndex {
        let new = || MeshIndex { mesh: mesh.clone(), family: OnceCell::new(), rests: FxHashMap::default() };
        self.0.entry(Arc::as_ptr(mesh)).or_insert_with(new)
    }
}

impl MeshIndex {
    /// The nodes of this name and all below them, in order.
    pub fn nodes_from(&self, name: &str) -> Vec<usize> {
        let family = self.family.get_or_init(|| {
            let mut family =
                Family { by_name: FxHashMap::default(), children: vec![Vec::new(); self.mesh.nodes.len()] };
            for (index, node) in self.mesh.nodes.iter().enumerate() {
                family.by_name.entry(node.name.clone()).or_default().push(index);
                node.parent.into_iter().for_each(|parent| family.children[parent].push(index));
            }
            family
        });
        let (mut nodes, mut waiting) = (Vec::new(), family.by_name.get(name).cloned().unwrap_or_default());
        while let Some(node) = waiting.pop() {
            nodes.push(node);
            waiting.extend(family.children[node].iter().filter(|&&child| self.mesh.nodes[child].name != name));
        }
        nodes.sort_unstable();
        nodes
    }

    pub fn rest(&mut self, correction: Affine3A) -> Arc<Posed> {
        let pose = || Arc::new(animation::pose(&self.mesh, correction, None, 0.0, &[]));
        self.rests.entry(correction.to_cols_array().map(f32::to_bits)).or_insert_with(pose).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use hotset_format::mesh::Node;

    #[test]
    fn a_name_gives_each_node_once_and_models_share_the_pose() {
        let node = |(name, parent): (&str, _)| Node { name: name.to_owned(), parent, ..Node::default() };
        let nodes = [("a", None), ("b", None), ("a", Some(0)), ("c", Some(2)), ("a", Some(1))].map(node).into();
        let (mesh, mut indices) = (Arc::new(Mesh { nodes, ..Mesh::default() }), MeshIndices::default());
        assert_eq!(indices.of(&mesh).nodes_from("a"), [0, 2, 3, 4]);
        assert_eq!(indices.of(&mesh).nodes_from("b"), [1, 4]);
        let rests = [(); 2].map(|()| indices.of(&mesh).rest(Affine3A::IDENTITY));
        assert!(Arc::ptr_eq(&rests[0], &rests[1]));
    }
}
