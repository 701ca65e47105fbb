//! The uniforms that shaders get by name.

use glam::{Affine3A, Mat3, Mat4, Vec2, Vec3};

use crate::Frame;
use crate::execution::staleness::fingerprint;
use crate::pass::{Pass, PassList, Slices};
use hotset_scene::Snapshot;
use hotset_scene::camera::Lens;

/// What the built-in uniforms of one pass are worked out from.
#[derive(Clone, Copy)]
pub struct PassContext<'a> {
    pub snapshot: &'a Snapshot,
    pub frame: &'a Frame,
    pub list: &'a PassList,
    pub pass: &'a Pass,
    /// The face or layer that is being drawn.
    slice: usize,
    pub lens: Lens,
    /// From a point relative to the eye to clip space.
    pub turn_and_project: Mat4,
}

/// What differs from draw to draw.
pub struct Drawn<'a> {
    pub world: Affine3A,
    pub joints: &'a [Mat4],
}

impl Drawn<'_> {
    pub const NOWHERE: Self = Self { world: Affine3A::IDENTITY, joints: &[] };
}

impl<'a> PassContext<'a> {
    pub fn new(snapshot: &'a Snapshot, frame: &'a Frame, list: &'a PassList, pass: &'a Pass, slice: usize) -> Self {
        let lens = if matches!(pass.slices, Slices::Faces(_)) { pass.lens.cube_face(slice) } else { pass.lens };
        let turn_and_project = lens.projection * Mat4::from_quat(lens.orientation.inverse());
        Self { snapshot, frame, list, pass, slice, lens, turn_and_project }
    }

