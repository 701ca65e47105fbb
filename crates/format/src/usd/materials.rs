//! `UsdPreviewSurface` with its textures, and the colours of what has no material.

use std::path::Path;
use std::sync::Arc;

use glam::{Mat3, Vec2, Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::convert::{Converter, Lineage};
use super::stage::{Asset, Data, Prim};
use crate::diagnostic::Reference;
use crate::image::{self, Sampling, Wrap};
use crate::mesh::material::{Alpha, ImageSource, Map, Packing, PbrMaterial, UvTransform};
use crate::mesh::parameters::{Parameter, Role};
use crate::table::extension;

const SURFACES: [&str; 2] = ["UsdPreviewSurface", "ND_UsdPreviewSurface_surfaceshader"];
const MOST_CONNECTIONS: usize = 32;
/// Each with its default, and the map that it can be.
const INPUTS: [(&str, Parameter, f32, Option<Role>); 7] = [
    ("diffuseColor", Parameter::BaseColour, 0.18, Some(Role::BaseColour)),
    ("emissiveColor", Parameter::Emissive, 0.0, Some(Role::Emissive)),
    ("metallic", Parameter::Metallic, 0.0, Some(Role::Metallic)),
    ("roughness", Parameter::Roughness, 0.5, Some(Role::Roughness)),
    ("clearcoat", Parameter::Clearcoat, 0.0, Some(Role::Clearcoat)),
    ("clearcoatRoughness", Parameter::ClearcoatRoughness, 0.01, Some(Role::ClearcoatRoughness)),
    ("ior", Parameter::Ior, 1.5, None),
];

/// The primvars that a material takes from a mesh.
#[derive(Clone, Default)]
pub struct Reads<'a> {
    pub uvs: Vec<&'a str>,
    pub colour: Option<&'a str>,
    pub opacity: Option<&'a str>,
}

#[derive(Default)]
pub struct Materials<'a> {
    /// By path; `None` for one that we can make nothing of.
    bound: FxHashMap<&'a str, Option<(usize, Reads<'a>)>>,
    /// For display colours: opaque, and blended.
    plain: [Option<usize>; 2],
    /// Each a material, one of its maps, and the entry of a package that is to be its image.
    embedded: Vec<(usize, Role, usize)>,
}

/// Where an input leads.
enum Source<'a> {
    Value(&'a Data),
    /// With the name of its output.
    Shader(&'a Prim, &'a str),
}

/// A material while it is read.
struct Draft<'a> {
    surface: &'a Prim,
    material: PbrMaterial,
    reads: Reads<'a>,
}

fn id(shader: &Prim) -> &str {
    shader.word("info:id").unwrap_or("without an id")
}

impl<'a> Converter<'a> {
    pub fn material(&mut self, path: Option<&'a str>, lineage: &Lineage<'a, '_>) -> (usize, Reads<'a>) {
        if let Some(path) = path.filter(|path| !self.materials.bound.contains_key(path)) {
            let read = self.read_material(path);
            self.materials.bound.insert(path, read);
        }
        if let Some(bound) = path.and_then(|path| self.materials.bound[path].clone()) {
            return bound;
        }
        let opacities = lineage.primvar("displayOpacity").and_then(|(_, own)| own.value.as_ref());
        let blends = opacities.is_some_and(|all| all.doubles().iter().any(|opacity| *opacity < 1.0));
        let number = *self.materials.plain[usize::from(blends)].get_or_insert_with(|| {
            self.mesh
                .materials
                .push(PbrMaterial { alpha: if blends { Alpha::Blend } else { Alpha::Opaque }, ..PbrMaterial::plain() });
            self.mesh.materials.len() - 1
        });
        (number, Reads { uvs: Vec::new(), colour: Some("displayColor"), opacity: blends.then_some("displayOpacity") })
    }

