//! The macros that choose among the parts of our own GLSL.

use crate::DebugView;
use hotset_format::mesh::parameters::{Lobe, Role};
use hotset_format::scene::Tonemap;
use hotset_gpu::TextureKind;

/// Something that our own GLSL switches on by a macro.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    Instanced,
    /// Each instance has a base colour of its own.
    Tinted,
    Mask,
    /// It blends, but some of it may be fully opaque, which is then drawn first with depth.
    SolidParts,
    /// Where two faces lie back to back, the one that is turned away gives way.
    TwoSided,
    DepthOnly,
    Unlit,
    VertexColours,
    SrgbVertexColours,
    SecondUv,
    Harmonics,
    /// In the shader, where the driver has none.
    AnisotropicFilter,
    Shadows,
    Environment,
    Lights,
    LampShadows,
    Tonemap(Tonemap),
    Lobe(Lobe),
    /// The vertex stage passes on how much the mesh is scaled.
    Scale,
    /// With the environment's shadows.
    Refined,
    Bounce,
    HighRangeSky,
    /// Such a sky, only where nothing has been drawn.
    SkyBehindAll,
    /// The kind of texture that a full-screen shader of ours reads.
    Reads(TextureKind),
    /// The outputs that glslViewer's vertex shader has.
    GlslViewer,
    /// One of glslViewer's macros, with its value.
    Foreign(&'static str),
    Debug(DebugView),
    Map {
        role: Role,
        uv_set: usize,
    },
    /// Which of its image's a map reads.
    Channels(Role, [usize; 4]),
    /// The map's image is on the GPU with its top row first.
    UpsideDown(Role),
    /// Of the normal map.
    GreenDown,
}

impl Feature {
    pub fn define(self) -> String {
        let name = match self {
            Self::Instanced => "INSTANCED",
            Self::Tinted => "TINTED",
            Self::Mask => "MASK",
            Self::SolidParts => "SOLID_PARTS",
            Self::TwoSided => "TWO_SIDED",
            Self::DepthOnly => "DEPTH_ONLY",
            Self::Unlit => "UNLIT",
            Self::VertexColours => "COLORS",
            Self::SrgbVertexColours => "SRGB_COLORS",
            Self::Harmonics => "HARMONICS",
            Self::SecondUv => "SECOND_UV",
            Self::AnisotropicFilter => "ANISOTROPIC_FILTER",
            Self::Shadows => "SHADOWS",
            Self::Environment => "ENVIRONMENT",
            Self::Lights => "LIGHTS",
            Self::HighRangeSky => "HIGH_RANGE",
            Self::Reads(kind) => &format!("READS_{kind:?}").to_uppercase(),
            Self::GlslViewer => "GLSL_VIEWER",
            Self::Foreign(define) => return define.to_owned(),
            Self::Debug(DebugView::Channel(parameter)) => {
                let conversion = if parameter.size() == 1 { "vec3" } else { "linearToSrgb" };
                &format!("SHOW_CHANNEL {conversion}(point.{})", parameter.field())
            }
            Self::Debug(view) => &format!("SHOW_{view:?}").to_uppercase(),
            Self::Map { role, uv_set } => &format!("{} {}", role.row().sampler, ["UV", "UV1"][uv_set]),
            Self::Channels(role, channels) => {
                let letters = String::from_iter(channels.map(|channel| ['r', 'g', 'b', 'a'][channel]));
                &format!("{}_CHANNELS {letters}", role.row().sampler)
            }
            Self::GreenDown => "GREEN_DOWN",
            Self::UpsideDown(role) => &format!("{}_UPSIDE_DOWN", role.row().sampler),
            Self::LampShadows => "LAMP_SHADOWS",
            Self::Tonemap(tonemap) => &format!("TONEMAP_{tonemap:?}").to_uppercase(),
            Self::Lobe(lobe) => &format!("{lobe:?}_LOBE").to_uppercase(),
            Self::Scale => "SCALE",
            Self::Refined => "REFINED",
            Self::Bounce => "BOUNCE",
            Self::SkyBehindAll => "BEHIND_ALL",
        };
        format!("HOTSET_{name}")
    }
}
