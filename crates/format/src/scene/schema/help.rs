//! The records that an editor can be inside.

use super::passes::{Pass, Post, StorageBuffer, Target};
use super::state::Stencil;
use crate::scene::description::{Field, Schema};
use crate::scene::{Camera, Environment, Grid, Light, Placement, Scene, Sun};

/// A kind of value that has fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Scene,
    Placement,
    Camera,
    Sun,
    Point,
    Spot,
    Environment,
    Grid,
    Target,
    Buffer,
    Pass,
    Post,
    Stencil,
}

impl Owner {
    /// What a `(` opens in one of its fields. `name` is the word before that.
    pub fn inside(self, field: &str, name: &str) -> Option<Self> {
        Some(match (self, field) {
            (Self::Scene, "models") | (Self::Placement, "children") => Self::Placement,
            (Self::Scene, "camera" | "views") => Self::Camera,
            (Self::Scene, "sun") => Self::Sun,
            (Self::Scene, "lights") if name == "Spot" => Self::Spot,
            (Self::Scene, "lights") => Self::Point,
            (Self::Scene, "environment") => Self::Environment,
            (Self::Scene, "targets") => Self::Target,
            (Self::Scene, "buffers") => Self::Buffer,
            (Self::Scene | Self::Pass, "passes") => Self::Pass,
            (Self::Scene, "post") => Self::Post,
            (Self::Placement, "grid") => Self::Grid,
            (Self::Pass, "stencil") => Self::Stencil,
            _ => return None,
        })
    }

    fn schema(self) -> &'static Schema {
        match self {
            Self::Scene => Scene::schema(),
            Self::Placement => Placement::schema(),
            Self::Camera => Camera::schema(),
            Self::Sun => Sun::schema(),
            Self::Point => Light::schema().of_kind("Point"),
            Self::Spot => Light::schema().of_kind("Spot"),
            Self::Environment => Environment::schema(),
            Self::Grid => Grid::schema(),
            Self::Target => Target::schema(),
            Self::Buffer => StorageBuffer::schema(),
            Self::Pass => Pass::schema(),
            Self::Post => Post::schema(),
            Self::Stencil => Stencil::schema(),
        }
    }

    pub fn fields(self) -> &'static [&'static str] {
        self.schema().field_names()
    }

    pub fn help(self, field: &str) -> Option<&'static Field> {
        self.schema().field(field)
    }

    /// Returns the bare words that a field takes.
    pub fn variants(self, field: &str) -> Vec<&'static str> {
        self.help(field).map(|field| field.value_type.words()).unwrap_or_default()
    }
}
