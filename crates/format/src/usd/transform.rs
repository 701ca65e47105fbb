//! A prim's `xformOp`s as a matrix, and as channels where they are animated.

use glam::{DMat4, DQuat, DVec3, DVec4};

use super::stage::{Attribute, Prim};
use crate::mesh::{Channel, Interpolation, Node, Pose, Property};

pub const RESET: &str = "!resetXformStack!";
/// Keys are joined by the shorter way round, so an angle gets one for each of these.
const DEGREES_A_KEY: f64 = 10.0;
const MOST_KEYS_A_SAMPLE: usize = 1000;

struct Operation<'a> {
    /// As in `rotateXYZ`.
    kind: &'a str,
    is_inverted: bool,
    attribute: &'a Attribute,
}

fn operations(prim: &Prim) -> impl Iterator<Item = Operation<'_>> {
    let order = prim.words("xformOpOrder").rsplit(|name| name == RESET).next().unwrap_or_default();
    order.iter().filter_map(|written| {
        let name = written.trim_start_matches("!invert!");
        Some(Operation {
            kind: name.split(':').nth(1)?,
            is_inverted: name != written,
            attribute: prim.attributes.get(name)?,
        })
    })
}

/// From w, x, y and z.
pub fn quaternion(numbers: &[f64]) -> DQuat {
    let &[w, x, y, z] = numbers else { return DQuat::IDENTITY };
    DQuat::from_vec4(DVec4::new(x, y, z, w).normalize_or(DVec4::W))
}

impl Operation<'_> {
    fn matrix(&self, time: f64) -> Option<DMat4> {
        let (from, to, share) = self.attribute.around(time)?;
        let (from, to) = (from.doubles(), to.doubles());
        let numbers = Vec::from_iter(from.iter().zip(&to).map(|(from, to)| from + (to - from) * share));
        let name = self.kind.trim_end_matches(['X', 'Y', 'Z']);
        let axes = self.kind[name.len()..].bytes().map(|letter| usize::from(letter - b'X'));
        // Of one axis, or of all three.
        let vector = |usual: f64| match (&numbers[..], axes.clone().next()) {
            (&[x, y, z], _) => Some(DVec3::new(x, y, z)),
            (&[one], Some(axis)) => Some(DVec3::from(std::array::from_fn(|at| if at == axis { one } else { usual }))),
            _ => None,
        };
        let matrix = match name {
            "translate" => DMat4::from_translation(vector(0.0)?),
            "scale" => DMat4::from_scale(vector(1.0)?),
            // The axis that is named first turns first.
            "rotate" => {
                let degrees = vector(0.0)?;
                let about = |axis: usize| DQuat::from_axis_angle(DVec3::AXES[axis], degrees[axis].to_radians());
                DMat4::from_quat(axes.rev().map(about).product())
            }
            "orient" => DMat4::from_quat(quaternion(&from).slerp(quaternion(&to), share)),
            // USD's vectors are rows, so its rows are our columns.
            "transform" => DMat4::from_cols_array(numbers.first_chunk()?),
            _ => return None,
        };
        Some(if self.is_inverted { matrix.inverse() } else { matrix })
    }

    fn times(&self) -> Vec<f64> {
        let mut times = Vec::from_iter(self.attribute.samples.iter().map(|(time, _)| *time));
        for [(start, from), (end, to)] in self.attribute.samples.array_windows() {
            let degrees = match self.kind {
                "orient" => quaternion(&from.doubles()).angle_between(quaternion(&to.doubles())).to_degrees(),
                kind if kind.starts_with("rotate") => {
                    from.doubles().iter().zip(to.doubles()).map(|(a, b)| (a - b).abs()).sum()
                }
                _ => 0.0,
            };
            let keys = ((degrees / DEGREES_A_KEY).ceil() as usize).min(MOST_KEYS_A_SAMPLE);
            times.extend((1..keys).map(|key| start + (end - start) * key as f64 / keys as f64));
        }
        times
    }
}

pub fn matrix(prim: &Prim, time: f64) -> DMat4 {
    operations(prim).filter_map(|operation| operation.matrix(time)).product()
}

/// Without any shear.
pub fn pose(matrix: DMat4) -> Pose {
    let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
    let rotation = if rotation.is_finite() { rotation.normalize() } else { DQuat::IDENTITY };
    Pose { translation: translation.as_vec3(), rotation: rotation.as_quat(), scale: scale.as_vec3(), ..Pose::default() }
}

/// Places the node, which has this number. The channels' times are time codes.
pub fn place(node: &mut Node, number: usize, prim: &Prim, start: f64) -> Vec<Channel> {
    let mut times = Vec::from_iter(operations(prim).flat_map(|operation| operation.times()));
    times.sort_by(f64::total_cmp);
    times.dedup();
    if times.is_empty() {
        node.matrix = Some(glam::Affine3A::from_mat4(matrix(prim, start).as_mat4()))
            .filter(|own| *own != glam::Affine3A::IDENTITY);
        return Vec::new();
    }
    node.pose = pose(matrix(prim, start));
    let poses = Vec::from_iter(times.iter().map(|&time| pose(matrix(prim, time))));
    vec![
        channel(number, Property::Translation, &times, poses.iter().flat_map(|pose| pose.translation.to_array())),
        channel(number, Property::Rotation, &times, poses.iter().flat_map(|pose| pose.rotation.to_array())),
        channel(number, Property::Scale, &times, poses.iter().flat_map(|pose| pose.scale.to_array())),
    ]
}

/// `times` is not empty.
pub fn channel(target: usize, property: Property, times: &[f64], values: impl Iterator<Item = f32>) -> Channel {
    let (times, values) = (Vec::from_iter(times.iter().map(|&time| time as f32)), Vec::from_iter(values));
    Channel { target, property, interpolation: Interpolation::Linear, width: values.len() / times.len(), times, values }
}
