//! Expresses transforms as the translations, rotations and scales of glTF nodes.
//!
//! A glTF node may have a matrix, but only one that does not shear. A matrix that does becomes two nodes.

use glam::{Affine3A, DMat3, DQuat, DVec3, Mat3, Quat, Vec3, Vec4};
use gltf::json::Node;
use gltf::json::scene::UnitQuaternion;
use hotset_format::mesh::Pose;

/// Each sweep rotates every pair of columns once. Three columns settle in far fewer.
const JACOBI_SWEEPS: usize = 10;
/// Two columns count as perpendicular if the cosine of their angle is below this.
const PERPENDICULAR_COSINE: f64 = 1e-5;

/// Returns a node that has only the properties that differ from glTF's defaults.
pub fn posed_node(name: &str, pose: &Pose) -> Node {
    let rotation = Quat::from_vec4(Vec4::from(pose.rotation).normalize_or(Vec4::W));
    Node {
        name: (!name.is_empty()).then(|| name.to_owned()),
        translation: (pose.translation != Vec3::ZERO).then_some(pose.translation.to_array()),
        rotation: (rotation != Quat::IDENTITY).then_some(UnitQuaternion(rotation.to_array())),
        scale: (pose.scale != Vec3::ONE).then_some(pose.scale.to_array()),
        ..Node::default()
    }
}

/// A matrix as the product `pose * inner_rotation`.
pub struct Decomposition {
    pub pose: Pose,
    /// The rotation for a child node. Only a matrix that shears needs one.
    pub inner_rotation: Option<Quat>,
}

/// Decomposes any matrix, also a singular one, by its singular value decomposition: a rotation, a scale and a rotation.
pub fn decompose(matrix: &Affine3A) -> Decomposition {
    let (columns, applied_rotation) = make_columns_perpendicular(Mat3::from(matrix.matrix3).as_dmat3());
    let axes = right_handed_axes(columns);
    let pose = Pose {
        translation: matrix.translation.into(),
        rotation: DQuat::from_mat3(&DMat3::from_cols(axes[0], axes[1], axes[2])).as_quat(),
        scale: DVec3::from([0, 1, 2].map(|axis| columns.col(axis).dot(axes[axis]))).as_vec3(),
        ..Pose::default()
    };
    let has_shear = applied_rotation != DMat3::IDENTITY;
    Decomposition { pose, inner_rotation: has_shear.then(|| DQuat::from_mat3(&applied_rotation.transpose()).as_quat()) }
}

/// Returns `matrix * rotation`, whose columns are perpendicular, and that rotation. This is the one-sided Jacobi method.
fn make_columns_perpendicular(mut matrix: DMat3) -> (DMat3, DMat3) {
    let mut rotation = DMat3::IDENTITY;
    for _ in 0..JACOBI_SWEEPS {
        for (a, b) in [(0, 1), (0, 2), (1, 2)] {
            let first = matrix.col(a);
            let second = matrix.col(b);
            if first.dot(second).abs() > PERPENDICULAR_COSINE * first.length() * second.length() {
                let angle = 0.5 * (2.0 * first.dot(second)).atan2(first.length_squared() - second.length_squared());
                let step = DMat3::from_axis_angle(DVec3::AXES[a].cross(DVec3::AXES[b]), angle);
                matrix *= step;
                rotation *= step;
            }
        }
    }
    (matrix, rotation)
}

/// Returns unit axes along perpendicular columns. A column of zeros has no direction, so the longer ones decide.
fn right_handed_axes(columns: DMat3) -> [DVec3; 3] {
    let mut by_length = [0, 1, 2];
    by_length.sort_by(|&a, &b| columns.col(b).length().total_cmp(&columns.col(a).length()));
    let [longest, middle, shortest] = by_length;

    let mut axes = [DVec3::ZERO; 3];
    axes[longest] = columns.col(longest).normalize_or(DVec3::AXES[longest]);
    axes[middle] = columns.col(middle).reject_from(axes[longest]).normalize_or(axes[longest].any_orthonormal_vector());
    axes[shortest] = axes[(shortest + 1) % 3].cross(axes[(shortest + 2) % 3]);
    axes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(hotset_testing::seeded(500))]

        #[test]
        fn any_matrix_is_a_pose_and_a_rotation(numbers in prop::array::uniform12(-2..3i8)) {
            let matrix = Affine3A::from_cols_array(&numbers.map(f32::from));
            let Decomposition { pose, inner_rotation } = decompose(&matrix);
            let outer = Affine3A::from_scale_rotation_translation(pose.scale, pose.rotation, pose.translation);
            let inner = Affine3A::from_quat(inner_rotation.unwrap_or_default());
            prop_assert!((outer * inner).abs_diff_eq(matrix, 1e-3));
        }
    }
}
