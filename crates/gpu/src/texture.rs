//! Textures, and the samplers that read them.

use gl::types::{GLenum, GLint};
use rustc_hash::FxHashMap;

use super::{Gpu, Object};
use hotset_format::image::blocks::BlockFormat;
use hotset_format::image::{Filter, Sampling, Wrap};

const ANISOTROPY: GLenum = 0x84fe;
pub(super) const MAX_ANISOTROPY: GLenum = 0x84ff;
/// Textures are filled through a unit that no program is given, so what is bound for drawing stays bound.
const WORKING_UNIT: GLenum = gl::TEXTURE0 + super::state::UNITS as GLenum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Bytes,
    Srgb,
    Shorts,
    Half,
    Float,
    /// With a stencil.
    Depth,
    Compressed {
        format: BlockFormat,
        srgb: bool,
    },
}

/// The compressed formats that the driver reads, besides BC4 and BC5, which all do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Compression {
    /// BC1 to BC3.
    pub(super) s3tc: bool,
    /// BC6H and BC7.
    pub(super) bptc: bool,
    pub largest_side: usize,
}

impl Compression {
    pub fn has(self, format: BlockFormat, srgb: bool) -> bool {
        match format {
            BlockFormat::Bc1Opaque | BlockFormat::Bc1 | BlockFormat::Bc2 | BlockFormat::Bc3 => self.s3tc,
            BlockFormat::Bc4 | BlockFormat::Bc5 => !srgb,
            BlockFormat::Bc6h | BlockFormat::Bc7 => self.bptc,
        }
    }
}

