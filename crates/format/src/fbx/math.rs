//! Converts the double-precision values of `ufbx` to `glam`'s types.

use glam::{Affine3A, DAffine3, DQuat, DVec2, DVec3, DVec4, Quat, Vec2, Vec3, Vec4};

pub fn vec2(ufbx::Vec2 { x, y }: ufbx::Vec2) -> Vec2 {
    DVec2::new(x, y).as_vec2()
}

pub fn vec3(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> Vec3 {
    DVec3::new(x, y, z).as_vec3()
}

pub fn vec4(ufbx::Vec4 { x, y, z, w }: ufbx::Vec4) -> Vec4 {
    DVec4::new(x, y, z, w).as_vec4()
}

pub fn quat(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> Quat {
    DQuat::from_xyzw(x, y, z, w).as_quat()
}

pub fn affine(matrix: &ufbx::Matrix) -> Affine3A {
    let columns = [
        [matrix.m00, matrix.m10, matrix.m20],
        [matrix.m01, matrix.m11, matrix.m21],
        [matrix.m02, matrix.m12, matrix.m22],
        [matrix.m03, matrix.m13, matrix.m23],
    ];
    DAffine3::from_cols_array_2d(&columns).as_affine3a()
}
