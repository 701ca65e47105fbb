//! Writes the textures of materials: which of our maps go into each, with its sampler, image and UV transform.

use glam::{Mat3, Vec2};
use gltf::json::texture::{Info, MagFilter, MinFilter, Sampler, WrappingMode};
use gltf::json::validation::Checked::Valid;
use gltf::json::{self, Index};
use hotset_format::diagnostic::Span;
use hotset_format::gltf::extensions::{BasisuImage, Extensible, TextureTransform, WebpImage, no_image};
use hotset_format::image::{Filter, Sampling, Wrap};
use hotset_format::mesh::material::{Packing, PbrMaterial};
use hotset_format::mesh::parameters::{Factor, Parameter, Role};
use hotset_scene::model::{Material, TextureBinding};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::document::{Document, json_key};
use super::images::{ChannelSource, ImageFile, TexelSource, TexelSourceKey, has_float_texels};

const RED: usize = 0;
const GREEN: usize = 1;
const BLUE: usize = 2;
const ALPHA: usize = 3;

/// The maps of a material that make up one of glTF's textures.
pub struct TexturePlan<'a> {
    /// There is at least one map. The first gives the texture its sampler, UV set and transform.
    maps: Vec<&'a TextureBinding>,
    texels: TexelSource<'a>,
}

impl<'a> TexturePlan<'a> {
    /// Plans the texture that glTF has for a role. Returns `None` if the material has no map for it.
    pub fn new(role: Role, material: &'a Material, pbr: &PbrMaterial) -> Option<Self> {
        // A map that reads a render target has no image to export.
        let map = |role| material.texture_for(role).filter(|map| map.target.is_none());
        let channel = |role, channel: usize| match map(role) {
            Some(map) => ChannelSource::Copied { image: &map.image, channel: map.channels(role)[channel] },
            None => ChannelSource::White,
        };
        let (roles, texels) = match role {
            Role::Normal if map(Role::Normal).is_none() => {
                (vec![Role::Bump], TexelSource::HeightMap(&map(Role::Bump)?.image))
            }
            Role::Normal | Role::ClearcoatNormal => {
                let map = map(role)?;
                (
                    vec![role],
                    TexelSource::NormalMap { image: &map.image, is_green_down: map.packing == Packing::GreenDown },
                )
            }
            Role::BaseColour if map(Role::Opacity).is_some() => {
                let channels =
                    [channel(role, RED), channel(role, GREEN), channel(role, BLUE), channel(Role::Opacity, ALPHA)];
                (vec![role, Role::Opacity], TexelSource::Channels(channels))
            }
            Role::Roughness | Role::Metallic => {
                let mut channels = [ChannelSource::Unused; 4];
                for (role, parameter, position) in
                    [(Role::Roughness, Parameter::Roughness, GREEN), (Role::Metallic, Parameter::Metallic, BLUE)]
                {
                    // With a factor of 0 the channel does not matter, which can save re-encoding the other's image.
                    if map(role).is_some() || pbr[parameter].x != 0.0 {
                        channels[position] = channel(role, position);
                    }
                }
                (vec![Role::Roughness, Role::Metallic], TexelSource::Channels(channels))
            }
            _ => {
                let mut channels = [ChannelSource::Unused; 4];
                for (position, letter) in "rgba".chars().enumerate() {
                    if channels_read(role).contains(letter) {
                        channels[position] = channel(role, position);
                    }
                }
                (vec![role], TexelSource::Channels(channels))
            }
        };
        let maps: Vec<&TextureBinding> = roles.into_iter().filter_map(map).collect();
        (!maps.is_empty()).then_some(Self { maps, texels })
    }

    fn warn_of_losses(&self, span: &Span, document: &mut Document) {
        let first = self.maps[0];
        let name = &first.name;
        if self.texels.images().into_iter().any(has_float_texels) {
            document.cannot_hold(span.clone(), &format!("a floating-point image, so `{name}` is reduced to 8 bits"));
        }
        if first.sampling.wrap.contains(&Wrap::Border) {
            document.cannot_hold(span.clone(), &format!("a border colour, so `{name}` is clamped to its edge"));
        }
        if let Some(other) = self.maps.iter().find(|map| map.transform != first.transform || map.uv_set != first.uv_set)
        {
            let what =
                format!("different UVs for maps that share an image, so `{}` gets those of `{name}`", other.name);
            document.cannot_hold(span.clone(), &what);
        }
    }
}

/// Returns the letters of the channels that glTF reads from the texture for a role.
fn channels_read(role: Role) -> &'static str {
    match (role, role.row().factor) {
        (Role::Occlusion, _) => "r",
        // These textures also hold a direction or a specular colour, besides the channel that multiplies the factor.
        (Role::Anisotropy | Role::Glossiness, _) => "rgba",
        (_, Factor::Multiplies(_, letters)) => letters,
        _ => "rgba",
    }
}

#[derive(Clone, Copy)]
struct WrittenImage {
    index: Index<json::Image>,
    media_type: &'static str,
}

