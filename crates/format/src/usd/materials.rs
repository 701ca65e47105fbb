//! Converts `UsdPreviewSurface` materials with their textures, and makes materials for the meshes that bind none.

use std::path::Path;
use std::sync::Arc;

use glam::{Mat3, Vec2, Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::output::Output;
use super::package::{PackageEntry, Packages};
use super::primvar::Primvar;
use super::references;
use super::shading_network::{self, Shader, Source};
use super::stage::{Asset, Data, Prim};
use super::traversal::{PlacedPrim, PrimIndex};
use crate::diagnostic::Reference;
use crate::image::{self, Encoding, Image, Sampling, Wrap};
use crate::mesh::material::{Alpha, ImageSource, Map, Packing, PbrMaterial, UvTransform};
use crate::mesh::parameters::{Parameter, Role};
use crate::table::extension;

/// The surface shaders that can be read, with the preferred one first. The second is MaterialX's copy of the first.
const SURFACE_IDS: [&str; 2] = ["UsdPreviewSurface", "ND_UsdPreviewSurface_surfaceshader"];
const MAX_UV_SETS: usize = 2;

/// An input of `UsdPreviewSurface` that maps directly onto one of our parameters.
struct SurfaceInput {
    name: &'static str,
    parameter: Parameter,
    default: f32,
    /// The map that a texture on this input becomes.
    role: Option<Role>,
}

#[rustfmt::skip]
const SURFACE_INPUTS: [SurfaceInput; 7] = [
    SurfaceInput { name: "diffuseColor", parameter: Parameter::BaseColour, default: 0.18, role: Some(Role::BaseColour) },
    SurfaceInput { name: "emissiveColor", parameter: Parameter::Emissive, default: 0.0, role: Some(Role::Emissive) },
    SurfaceInput { name: "metallic", parameter: Parameter::Metallic, default: 0.0, role: Some(Role::Metallic) },
    SurfaceInput { name: "roughness", parameter: Parameter::Roughness, default: 0.5, role: Some(Role::Roughness) },
    SurfaceInput { name: "clearcoat", parameter: Parameter::Clearcoat, default: 0.0, role: Some(Role::Clearcoat) },
    SurfaceInput { name: "clearcoatRoughness", parameter: Parameter::ClearcoatRoughness, default: 0.01,
        role: Some(Role::ClearcoatRoughness) },
    SurfaceInput { name: "ior", parameter: Parameter::Ior, default: 1.5, role: None },
];

/// The names of the primvars that a material reads from a mesh.
#[derive(Clone, Default)]
pub struct PrimvarNames<'a> {
    /// The name for each UV set.
    pub uvs: Vec<&'a str>,
    pub colour: Option<&'a str>,
    pub opacity: Option<&'a str>,
}

#[derive(Clone)]
pub struct BoundMaterial<'a> {
    /// The index into `Mesh::materials`.
    pub index: usize,
    pub primvars: PrimvarNames<'a>,
}

/// A map whose image is inside a package, and has not been decoded yet.
struct EmbeddedMap {
    material: usize,
    role: Role,
    entry: usize,
}

impl EmbeddedMap {
    fn image_key(&self) -> (usize, Encoding) {
        (self.entry, self.role.row().encoding)
    }
}

/// The materials of a stage. Each is read when a mesh first binds it.
pub struct Materials<'a> {
    prims: &'a PrimIndex<'a>,
    packages: &'a Packages,
    /// `None` is a material that could not be read.
    by_path: FxHashMap<&'a str, Option<BoundMaterial<'a>>>,
    opaque_fallback: Option<usize>,
    blended_fallback: Option<usize>,
    embedded_maps: Vec<EmbeddedMap>,
}

impl<'a> Materials<'a> {
    pub fn new(prims: &'a PrimIndex<'a>, packages: &'a Packages) -> Self {
        Self {
            prims,
            packages,
            by_path: FxHashMap::default(),
            opaque_fallback: None,
            blended_fallback: None,
            embedded_maps: Vec::new(),
        }
    }

