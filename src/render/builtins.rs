//! The uniforms that shaders get by name.

use glam::{Affine3A, Mat3, Mat4, Vec3};

use super::Frame;
use super::pass::Pass;
use crate::camera::Lens;
use crate::format::scene::Light;
use crate::scene::Snapshot;

/// What the built-in uniforms of one pass are worked out from.
#[derive(Clone, Copy)]
pub struct PassContext<'a> {
    pub snapshot: &'a Snapshot,
    pub frame: &'a Frame,
    pub lens: Lens,
    /// From a point relative to the eye to clip space.
    pub turn_and_project: Mat4,
    probe_call: Option<usize>,
}

impl<'a> PassContext<'a> {
    pub fn new(snapshot: &'a Snapshot, frame: &'a Frame, pass: &Pass) -> Self {
        let turn_and_project = pass.lens.projection * Mat4::from_quat(pass.lens.orientation.inverse());
        Self { snapshot, frame, lens: pass.lens, turn_and_project, probe_call: pass.probe_call }
    }

    /// For what is `fixed` to the eye.
    pub fn without_translation(&self) -> Self {
        Self { lens: Lens { position: Vec3::ZERO, ..self.lens }, ..*self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Builtin {
    World,
    Normal,
    WorldViewProjection,
    View,
    Projection,
    TurnAndProject,
    Rays,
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
}

/// Each with the number of its components and its names.
const TABLE: [(Builtin, usize, &[&str]); 28] = [
    (Builtin::World, 16, &["WorldMatrix", "model", "u_modelMatrix", "hotset_World"]),
    (Builtin::Normal, 9, &["NormalMatrix", "normalMatrix", "u_normalMatrix"]),
    (Builtin::WorldViewProjection, 16, &["u_modelViewProjectionMatrix"]),
    (Builtin::View, 16, &["ViewMatrix", "view", "u_viewMatrix"]),
    (Builtin::Projection, 16, &["ProjectionMatrix", "projection", "u_projectionMatrix"]),
    (Builtin::TurnAndProject, 16, &["hotset_TurnAndProject"]),
    (Builtin::Rays, 9, &["hotset_Rays"]),
    (Builtin::CameraPos, 3, &["CameraPos", "viewPos", "camPos", "cameraPos", "u_camera", "hotset_Eye"]),
    (Builtin::CameraForward, 3, &["CameraForward"]),
    (Builtin::Near, 1, &["Near"]),
    (Builtin::Far, 1, &["Far"]),
    (Builtin::DepthRange, 2, &["hotset_DepthRange"]),
    (Builtin::SunDirection, 3, &["SunDirection"]),
    (Builtin::SunLight, 3, &["SunLight"]),
    (Builtin::SunColor, 3, &["SunColor", "lightColor"]),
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
];

impl Builtin {
    /// With the number of its components.
    pub fn named(name: &str) -> Option<(Self, usize)> {
        TABLE.iter().find(|(_, _, names)| names.contains(&name)).map(|&(builtin, count, _)| (builtin, count))
    }

    /// These are everyday words, which a shader that gives one a value of its own means otherwise.
    pub fn yields_to_initialiser(name: &str) -> bool {
        matches!(name, "resolution" | "mouse" | "surfaceSize")
    }

    /// Without our own.
    pub fn all_names() -> impl Iterator<Item = &'static str> {
        TABLE.iter().flat_map(|(_, _, names)| *names).copied().filter(|name| !name.starts_with("hotset_"))
    }

    pub fn differs_by_draw(self) -> bool {
        matches!(self, Self::World | Self::Normal | Self::WorldViewProjection)
    }

    pub fn follows_the_clock(self) -> bool {
        matches!(self, Self::Time | Self::DeltaTime | Self::FrameRate | Self::Frame | Self::Date)
    }

    pub fn follows_the_pointer(self) -> bool {
        matches!(self, Self::Mouse | Self::MouseShare | Self::Drag)
    }

    /// Padded with zeros.
    pub fn value(self, context: &PassContext, world: &Affine3A) -> [f32; 16] {
        fn padded<const N: usize>(values: [f32; N]) -> [f32; 16] {
            std::array::from_fn(|at| values.get(at).copied().unwrap_or(0.0))
        }
        let PassContext { snapshot, frame, lens, turn_and_project, probe_call } = context;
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
            // From a point of the picture, with 1 as its third number, to the ray through it.
            Self::Rays => {
                let rays = Mat3::from_quat(lens.orientation) * Mat3::from_diagonal(lens.scale().recip().extend(-1.0));
                padded(rays.to_cols_array())
            }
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
                Some(Light::Point { position, .. } | Light::Spot { position, .. }) => (*position).into(),
                None => (bounds().centre() + sun.direction.normalize() * bounds().radius() * 100.0).into(),
            }),
            Self::Time => padded([frame.moment.time as f32]),
            Self::DeltaTime => padded([frame.moment.delta]),
            Self::FrameRate => padded([1.0 / frame.moment.delta.max(1e-3)]),
            Self::Frame => padded([frame.moment.number as f32]),
            Self::Date => padded(frame.moment.date.into()),
            Self::Resolution => padded([frame.size[0] as f32, frame.size[1] as f32, 1.0]),
            Self::Mouse => padded(frame.pointer.position.into()),
            Self::MouseShare => padded((frame.pointer.position / frame.extent()).into()),
            Self::SurfaceSize => padded([frame.aspect(), 1.0]),
            Self::Drag => padded(frame.pointer.drag.into()),
            Self::ProbeCall => padded([probe_call.unwrap_or(0) as f32]),
        }
    }
}
