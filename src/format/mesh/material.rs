//! The metallic-roughness material that every format's materials are mapped onto.

use std::sync::Arc;

use glam::{Mat3, Vec4};

use super::parameters::{PARAMETERS, Parameter, Role};
use crate::format::diagnostic::Reference;
use crate::format::image::{Image, Sampling};
use crate::format::skipped::Skipped;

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
    pub transform: Mat3,
}

impl Map {
    pub fn new(role: Role, image: ImageSource) -> Self {
        Self { role, image, sampling: Sampling::default(), uv_set: 0, transform: Mat3::IDENTITY }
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
            alpha: Alpha::Opaque,
            double_sided: true,
            unlit: false,
            maps: Vec::new(),
            colourless: true,
            skipped: Skipped::default(),
        }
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
