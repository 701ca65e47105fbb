//! Bounds that hold a skinned or morphed geometry in any given pose, without moving its vertices.
//!
//! A skinned vertex is a weighted mean of where its joints would put it, so it lies within the boxes of those joints.

use glam::{Affine3A, Mat4, Vec3};
use hotset_format::mesh::{Bounds, Geometry};

pub struct PoseBounds {
    /// For each joint, a box around the vertices that it moves.
    by_joint: Vec<Bounds>,
    /// A box around the vertices that no joint moves.
    unskinned: Bounds,
    /// For each morph target, a box around its offsets.
    by_morph: Vec<Bounds>,
}

impl PoseBounds {
    pub fn of(geometry: &Geometry) -> Self {
        let mut by_joint = Vec::new();
        let mut unskinned = Bounds::EMPTY;
        for (vertex, &position) in geometry.positions.iter().enumerate() {
            let point = Bounds { min: position, max: position };
            let mut is_skinned = false;
            for (joints, weights) in geometry.influences.iter().map(|set| set[vertex]) {
                for (joint, _) in joints.into_iter().zip(weights.to_array()).filter(|(_, weight)| *weight > 0.0) {
                    let joint = usize::from(joint);
                    by_joint.resize(by_joint.len().max(joint + 1), Bounds::EMPTY);
                    by_joint[joint] = by_joint[joint].union(point);
                    is_skinned = true;
                }
            }
            if !is_skinned {
                unskinned = unskinned.union(point);
            }
        }
        let offsets = geometry.morphs.iter().map(|morph| morph.positions.iter().copied().chain([Vec3::ZERO]));
        Self { by_joint, unskinned, by_morph: offsets.map(Bounds::around).collect() }
    }

    /// Returns the bounds for these weights of the morph targets, and these matrices of the joints.
    pub fn in_pose(&self, weights: &[f32], joints: &[Mat4]) -> Bounds {
        let mut least_offset = Vec3::ZERO;
        let mut greatest_offset = Vec3::ZERO;
        for (offsets, &weight) in self.by_morph.iter().zip(weights) {
            least_offset += (offsets.min * weight).min(offsets.max * weight);
            greatest_offset += (offsets.min * weight).max(offsets.max * weight);
        }
        let matrices =
            joints.iter().map(|&joint| Affine3A::from_mat4(joint)).chain(std::iter::repeat(Affine3A::IDENTITY));
        let boxes = self.by_joint.iter().zip(matrices).chain([(&self.unskinned, Affine3A::IDENTITY)]);
        let mut bounds = Bounds::EMPTY;
        for (at_rest, matrix) in boxes.filter(|(at_rest, _)| !at_rest.is_empty()) {
            let morphed = Bounds { min: at_rest.min + least_offset, max: at_rest.max + greatest_offset };
            bounds = bounds.union(morphed.transformed(&matrix));
        }
        bounds
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec4;
    use hotset_format::mesh::Morph;

    use super::*;

    #[test]
    fn each_joint_moves_the_box_of_its_own_morphed_vertices() {
        let geometry = Geometry {
            positions: vec![Vec3::ZERO, Vec3::X],
            morphs: vec![Morph { positions: vec![Vec3::Z; 2], ..Morph::default() }],
            influences: vec![vec![([0; 4], Vec4::X), ([1; 4], Vec4::X)]],
            ..Geometry::default()
        };
        let joints = [Mat4::IDENTITY, Mat4::from_translation(Vec3::Y * 5.0)];
        let bounds = PoseBounds::of(&geometry).in_pose(&[-2.0], &joints);
        assert_eq!(bounds, Bounds { min: Vec3::new(0.0, 0.0, -2.0), max: Vec3::new(1.0, 5.0, 0.0) });
    }
}
