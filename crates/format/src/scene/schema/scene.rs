//! The fields of a scene file, and their defaults.

use std::sync::Arc;

use glam::Vec3;
use serde::Deserialize;

use super::loose;
use super::passes::{Pass, StorageBuffer, Target};
use super::values::{self, Named, Numbers, Weight};
use crate::limits;
use crate::model::UniformValue;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    pub models: Vec<Arc<Placement>>,
    pub camera: Camera,
    pub views: Named<Camera>,
    #[serde(deserialize_with = "values::vector")]
    pub background: Vec3,
    pub sun: Sun,
    #[serde(deserialize_with = "values::lights")]
    pub lights: Vec<Light>,
    pub environment: Option<Environment>,
    #[serde(deserialize_with = "values::finite")]
    pub exposure: f32,
    pub tonemap: Tonemap,
    /// How many further frames improve a picture that stands still.
    #[serde(deserialize_with = "values::count::<0, { limits::REFINEMENTS }, _>")]
    pub refine: u32,
    /// An unseen floor that takes shadows.
    pub ground: bool,
    pub targets: Named<Target>,
    pub buffers: Named<StorageBuffer>,
    /// For every shader.
    pub uniforms: Named<UniformValue>,
    pub passes: Option<Vec<Pass>>,
    pub post: Vec<Post>,
    /// Draw in file order, with alpha blending as the default.
    pub ordered: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub enum Tonemap {
    #[default]
    Neutral,
    Aces,
    AgX,
    Reinhard,
    None,
}

impl Tonemap {
    pub const ALL: [Self; 5] = [Self::Neutral, Self::Aces, Self::AgX, Self::Reinhard, Self::None];
}

/// Which entry of an `earlier` list the one at `index` carries on: the one in its place if that is alike, else any
/// that is, else the one in its place if the lists are equally long.
pub fn carried_on<T>(list: &[T], index: usize, earlier: &[T], are_alike: impl Fn(&T, &T) -> bool) -> Option<usize> {
    let is_alike = |at: &usize| earlier.get(*at).is_some_and(|other| are_alike(other, &list[index]));
    [index].into_iter().chain(0..earlier.len()).find(is_alike).or((earlier.len() == list.len()).then_some(index))
}

impl Scene {
    /// Whether they are the same in all but `models`.
    pub fn has_settings_of(&self, other: &Self) -> bool {
        self.settings() == other.settings()
    }

    fn settings(&self) -> impl PartialEq {
        let Self {
            models: _,
            camera,
            views,
            background,
            sun,
            lights,
            environment,
            exposure,
            tonemap,
            refine,
            ground,
            targets,
            buffers,
            uniforms,
            passes,
            post,
            ordered,
        } = self;
        let light = (background, sun, lights, environment, exposure, tonemap, refine, ground);
        (camera, views, light, targets, buffers, uniforms, passes, post, ordered)
    }

    pub fn same_post_in(&self, index: usize, earlier: &Self) -> Option<usize> {
        carried_on(&self.post, index, &earlier.post, |a, b| a.shader == b.shader)
    }
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            models: Vec::new(),
            camera: Camera::default(),
            views: Named::default(),
            background: Vec3::new(0.19, 0.26, 0.30),
            sun: Sun::default(),
            lights: Vec::new(),
            environment: None,
            exposure: 0.0,
            tonemap: Tonemap::default(),
            refine: 0,
            ground: false,
            targets: Named::default(),
            buffers: Named::default(),
            uniforms: Named::default(),
            passes: None,
            post: Vec::new(),
            ordered: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Placement {
    pub model: Option<String>,
    pub name: Option<String>,
    #[serde(deserialize_with = "values::vector")]
    pub position: Vec3,
    #[serde(deserialize_with = "values::vector")]
    pub rotation: Vec3,
    #[serde(deserialize_with = "values::scale")]
    pub scale: Vec3,
    #[serde(deserialize_with = "values::vector")]
    pub spin: Vec3,
    pub visible: bool,
    pub fixed: bool,
    /// Whether it is depth tested; by default it is unless `fixed`.
    pub depth: Option<bool>,
    pub uniforms: Named<Numbers>,
    /// Uniforms by the name of one of the mesh's materials.
    pub materials: Named<Named<Numbers>>,
    pub variant: Option<String>,
    pub animation: Option<String>,
    /// By the name of one of the mesh's morph targets.
    pub morphs: Named<Weight>,
    pub grid: Option<Grid>,
    #[serde(deserialize_with = "values::instances")]
    pub instances: u32,
    pub children: Vec<Arc<Placement>>,
}

impl Placement {
    /// Its children do not count.
    pub fn is_alike_but_for_place(&self, other: &Self) -> bool {
        self.all_but_place() == other.all_but_place()
    }