    /// Through the inputs and outputs of materials and node graphs.
    fn follow(&self, mut prim: &'a Prim, name: &str) -> Option<Source<'a>> {
        let (mut attribute, mut value) = (prim.attributes.get(name)?, None);
        for _ in 0..MOST_CONNECTIONS {
            value = attribute.value.as_ref().or(value);
            let Some((other, name)) =
                attribute.connection.as_ref().and_then(|(path, name)| Some((self.prim(path)?, name)))
            else {
                break;
            };
            prim = other;
            match (name.strip_prefix("outputs:"), prim.attributes.get(name)) {
                (Some(output), _) if prim.kind == "Shader" => return Some(Source::Shader(prim, output)),
                (_, Some(next)) => attribute = next,
                (_, None) => break,
            }
        }
        value.map(Source::Value)
    }

    fn constant(&self, shader: &'a Prim, input: &str) -> Option<&'a Data> {
        if let Source::Value(value) = self.follow(shader, &format!("inputs:{input}"))? { Some(value) } else { None }
    }

    /// One number stands for all four.
    fn numbers(&self, shader: &'a Prim, input: &str) -> Option<Vec4> {
        let value = self.constant(shader, input)?;
        let numbers: Vec4 = *value.vectors().first()?;
        Some(if value.width() == 1 { Vec4::splat(numbers.x) } else { numbers }).filter(|numbers| numbers.is_finite())
    }

    fn word(&self, shader: &'a Prim, input: &str) -> Option<&'a str> {
        if let Data::Words(words) = self.constant(shader, input)? { words.first().map(String::as_str) } else { None }
    }

    fn read_material(&mut self, path: &str) -> Option<(usize, Reads<'a>)> {
        let Some(prim) = self.prim(path) else {
            self.report.warn(format!("the material `{path}` is not on the stage"));
            return None;
        };
        let outputs = prim.attributes.keys().filter(|name| name.starts_with("outputs:") && name.ends_with(":surface"));
        let shaders = outputs.filter_map(|name| {
            if let Source::Shader(shader, _) = self.follow(prim, name)? { Some(shader) } else { None }
        });
        let surface =
            shaders.min_by_key(|shader| SURFACES.iter().position(|known| *known == id(shader)).unwrap_or(usize::MAX));
        let Some(surface) = surface.filter(|surface| SURFACES.contains(&id(surface))) else {
            self.skip(
                if surface.is_some() { "shader" } else { "material without a surface" },
                surface.map_or(prim.name(), id),
            );
            return None;
        };
        let material = PbrMaterial { name: prim.name().to_owned(), colourless: false, ..PbrMaterial::plain() };
        let mut draft = Draft { surface, material, reads: Reads::default() };
        self.read_surface(&mut draft);
        self.mesh.materials.push(draft.material);
        Some((self.mesh.materials.len() - 1, draft.reads))
    }

    fn read_surface(&mut self, draft: &mut Draft<'a>) {
        let set = |draft: &mut Draft, parameter: Parameter, value: Vec4| {
            let size = parameter.size().min(3);
            draft.material[parameter].as_mut()[..size].copy_from_slice(&value.to_array()[..size]);
        };
        for (input, parameter, usual, role) in INPUTS {
            let value = self.input(draft, input, role).unwrap_or(Vec4::splat(usual));
            set(draft, parameter, value);
        }
        // With an index of refraction of 0, the specular colour is what is reflected head on.
        if self.numbers(draft.surface, "useSpecularWorkflow").is_some_and(|flag| flag.x == 1.0) {
            let colour = self.input(draft, "specularColor", Some(Role::SpecularColour)).unwrap_or_default();
            for (parameter, value) in
                [(Parameter::SpecularColour, colour), (Parameter::Ior, Vec4::ZERO), (Parameter::Metallic, Vec4::ZERO)]
            {
                set(draft, parameter, value);
            }
        }
        // A scale of 2 only undoes what brought the normals into the range of an image, and some files leave it out.
        let scale = self.input(draft, "normal", Some(Role::Normal)).filter(|scale| scale.x != 1.0);
        if let Some(scale) = scale.filter(|_| draft.material.map(Role::Normal).is_some()) {
            draft.material[Parameter::NormalScale].x = scale.x / 2.0;
        }
        self.input(draft, "occlusion", Some(Role::Occlusion));
        self.input(draft, "displacement", None);

        let opacity = self.input(draft, "opacity", Some(Role::Opacity)).map_or(1.0, |opacity| opacity.x);
        let threshold = self.numbers(draft.surface, "opacityThreshold").map_or(0.0, |threshold| threshold.x);
        let material = &mut draft.material;
        material[Parameter::BaseColour].w = opacity;
        if threshold > 0.0 {
            (material.alpha, material[Parameter::AlphaCutoff].x) = (Alpha::Mask, threshold);
        } else if opacity < 1.0 || material.map(Role::Opacity).is_some() || draft.reads.opacity.is_some() {
            material.alpha = Alpha::Blend;
        }
    }

    /// Its value, or the factor for the map or primvar that it becomes.
    fn input(&mut self, draft: &mut Draft<'a>, name: &str, role: Option<Role>) -> Option<Vec4> {
        let Source::Shader(shader, output) = self.follow(draft.surface, &format!("inputs:{name}"))? else {
            return self.numbers(draft.surface, name);
        };
        let (kind, primvar) = (id(shader).trim_start_matches("ND_"), self.word(shader, "varname"));
        match role {
            Some(role) if kind.starts_with("UsdUVTexture") => return self.texture(draft, shader, role, output),
            Some(Role::BaseColour) if kind.starts_with("UsdPrimvarReader") => draft.reads.colour = primvar,
            Some(Role::Opacity) if kind.starts_with("UsdPrimvarReader") => draft.reads.opacity = primvar,
            _ => {
                self.skip(&format!("`{}` as the input", id(shader)), name);
                return None;
            }
        }
        Some(Vec4::ONE)
    }

    fn texture(&mut self, draft: &mut Draft<'a>, shader: &'a Prim, role: Role, output: &str) -> Option<Vec4> {
        let channel = ["r", "g", "b", "a"].iter().position(|name| *name == output);
        let of_output = |numbers: Vec4| channel.map_or(numbers, |channel| Vec4::splat(numbers[channel]));
        let Some(Data::Asset(asset)) = self.constant(shader, "file") else {
            return self.numbers(shader, "fallback").map(of_output);
        };
        if role != Role::Normal
            && self.numbers(shader, "bias").is_some_and(|bias| of_output(bias).truncate() != Vec3::ZERO)
        {
            self.skip("bias of the texture", shader.name());
        }
        let image = match asset {
            Asset::Entry(entry) => {
                self.materials.embedded.push((self.mesh.materials.len(), role, *entry));
                ImageSource::Embedded(Arc::new(image::Image::solid([255; 4], 1)))
            }
            Asset::File(link) => {
                if link.name.contains("<UDIM>") {
                    self.skip("UDIM tile past the first of", &link.name);
                }
                ImageSource::File(Reference {
                    name: super::references::file_name_in(&link.name),
                    span: self.packages.span_of(link),
                })
            }
        };
        let wrap = ["wrapS", "wrapT"].map(|input| match self.word(shader, input) {
            Some("clamp") => Wrap::Clamp,
            Some("mirror") => Wrap::Mirror,
            Some("black") => Wrap::Border,
            _ => Wrap::Repeat,
        });
        let (primvar, transform) = self.coordinates(shader);
        if !draft.reads.uvs.contains(&primvar) && draft.reads.uvs.len() < 2 {
            draft.reads.uvs.push(primvar);
        }
        let uv_set = draft.reads.uvs.iter().position(|name| *name == primvar).unwrap_or(0);
        let scale = self.numbers(shader, "scale").unwrap_or(Vec4::ONE);
        let is_green_down = role == Role::Normal && scale.x * scale.y < 0.0;
        let packing = channel.map_or(if is_green_down { Packing::GreenDown } else { Packing::Usual }, Packing::Channel);
        let sampling = Sampling { wrap, ..Sampling::default() };
        draft.material.maps.push(Map { sampling, uv_set, packing, transform, ..Map::new(role, image) });
        Some(of_output(scale))
    }

    /// The primvar that a texture is laid out by, and what is done to that.
    fn coordinates(&self, texture: &'a Prim) -> (&'a str, UvTransform) {
        let (mut source, mut transform) = (self.follow(texture, "inputs:st"), UvTransform::NONE);
        if let Some(Source::Shader(shader, _)) = source
            && id(shader).ends_with("UsdTransform2d")
        {
            let pair =
                |input, usual| self.numbers(shader, input).map_or(usual, |numbers| numbers.truncate().truncate());
            let (scale, rotation) = (pair("scale", Vec2::ONE), pair("rotation", Vec2::ZERO).x.to_radians());
            // The same turn and scale with v downwards start from the other corner.
            let corner = Mat3::from_scale_angle_translation(scale, rotation, pair("translation", Vec2::ZERO))
                .transform_point2(Vec2::Y);
            transform = UvTransform { offset: corner.with_y(1.0 - corner.y), rotation, scale };
            source = self.follow(shader, "inputs:in");
        }
        let Some(Source::Shader(reader, _)) = source else { return ("st", transform) };
        (self.word(reader, "varname").unwrap_or("st"), transform)
    }

    /// Decodes the images that are in packages, side by side.
    pub fn finish_materials(&mut self) {
        let (uses, packages) = (std::mem::take(&mut self.materials.embedded), self.packages);
        let keys = FxHashSet::from_iter(uses.iter().map(|(_, role, entry)| (*entry, role.row().encoding)));
        let decode = |(entry, encoding)| {
            let (name, bytes) = packages.entry(entry);
            let decoded =
                image::decode(bytes, ::image::ImageFormat::from_extension(extension(Path::new(name))), encoding);
            (
                (entry, encoding),
                decoded.map(Arc::new).map_err(|cause| format!("the embedded `{name}` is left out: {cause}")),
            )
        };
        let images: FxHashMap<_, _> = Vec::from_iter(keys).into_par_iter().map(decode).collect();
        for (material, role, entry) in uses {
            let maps = &mut self.mesh.materials[material].maps;
            let at = maps.iter().position(|map| map.role == role).expect("it was added with its map");
            match &images[&(entry, role.row().encoding)] {
                Ok(image) => maps[at].image = ImageSource::Embedded(image.clone()),
                Err(message) => {
                    self.report.warn(message);
                    maps.remove(at);
                }
            }
        }
    }
}