    /// For what is `fixed` to the eye.
    pub fn without_translation(&self) -> Self {
        Self { lens: Lens { position: Vec3::ZERO, ..self.lens }, ..*self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Builtin {
    World,
    Normal,
    WorldViewProjection,
    View,
    Projection,
    TurnAndProject,
    Rays,
    /// The same, but never parallel.
    SkyRays,
    /// The same on a face of a cube, and else from a point of the picture to a unit square.
    Facing,
    CameraPos,
    CameraForward,
    Near,
    Far,
    DepthRange,
    SunDirection,
    SunLight,
    SunColor,
    LightPos,
    Time,
    DeltaTime,
    FrameRate,
    Frame,
    Date,
    Resolution,
    Mouse,
    /// From 0 to 1 across the picture.
    MouseShare,
    /// The width and height of GLSL Sandbox's `surfacePosition`.
    SurfaceSize,
    Drag,
    ProbeCall,
    OrthoRange,
    /// From the eye to the middle of the scene.
    CameraDistance,
    SceneRadius,
    Iteration,
    Layer,
    /// The range, level and slice of a target that is shown, and what picks its channels.
    Shown,
    Channels,
    IsLinear,
    IsTransparent,
    Samples,
    Refinement,
    Joint(u16),
    /// Of the view whose name has this fingerprint.
    OfView(u64, ViewProperty),
    /// Of a level of the target whose name has this fingerprint.
    SizeOf(u64, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ViewProperty {
    Position,
    View,
    Projection,
    ViewProjection,
    Near,
    Far,
    /// The view and projection of one face of a cube.
    Face(usize),
}

/// Each with the number of its components.
pub const VIEW_PROPERTIES: [(&str, ViewProperty, usize); 7] = [
    ("Position", ViewProperty::Position, 3),
    ("View", ViewProperty::View, 16),
    ("Projection", ViewProperty::Projection, 16),
    ("ViewProjection", ViewProperty::ViewProjection, 16),
    ("Near", ViewProperty::Near, 1),
    ("Far", ViewProperty::Far, 1),
    ("Faces", ViewProperty::Face(0), 16),
];

const JOINT_MATRICES: [&str; 3] = ["JointMatrices", "finalBonesMatrices", "u_jointMatrix"];

fn padded<const N: usize>(values: [f32; N]) -> [f32; 16] {
    std::array::from_fn(|at| values.get(at).copied().unwrap_or(0.0))
}

impl ViewProperty {
    fn value(self, lens: &Lens) -> [f32; 16] {
        match self {
            Self::Position => padded(lens.position.into()),
            Self::View => lens.view().to_cols_array(),
            Self::Projection => lens.projection.to_cols_array(),
            Self::ViewProjection => (lens.projection * lens.view()).to_cols_array(),
            Self::Near => padded([lens.near]),
            Self::Far => padded([lens.far]),
            Self::Face(face) => Self::ViewProjection.value(&lens.cube_face(face)),
        }
    }
}

/// From a point of the picture, with 1 as its third number, to the ray through it.
fn rays(lens: &Lens, scale: Vec2) -> [f32; 16] {
    padded((Mat3::from_quat(lens.orientation) * Mat3::from_diagonal(scale.recip().extend(-1.0))).to_cols_array())
}

/// Each with the number of its components and its names.
const TABLE: [(Builtin, usize, &[&str]); 41] = [
    (Builtin::World, 16, &["WorldMatrix", "model", "u_modelMatrix", "hotset_World"]),
    (Builtin::Normal, 9, &["NormalMatrix", "normalMatrix", "u_normalMatrix"]),
    (Builtin::WorldViewProjection, 16, &["u_modelViewProjectionMatrix", "WorldViewProjectionMatrix", "mvp"]),
    (Builtin::View, 16, &["ViewMatrix", "view", "u_viewMatrix"]),
    (Builtin::Projection, 16, &["ProjectionMatrix", "projection", "u_projectionMatrix"]),
    (Builtin::TurnAndProject, 16, &["hotset_TurnAndProject"]),
    (Builtin::Rays, 9, &["hotset_Rays"]),
    (Builtin::CameraPos, 3, &["CameraPos", "viewPos", "camPos", "cameraPos", "u_camera", "hotset_Eye"]),
    (Builtin::CameraForward, 3, &["CameraForward"]),
    (Builtin::Near, 1, &["Near", "u_cameraNearClip"]),
    (Builtin::Far, 1, &["Far", "u_cameraFarClip"]),
    (Builtin::DepthRange, 2, &["hotset_DepthRange"]),
    (Builtin::SunDirection, 3, &["SunDirection"]),
    (Builtin::SunLight, 3, &["SunLight"]),
    (Builtin::SunColor, 3, &["SunColor", "lightColor", "u_lightColor"]),
    (Builtin::LightPos, 3, &["LightPos", "lightPos", "u_light"]),
    (
        Builtin::Time,
        1,
        &[
            "Time",
            "time",
            "u_time",
            "iTime",
            "iGlobalTime",
            "iChannelTime[0]",
            "iChannelTime[1]",
            "iChannelTime[2]",
            "iChannelTime[3]",
        ],
    ),
    (Builtin::DeltaTime, 1, &["DeltaTime", "u_delta", "iTimeDelta", "iGlobalDelta"]),
    (Builtin::FrameRate, 1, &["iFrameRate"]),
    (Builtin::Frame, 1, &["Frame", "u_frame", "iFrame", "iGlobalFrame"]),
    (Builtin::Date, 4, &["iDate", "u_date"]),
    (Builtin::Resolution, 2, &["Resolution", "u_resolution", "resolution"]),
    (Builtin::Resolution, 3, &["iResolution"]),
    (Builtin::Mouse, 2, &["Mouse", "u_mouse"]),
    (Builtin::MouseShare, 2, &["mouse"]),
    (Builtin::SurfaceSize, 2, &["surfaceSize", "hotset_SurfaceSize"]),
    (Builtin::Drag, 4, &["iMouse"]),
    (Builtin::ProbeCall, 1, &["hotset_ProbeNumber"]),
    (Builtin::SkyRays, 9, &["hotset_SkyRays"]),
    (Builtin::Facing, 9, &["hotset_Facing"]),
    (Builtin::OrthoRange, 2, &["hotset_OrthoRange"]),
    (Builtin::CameraDistance, 1, &["u_cameraDistance"]),
    (Builtin::SceneRadius, 1, &["u_area"]),
    (Builtin::Iteration, 1, &["Iteration"]),
    (Builtin::Layer, 1, &["Layer"]),
    (Builtin::Shown, 4, &["hotset_Shown"]),
    (Builtin::Channels, 16, &["hotset_Channels"]),
    (Builtin::IsLinear, 1, &["hotset_IsLinear"]),
    (Builtin::IsTransparent, 1, &["hotset_IsTransparent"]),
    (Builtin::Samples, 1, &["hotset_Samples"]),
    (Builtin::Refinement, 2, &["hotset_Refinement"]),
];

impl Builtin {
    /// With the number of its components.
    pub fn named(name: &str) -> Option<(Self, usize)> {
        let joint = name.split_once('[').filter(|(array, _)| JOINT_MATRICES.contains(array));
        if let Some(number) = joint.and_then(|(_, rest)| rest.strip_suffix(']')?.parse().ok()) {
            return Some((Self::Joint(number), 16));
        }
        TABLE.iter().find(|(_, _, names)| names.contains(&name)).map(|&(builtin, count, _)| (builtin, count))
    }

    /// What `@name` means: one built-in, or one for each element of an array. With the number of its components.
    pub fn tied(name: &str) -> Option<(Vec<Self>, usize)> {
        let Some((view, wanted)) = name.rsplit_once('.') else {
            return Self::named(name).map(|(builtin, count)| (vec![builtin], count));
        };
        let &(_, property, count) = VIEW_PROPERTIES.iter().find(|(name, ..)| *name == wanted)?;
        let properties =
            if property == ViewProperty::Face(0) { (0..6).map(ViewProperty::Face).collect() } else { vec![property] };
        Some((properties.into_iter().map(|property| Self::OfView(fingerprint(view), property)).collect(), count))
    }

    /// Returns whether this built-in, which has so many `components`, can feed a uniform that has `wanted` of them.
    pub fn fits(self, components: usize, wanted: usize) -> bool {
        components == wanted || (self == Self::Resolution && matches!(wanted, 2 | 3))
    }

    /// A shader that gives one of these a value of its own means something else by it.
    pub fn yields_to_initialiser(name: &str) -> bool {
        matches!(
            name,
            "resolution" | "mouse" | "surfaceSize" | "Iteration" | "Layer" | "mvp" | "WorldViewProjectionMatrix"
        ) || matches!(name, "u_cameraNearClip" | "u_cameraFarClip" | "u_cameraDistance" | "u_lightColor" | "u_area")
    }

    /// Without our own.
    pub fn all_names() -> impl Iterator<Item = &'static str> {
        TABLE.iter().flat_map(|(_, _, names)| *names).copied().filter(|name| !name.starts_with("hotset_"))
    }

    pub fn differs_by_draw(self) -> bool {
        matches!(self, Self::World | Self::Normal | Self::WorldViewProjection | Self::Joint(_))
    }

    pub fn follows_the_clock(self) -> bool {
        matches!(self, Self::Time | Self::DeltaTime | Self::FrameRate | Self::Frame | Self::Date)
    }

    pub fn follows_the_pointer(self) -> bool {
        matches!(self, Self::Mouse | Self::MouseShare | Self::Drag)
    }

    /// Padded with zeros.
    pub fn value(self, context: &PassContext, Drawn { world, joints }: &Drawn) -> [f32; 16] {
        let PassContext { snapshot, frame, list, pass, slice, lens, turn_and_project } = context;
        let resolution = |[width, height]: [usize; 2]| padded([width as f32, height as f32, 1.0]);
        let (sun, bounds) = (&snapshot.scene().sun, || snapshot.bounds.or_unit());
        match self {
            Self::World => Mat4::from(*world).to_cols_array(),
            Self::Normal => padded(Mat3::from(world.matrix3).inverse().transpose().to_cols_array()),
            Self::WorldViewProjection => {
                (turn_and_project * (Affine3A::from_translation(-lens.position) * *world)).to_cols_array()
            }
            Self::View => lens.view().to_cols_array(),
            Self::Projection => lens.projection.to_cols_array(),
            Self::TurnAndProject => turn_and_project.to_cols_array(),
            Self::Rays => rays(lens, lens.scale()),
            Self::SkyRays if lens.is_orthographic() => rays(lens, lens.scale() / lens.scale().y * 2.0),
            Self::SkyRays => rays(lens, lens.scale()),
            Self::Facing if matches!(pass.slices, Slices::Faces(_)) => rays(lens, Vec2::ONE),
            Self::Facing => padded(Mat3::from_diagonal(Vec3::new(0.5, 0.5, 0.0)).to_cols_array()),
            Self::CameraPos => padded(lens.position.into()),
            Self::CameraForward => padded(lens.forward().into()),
            Self::Near => padded([lens.near]),
            Self::Far => padded([lens.far]),
            Self::DepthRange => {
                let along = bounds().corners().map(|corner| (corner - lens.position).dot(lens.forward()));
                let nearest = along.into_iter().fold(f32::MAX, f32::min).max(0.0);
                padded([nearest, along.into_iter().fold(nearest + lens.near, f32::max)])
            }
            Self::SunDirection => padded(sun.direction.normalize().into()),
            Self::SunLight => padded((-sun.direction.normalize()).into()),
            Self::SunColor => padded((sun.color * sun.intensity).into()),
            Self::LightPos => padded(match snapshot.scene().lights.first() {
                Some(light) => light.position.into(),
                None => (bounds().centre() + sun.direction.normalize() * bounds().radius() * 100.0).into(),
            }),
            Self::Time => padded([frame.moment.time as f32]),
            Self::DeltaTime => padded([frame.moment.delta]),
            Self::FrameRate => padded([1.0 / frame.moment.delta.max(1e-3)]),
            Self::Frame => padded([frame.moment.number as f32]),
            Self::Date => padded(frame.moment.date.into()),
            Self::Resolution => resolution(pass.size),
            Self::Mouse => padded(frame.pointer.position.into()),
            Self::MouseShare => padded((frame.pointer.position / frame.extent()).into()),
            Self::SurfaceSize => padded([frame.aspect(), 1.0]),
            Self::Drag => padded(frame.pointer.drag.into()),
            Self::ProbeCall => padded([pass.probe_call.unwrap_or(0) as f32]),
            Self::OrthoRange => padded(if lens.is_orthographic() { [lens.near, lens.far] } else { [0.0; 2] }),
            Self::CameraDistance => padded([lens.position.distance(bounds().centre())]),
            Self::SceneRadius => padded([bounds().radius()]),
            Self::Iteration => padded([pass.iteration as f32]),
            Self::Layer => padded([*slice as f32]),
            Self::Shown => padded(
                pass.shows
                    .as_ref()
                    .map_or([0.0; 4], |view| [view.range[0], view.range[1], view.level as f32, view.slice as f32]),
            ),
            Self::Channels => match pass.shows.as_ref().and_then(|view| view.channel) {
                Some(channel) => std::array::from_fn(|at| f32::from(at / 4 == channel)),
                None => Mat4::IDENTITY.to_cols_array(),
            },
            Self::IsLinear => padded([pass.is_linear.into()]),
            Self::IsTransparent => padded([frame.transparent.into()]),
            Self::Samples => padded([list.samples as f32]),
            Self::Refinement => padded(list.step.map_or([0.0; 2], |step| step.weights())),
            Self::Joint(number) => joints.get(usize::from(number)).unwrap_or(&Mat4::IDENTITY).to_cols_array(),
            Self::OfView(name, property) => {
                list.views.iter().find(|(other, _)| *other == name).map_or([0.0; 16], |(_, lens)| property.value(lens))
            }
            Self::SizeOf(name, level) => {
                let size = list.sizes.iter().find(|(other, _)| *other == name).map_or([1, 1], |(_, size)| *size);
                resolution(size.map(|side| (side >> level.min(31)).max(1)))
            }
        }
    }
}
