//! Textures. An image goes in as its file had it, unless glTF wants its channels otherwise or cannot hold its format.

use std::io::Cursor;

use glam::{Mat3, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Writer;
use super::document::slot;
use hotset_format::image::{Encoding, Filter, Image, Sampling, Texels, Wrap, linear_to_srgb};
use hotset_format::mesh::material::{Packing, PbrMaterial};
use hotset_format::mesh::parameters::{Factor, Parameter, Role};
use hotset_scene::model::{Material, TextureBinding};

#[derive(Default)]
pub struct Images {
    /// Each with its media type.
    by_recipe: FxHashMap<String, (usize, &'static str)>,
    by_content: FxHashMap<u128, usize>,
    /// Samplers and textures, by their text.
    shared: FxHashMap<String, usize>,
}

/// What one channel of an image is to hold.
#[derive(Clone, Copy)]
enum Fill<'a> {
    Anything,
    White,
    /// That channel of that image.
    From(&'a Image, usize),
}

impl<'a> Fill<'a> {
    fn source(self) -> Option<(&'a Image, usize)> {
        if let Self::From(image, channel) = self { Some((image, channel)) } else { None }
    }
}

/// What one of glTF's images is made of.
enum Recipe<'a> {
    Channels([Fill<'a>; 4]),
    /// A normal map of its own, with green times this.
    Normals(&'a Image, f32),
    /// A normal map from a height map.
    Slopes(&'a Image),
}

/// As it is stored, so not made linear.
fn texel(image: &Image, [x, y]: [isize; 2]) -> Vec4 {
    let [width, height] = image.size().map(|side| side as isize);
    let value = image.levels[0].texel((y.rem_euclid(height) * width + x.rem_euclid(width)) as usize, Encoding::Data);
    let is_linear = matches!(image.levels[0].texels, Texels::F32(_)) && image.encoding == Encoding::Srgb;
    if is_linear { linear_to_srgb(value.truncate()).extend(value.w) } else { value }
}

fn bilinear(image: &Image, uv: Vec2) -> Vec4 {
    let span = uv * Vec2::from(image.size().map(|side| side as f32)) - 0.5;
    let (corner, share) = (span.floor(), span - span.floor());
    let at = |right: isize, up: isize| texel(image, [corner.x as isize + right, corner.y as isize + up]);
    at(0, 0).lerp(at(1, 0), share.x).lerp(at(0, 1).lerp(at(1, 1), share.x), share.y)
}

impl<'a> Recipe<'a> {
    fn images(&self) -> Vec<&'a Image> {
        match self {
            Self::Channels(sources) => {
                sources.iter().filter_map(|fill| fill.source()).map(|(image, _)| image).collect()
            }
            Self::Normals(image, _) | Self::Slopes(image) => vec![image],
        }
    }

    fn key(&self) -> String {
        let how = match self {
            Self::Channels(sources) => format!(
                "{:?}",
                sources.map(|fill| (matches!(fill, Fill::White), fill.source().map(|(_, channel)| channel)))
            ),
            Self::Normals(_, green) => green.to_string(),
            Self::Slopes(_) => String::new(),
        };
        format!("{how}{:?}", Vec::from_iter(self.images().into_iter().map(std::ptr::from_ref)))
    }

    /// The file of its one image, if that is right as it is.
    fn original(&self) -> Option<&'a (&'static str, Vec<u8>)> {
        let first = self.images()[0];
        let is_in_place = |(at, fill): (usize, &Fill)| match fill {
            Fill::Anything => true,
            Fill::White => false,
            Fill::From(image, channel) => *channel == at && image.original == first.original,
        };
        let is_right = match self {
            Self::Channels(sources) => sources.iter().enumerate().all(is_in_place),
            Self::Normals(_, green) => *green > 0.0,
            Self::Slopes(_) => false,
        };
        first.original.as_ref().filter(|_| is_right)
    }

    fn colour(&self, [x, y]: [isize; 2], uv: Vec2, size: [usize; 2]) -> Vec4 {
        let encoded = |normal: Vec3| (normal * 0.5 + 0.5).extend(1.0);
        match *self {
            Self::Channels(sources) => {
                let read =
                    |image: &Image| if image.size() == size { texel(image, [x, y]) } else { bilinear(image, uv) };
                sources.map(|fill| fill.source().map_or(1.0, |(image, channel)| read(image)[channel])).into()
            }
            Self::Normals(image, green) => {
                let tilt = (texel(image, [x, y]).truncate() * 2.0 - 1.0) * Vec3::new(1.0, green, 1.0);
                encoded(if tilt.z == -1.0 {
                    tilt.with_z((1.0 - tilt.truncate().length_squared()).max(0.0).sqrt())
                } else {
                    tilt
                })
            }
            // As `hotset/material.glsl` has it.
            Self::Slopes(image) => {
                let fall = |right, up| texel(image, [x - right, y - up]).x - texel(image, [x + right, y + up]).x;
                encoded(Vec3::new(2.0 * fall(1, 0), 2.0 * fall(0, 1), 1.0).normalize())
            }
        }
    }

    fn png(&self) -> Vec<u8> {
        let size @ [width, height] =
            [0, 1].map(|axis| self.images().iter().map(|image| image.size()[axis]).max().unwrap_or(1));
        let texels = (0..width * height).into_par_iter().flat_map_iter(|index| {
            let [x, y] = [index % width, height - 1 - index / width];
            let uv = (Vec2::new(x as f32, y as f32) + 0.5) / Vec2::new(width as f32, height as f32);
            (self.colour([x as isize, y as isize], uv, size) * 255.0 + 0.5).to_array().map(|code| code as u8)
        });
        let picture =
            image::RgbaImage::from_raw(width as u32, height as u32, texels.collect()).expect("it has that size");
        let mut bytes = Cursor::new(Vec::new());
        picture.write_to(&mut bytes, image::ImageFormat::Png).expect("memory can be written to");
        bytes.into_inner()
    }
}

/// The maps that go into glTF's image for a role. The first says how it is laid on the mesh.
fn recipe<'a>(material: &'a Material, pbr: &PbrMaterial, role: Role) -> Option<(Vec<&'a TextureBinding>, Recipe<'a>)> {
    let map = |role| material.texture_for(role).filter(|map| map.target.is_none());
    let channel = |role, at: usize| map(role).map_or(Fill::White, |map| Fill::From(&map.image, map.channels(role)[at]));
    let (roles, recipe) = match role {
        Role::Normal if map(Role::Normal).is_none() => (vec![Role::Bump], Recipe::Slopes(&map(Role::Bump)?.image)),
        Role::Normal | Role::ClearcoatNormal => (
            vec![role],
            Recipe::Normals(&map(role)?.image, if map(role)?.packing == Packing::GreenDown { -1.0 } else { 1.0 }),
        ),
        Role::BaseColour if map(Role::Opacity).is_some() => (
            vec![role, Role::Opacity],
            Recipe::Channels([channel(role, 0), channel(role, 1), channel(role, 2), channel(Role::Opacity, 3)]),
        ),
        Role::Roughness | Role::Metallic => {
            let under = |parameter: Parameter, role, at| {
                if pbr[parameter].x == 0.0 && map(role).is_none() { Fill::Anything } else { channel(role, at) }
            };
            let (green, blue) =
                (under(Parameter::Roughness, Role::Roughness, 1), under(Parameter::Metallic, Role::Metallic, 2));
            let sources = [Fill::Anything, green, blue, Fill::Anything];
            (vec![Role::Roughness, Role::Metallic], Recipe::Channels(sources))
        }
        _ => {
            let letters = match role.row().factor {
                Factor::Multiplies(_, letters) if !matches!(role, Role::Anisotropy | Role::Glossiness) => letters,
                _ if role == Role::Occlusion => "r",
                _ => "rgba",
            };
            let read =
                |at: usize| if letters.contains(['r', 'g', 'b', 'a'][at]) { channel(role, at) } else { Fill::Anything };
            (vec![role], Recipe::Channels([0, 1, 2, 3].map(read)))
        }
    };
    let maps = Vec::from_iter(roles.into_iter().filter_map(map));
    (!maps.is_empty()).then_some((maps, recipe))
}

fn sampler(Sampling { wrap, magnify, minify, mipmap }: Sampling) -> Value {
    let [wrap_s, wrap_t] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => 10497,
        Wrap::Mirror => 33648,
        Wrap::Clamp | Wrap::Border => 33071,
    });
    let is_linear = |filter| u32::from(filter == Filter::Linear);
    let minify = mipmap.map_or(9728, |between| 9984 + 2 * is_linear(between)) + is_linear(minify);
    json!({"wrapS": wrap_s, "wrapT": wrap_t, "magFilter": 9728 + is_linear(magnify), "minFilter": minify})
}

