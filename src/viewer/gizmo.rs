//! Handles that move, rotate and scale the selection. Each changes one number of its placement.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::app::App;
use crate::camera::Lens;
use crate::format::scene::edit::{Change, Edit};
use crate::format::scene::{Address, SceneFile, field_of, literal};
use crate::scene::layout::rotation;

/// In points.
const LENGTH: f32 = 90.0;
const GRAB_DISTANCE: f32 = 9.0;
/// The handle in the middle, which scales all three axes.
pub const ALL_AXES: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Move,
    Rotate,
    Scale,
}

#[derive(Clone)]
pub struct Handle {
    pub axis: usize,
    /// A line through these pixels.
    pub points: Vec<Vec2>,
    origin: Vec3,
    /// What one unit of the number means in the world; for a rotation, its axis.
    direction: Vec3,
}

struct Drag {
    handle: Handle,
    file: Arc<SceneFile>,
    address: Address,
    start_value: Vec3,
    start: Vec2,
    last: Vec2,
    /// Degrees swept so far, which may be more than a turn.
    swept: f32,
}

#[derive(Default)]
pub struct Gizmo {
    pub mode: Mode,
    pub snaps: bool,
    drag: Option<Drag>,
}

impl Gizmo {
    pub fn dragged_axis(&self) -> Option<usize> {
        self.drag.as_ref().map(|drag| drag.handle.axis)
    }

    pub fn let_go(&mut self) {
        self.drag = None;
    }
}