    /// Returns the material at `path`. If there is none that can be read, returns one that shows the display colours.
    pub fn find_or_read(
        &mut self,
        path: Option<&'a str>,
        placed: &PlacedPrim<'a, '_>,
        output: &mut Output,
    ) -> BoundMaterial<'a> {
        if let Some(path) = path {
            if !self.by_path.contains_key(path) {
                let material = self.read(path, output);
                self.by_path.insert(path, material);
            }
            if let Some(material) = &self.by_path[path] {
                return material.clone();
            }
        }
        self.fallback(placed, output)
    }

    fn fallback(&mut self, placed: &PlacedPrim<'a, '_>, output: &mut Output) -> BoundMaterial<'a> {
        let opacities = Primvar::find(placed, "displayOpacity").map_or(Vec::new(), |primvar| primvar.doubles());
        let is_blended = opacities.iter().any(|opacity| *opacity < 1.0);
        let cached = if is_blended { &mut self.blended_fallback } else { &mut self.opaque_fallback };
        let index = *cached.get_or_insert_with(|| {
            let alpha = if is_blended { Alpha::Blend } else { Alpha::Opaque };
            output.mesh.materials.push(PbrMaterial { alpha, ..PbrMaterial::plain() });
            output.mesh.materials.len() - 1
        });
        let opacity = is_blended.then_some("displayOpacity");
        BoundMaterial { index, primvars: PrimvarNames { uvs: Vec::new(), colour: Some("displayColor"), opacity } }
    }

    fn read(&mut self, path: &str, output: &mut Output) -> Option<BoundMaterial<'a>> {
        let Some(prim) = self.prims.get(path) else {
            output.report.warn(format!("a mesh is bound to the material `{path}`, but there is no such prim"));
            return None;
        };
        let Some(surface) = self.best_surface(prim) else {
            output.unsupported("material without a surface", prim.name());
            return None;
        };
        if !SURFACE_IDS.contains(&surface.id()) {
            output.unsupported("shader", surface.id());
            return None;
        }
        let index = output.mesh.materials.len();
        let mut reader = SurfaceReader {
            surface,
            index,
            material: PbrMaterial { name: prim.name().to_owned(), colourless: false, ..PbrMaterial::plain() },
            primvars: PrimvarNames::default(),
            packages: self.packages,
            embedded_maps: &mut self.embedded_maps,
            output,
        };
        reader.read_all_inputs();
        let SurfaceReader { material, primvars, .. } = reader;
        output.mesh.materials.push(material);
        Some(BoundMaterial { index, primvars })
    }

    /// A material can have a surface for each renderer, as in `outputs:mtlx:surface`. This prefers one that can be read.
    fn best_surface(&self, material: &'a Prim) -> Option<Shader<'a>> {
        let mut surfaces = Vec::new();
        for name in material.attributes.keys() {
            if name.starts_with("outputs:")
                && name.ends_with(":surface")
                && let Some(Source::Shader { shader, .. }) = shading_network::follow(self.prims, material, name)
            {
                surfaces.push(shader);
            }
        }
        let rank = |surface: &Shader| SURFACE_IDS.iter().position(|id| *id == surface.id()).unwrap_or(usize::MAX);
        surfaces.into_iter().min_by_key(rank)
    }

    /// Decodes the images that are inside packages, in parallel, and puts them in place of their placeholders.
    pub fn decode_embedded_images(self, output: &mut Output) {
        let packages = self.packages;
        let keys: FxHashSet<_> = self.embedded_maps.iter().map(EmbeddedMap::image_key).collect();
        let images: FxHashMap<_, _> = keys
            .into_par_iter()
            .map(|(entry, encoding)| ((entry, encoding), decode_entry(packages, entry, encoding)))
            .collect();
        for embedded in &self.embedded_maps {
            let maps = &mut output.mesh.materials[embedded.material].maps;
            let position = maps.iter().position(|map| map.role == embedded.role).expect("the map has a placeholder");
            match &images[&embedded.image_key()] {
                Ok(image) => maps[position].image = ImageSource::Embedded(Arc::clone(image)),
                Err(message) => {
                    output.report.warn(message);
                    maps.remove(position);
                }
            }
        }
    }
}

