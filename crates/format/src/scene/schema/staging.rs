//! The settings that a scene shows its models with, which an exported GLB carries along.

use std::path::Path;

use crate::mesh::Bounds;
use crate::scene::{Scene, literal};

/// The name of the light that stands for `sun`. hotset passes over it, since every scene has a sun of its own.
pub const SUN: &str = "hotset sun";

#[derive(Clone, Debug, PartialEq)]
pub struct Staging {
    /// For a scene's text.
    pub fields: String,
    /// What its camera, ground and shadows were fitted to.
    pub bounds: Bounds,
}

impl Staging {
    /// Only settings come through, whatever else the text says.
    pub fn read(scene: &str, bounds: Bounds) -> Option<Self> {
        let file = crate::scene::parse(&Path::new("").into(), scene.to_owned()).ok()?;
        Some(Self { fields: fields(&file.scene), bounds })
    }
}

/// Those that differ from the defaults, a line for each.
pub fn fields(scene: &Scene) -> String {
    let (usual, Scene { camera, sun, .. }) = (Scene::default(), scene);
    let (number, vector) =
        (|number: f32| literal::numbers(&[number]), |vector: glam::Vec3| literal::numbers(&vector.to_array()));
    let of_camera = [
        ("position", camera.position.map(vector)),
        ("look_at", camera.look_at.map(vector)),
        ("up", Some(vector(camera.up))),
        ("fov", Some(number(camera.fov))),
        ("ortho", camera.ortho.map(number)),
        ("mode", Some(format!("{:?}", camera.mode))),
        ("speed", camera.speed.map(number)),
        ("sensitivity", Some(number(camera.sensitivity))),
        ("near", camera.near.map(number)),
        ("far", camera.far.map(number)),
    ];
    let of_camera =
        Vec::from_iter(of_camera.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?))));
    let (direction, colour, intensity) = (vector(sun.direction), vector(sun.color), number(sun.intensity));
    let studio = scene.environment.as_ref().filter(|environment| environment.image.is_none());
    let (gain, turn) = studio.map_or((1.0, 0.0), |studio| (studio.intensity, studio.rotation));
    let all = [
        ("camera", *camera != usual.camera, format!("({})", of_camera.join(", "))),
        ("background", scene.background != usual.background, vector(scene.background)),
        (
            "sun",
            *sun != usual.sun,
            format!("(direction: {direction}, color: {colour}, intensity: {intensity}, shadows: {})", sun.shadows),
        ),
        ("environment", studio.is_some(), format!("(intensity: {}, rotation: {})", number(gain), number(turn))),
        ("exposure", scene.exposure != usual.exposure, number(scene.exposure)),
        ("tonemap", scene.tonemap != usual.tonemap, format!("{:?}", scene.tonemap)),
        ("refine", scene.refine != usual.refine, scene.refine.to_string()),
        ("ground", scene.ground, true.to_string()),
    ];
    all.into_iter()
        .filter(|(_, differs, _)| *differs)
        .map(|(name, _, value)| format!("    {name}: {value},\n"))
        .collect()
}