/// The opposite of `UvTransform::matrix`.
fn uv_transform(matrix: Mat3) -> Value {
    let flip = Mat3::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
    let [across, down, offset] = (flip * matrix * flip).to_cols_array_2d().map(|[x, y, _]| Vec2::new(x, y));
    let way = across.try_normalize().or((-down.perp()).try_normalize()).unwrap_or(Vec2::X);
    json!({"offset": offset.to_array(), "rotation": -way.to_angle(), "scale": [across.dot(way), down.dot(way.perp())]})
}

impl Writer<'_> {
    /// With the set of UVs that it reads.
    pub fn texture_info(&mut self, material: &Material, pbr: &PbrMaterial, role: Role) -> Option<(Value, usize)> {
        let (maps, recipe) = recipe(material, pbr, role)?;
        let (first, span) = (maps[0], self.span_of(material));
        let has_floats = recipe.images().iter().any(|image| matches!(image.levels[0].texels, Texels::F32(_)));
        for (is_so, what) in [
            (has_floats, "an image of floats, so it has 8 bits for"),
            (first.sampling.wrap.contains(&Wrap::Border), "a border around a texture, so the edge stands in for"),
            (
                maps.iter().any(|map| (map.transform, map.uv_set) != (first.transform, first.uv_set)),
                "two layouts in one image, so both have that of",
            ),
        ] {
            if is_so {
                self.leave_out(span.clone(), &format!("{what} `{}`", first.name));
            }
        }
        let (image, media_type) = self.image(&recipe, &first.name);
        let has_mips = first.image.blocks.as_ref().is_none_or(|blocks| blocks.levels.len() > 1);
        let sampling = Sampling { mipmap: first.sampling.mipmap.filter(|_| has_mips), ..first.sampling };
        let mut texture = json!({"sampler": self.shared("/samplers", sampler(sampling))});
        let source = match media_type {
            "image/webp" => "/extensions/EXT_texture_webp/source",
            "image/ktx2" => "/extensions/KHR_texture_basisu/source",
            _ => "/source",
        };
        *slot(&mut texture, source) = image.into();
        let mut info = json!({"index": self.shared("/textures", texture), "texCoord": first.uv_set});
        if first.transform != Mat3::IDENTITY {
            *slot(&mut info, "/extensions/KHR_texture_transform") = uv_transform(first.transform);
        }
        Some((info, first.uv_set))
    }

    fn shared(&mut self, list: &'static str, value: Value) -> usize {
        *self.images.shared.entry(value.to_string()).or_insert_with(|| self.document.add(list, value))
    }

    fn image(&mut self, recipe: &Recipe, name: &str) -> (usize, &'static str) {
        *self.images.by_recipe.entry(recipe.key()).or_insert_with(|| {
            let (media_type, bytes) = recipe.original().cloned().unwrap_or_else(|| ("image/png", recipe.png()));
            let number = self.images.by_content.entry(xxhash_rust::xxh3::xxh3_128(&bytes)).or_insert_with(|| {
                let (view, name) = (self.document.add_view(&bytes, None), name.rsplit(['/', '\\']).next());
                self.document.add("/images", json!({"name": name, "bufferView": view, "mimeType": media_type}))
            });
            (*number, media_type)
        })
    }
}