pub fn to_pixels(lens: &Lens, extent: Vec2, point: Vec3) -> Option<Vec2> {
    lens.project(point).map(|seen| (seen * Vec2::new(0.5, -0.5) + 0.5) * extent)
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

impl App {
    /// None unless a placement is being edited.
    pub fn handles(&self) -> Vec<Handle> {
        let (layout, lens, time) = (&self.stage().snapshot.layout, self.lens(), self.shown_time());
        let selected = self
            .inspection
            .selected_index
            .filter(|&index| self.editor.is_on && self.inspection.shows_panels && !layout.placements[index].fixed);
        let Some(index) = selected else { return Vec::new() };
        let (parent, world) = (layout.parent_world_at(index, time), layout.world_at(index, time));
        let (origin, angles) = (Vec3::from(world.translation), layout.placements[index].spec.rotation);
        let length = LENGTH * self.scale * self.units_a_pixel(origin);
        let handle = |axis: usize| {
            let unit = Vec3::AXES.get(axis).copied().unwrap_or(Vec3::ZERO);
            let direction = parent.transform_vector3(match self.gizmo.mode {
                Mode::Move => unit,
                // Each ring is about the axis that its own angle turns about, so it is turned by the angles before it.
                Mode::Rotate => {
                    rotation(angles * Vec3::new(f32::from(axis > 0), f32::from(axis > 1), 0.0))
                        * unit
                        * parent.matrix3.determinant().signum()
                }
                Mode::Scale => rotation(angles) * unit,
            });
            let points: Vec<Vec3> = match (self.gizmo.mode, direction.try_normalize()) {
                (_, None) => vec![origin; 2],
                (Mode::Rotate, Some(normal)) => {
                    let (u, v) = normal.any_orthonormal_pair();
                    (0..=48)
                        .map(|step| (step as f32 * TAU / 48.0).sin_cos())
                        .map(|(sine, cosine)| origin + (u * cosine + v * sine) * length)
                        .collect()
                }
                (_, Some(along)) => vec![origin + along * length * 0.15, origin + along * length],
            };
            let points: Vec<Vec2> =
                points.into_iter().map(|point| to_pixels(&lens, self.extent(), point)).collect::<Option<_>>()?;
            // An arrow that points at the eye cannot be dragged along.
            let is_usable = points.len() > 2 || axis == ALL_AXES || points[0].distance(points[1]) > 12.0 * self.scale;
            is_usable.then_some(Handle { axis, points, origin, direction })
        };
        (0..if self.gizmo.mode == Mode::Scale { 4 } else { 3 }).filter_map(handle).collect()
    }

    fn units_a_pixel(&self, at: Vec3) -> f32 {
        let lens = self.lens();
        2.0 * (at - lens.position).dot(lens.forward()).abs() / lens.scale().y / self.extent().y
    }

    /// Starts a drag if there is a handle at the pixel.
    pub fn grab_handle(&mut self, pixel: Vec2) -> bool {
        let Some((handle, index)) =
            nearest(&self.handles(), pixel, self.scale).cloned().zip(self.inspection.selected_index)
        else {
            return false;
        };
        self.commit();
        let layout = &self.session.stage.snapshot.layout;
        let ((file, address), spec) = (layout.source(index), &layout.placements[index].spec);
        let (field, start_value) = match self.gizmo.mode {
            Mode::Move => ("position", spec.position),
            Mode::Rotate => ("rotation", spec.rotation),
            Mode::Scale => ("scale", spec.scale),
        };
        self.gizmo.drag = Some(Drag {
            handle,
            file: file.clone(),
            address: field_of(&address, field),
            start_value,
            start: pixel,
            last: pixel,
            swept: 0.0,
        });
        true
    }

    /// `invert_snapping` is for a held key.
    pub fn drag_handle(&mut self, pixel: Vec2, invert_snapping: bool) {
        let Some(mut drag) = self.gizmo.drag.take() else { return };
        let (lens, extent, Handle { axis, origin, direction, .. }) = (self.lens(), self.extent(), &drag.handle);
        let snaps = self.gizmo.snaps != invert_snapping;
        let short = |value: f32, resolution: f32, step: f32| {
            literal::rounded(if snaps { (value / step).round() * step } else { value }, resolution)
        };
        let mut value = drag.start_value;
        match self.gizmo.mode {
            Mode::Move => {
                // The point of the axis that is nearest to the ray through a pixel.
                let along = |pixel: Vec2| {
                    let ray = lens.ray((pixel / extent - 0.5) * Vec2::new(2.0, -2.0));
                    let across = ray.cross(direction.cross(ray));
                    (lens.position - origin).dot(across) / direction.dot(across)
                };
                let resolution = self.units_a_pixel(*origin) / direction.length();
                value[*axis] = short(
                    value[*axis] + along(pixel) - along(drag.start),
                    resolution,
                    10f32.powf((resolution * 100.0).log10().floor()),
                );
            }
            Mode::Rotate => {
                let centre = to_pixels(&lens, extent, *origin).unwrap_or(drag.start);
                let faces_away = direction.dot(origin - lens.position).signum();
                drag.swept += (drag.last - centre)
                    .normalize_or(Vec2::X)
                    .angle_to((pixel - centre).normalize_or(Vec2::X))
                    .to_degrees()
                    * faces_away;
                value[*axis] = short(value[*axis] + drag.swept, 0.1, 15.0);
            }
            Mode::Scale => {
                let outward = (drag.handle.points[1] - drag.handle.points[0]).normalize_or(Vec2::X);
                let factor = ((pixel - drag.start).dot(outward) / (LENGTH * self.scale)).exp2();
                for at in (0..3).filter(|at| at == axis || *axis == ALL_AXES) {
                    let size = (value[at] * factor).abs().max(1e-6);
                    value[at] = short(value[at] * factor, size / 100.0, 10f32.powf(size.min(0.5).log10().floor()));
                }
            }
        }
        if value.is_finite() {
            let is_one_number = self.gizmo.mode == Mode::Scale && value == Vec3::splat(value.x);
            let values = if is_one_number { vec![value.x] } else { value.to_array().into() };
            self.preview(&drag.file, Edit { address: drag.address.clone(), change: Change::Numbers(values) });
        }
        self.gizmo.drag = Some(Drag { last: pixel, ..drag });
    }
}
