//! The names by which shaders ask for a mesh's data.

use hotset_format::mesh::Geometry;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Position,
    Normal,
    Uv,
    SecondUv,
    Tangent,
    Bitangent,
    Colour,
    Joints,
    Weights,
    /// Of splats, in so many parts.
    Covariance(usize),
    Harmonics(usize),
}

pub const NAMES: [(Input, &[&str]); 9] = [
    (Input::Position, &["Position", "VertPos", "VertPosIn", "aPos", "aPosition", "a_position", "position"]),
    (Input::Normal, &["Normal", "NormVecIn", "NormVectIn", "aNormal", "a_normal", "vertexNormal", "normal"]),
    (Input::Uv, &["TexCoord", "TexCoordIn", "aTexCoord", "aTexCoords", "a_texcoord", "uv"]),
    (Input::SecondUv, &["TexCoord1"]),
    (Input::Tangent, &["Tangent", "aTangent", "a_tangent", "tangent"]),
    (Input::Bitangent, &["Bitangent", "aBitangent", "a_bitangent", "bitangent"]),
    (Input::Colour, &["Color", "aColor", "a_color", "color"]),
    (Input::Joints, &["Joints", "aJoints", "a_joints", "boneIds", "aBoneIds"]),
    (Input::Weights, &["Weights", "aWeights", "a_weights", "weights"]),
];

impl Input {
    pub fn named(name: &str) -> Option<Self> {
        let part = |prefix, parts: usize| name.strip_prefix(prefix)?.parse().ok().filter(|part| *part < parts);
        let of_splats =
            part("hotset_Covariance", 2).map(Self::Covariance).or(part("hotset_Harmonics", 3).map(Self::Harmonics));
        NAMES.iter().find(|(_, names)| names.contains(&name)).map(|&(input, _)| input).or(of_splats)
    }

    pub fn is_in(self, geometry: &Geometry) -> bool {
        match self {
            Self::Position => true,
            Self::Normal => !geometry.normals.is_empty(),
            Self::Uv => !geometry.uvs[0].is_empty(),
            Self::SecondUv => !geometry.uvs[1].is_empty(),
            Self::Tangent | Self::Bitangent => !geometry.tangents.is_empty(),
            Self::Colour => !geometry.colours.is_empty(),
            Self::Joints | Self::Weights => !geometry.influences.is_empty(),
            Self::Covariance(_) => geometry.is_splats(),
            Self::Harmonics(_) => !geometry.harmonics.is_empty(),
        }
    }

    /// What a shader reads when the mesh has none.
    pub fn fallback(self) -> [f32; 4] {
        if self == Self::Colour { [1.0; 4] } else { [0.0, 0.0, 0.0, 1.0] }
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Position => "positions",
            Self::Normal => "normals",
            Self::Uv => "UVs",
            Self::SecondUv => "second set of UVs",
            Self::Tangent | Self::Bitangent => "UVs to make tangents from",
            Self::Colour => "vertex colours",
            Self::Joints | Self::Weights => "skin",
            Self::Covariance(_) | Self::Harmonics(_) => "splats",
        }
    }
}
