//! Textures, and the samplers that read them.

use gl::types::{GLenum, GLint};
use rustc_hash::FxHashMap;

use super::{Gpu, Name};
use crate::format::image::{Filter, Sampling, Wrap};

const ANISOTROPY: GLenum = 0x84fe;
pub(super) const MAX_ANISOTROPY: GLenum = 0x84ff;
/// Textures are filled through a unit that no program is given, so what is bound for drawing stays bound.
const WORKING_UNIT: GLenum = gl::TEXTURE0 + super::draw::UNITS as GLenum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Bytes,
    Srgb,
    Shorts,
    Half,
    Float,
    Depth,
}

impl Format {
    /// The stored format, and the layout and type of what is uploaded.
    pub(super) fn enums(self) -> [GLenum; 3] {
        match self {
            Self::Bytes => [gl::RGBA8, gl::RGBA, gl::UNSIGNED_BYTE],
            Self::Srgb => [gl::SRGB8_ALPHA8, gl::RGBA, gl::UNSIGNED_BYTE],
            Self::Shorts => [gl::RGBA16, gl::RGBA, gl::UNSIGNED_SHORT],
            Self::Half => [gl::RGBA16F, gl::RGBA, gl::HALF_FLOAT],
            Self::Float => [gl::RGBA32F, gl::RGBA, gl::FLOAT],
            Self::Depth => [gl::DEPTH_COMPONENT24, gl::DEPTH_COMPONENT, gl::UNSIGNED_INT],
        }
    }

