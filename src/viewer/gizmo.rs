//! Handles that move, rotate and scale the selection. Each changes one number of its placement.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::view::Projection;
use crate::format::scene::edit::{Change, Edit};
use crate::format::scene::{Address, SceneFile, field_of, literal};
use crate::scene::layout::{Layout, rotation};

/// In points.
const LENGTH: f32 = 90.0;
const GRAB_DISTANCE: f32 = 9.0;
/// The handle in the middle, which scales all three axes.
pub const ALL_AXES: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum GizmoMode {
    #[default]
    Move,
    Rotate,
    Scale,
}

#[derive(Clone)]
pub struct Handle {
    pub mode: GizmoMode,
    pub axis: usize,
    /// A line through these pixels.
    pub points: Vec<Vec2>,
    origin: Vec3,
    /// What one unit of the number means in the world; for a rotation, its axis.
    direction: Vec3,
}

pub struct HandleDrag {
    pub handle: Handle,
    file: Arc<SceneFile>,
    address: Address,
    start_value: Vec3,
    start: Vec2,
    last: Vec2,
    /// Degrees swept so far, which may be more than a turn.
    swept: f32,
}

pub fn nearest(handles: &[Handle], pixel: Vec2, scale: f32) -> Option<&Handle> {
    let to_segment = |ends: &[Vec2]| {
        let along = ends[1] - ends[0];
        pixel.distance(
            ends[0] + along * ((pixel - ends[0]).dot(along) / along.length_squared().max(1e-6)).clamp(0.0, 1.0),
        )
    };
    let distances =
        handles.iter().map(|handle| (handle.points.windows(2).map(to_segment).fold(f32::MAX, f32::min), handle));
    distances
        .filter(|(distance, _)| *distance < GRAB_DISTANCE * scale)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, handle)| handle)
}

pub fn handles(layout: &Layout, index: usize, time: f64, mode: GizmoMode, projection: &Projection) -> Vec<Handle> {
    if layout.placements[index].fixed {
        return Vec::new();
    }
    let (parent, world) = (layout.parent_world_at(index, time), layout.world_at(index, time));
    let (origin, angles) = (Vec3::from(world.translation), layout.placements[index].spec.rotation);
    let length = LENGTH * projection.scale * projection.units_a_pixel(origin);
    let handle = |axis: usize| {
        let unit = Vec3::AXES.get(axis).copied().unwrap_or(Vec3::ZERO);
        let direction = parent.transform_vector3(match mode {
            GizmoMode::Move => unit,
            // Each ring is about the axis that its own angle turns about, so it is turned by the angles before it.
            GizmoMode::Rotate => {
                rotation(angles * Vec3::new(f32::from(axis > 0), f32::from(axis > 1), 0.0))
                    * unit
                    * parent.matrix3.determinant().signum()
            }
            GizmoMode::Scale => rotation(angles) * unit,
        });
        let points: Vec<Vec3> = match (mode, direction.try_normalize()) {
            (_, None) => vec![origin; 2],
            (GizmoMode::Rotate, Some(normal)) => {
                let (u, v) = normal.any_orthonormal_pair();
                (0..=48)
                    .map(|step| (step as f32 * TAU / 48.0).sin_cos())
                    .map(|(sine, cosine)| origin + (u * cosine + v * sine) * length)
                    .collect()
            }
            (_, Some(along)) => vec![origin + along * length * 0.15, origin + along * length],
        };
        let points: Vec<Vec2> = points.into_iter().map(|point| projection.to_pixels(point)).collect::<Option<_>>()?;
        // An arrow that points at the eye cannot be dragged along.
        let is_usable = points.len() > 2 || axis == ALL_AXES || points[0].distance(points[1]) > 12.0 * projection.scale;
        is_usable.then_some(Handle { mode, axis, points, origin, direction })
    };
    (0..if mode == GizmoMode::Scale { 4 } else { 3 }).filter_map(handle).collect()
}

impl HandleDrag {
    pub fn new(layout: &Layout, index: usize, handle: Handle, pixel: Vec2) -> Self {
        let ((file, address), spec) = (layout.source(index), &layout.placements[index].spec);
        let (field, start_value) = match handle.mode {
            GizmoMode::Move => ("position", spec.position),
            GizmoMode::Rotate => ("rotation", spec.rotation),
            GizmoMode::Scale => ("scale", spec.scale),
        };
        let (file, address) = (file.clone(), field_of(&address, field));
        Self { handle, file, address, start_value, start: pixel, last: pixel, swept: 0.0 }
    }

    /// The edit that dragging to this pixel comes to.
    pub fn to(&mut self, pixel: Vec2, snaps: bool, projection: &Projection) -> Option<(Arc<SceneFile>, Edit)> {
        let Handle { mode, axis, origin, direction, .. } = self.handle;
        let last = std::mem::replace(&mut self.last, pixel);
        let short = |value: f32, resolution: f32, step: f32| {
            literal::rounded(if snaps { (value / step).round() * step } else { value }, resolution)
        };
        let mut value = self.start_value;
        match mode {
            GizmoMode::Move => {
                // The point of the axis that is nearest to the ray through a pixel.
                let along = |pixel: Vec2| {
                    let (eye, ray) = projection.ray(pixel);
                    let across = ray.cross(direction.cross(ray));
                    (eye - origin).dot(across) / direction.dot(across)
                };
                let resolution = projection.units_a_pixel(origin) / direction.length();
                let step = 10f32.powf((resolution * 100.0).log10().floor());
                value[axis] = short(value[axis] + along(pixel) - along(self.start), resolution, step);
            }
            GizmoMode::Rotate => {
                let centre = projection.to_pixels(origin).unwrap_or(self.start);
                let turned = (last - centre).normalize_or(Vec2::X).angle_to((pixel - centre).normalize_or(Vec2::X));
                self.swept += turned.to_degrees() * direction.dot(projection.ray(centre).1).signum();
                value[axis] = short(value[axis] + self.swept, 0.1, 15.0);
            }
            GizmoMode::Scale => {
                let outward = (self.handle.points[1] - self.handle.points[0]).normalize_or(Vec2::X);
                let factor = ((pixel - self.start).dot(outward) / (LENGTH * projection.scale)).exp2();
                for at in (0..3).filter(|&at| at == axis || axis == ALL_AXES) {
                    let size = (value[at] * factor).abs().max(1e-6);
                    value[at] = short(value[at] * factor, size / 100.0, 10f32.powf(size.min(0.5).log10().floor()));
                }
            }
        }
        let is_one_number = mode == GizmoMode::Scale && value == Vec3::splat(value.x);
        let change = Change::Numbers(if is_one_number { vec![value.x] } else { value.to_array().into() });
        value.is_finite().then(|| (self.file.clone(), Edit { address: self.address.clone(), change }))
    }
}
