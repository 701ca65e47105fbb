//! Handles that move, rotate and scale the selection.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use crate::editing::motion::{Motion, Movable, tidy};
use crate::view::Projection;
use hotset_format::scene::edit::Edit;
use hotset_format::scene::{SceneFile, literal};

/// In points.
const LENGTH: f32 = 90.0;
const GRAB_DISTANCE: f32 = 9.0;
/// Where a plane's square starts and ends, as shares of `LENGTH`.
const SQUARE: [f32; 2] = [0.28, 0.5];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum GizmoMode {
    #[default]
    Move,
    Rotate,
    Scale,
}

/// What a drag goes by while it snaps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SnapSteps {
    pub distance: f32,
    pub degrees: f32,
}

impl Default for SnapSteps {
    fn default() -> Self {
        Self { distance: 0.5, degrees: 15.0 }
    }
}

pub fn snapped(value: f32, step: f32) -> f32 {
    literal::rounded((value / step).round() * step, step / 1000.0)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grip {
    Axis(usize),
    /// Across this axis.
    Plane(usize),
    /// The one in the middle, which scales evenly.
    Centre,
}

#[derive(Clone)]
pub struct Handle {
    pub grip: Grip,
    /// A line through these pixels.
    pub points: Vec<Vec2>,
}

#[derive(Clone)]
pub struct Gizmo {
    pub mode: GizmoMode,
    pub handles: Vec<Handle>,
    origin: Vec3,
    axes: [Vec3; 3],
}

impl Handle {
    fn distance_to(&self, pixel: Vec2) -> f32 {
        let sides = || self.points.windows(2).map(|ends| (ends[1] - ends[0], pixel - ends[0]));
        let turns = sides().map(|(along, offset)| along.perp_dot(offset).signum()).sum::<f32>();
        if matches!(self.grip, Grip::Plane(_)) && turns.abs() == 4.0 {
            return 0.0;
        }
        let to_side = |(along, offset): (Vec2, Vec2)| {
            offset.distance(along * (offset.dot(along) / along.length_squared().max(1e-6)).clamp(0.0, 1.0))
        };
        sides().map(to_side).fold(f32::MAX, f32::min)
    }
}

impl Gizmo {
    /// At `lead`, which is the last of the things that are selected. Scaling is always along its own axes.
    pub fn new(lead: &Movable, is_alone: bool, mode: GizmoMode, is_local: bool, projection: &Projection) -> Self {
        let axes = if is_local || mode == GizmoMode::Scale { lead.axes() } else { Vec3::AXES };
        let mut gizmo = Self { mode, handles: Vec::new(), origin: lead.origin, axes };
        let (along, across) = ([0, 1, 2].map(Grip::Axis), [0, 1, 2].map(Grip::Plane));
        let grips = match mode {
            GizmoMode::Move => [across, along].concat(),
            GizmoMode::Rotate if lead.can_rotate() || !is_alone => along.into(),
            GizmoMode::Scale if !is_alone => vec![Grip::Centre],
            GizmoMode::Scale if lead.scale().is_some() => [&along[..], &[Grip::Centre]].concat(),
            GizmoMode::Rotate | GizmoMode::Scale => Vec::new(),
        };
        gizmo.handles = grips.into_iter().filter_map(|grip| gizmo.handle(grip, projection)).collect();
        gizmo
    }

    /// `None` for an arrow that points at the eye or a square that is seen edge on, which cannot be dragged.
    fn handle(&self, grip: Grip, projection: &Projection) -> Option<Handle> {
        let length = LENGTH * projection.scale * projection.units_a_pixel(self.origin);
        let beside = |axis: usize| (self.axes[(axis + 1) % 3], self.axes[(axis + 2) % 3]);
        let offsets: Vec<Vec3> = match grip {
            Grip::Centre => vec![Vec3::ZERO; 2],
            Grip::Axis(axis) if self.mode == GizmoMode::Rotate => {
                let on_ring = |(sine, cosine)| beside(axis).0 * cosine + beside(axis).1 * sine;
                (0..=48).map(|step| (step as f32 * TAU / 48.0).sin_cos()).map(on_ring).collect()
            }
            Grip::Axis(axis) => vec![self.axes[axis] * 0.15, self.axes[axis]],
            Grip::Plane(axis) => {
                let towards_origin = projection.ray(projection.to_pixels(self.origin)?).1.normalize();
                (towards_origin.dot(self.axes[axis]).abs() > 0.15).then_some(())?;
                let corner = |[u, v]: [usize; 2]| beside(axis).0 * SQUARE[u] + beside(axis).1 * SQUARE[v];
                [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]].map(corner).into()
            }
        };
        let points = offsets.into_iter().map(|offset| projection.to_pixels(self.origin + offset * length));
        let points = points.collect::<Option<Vec<_>>>()?;
        let is_usable =
            points.len() > 2 || grip == Grip::Centre || points[0].distance(points[1]) > 12.0 * projection.scale;
        is_usable.then_some(Handle { grip, points })
    }

    pub fn nearest(&self, pixel: Vec2, scale: f32) -> Option<&Handle> {
        let distances = self.handles.iter().map(|handle| (handle.distance_to(pixel), handle));
        let in_reach = distances.filter(|(distance, _)| *distance < GRAB_DISTANCE * scale);
        in_reach.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, handle)| handle)
    }
}

