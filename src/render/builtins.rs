//! The uniforms that shaders get by name.

use glam::{Affine3A, Mat3, Mat4};

use super::frame::{Frame, View};
use crate::format::scene::Light;
use crate::scene::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    Drag,
}

/// Each with the number of its components and its names.
const TABLE: [(Builtin, usize, &[&str]); 25] = [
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
            "iChannelTime[0]",
            "iChannelTime[1]",
            "iChannelTime[2]",
            "iChannelTime[3]",
        ],
    ),
    (Builtin::DeltaTime, 1, &["DeltaTime", "u_delta", "iTimeDelta"]),
    (Builtin::FrameRate, 1, &["iFrameRate"]),
    (Builtin::Frame, 1, &["Frame", "u_frame", "iFrame"]),
    (Builtin::Date, 4, &["iDate", "u_date"]),
    (Builtin::Resolution, 2, &["Resolution", "u_resolution"]),
    (Builtin::Resolution, 3, &["iResolution"]),
    (Builtin::Mouse, 2, &["Mouse", "u_mouse"]),
    (Builtin::Drag, 4, &["iMouse"]),
];

impl Builtin {
    /// With the number of its components.
    pub fn named(name: &str) -> Option<(Self, usize)> {
        TABLE.iter().find(|(_, _, names)| names.contains(&name)).map(|&(builtin, count, _)| (builtin, count))
    }

    pub fn all_names() -> impl Iterator<Item = &'static str> {
        TABLE.iter().flat_map(|(_, _, names)| *names).copied()
    }

    pub fn differs_by_draw(self) -> bool {
        matches!(self, Self::World | Self::Normal | Self::WorldViewProjection)
    }

    pub fn follows_the_clock(self) -> bool {
        matches!(self, Self::Time | Self::DeltaTime | Self::FrameRate | Self::Frame | Self::Date)
    }

    pub fn follows_the_pointer(self) -> bool {
        matches!(self, Self::Mouse | Self::Drag)
    }

    /// Padded with zeros.
    pub fn value(self, snapshot: &Snapshot, frame: &Frame, view: &View, world: &Affine3A) -> [f32; 16] {
        fn padded<const N: usize>(values: [f32; N]) -> [f32; 16] {
            std::array::from_fn(|at| values.get(at).copied().unwrap_or(0.0))
        }
        let (lens, sun, bounds) = (&view.lens, &snapshot.scene().sun, || snapshot.bounds.or_unit());
        match self {
            Self::World => Mat4::from(*world).to_cols_array(),
            Self::Normal => padded(Mat3::from(world.matrix3).inverse().transpose().to_cols_array()),
            Self::WorldViewProjection => {
                (view.turn_and_project * (Affine3A::from_translation(-lens.position) * *world)).to_cols_array()
            }
            Self::View => lens.view().to_cols_array(),
            Self::Projection => lens.projection.to_cols_array(),
            Self::TurnAndProject => view.turn_and_project.to_cols_array(),
            Self::Rays => padded(view.rays.to_cols_array()),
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
            Self::Drag => padded(frame.pointer.drag.into()),
        }
    }
}