/// Remembers what has been written, so that equal images, samplers and textures are in the file once.
#[derive(Default)]
pub struct TextureWriter {
    /// This map spares encoding an image again.
    images_by_source: FxHashMap<TexelSourceKey, WrittenImage>,
    /// This map finds the same file where two models have each loaded it.
    images_by_hash: FxHashMap<u128, Index<json::Image>>,
    samplers: FxHashMap<String, Index<Sampler>>,
    textures: FxHashMap<String, Index<json::Texture>>,
}

impl TextureWriter {
    /// Writes a texture, and returns the reference that a material makes to it. Warnings point at `span`.
    pub fn write(&mut self, plan: &TexturePlan, span: &Span, document: &mut Document) -> Info {
        plan.warn_of_losses(span, document);
        let map = plan.maps[0];
        let image = self.write_image(&plan.texels, &map.name, document);

        // A compressed image is drawn with only the mipmaps that its file has.
        let has_mipmaps = map.image.blocks.as_ref().is_none_or(|blocks| blocks.levels.len() > 1);
        let sampler = convert_sampler(Sampling { mipmap: map.sampling.mipmap.filter(|_| has_mipmaps), ..map.sampling });
        let sampler = *self.samplers.entry(json_key(&sampler)).or_insert_with(|| document.root.push(sampler));

        let texture = texture(image, sampler);
        let texture = *self.textures.entry(json_key(&texture)).or_insert_with(|| document.root.push(texture));

        let mut info =
            Info { index: texture, tex_coord: map.uv_set as u32, extensions: None, extras: Default::default() };
        if map.transform != Mat3::IDENTITY {
            info.set_extension(convert_uv_transform(map.transform));
        }
        info
    }

    fn write_image(&mut self, texels: &TexelSource, path: &str, document: &mut Document) -> WrittenImage {
        *self.images_by_source.entry(texels.key()).or_insert_with(|| {
            let ImageFile { media_type, bytes } = texels.to_file();
            let index = *self.images_by_hash.entry(xxh3_128(&bytes)).or_insert_with(|| {
                let view = document.add_view(&bytes, None);
                document.root.push(json::Image {
                    name: path.rsplit(['/', '\\']).next().map(str::to_owned),
                    buffer_view: Some(view),
                    mime_type: Some(json::image::MimeType(media_type.to_owned())),
                    uri: None,
                    extensions: None,
                    extras: Default::default(),
                })
            });
            WrittenImage { index, media_type }
        })
    }
}

/// Plain glTF takes only PNG and JPEG. Each other format has an extension that names the image.
fn texture(image: WrittenImage, sampler: Index<Sampler>) -> json::Texture {
    let mut texture = json::Texture {
        source: no_image(),
        sampler: Some(sampler),
        name: None,
        extensions: None,
        extras: Default::default(),
    };
    match image.media_type {
        "image/webp" => texture.set_extension(WebpImage { source: image.index }),
        "image/ktx2" => texture.set_extension(BasisuImage { source: image.index }),
        _ => texture.source = image.index,
    }
    texture
}

fn convert_sampler(sampling: Sampling) -> Sampler {
    let [wrap_s, wrap_t] = sampling.wrap.map(|wrap| match wrap {
        Wrap::Repeat => WrappingMode::Repeat,
        Wrap::Mirror => WrappingMode::MirroredRepeat,
        Wrap::Clamp | Wrap::Border => WrappingMode::ClampToEdge,
    });
    let mag_filter = match sampling.magnify {
        Filter::Nearest => MagFilter::Nearest,
        Filter::Linear => MagFilter::Linear,
    };
    let min_filter = match (sampling.minify, sampling.mipmap) {
        (Filter::Nearest, None) => MinFilter::Nearest,
        (Filter::Linear, None) => MinFilter::Linear,
        (Filter::Nearest, Some(Filter::Nearest)) => MinFilter::NearestMipmapNearest,
        (Filter::Linear, Some(Filter::Nearest)) => MinFilter::LinearMipmapNearest,
        (Filter::Nearest, Some(Filter::Linear)) => MinFilter::NearestMipmapLinear,
        (Filter::Linear, Some(Filter::Linear)) => MinFilter::LinearMipmapLinear,
    };
    Sampler {
        wrap_s: Valid(wrap_s),
        wrap_t: Valid(wrap_t),
        mag_filter: Some(Valid(mag_filter)),
        min_filter: Some(Valid(min_filter)),
        ..Sampler::default()
    }
}

/// Undoes `UvTransform::matrix`: takes a matrix for UVs with v upwards apart into glTF's terms, with v downwards.
fn convert_uv_transform(matrix: Mat3) -> TextureTransform {
    let flip_v = Mat3::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
    let [u_axis, v_axis, offset] = (flip_v * matrix * flip_v).to_cols_array_2d().map(|[x, y, _]| Vec2::new(x, y));
    // If u is scaled to nothing, the direction of v gives the rotation.
    let direction = u_axis.try_normalize().or((-v_axis.perp()).try_normalize()).unwrap_or(Vec2::X);
    TextureTransform {
        offset: offset.to_array(),
        rotation: -direction.to_angle(),
        scale: [u_axis.dot(direction), v_axis.dot(direction.perp())],
        tex_coord: None,
    }
}