    fn all_but_place(&self) -> impl PartialEq {
        let Self {
            position: _,
            rotation: _,
            scale: _,
            children: _,
            model,
            name,
            spin,
            visible,
            fixed,
            depth,
            uniforms,
            materials,
            variant,
            animation,
            morphs,
            grid,
            instances,
        } = self;
        (model, name, spin, (visible, fixed, depth), uniforms, materials, variant, animation, morphs, grid, instances)
    }
}

impl Default for Placement {
    fn default() -> Self {
        Self {
            model: None,
            name: None,
            position: Vec3::ZERO,
            rotation: Vec3::ZERO,
            scale: Vec3::ONE,
            spin: Vec3::ZERO,
            visible: true,
            fixed: false,
            depth: None,
            uniforms: Named::default(),
            materials: Named::default(),
            variant: None,
            animation: None,
            morphs: Named::default(),
            grid: None,
            instances: 1,
            children: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grid {
    #[serde(deserialize_with = "values::counts")]
    pub count: [u64; 3],
    #[serde(deserialize_with = "values::scale")]
    pub spacing: Vec3,
}

impl Default for Grid {
    fn default() -> Self {
        Self { count: [1; 3], spacing: Vec3::ONE }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize)]
pub enum Mode {
    #[default]
    Fly,
    Walk,
    Free,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    #[serde(deserialize_with = "values::optional_vector")]
    pub position: Option<Vec3>,
    #[serde(deserialize_with = "values::optional_vector")]
    pub look_at: Option<Vec3>,
    #[serde(deserialize_with = "values::direction")]
    pub up: Vec3,
    #[serde(deserialize_with = "values::field_of_view")]
    pub fov: f32,
    /// The height that it sees, if it is orthographic.
    #[serde(deserialize_with = "values::optional_positive")]
    pub ortho: Option<f32>,
    pub mode: Mode,
    #[serde(deserialize_with = "values::optional_positive")]
    pub speed: Option<f32>,
    #[serde(deserialize_with = "values::finite")]
    pub sensitivity: f32,
    #[serde(deserialize_with = "values::optional_positive")]
    pub near: Option<f32>,
    #[serde(deserialize_with = "values::optional_positive")]
    pub far: Option<f32>,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            position: None,
            look_at: None,
            up: Vec3::Y,
            fov: 45.0,
            ortho: None,
            mode: Mode::Fly,
            speed: None,
            sensitivity: 1.0,
            near: None,
            far: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sun {
    #[serde(deserialize_with = "values::direction")]
    pub direction: Vec3,
    #[serde(deserialize_with = "values::vector")]
    pub color: Vec3,
    #[serde(deserialize_with = "values::finite")]
    pub intensity: f32,
    pub shadows: bool,
}

impl Default for Sun {
    fn default() -> Self {
        Self { direction: Vec3::new(1.0, 1.0, 2.0), color: Vec3::ONE, intensity: 1.0, shadows: false }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Light {
    Point {
        #[serde(default, deserialize_with = "values::vector")]
        position: Vec3,
        #[serde(default = "white", deserialize_with = "values::vector")]
        color: Vec3,
        #[serde(default = "one", deserialize_with = "values::finite")]
        intensity: f32,
        #[serde(default, deserialize_with = "values::optional_positive")]
        range: Option<f32>,
        #[serde(default)]
        shadows: bool,
        #[serde(default)]
        name: Option<String>,
    },
    Spot {
        #[serde(default, deserialize_with = "values::vector")]
        position: Vec3,
        #[serde(default = "down", deserialize_with = "values::direction")]
        direction: Vec3,
        #[serde(default = "half_cone", deserialize_with = "values::field_of_view")]
        angle: f32,
        #[serde(default = "white", deserialize_with = "values::vector")]
        color: Vec3,
        #[serde(default = "one", deserialize_with = "values::finite")]
        intensity: f32,
        #[serde(default, deserialize_with = "values::optional_positive")]
        range: Option<f32>,
        #[serde(default)]
        shadows: bool,
        #[serde(default)]
        name: Option<String>,
    },
}

impl Light {
    pub fn name(&self) -> Option<&str> {
        let (Self::Point { name, .. } | Self::Spot { name, .. }) = self;
        name.as_deref()
    }

    pub fn position(&self) -> Vec3 {
        let (Self::Point { position, .. } | Self::Spot { position, .. }) = self;
        *position
    }

    /// Of a spot.
    pub fn direction(&self) -> Option<Vec3> {
        if let Self::Spot { direction, .. } = self { Some(*direction) } else { None }
    }

    pub fn label(&self) -> &str {
        self.name().unwrap_or(if self.direction().is_some() { "spot light" } else { "point light" })
    }
}

fn white() -> Vec3 {
    Vec3::ONE
}

fn down() -> Vec3 {
    Vec3::NEG_Y
}

fn one() -> f32 {
    1.0
}

fn half_cone() -> f32 {
    45.0
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Environment {
    /// Without one, the other fields apply to the studio light.
    pub image: Option<String>,
    #[serde(deserialize_with = "values::finite")]
    pub intensity: f32,
    #[serde(deserialize_with = "values::finite")]
    pub rotation: f32,
    pub show: bool,
}

impl Default for Environment {
    fn default() -> Self {
        Self { image: None, intensity: 1.0, rotation: 0.0, show: true }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Post {
    pub shader: Option<String>,
    pub uniforms: Named<UniformValue>,
    pub textures: Named<String>,
    #[serde(deserialize_with = "loose::defines")]
    pub defines: Vec<(String, String)>,
}
