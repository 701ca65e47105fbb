//! The metallic-roughness material that every format's materials are mapped onto.

use std::sync::Arc;

use glam::{Mat3, Vec2, Vec4};

use super::parameters::{Lobes, PARAMETERS, Parameter, Role};
use crate::diagnostic::Reference;
use crate::image::{Image, Sampling};
use crate::skipped::Skipped;

#[derive(Clone, Debug, PartialEq)]
pub enum ImageSource {
    File(Reference),
    Embedded(Arc<Image>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub role: Role,
    pub image: ImageSource,
    pub sampling: Sampling,
    pub uv_set: usize,
    pub packing: Packing,
    pub transform: UvTransform,
}

/// How a map lies in its image's channels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Packing {
    /// As glTF has it for its role.
    Usual,
    Channel(usize),
    /// A normal map for Direct3D.
    GreenDown,
}

/// As glTF has it, with v downwards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvTransform {
    pub offset: Vec2,
    pub rotation: f32,
    pub scale: Vec2,
}

impl UvTransform {
    pub const NONE: Self = Self { offset: Vec2::ZERO, rotation: 0.0, scale: Vec2::ONE };

    /// From numbers that have v upwards.
    pub fn upwards(scale: Vec2, offset: Vec2) -> Self {
        Self { offset: offset.with_y(1.0 - scale.y - offset.y), rotation: 0.0, scale }
    }

    /// For our UVs, which have v upwards.
    pub fn matrix(&self) -> Mat3 {
        let flip = Mat3::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
        flip * Mat3::from_scale_angle_translation(self.scale, -self.rotation, self.offset) * flip
    }
}

impl Map {
    pub fn new(role: Role, image: ImageSource) -> Self {
        Self {
            role,
            image,
            sampling: Sampling::default(),
            uv_set: 0,
            packing: Packing::Usual,
            transform: UvTransform::NONE,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    Opaque,
    Mask,
    Blend,
    /// Blends if its images turn out to have clear texels. No model has this.
    ByImages,
}

/// Colours are linear.
#[derive(Clone, Debug, PartialEq)]
pub struct PbrMaterial {
    pub name: String,
    /// By parameter. A single number is the first of its four.
    pub values: [Vec4; PARAMETERS.len()],
    /// Those that some clip changes.
    pub animated: Vec<Parameter>,
    pub alpha: Alpha,
    pub double_sided: bool,
    pub unlit: bool,
    pub maps: Vec<Map>,
    /// Nothing said what colour it is, so a texture or vertex colours replace its base colour and are not dimmed by it.
    pub colourless: bool,
    pub skipped: Skipped,
}

impl PbrMaterial {
    /// For meshes that name no material.
    pub fn plain() -> Self {
        Self {
            name: String::new(),
            values: PARAMETERS.map(|row| row.default.into()),
            animated: Vec::new(),
            alpha: Alpha::Opaque,
            double_sided: true,
            unlit: false,
            maps: Vec::new(),
            colourless: true,
            skipped: Skipped::default(),
        }
    }

    pub fn lobes(&self) -> Lobes {
        let changed = PARAMETERS.iter().filter(|row| self[row.parameter] != row.default.into());
        Lobes::switched_by(changed.map(|row| row.parameter).chain(self.animated.iter().copied()))
    }

    pub fn map(&self, role: Role) -> Option<&Map> {
        self.maps.iter().find(|map| map.role == role)
    }
}

impl std::ops::Index<Parameter> for PbrMaterial {
    type Output = Vec4;

    fn index(&self, parameter: Parameter) -> &Vec4 {
        &self.values[parameter as usize]
    }
}

impl std::ops::IndexMut<Parameter> for PbrMaterial {
    fn index_mut(&mut self, parameter: Parameter) -> &mut Vec4 {
        &mut self.values[parameter as usize]
    }
}