pub struct HandleDrag {
    pub handle: Handle,
    pub file: Arc<SceneFile>,
    /// What it has come to, for the user to read.
    pub reading: String,
    gizmo: Gizmo,
    /// The last is the lead.
    moved: Vec<Movable>,
    start: Vec2,
    last: Vec2,
    /// Degrees swept so far, which may be more than a turn.
    swept: f32,
}

impl HandleDrag {
    /// `None` unless a handle is at that pixel.
    pub fn new(gizmo: Gizmo, file: Arc<SceneFile>, moved: Vec<Movable>, pixel: Vec2, scale: f32) -> Option<Self> {
        let handle = gizmo.nearest(pixel, scale).filter(|_| !moved.is_empty())?.clone();
        Some(Self { handle, file, reading: String::new(), gizmo, moved, start: pixel, last: pixel, swept: 0.0 })
    }

    /// The edits that dragging to this pixel comes to.
    pub fn to(&mut self, pixel: Vec2, snap: Option<SnapSteps>, projection: &Projection) -> Option<Vec<Edit>> {
        let (pivot, resolution) = (self.gizmo.origin, projection.units_a_pixel(self.gizmo.origin));
        let motion = match (self.gizmo.mode, self.handle.grip) {
            (GizmoMode::Move, _) => {
                let shift = self.shift(pixel, snap.map(|steps| steps.distance), projection)?;
                self.reading = literal::numbers(&tidy(Vec3::ZERO, shift, resolution / 100.0).to_array());
                Motion::Translate(shift)
            }
            (GizmoMode::Rotate, Grip::Axis(axis)) => {
                let (axis, centre) = (self.gizmo.axes[axis], projection.to_pixels(pivot).unwrap_or(self.start));
                let [from, to] = [self.last, pixel].map(|pixel| (pixel - centre).normalize_or(Vec2::X));
                self.swept += from.angle_to(to).to_degrees() * axis.dot(projection.ray(centre).1).signum();
                let degrees = snapped(self.swept, snap.map_or(1.0, |steps| steps.degrees));
                self.reading = format!("{}\u{b0}", literal::numbers(&[degrees]));
                Motion::Rotate { pivot, axis, degrees }
            }
            (_, grip) => {
                let factor = self.factor(pixel, snap.is_some(), projection.scale);
                self.reading = format!("\u{d7} {factor:.2}");
                let along = |axis| if grip == Grip::Centre || grip == Grip::Axis(axis) { factor } else { 1.0 };
                Motion::Scale { pivot, factors: Vec3::from_array([0, 1, 2].map(along)) }
            }
        };
        self.last = pixel;
        // The lead lands on short numbers. The others keep their exact distances from it.
        let fine = if matches!(motion, Motion::Translate(_)) { resolution / 100.0 } else { resolution / 10.0 };
        Some(self.moved.iter().flat_map(|movable| movable.edits(motion, fine)).collect())
    }

    fn lead(&self) -> &Movable {
        &self.moved[self.moved.len() - 1]
    }

    /// `None` while the cursor is off the plane of the drag, as it is above the horizon.
    fn shift(&self, pixel: Vec2, step: Option<f32>, projection: &Projection) -> Option<Vec3> {
        let (Gizmo { origin, axes, .. }, lead) = (&self.gizmo, self.lead());
        let (directions, normal) = match self.handle.grip {
            Grip::Plane(axis) => (vec![axes[(axis + 1) % 3], axes[(axis + 2) % 3]], axes[axis]),
            Grip::Axis(axis) => (vec![axes[axis]], projection.ray(self.start).1.reject_from(axes[axis])),
            Grip::Centre => return None,
        };
        let dragged =
            projection.on_plane(pixel, *origin, normal)? - projection.on_plane(self.start, *origin, normal)?;
        let (inward, mut position) = (lead.world_from_parent.inverse(), lead.position);
        for direction in directions {
            let (own, distance) = (inward.transform_vector3(direction), dragged.dot(direction));
            let (resolution, axis) = (projection.units_a_pixel(*origin) * own.length(), own.abs().max_position());
            if own[axis].abs() > 0.99999 * own.length() {
                let value = position[axis] + own[axis] * distance;
                position[axis] = step.map_or(literal::rounded(value, resolution), |step| snapped(value, step));
            } else {
                let distance = step.map_or(distance, |step| snapped(distance, step));
                position = tidy(position, position + own * distance, resolution / 10.0);
            }
        }
        Some(lead.world_from_parent.transform_vector3(position - lead.position)).filter(|shift| shift.is_finite())
    }

    /// A handle's length doubles the size.
    fn factor(&self, pixel: Vec2, snaps: bool, scale: f32) -> f32 {
        let outward = (self.handle.points[1] - self.handle.points[0]).normalize_or(Vec2::X);
        let axis = if let Grip::Axis(axis) = self.handle.grip { axis } else { 0 };
        let old = self.lead().scale().map_or(1.0, |scale| scale[axis].abs()).max(1e-6);
        let size = (old * ((pixel - self.start).dot(outward) / (LENGTH * scale)).exp2()).max(1e-6);
        let step = 10f32.powf(size.min(0.5).log10().floor());
        (if snaps { snapped(size, step) } else { literal::rounded(size, size / 100.0) }) / old
    }
}