fn decode_entry(packages: &Packages, entry: usize, encoding: Encoding) -> Result<Arc<Image>, String> {
    let PackageEntry { name, bytes } = packages.entry(entry);
    let format = ::image::ImageFormat::from_extension(extension(Path::new(name)));
    match image::decode(bytes, format, encoding) {
        Ok(image) => Ok(Arc::new(image)),
        Err(cause) => Err(format!("the embedded image `{name}` is left out: {cause}")),
    }
}

/// Reads one `UsdPreviewSurface` into a material.
struct SurfaceReader<'a, 'b, 'report> {
    surface: Shader<'a>,
    /// The index that the material will have in `Mesh::materials`.
    index: usize,
    material: PbrMaterial,
    primvars: PrimvarNames<'a>,
    packages: &'a Packages,
    embedded_maps: &'b mut Vec<EmbeddedMap>,
    output: &'b mut Output<'report>,
}

impl<'a> SurfaceReader<'a, '_, '_> {
    fn read_all_inputs(&mut self) {
        for SurfaceInput { name, parameter, default, role } in SURFACE_INPUTS {
            let value = self.read_input(name, role).unwrap_or(Vec4::splat(default));
            self.set(parameter, value);
        }
        if self.surface.vector("useSpecularWorkflow").is_some_and(|flag| flag.x == 1.0) {
            let colour = self.read_input("specularColor", Some(Role::SpecularColour)).unwrap_or(Vec4::ZERO);
            self.set(Parameter::SpecularColour, colour);
            // With an index of refraction of 0, our material reflects exactly the specular colour head on.
            self.set(Parameter::Ior, Vec4::ZERO);
            self.set(Parameter::Metallic, Vec4::ZERO);
        }
        self.read_normal();
        self.read_input("occlusion", Some(Role::Occlusion));
        // Displacement is read only to warn if a shader drives it.
        self.read_input("displacement", None);
        self.read_opacity();
    }

    /// Sets a scalar or an RGB colour, and leaves the alpha as it is.
    fn set(&mut self, parameter: Parameter, value: Vec4) {
        for component in 0..parameter.size().min(3) {
            self.material[parameter][component] = value[component];
        }
    }

    /// A normal map at full strength has a scale of 2, which with a bias of -1 brings its texels to the range -1 to 1.
    /// Some files leave the scale at 1 and mean the same.
    fn read_normal(&mut self) {
        if let Some(scale) = self.read_input("normal", Some(Role::Normal))
            && scale.x != 1.0
            && self.material.map(Role::Normal).is_some()
        {
            self.material[Parameter::NormalScale].x = scale.x / 2.0;
        }
    }

    fn read_opacity(&mut self) {
        let opacity = self.read_input("opacity", Some(Role::Opacity)).map_or(1.0, |opacity| opacity.x);
        let threshold = self.surface.vector("opacityThreshold").map_or(0.0, |threshold| threshold.x);
        self.material[Parameter::BaseColour].w = opacity;
        if threshold > 0.0 {
            self.material.alpha = Alpha::Mask;
            self.material[Parameter::AlphaCutoff].x = threshold;
        } else if opacity < 1.0 || self.material.map(Role::Opacity).is_some() || self.primvars.opacity.is_some() {
            self.material.alpha = Alpha::Blend;
        }
    }

    /// Returns an input's constant value. If a texture or a primvar drives it, adds that, and returns its factor.
    fn read_input(&mut self, name: &str, role: Option<Role>) -> Option<Vec4> {
        let Source::Shader { shader, output } = self.surface.source(name)? else { return self.surface.vector(name) };
        // MaterialX has the same shaders with a prefix.
        let id = shader.id().trim_start_matches("ND_");
        let is_primvar_reader = id.starts_with("UsdPrimvarReader");
        match role {
            Some(role) if id.starts_with("UsdUVTexture") => self.read_texture(shader, output, role),
            Some(Role::BaseColour) if is_primvar_reader => {
                self.primvars.colour = shader.token("varname");
                Some(Vec4::ONE)
            }
            Some(Role::Opacity) if is_primvar_reader => {
                self.primvars.opacity = shader.token("varname");
                Some(Vec4::ONE)
            }
            _ => {
                self.output.unsupported(&format!("`{}` as the input", shader.id()), name);
                None
            }
        }
    }

