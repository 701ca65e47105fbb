//! How a texture is sampled: its wrap modes and its filters.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize)]
pub enum Wrap {
    #[default]
    Repeat,
    Clamp,
    Mirror,
    /// Outside the texture, colours are zero and depths are at the far plane.
    Border,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Deserialize)]
pub enum Filter {
    #[default]
    Linear,
    Nearest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampling {
    /// The wrap modes along U and V.
    pub wrap: [Wrap; 2],
    pub magnify: Filter,
    pub minify: Filter,
    /// The filter between mip levels. `None` reads only the largest level.
    pub mipmap: Option<Filter>,
}

impl Sampling {
    pub const TRILINEAR: Self =
        Self { wrap: [Wrap::Repeat; 2], magnify: Filter::Linear, minify: Filter::Linear, mipmap: Some(Filter::Linear) };
    pub const NEAREST: Self =
        Self { magnify: Filter::Nearest, minify: Filter::Nearest, mipmap: None, ..Self::TRILINEAR };

    pub fn is_trilinear(self) -> bool {
        self == Self { wrap: self.wrap, ..Self::TRILINEAR }
    }
}

impl Default for Sampling {
    fn default() -> Self {
        Self::TRILINEAR
    }
}
