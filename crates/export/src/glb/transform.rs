//! Matrices as glTF's translations, rotations and scales.

use glam::{Affine3A, DMat3, DQuat, DVec3, Quat, Vec3};
use serde_json::{Value, json};

use hotset_format::mesh::Pose;

/// With only what differs from the defaults.
pub fn node(name: &str, pose: &Pose) -> Value {
    let mut node = if name.is_empty() { json!({}) } else { json!({"name": name}) };
    let rotation = Quat::from_vec4(glam::Vec4::from(pose.rotation).normalize_or(glam::Vec4::W));
    for (key, numbers, is_usual) in [
        ("translation", &pose.translation.to_array()[..], pose.translation == Vec3::ZERO),
        ("rotation", &rotation.to_array(), rotation == Quat::IDENTITY),
        ("scale", &pose.scale.to_array(), pose.scale == Vec3::ONE),
    ] {
        if !is_usual {
            node[key] = numbers.into();
        }
    }
    node
}

/// A pose for the node, and where the matrix shears, a rotation for a child of it.
pub fn split(matrix: &Affine3A) -> (Pose, Option<Quat>) {
    let (mut columns, mut turn) = (glam::Mat3::from(matrix.matrix3).as_dmat3(), DMat3::IDENTITY);
    // One-sided Jacobi: the columns are turned in pairs until they are at right angles.
    for (a, b) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(30) {
        let (first, second) = (columns.col(a), columns.col(b));
        if first.dot(second).abs() > 1e-5 * first.length() * second.length() {
            let angle = 0.5 * (2.0 * first.dot(second)).atan2(first.length_squared() - second.length_squared());
            let step = DMat3::from_axis_angle(DVec3::AXES[a].cross(DVec3::AXES[b]), angle);
            (columns, turn) = (columns * step, turn * step);
        }
    }
    // An axis that is scaled to nothing can point anywhere.
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| columns.col(b).length().total_cmp(&columns.col(a).length()));
    let mut axes = [DVec3::ZERO; 3];
    axes[order[0]] = columns.col(order[0]).normalize_or(DVec3::AXES[order[0]]);
    axes[order[1]] =
        columns.col(order[1]).reject_from(axes[order[0]]).normalize_or(axes[order[0]].any_orthonormal_vector());
    axes[order[2]] = axes[(order[2] + 1) % 3].cross(axes[(order[2] + 2) % 3]);
    let pose = Pose {
        translation: matrix.translation.into(),
        rotation: DQuat::from_mat3(&DMat3::from_cols(axes[0], axes[1], axes[2])).as_quat(),
        scale: DVec3::from([0, 1, 2].map(|axis| columns.col(axis).dot(axes[axis]))).as_vec3(),
        ..Pose::default()
    };
    (pose, (turn != DMat3::IDENTITY).then(|| DQuat::from_mat3(&turn.transpose()).as_quat()))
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
            let (pose, inner) = split(&matrix);
            let outer = Affine3A::from_scale_rotation_translation(pose.scale, pose.rotation, pose.translation);
            prop_assert!((outer * Affine3A::from_quat(inner.unwrap_or_default())).abs_diff_eq(matrix, 1e-3));
        }
    }
}