    /// Adds the map for one output of a `UsdUVTexture`, and returns the factor that multiplies it.
    fn read_texture(&mut self, texture: Shader<'a>, output: &str, role: Role) -> Option<Vec4> {
        let channel = ["r", "g", "b", "a"].iter().position(|name| *name == output);
        let select_channel = |vector: Vec4| channel.map_or(vector, |channel| Vec4::splat(vector[channel]));
        let Some(Data::Asset(asset)) = texture.constant("file") else {
            return texture.vector("fallback").map(select_channel);
        };
        let has_bias = texture.vector("bias").is_some_and(|bias| select_channel(bias).xyz() != Vec3::ZERO);
        if has_bias && role != Role::Normal {
            self.output.unsupported("bias of the texture", texture.name());
        }
        let image = self.image_source(asset, role);
        let wrap = ["wrapS", "wrapT"].map(|input| match texture.token(input) {
            Some("clamp") => Wrap::Clamp,
            Some("mirror") => Wrap::Mirror,
            Some("black") => Wrap::Border,
            _ => Wrap::Repeat,
        });
        let (primvar, transform) = texture_coordinates(texture);
        let uv_set = self.uv_set_for(primvar);
        let scale = texture.vector("scale").unwrap_or(Vec4::ONE);
        let packing = match channel {
            Some(channel) => Packing::Channel(channel),
            None if role == Role::Normal && scale.x * scale.y < 0.0 => Packing::GreenDown,
            None => Packing::Usual,
        };
        let sampling = Sampling { wrap, ..Sampling::default() };
        self.material.maps.push(Map { sampling, uv_set, packing, transform, ..Map::new(role, image) });
        Some(select_channel(scale))
    }

    /// An image inside a package gets a placeholder, until `Materials::decode_embedded_images` replaces it.
    fn image_source(&mut self, asset: &Asset, role: Role) -> ImageSource {
        match asset {
            Asset::Entry(entry) => {
                self.embedded_maps.push(EmbeddedMap { material: self.index, role, entry: *entry });
                ImageSource::Embedded(Arc::new(Image::solid([255; 4], 1)))
            }
            Asset::File(link) => {
                if link.name.contains("<UDIM>") {
                    self.output.unsupported("UDIM tile past the first of", &link.name);
                }
                let name = references::file_name_in(&link.name);
                ImageSource::File(Reference { name, span: self.packages.span_of(link) })
            }
        }
    }

    /// Gives a primvar the next free UV set. Once there is none, further primvars share the first set.
    fn uv_set_for(&mut self, primvar: &'a str) -> usize {
        let uvs = &mut self.primvars.uvs;
        if !uvs.contains(&primvar) && uvs.len() < MAX_UV_SETS {
            uvs.push(primvar);
        }
        uvs.iter().position(|name| *name == primvar).unwrap_or(0)
    }
}

/// Returns the name of the primvar that a texture takes its UVs from, and the transform that is applied to them.
fn texture_coordinates(texture: Shader<'_>) -> (&str, UvTransform) {
    let mut upstream = texture.upstream("st");
    let mut transform = UvTransform::NONE;
    if let Some(shader) = upstream
        && shader.id().ends_with("UsdTransform2d")
    {
        transform = uv_transform(shader);
        upstream = shader.upstream("in");
    }
    (upstream.and_then(|reader| reader.token("varname")).unwrap_or("st"), transform)
}

fn uv_transform(shader: Shader) -> UvTransform {
    let scale = shader.vector("scale").map_or(Vec2::ONE, Vec4::xy);
    let rotation = shader.vector("rotation").map_or(0.0, |degrees| degrees.x.to_radians());
    let translation = shader.vector("translation").map_or(Vec2::ZERO, Vec4::xy);
    // USD has v upwards and `UvTransform` has it downwards. The rotation and scale stay the same, and the offset is
    // where the top left corner ends up.
    let top_left = Mat3::from_scale_angle_translation(scale, rotation, translation).transform_point2(Vec2::Y);
    UvTransform { offset: top_left.with_y(1.0 - top_left.y), rotation, scale }
}