    pub fn texel_bytes(self) -> usize {
        match self {
            Self::Bytes | Self::Srgb | Self::Depth => 4,
            Self::Shorts | Self::Half => 8,
            Self::Float => 16,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureKind {
    Flat,
    Cube,
    /// Depths, read through a comparison.
    Shadow,
}

impl TextureKind {
    pub(super) fn target(self) -> GLenum {
        if self == Self::Cube { gl::TEXTURE_CUBE_MAP } else { gl::TEXTURE_2D }
    }

    fn faces(self) -> std::ops::Range<GLenum> {
        let first = gl::TEXTURE_CUBE_MAP_POSITIVE_X;
        if self == Self::Cube { first..first + 6 } else { gl::TEXTURE_2D..gl::TEXTURE_2D + 1 }
    }
}

pub struct Texture {
    pub(super) name: Name,
    pub kind: TextureKind,
    pub format: Format,
    pub size: [usize; 2],
    pub(super) levels: usize,
}

impl Texture {
    pub fn new(gpu: &Gpu, kind: TextureKind, format: Format, size: [usize; 2], levels: usize) -> Self {
        // SAFETY: each call writes or reads one name.
        let name = Name::generate(|id| unsafe { gl::GenTextures(1, id) }, |id| unsafe { gl::DeleteTextures(1, &id) });
        // The name may be that of a deleted texture which is remembered as bound.
        gpu.state.borrow_mut().units = Default::default();
        let texture = Self { name, kind, format, size, levels };
        let sides = move |level: usize| size.map(|side| (side >> level).max(1));
        let texels = (0..levels).map(|level| sides(level)[0] * sides(level)[1]).sum::<usize>() * kind.faces().len();
        let (bytes, id, [stored, layout, component]) = (texels * format.texel_bytes(), texture.name.id, format.enums());
        texture.name.weigh(bytes);
        // A target has one level, and is needed at once.
        if let Some(allocator) = gpu.allocator_for(bytes).filter(|_| levels > 1) {
            // SAFETY: no pointers. Mesa locks every context's textures in `TexImage2D`, but not in this call.
            allocator.order(&texture.name, move || unsafe {
                gl::BindTexture(kind.target(), id);
                gl::TexStorage2D(kind.target(), levels as GLint, stored, size[0] as GLint, size[1] as GLint);
                gl::BindTexture(kind.target(), 0);
            });
            return texture;
        }
        texture.bind();
        // SAFETY: no pointers.
        unsafe { gl::TexParameteri(kind.target(), gl::TEXTURE_MAX_LEVEL, levels as GLint - 1) };
        for level in 0..levels {
            let ([width, height], nothing) = (sides(level).map(|side| side as GLint), std::ptr::null());
            for face in kind.faces() {
                // SAFETY: null asks for room only.
                unsafe {
                    gl::TexImage2D(face, level as GLint, stored as GLint, width, height, 0, layout, component, nothing)
                };
            }
        }
        texture
    }

    /// Whether a write would not have to wait.
    pub fn has_memory(&self) -> bool {
        self.name.has_memory()
    }

    /// Fills as many whole rows as `bytes` holds.
    pub fn write_rows(&self, level: usize, face: usize, first_row: usize, bytes: &[u8]) {
        let ([_, layout, component], width) = (self.format.enums(), (self.size[0] >> level).max(1));
        let (face, rows) = (self.kind.faces().start + face as GLenum, bytes.len() / width / self.format.texel_bytes());
        let [level, first_row, width, rows] = [level, first_row, width, rows].map(|number| number as GLint);
        self.bind();
        // SAFETY: `rows` was worked out from the slice's length, and every format's rows are a multiple of the
        // default alignment of four bytes.
        unsafe { gl::TexSubImage2D(face, level, 0, first_row, width, rows, layout, component, bytes.as_ptr().cast()) };
    }

    fn bind(&self) {
        self.name.wait_for_memory();
        // SAFETY: no pointers.
        unsafe {
            gl::ActiveTexture(WORKING_UNIT);
            gl::BindTexture(self.kind.target(), self.name.id);
        }
    }
}

#[derive(Default)]
pub(super) struct Samplers(FxHashMap<(Sampling, bool, bool), Name>);

impl Samplers {
    pub fn get(&mut self, mut sampling: Sampling, texture: &Texture, anisotropy: Option<f32>) -> u32 {
        sampling.mipmap = sampling.mipmap.filter(|_| texture.levels > 1);
        // Float images are skies, which are seen head on.
        let anisotropy = anisotropy.filter(|_| {
            sampling.is_trilinear() && texture.kind == TextureKind::Flat && texture.format != Format::Float
        });
        let key = (sampling, texture.kind == TextureKind::Shadow, anisotropy.is_some());
        self.0.entry(key).or_insert_with(|| sampler(sampling, key.1, anisotropy)).id
    }
}

fn sampler(sampling: Sampling, compares: bool, anisotropy: Option<f32>) -> Name {
    let wrap = |axis: usize| match sampling.wrap[axis] {
        Wrap::Repeat => gl::REPEAT,
        Wrap::Clamp => gl::CLAMP_TO_EDGE,
        Wrap::Mirror => gl::MIRRORED_REPEAT,
    };
    let filter = |within, between| match (within, between) {
        (Filter::Nearest, None) => gl::NEAREST,
        (Filter::Linear, None) => gl::LINEAR,
        (Filter::Nearest, Some(Filter::Nearest)) => gl::NEAREST_MIPMAP_NEAREST,
        (Filter::Linear, Some(Filter::Nearest)) => gl::LINEAR_MIPMAP_NEAREST,
        (Filter::Nearest, Some(Filter::Linear)) => gl::NEAREST_MIPMAP_LINEAR,
        (Filter::Linear, Some(Filter::Linear)) => gl::LINEAR_MIPMAP_LINEAR,
    };
    let settings = [
        (gl::TEXTURE_WRAP_S, wrap(0)),
        (gl::TEXTURE_WRAP_T, wrap(1)),
        (gl::TEXTURE_MAG_FILTER, filter(sampling.magnify, None)),
        (gl::TEXTURE_MIN_FILTER, filter(sampling.minify, sampling.mipmap)),
        (gl::TEXTURE_COMPARE_MODE, if compares { gl::COMPARE_REF_TO_TEXTURE } else { gl::NONE }),
    ];
    // SAFETY: each call writes or reads one name.
    let name = Name::generate(|id| unsafe { gl::GenSamplers(1, id) }, |id| unsafe { gl::DeleteSamplers(1, &id) });
    // SAFETY: no pointers.
    unsafe {
        settings.into_iter().for_each(|(setting, value)| gl::SamplerParameteri(name.id, setting, value as GLint));
        anisotropy.into_iter().for_each(|most| gl::SamplerParameterf(name.id, ANISOTROPY, most));
    }
    name
}
