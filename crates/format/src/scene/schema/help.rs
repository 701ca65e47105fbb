//! The schema as an editor needs it. The names of fields come from the types that read them, and what they mean from
//! the manual's tables, so that neither is written twice.

use serde::de::DeserializeOwned;

use super::passes::{Pass, StorageBuffer, Target};
use super::scene::{Camera, Environment, Grid, Light, Placement, Post, Scene, Sun};
use super::state::Stencil;
use crate::manual::{self, Row};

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

/// The reader lists them when it meets one that it lacks.
fn fields_of<T: DeserializeOwned>(name: &str) -> &'static [&'static str] {
    match ron::from_str::<T>(&format!("{name}(_: 0)")).map(drop).map_err(|error| error.code) {
        Err(ron::Error::NoSuchStructField { expected, .. }) => expected,
        _ => &[],
    }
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

    pub fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Scene => fields_of::<Scene>(""),
            Self::Placement => fields_of::<Placement>(""),
            Self::Camera => fields_of::<Camera>(""),
            Self::Sun => fields_of::<Sun>(""),
            Self::Point => fields_of::<Light>("Point"),
            Self::Spot => fields_of::<Light>("Spot"),
            Self::Environment => fields_of::<Environment>(""),
            Self::Grid => fields_of::<Grid>(""),
            Self::Target => fields_of::<Target>(""),
            Self::Buffer => fields_of::<StorageBuffer>(""),
            Self::Pass => fields_of::<Pass>(""),
            Self::Post => fields_of::<Post>(""),
            Self::Stencil => fields_of::<Stencil>(""),
        }
    }

    pub fn help(self, field: &str) -> Option<Row> {
        let (page, heading, row) = match self {
            Self::Scene => (manual::SCENE, "Scene", field),
            Self::Placement => (manual::SCENE, "Placement", field),
            Self::Camera => (manual::SCENE, "Camera", field),
            Self::Sun => (manual::SCENE, "Sun", field),
            Self::Point | Self::Spot => (manual::SCENE, "Lights", field),
            Self::Environment => (manual::SCENE, "Environment", field),
            Self::Grid => (manual::SCENE, "Placement", "grid"),
            Self::Buffer => (manual::SCENE, "Scene", "buffers"),
            Self::Target => (manual::PASSES, "Targets", field),
            Self::Pass | Self::Post => (manual::PASSES, "The fields of a pass", field),
            Self::Stencil => (manual::PASSES, "Stencil", field),
        };
        manual::rows(page, heading).find(|found| found.names().any(|name| name == row))
    }

    /// The bare words that a field takes.
    pub fn variants(self, field: &str) -> Vec<&'static str> {
        use Owner::*;
        let Some(row) = self.help(field) else { return Vec::new() };
        let takes_words = match self {
            Scene => matches!(field, "tonemap" | "lights"),
            Camera => field == "mode",
            Target => matches!(field, "format" | "filter" | "wrap" | "resize"),
            Pass => matches!(field, "draw" | "clear" | "blend" | "cull" | "depth_test"),
            Stencil => true,
            _ => false,
        };
        let words = manual::code_words(row.meaning).filter(|word| takes_words && word.starts_with(char::is_uppercase));
        let is_switch = matches!(row.default, "true" | "false") || row.default.starts_with("true ") || field == "cube";
        words.chain(["true", "false"].into_iter().filter(|_| is_switch)).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::Owner::*;

    #[test]
    fn the_manual_has_every_field_and_every_word_that_it_offers_is_read() {
        for (owner, around) in [
            (Scene, "(@)"),
            (Placement, "(models: [(@)])"),
            (Camera, "(camera: (@))"),
            (Sun, "(sun: (@))"),
            (Point, "(lights: [Point(@)])"),
            (Spot, "(lights: [Spot(@)])"),
            (Environment, "(environment: (@))"),
            (Grid, "(models: [(grid: (@))])"),
            (Target, "(targets: {\"a\": (@)})"),
            (Buffer, "(buffers: {\"a\": (@)})"),
            (Pass, "(passes: [(@)])"),
            (Post, "(post: [(@)])"),
            (Stencil, "(passes: [(stencil: (@))])"),
        ] {
            assert!(!owner.fields().is_empty(), "{owner:?}");
            for field in owner.fields() {
                assert!(owner.help(field).is_some(), "the manual lacks `{field}` of {owner:?}");
                for word in owner.variants(field) {
                    let is_read = |value: String| {
                        crate::scene::parse(&Path::new("a").into(), around.replace('@', &format!("{field}: {value}")))
                            .is_ok()
                    };
                    let forms = [word.to_owned(), format!("[{word}()]"), format!("({word}, {word})")];
                    assert!(forms.into_iter().any(is_read), "{field}: {word}");
                }
            }
        }
    }
}