/// The numbers are from `EXT_texture_compression_s3tc` and `EXT_texture_sRGB`.
fn compressed_format(format: BlockFormat, srgb: bool) -> GLenum {
    let s3tc = if srgb { 0x8c4c } else { 0x83f0 };
    match format {
        BlockFormat::Bc1Opaque => s3tc,
        BlockFormat::Bc1 => s3tc + 1,
        BlockFormat::Bc2 => s3tc + 2,
        BlockFormat::Bc3 => s3tc + 3,
        BlockFormat::Bc4 => gl::COMPRESSED_RED_RGTC1,
        BlockFormat::Bc5 => gl::COMPRESSED_RG_RGTC2,
        BlockFormat::Bc6h => gl::COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT,
        BlockFormat::Bc7 if srgb => gl::COMPRESSED_SRGB_ALPHA_BPTC_UNORM,
        BlockFormat::Bc7 => gl::COMPRESSED_RGBA_BPTC_UNORM,
    }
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
            Self::Depth => [gl::DEPTH24_STENCIL8, gl::DEPTH_STENCIL, gl::UNSIGNED_INT_24_8],
            Self::Compressed { format, srgb } => [compressed_format(format, srgb), gl::RGBA, gl::UNSIGNED_BYTE],
        }
    }

    /// Of so many texels.
    pub fn bytes(self, [width, height]: [usize; 2]) -> usize {
        match self {
            Self::Bytes | Self::Srgb | Self::Depth => 4 * width * height,
            Self::Shorts | Self::Half => 8 * width * height,
            Self::Float => 16 * width * height,
            Self::Compressed { format, .. } => format.bytes([width, height]),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TextureKind {
    Flat,
    Cube,
    Array,
    Multisample,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureDesc {
    pub kind: TextureKind,
    pub format: Format,
    pub size: [usize; 2],
    /// Faces or layers.
    pub slices: usize,
    pub levels: usize,
    pub samples: usize,
}

impl TextureDesc {
    pub fn flat(format: Format, size: [usize; 2]) -> Self {
        Self { kind: TextureKind::Flat, format, size, slices: 1, levels: 1, samples: 1 }
    }

    pub fn with_samples(self, samples: usize) -> Self {
        Self { kind: if samples > 1 { TextureKind::Multisample } else { TextureKind::Flat }, samples, ..self }
    }

    /// A tiny one for which a driver compiles the same code. That depends on whether it has mips, and on whether each
    /// side is a power of two.
    pub fn miniature(self) -> Self {
        let slices = if self.kind == TextureKind::Cube { 6 } else { 1 };
        let size = self.size.map(|side| if side.is_power_of_two() { 4 } else { 12 });
        Self { size, slices, levels: self.levels.min(2), ..self }
    }

    pub fn size_of(&self, level: usize) -> [usize; 2] {
        self.size.map(|side| side.checked_shr(level as u32).unwrap_or(0).max(1))
    }

    pub fn bytes(&self) -> usize {
        (0..self.levels).map(|level| self.format.bytes(self.size_of(level))).sum::<usize>() * self.slices * self.samples
    }

    pub(super) fn target(&self) -> GLenum {
        match self.kind {
            TextureKind::Multisample => gl::TEXTURE_2D_MULTISAMPLE,
            TextureKind::Flat => gl::TEXTURE_2D,
            TextureKind::Cube => gl::TEXTURE_CUBE_MAP,
            TextureKind::Array => gl::TEXTURE_2D_ARRAY,
        }
    }

    fn face(&self, face: usize) -> GLenum {
        if self.kind == TextureKind::Cube { gl::TEXTURE_CUBE_MAP_POSITIVE_X + face as GLenum } else { self.target() }
    }
}

pub struct Texture {
    pub(super) name: Object,
    pub desc: TextureDesc,
    /// It holds an image, not what passes draw.
    pub(super) is_image: bool,
}

impl Texture {
    fn without_memory(gpu: &Gpu, desc: TextureDesc, is_image: bool) -> Self {
        // SAFETY: each call writes or reads one name.
        let name = Object::generate(|id| unsafe { gl::GenTextures(1, id) }, |id| unsafe { gl::DeleteTextures(1, &id) });
        // The name may be that of a deleted texture which is remembered as bound.
        gpu.state.borrow_mut().units = Default::default();
        name.set_bytes(desc.bytes());
        Self { name, desc, is_image }
    }

    /// A large one gets its memory in the background.
    pub fn for_image(gpu: &Gpu, desc: TextureDesc) -> Self {
        let texture = Self::without_memory(gpu, desc, true);
        let Some(allocator) = gpu.allocator_for(desc.bytes()) else {
            texture.name.set_up_checked_if_large(|| texture.allocate());
            return texture;
        };
        let (id, [width, height]) = (texture.name.id, desc.size.map(|side| side as GLint));
        // SAFETY: no pointers. Mesa locks every context's textures in `TexImage2D`, but not in this call.
        texture.name.set_up_in(allocator, move || unsafe {
            gl::BindTexture(desc.target(), id);
            gl::TexStorage2D(desc.target(), desc.levels as GLint, desc.format.enums()[0], width, height);
            gl::BindTexture(desc.target(), 0);
        });
        texture
    }

    /// It starts blank. `label` is for a frame debugger.
    pub fn for_target(gpu: &Gpu, desc: TextureDesc, label: &str) -> Self {
        let texture = Self::without_memory(gpu, desc, false);
        texture.name.set_up_checked(|| {
            texture.allocate();
            gpu.blank(&texture);
        });
        let label = hotset_format::text::shorten(label);
        if gpu.has_debug_labels {
            // SAFETY: the pointer and length are one string's.
            unsafe { gl::ObjectLabel(gl::TEXTURE, texture.name.id, label.len() as GLint, label.as_ptr().cast()) };
        }
        texture
    }

    fn allocate(&self) {
        let (desc, [stored, layout, component]) = (self.desc, self.desc.format.enums());
        self.bind();
        if desc.samples > 1 {
            let [width, height] = desc.size.map(|side| side as GLint);
            // SAFETY: no pointers.
            unsafe { gl::TexImage2DMultisample(desc.target(), desc.samples as GLint, stored, width, height, gl::TRUE) };
            return;
        }
        // SAFETY: null asks for room only.
        unsafe {
            gl::TexParameteri(desc.target(), gl::TEXTURE_MAX_LEVEL, desc.levels as GLint - 1);
            for level in 0..desc.levels {
                let ([width, height], nothing) = (desc.size_of(level).map(|side| side as GLint), std::ptr::null());
                let (level, stored, layers) = (level as GLint, stored as GLint, desc.slices as GLint);
                if let Format::Compressed { format, .. } = desc.format {
                    let (stored, bytes) = (stored as GLenum, format.bytes(desc.size_of(level as usize)) as GLint);
                    for face in 0..desc.slices {
                        gl::CompressedTexImage2D(desc.face(face), level, stored, width, height, 0, bytes, nothing);
                    }
                } else if desc.kind == TextureKind::Array {
                    gl::TexImage3D(desc.target(), level, stored, width, height, layers, 0, layout, component, nothing);
                } else {
                    for face in 0..desc.slices {
                        gl::TexImage2D(desc.face(face), level, stored, width, height, 0, layout, component, nothing);
                    }
                }
            }
        }
    }

    /// Returns whether the driver would not give the texture its memory, in which case it must not be used.
    pub fn is_refused(&self) -> bool {
        self.name.is_refused()
    }

    /// Whether a write would not have to wait.
    pub fn has_memory(&self) -> bool {
        self.name.is_set_up()
    }

    /// Fills as many whole rows as `bytes` holds.
    pub fn write_rows(&self, level: usize, face: usize, first_row: usize, bytes: &[u8]) {
        let (format, [width, height]) = (self.desc.format, self.desc.size_of(level));
        let ([stored, layout, component], face) = (format.enums(), self.desc.face(face));
        let rows_a_band = if matches!(format, Format::Compressed { .. }) { 4 } else { 1 };
        let rows = (bytes.len() / format.bytes([width, 1]) * rows_a_band).min(height - first_row);
        let [level, row, width, rows, length] = [level, first_row, width, rows, bytes.len()].map(|n| n as GLint);
        self.bind();
        // SAFETY: `rows` was worked out from the slice's length, and every format's rows are a multiple of the
        // default alignment of four bytes.
        unsafe {
            let Format::Compressed { format, .. } = format else {
                return gl::TexSubImage2D(face, level, 0, row, width, rows, layout, component, bytes.as_ptr().cast());
            };
            gl::CompressedTexSubImage2D(face, level, 0, row, width, rows, stored, length, bytes.as_ptr().cast());
            if format == BlockFormat::Bc4 {
                gl::TexParameteri(self.desc.target(), gl::TEXTURE_SWIZZLE_G, gl::RED as GLint);
                gl::TexParameteri(self.desc.target(), gl::TEXTURE_SWIZZLE_B, gl::RED as GLint);
            }
        }
    }

    /// From its first level.
    pub fn make_mips(&self) {
        self.bind();
        // SAFETY: no pointers.
        unsafe { gl::GenerateMipmap(self.desc.target()) };
    }

    fn bind(&self) {
        self.name.wait_until_set_up();
        // SAFETY: no pointers.
        unsafe {
            gl::ActiveTexture(WORKING_UNIT);
            gl::BindTexture(self.desc.target(), self.name.id);
        }
    }
}

impl Gpu {
    /// A context keeps what is bound in it alive, even if another deletes that.
    pub(super) fn unbind_textures(&self) {
        for unit in gl::TEXTURE0..=WORKING_UNIT {
            for target in [gl::TEXTURE_2D, gl::TEXTURE_CUBE_MAP, gl::TEXTURE_2D_ARRAY, gl::TEXTURE_2D_MULTISAMPLE] {
                // SAFETY: no pointers.
                unsafe {
                    gl::ActiveTexture(unit);
                    gl::BindTexture(target, 0);
                }
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SamplerKey {
    sampling: Sampling,
    compares: bool,
    is_for_depth: bool,
    is_anisotropic: bool,
}

#[derive(Default)]
pub(super) struct Samplers(FxHashMap<SamplerKey, Object>);

impl Samplers {
    pub fn get(&mut self, mut sampling: Sampling, compares: bool, texture: &Texture, anisotropy: Option<f32>) -> u32 {
        let TextureDesc { kind, format, levels, .. } = texture.desc;
        sampling.mipmap = sampling.mipmap.filter(|_| levels > 1);
        // Float images are skies, which are seen head on.
        let is_on_surfaces = texture.is_image && kind == TextureKind::Flat && format != Format::Float;
        let anisotropy = anisotropy.filter(|_| sampling.is_trilinear() && is_on_surfaces);
        let key = SamplerKey {
            sampling,
            compares,
            is_for_depth: format == Format::Depth,
            is_anisotropic: anisotropy.is_some(),
        };
        self.0.entry(key).or_insert_with(|| sampler(key, anisotropy)).id
    }
}

fn sampler(SamplerKey { sampling, compares, is_for_depth, .. }: SamplerKey, anisotropy: Option<f32>) -> Object {
    let wrap = |axis: usize| match sampling.wrap[axis] {
        Wrap::Repeat => gl::REPEAT,
        Wrap::Clamp => gl::CLAMP_TO_EDGE,
        Wrap::Mirror => gl::MIRRORED_REPEAT,
        Wrap::Border => gl::CLAMP_TO_BORDER,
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
    let name = Object::generate(|id| unsafe { gl::GenSamplers(1, id) }, |id| unsafe { gl::DeleteSamplers(1, &id) });
    let border = [f32::from(is_for_depth); 4];
    // SAFETY: the one pointer is to the four floats that its call reads.
    unsafe {
        gl::SamplerParameterfv(name.id, gl::TEXTURE_BORDER_COLOR, border.as_ptr());
        settings.into_iter().for_each(|(setting, value)| gl::SamplerParameteri(name.id, setting, value as GLint));
        anisotropy.into_iter().for_each(|most| gl::SamplerParameterf(name.id, ANISOTROPY, most));
    }
    name
}
