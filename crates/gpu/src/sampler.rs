//! Sampler objects, which say how a texture is filtered and wrapped. There is one for each setting in use.

use gl::types::{GLenum, GLint};
use hotset_format::image::{Filter, Sampling, Wrap};
use rustc_hash::FxHashMap;

use crate::{Format, Object, Scalar, Texture, TextureKind};

/// These two are from `EXT_texture_filter_anisotropic`.
const TEXTURE_MAX_ANISOTROPY: GLenum = 0x84fe;
pub(crate) const MAX_TEXTURE_MAX_ANISOTROPY: GLenum = 0x84ff;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Settings {
    sampling: Sampling,
    /// Whether it compares depths, as a shadow sampler does.
    compares: bool,
    is_for_depth: bool,
    is_anisotropic: bool,
}

#[derive(Default)]
pub(crate) struct Samplers(FxHashMap<Settings, Object>);

impl Samplers {
    /// Returns the id of a sampler that reads `texture` in this way.
    pub fn get(&mut self, mut sampling: Sampling, compares: bool, texture: &Texture, anisotropy: Option<f32>) -> u32 {
        let desc = texture.desc;
        if desc.levels == 1 {
            sampling.mipmap = None;
        }
        // OpenGL reads nothing from integers that are filtered.
        if desc.format.scalar() != Scalar::Float {
            sampling = Sampling { wrap: sampling.wrap, mipmap: None, ..Sampling::NEAREST };
        }
        // Float images are skies, which are seen head on.
        let is_on_surfaces = texture.is_image && desc.kind == TextureKind::Flat && desc.format != Format::Float;
        let anisotropy = anisotropy.filter(|_| sampling.is_trilinear() && is_on_surfaces);
        let settings = Settings {
            sampling,
            compares,
            is_for_depth: desc.format == Format::Depth,
            is_anisotropic: anisotropy.is_some(),
        };
        self.0.entry(settings).or_insert_with(|| new_sampler(settings, anisotropy)).id
    }
}

fn wrap_mode(wrap: Wrap) -> GLenum {
    match wrap {
        Wrap::Repeat => gl::REPEAT,
        Wrap::Clamp => gl::CLAMP_TO_EDGE,
        Wrap::Mirror => gl::MIRRORED_REPEAT,
        Wrap::Border => gl::CLAMP_TO_BORDER,
    }
}

fn filter_mode(within_level: Filter, between_levels: Option<Filter>) -> GLenum {
    match (within_level, between_levels) {
        (Filter::Nearest, None) => gl::NEAREST,
        (Filter::Linear, None) => gl::LINEAR,
        (Filter::Nearest, Some(Filter::Nearest)) => gl::NEAREST_MIPMAP_NEAREST,
        (Filter::Linear, Some(Filter::Nearest)) => gl::LINEAR_MIPMAP_NEAREST,
        (Filter::Nearest, Some(Filter::Linear)) => gl::NEAREST_MIPMAP_LINEAR,
        (Filter::Linear, Some(Filter::Linear)) => gl::LINEAR_MIPMAP_LINEAR,
    }
}

fn new_sampler(settings: Settings, anisotropy: Option<f32>) -> Object {
    // SAFETY: each call writes or reads one id.
    let sampler = Object::generate(|id| unsafe { gl::GenSamplers(1, id) }, |id| unsafe { gl::DeleteSamplers(1, &id) });
    let sampling = settings.sampling;
    let parameters = [
        (gl::TEXTURE_WRAP_S, wrap_mode(sampling.wrap[0])),
        (gl::TEXTURE_WRAP_T, wrap_mode(sampling.wrap[1])),
        (gl::TEXTURE_WRAP_R, wrap_mode(sampling.wrap[0])),
        (gl::TEXTURE_MAG_FILTER, filter_mode(sampling.magnify, None)),
        (gl::TEXTURE_MIN_FILTER, filter_mode(sampling.minify, sampling.mipmap)),
        (gl::TEXTURE_COMPARE_MODE, if settings.compares { gl::COMPARE_REF_TO_TEXTURE } else { gl::NONE }),
    ];
    // Outside a depth map, everything is at the far plane.
    let border: [f32; 4] = if settings.is_for_depth { [1.0; 4] } else { [0.0; 4] };
    // SAFETY: the one pointer is to the four floats that its call reads.
    unsafe {
        gl::SamplerParameterfv(sampler.id, gl::TEXTURE_BORDER_COLOR, border.as_ptr());
        for (parameter, value) in parameters {
            gl::SamplerParameteri(sampler.id, parameter, value as GLint);
        }
        if let Some(degree) = anisotropy {
            gl::SamplerParameterf(sampler.id, TEXTURE_MAX_ANISOTROPY, degree);
        }
    }
    sampler
}
