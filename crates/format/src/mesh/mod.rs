//! What every mesh format is read into: geometry, a tree of nodes, materials and animation.

mod bounds;
pub mod clusters;
pub mod faults;
mod geometry;
pub mod material;
pub mod normals;
pub mod origin;
pub mod parameters;
pub mod polygon;
pub mod shapes;
mod solid;
pub mod tangents;

use std::sync::Arc;

pub use bounds::Bounds;
pub use geometry::{Geometry, Harmonics, Morph, Topology};
use glam::{Affine3A, Quat, Vec3};
use material::PbrMaterial;
use parameters::{Parameter, Role};

use super::diagnostic::Reference;
use super::scene::staging::Staging;
use super::skipped::Skipped;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    pub materials: Vec<PbrMaterial>,
    /// MTL files, which fill in `materials` by name.
    pub libraries: Vec<Reference>,
    pub skins: Vec<Skin>,
    pub clips: Vec<Clip>,
    /// The names of its other sets of materials.
    pub variants: Vec<String>,
    /// Of a file that was exported from a scene.
    pub staging: Option<Staging>,
    pub skipped: Skipped,
}

impl Mesh {
    /// The node itself, then its parent, and so on.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    pub fn is_below(&self, node: usize, ancestor: usize) -> bool {
        self.lineage(node).any(|other| other == ancestor)
    }

    /// For a mesh whose positions were read relative to `origin`.
    pub fn placed_at(mut self, origin: Vec3) -> Self {
        for node in self.nodes.iter_mut().filter(|node| node.parent.is_none()) {
            node.pose.translation += origin;
        }
        self
    }

    pub fn single(geometry: Geometry, material: PbrMaterial) -> Self {
        let primitives = vec![Primitive::new(Arc::new(geometry), 0)];
        Self { nodes: vec![Node { primitives, ..Node::default() }], materials: vec![material], ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Primitive {
    pub geometry: Arc<Geometry>,
    pub material: usize,
    /// Each a variant, and the material that it has there.
    pub variants: Vec<(usize, usize)>,
}

impl Primitive {
    pub fn new(geometry: Arc<Geometry>, material: usize) -> Self {
        Self { geometry, material, variants: Vec::new() }
    }

    /// Its own, and those of its variants.
    pub fn materials(&self) -> impl Iterator<Item = usize> {
        [self.material].into_iter().chain(self.variants.iter().map(|(_, material)| *material))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub name: String,
    pub parent: Option<usize>,
    pub pose: Pose,
    /// Replaces the pose's translation, rotation and scale.
    pub matrix: Option<Affine3A>,
    pub primitives: Vec<Primitive>,
    /// Copies of the primitives, in the node's space. Without any, they are drawn once.
    pub instances: Vec<Affine3A>,
    pub skin: Option<usize>,
    /// One for each of its pose's `weights`.
    pub morph_names: Vec<String>,
    /// It looks down the node's -Z.
    pub camera: Option<FieldOfView>,
    pub light: Option<Light>,
}

impl Node {
    pub fn local_matrix(&self, pose: &Pose) -> Affine3A {
        self.matrix
            .unwrap_or_else(|| Affine3A::from_scale_rotation_translation(pose.scale, pose.rotation, pose.translation))
    }
}

/// From bottom to top.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldOfView {
    Degrees(f32),
    /// Of an orthographic camera.
    Height(f32),
}

/// What animation can change about a node.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
    pub weights: Vec<f32>,
}

impl Default for Pose {
    fn default() -> Self {
        Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE, weights: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Beam {
    Point,
    /// Half angles in radians, between which the light fades.
    Spot {
        inner: f32,
        outer: f32,
    },
    Parallel,
}

/// A light that shines down its -Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    pub beam: Beam,
    /// Linear.
    pub colour: Vec3,
    /// 1 where it lights a facing white matte surface one unit away to 1.
    pub intensity: f32,
    pub range: Option<f32>,
}

impl Light {
    /// One lux lights a white matte surface to 1 / pi.
    pub const LUX: f32 = std::f32::consts::FRAC_1_PI;

    pub fn strength(&self) -> Vec3 {
        self.colour * self.intensity
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Skin {
    /// Each joint's node and inverse bind matrix.
    pub joints: Vec<(usize, Affine3A)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    pub name: String,
    pub duration: f32,
    pub channels: Vec<Channel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    LightColour,
    /// In candela or lux.
    LightIntensity,
    LightRange,
    InnerCone,
    OuterCone,
    Parameter(Parameter),
    MapOffset(Role),
    MapRotation(Role),
    MapScale(Role),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Step,
    Linear,
    /// Each key holds an in-tangent, a value and an out-tangent.
    Cubic,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// A material for the properties of one, and else a node.
    pub target: usize,
    pub property: Property,
    pub interpolation: Interpolation,
    /// Never empty.
    pub times: Vec<f32>,
    pub values: Vec<f32>,
    /// Numbers in one value.
    pub width: usize,
}
