//! From a material and the statements about it to a style.
//!
//! Where a shader or image is broken or still loading, the one that had its place before stands in.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use glam::{Mat3, Vec3};

use super::fetch::{Absent, Fetched, Fetcher, all};
use super::shaders::Stages;
use crate::assets::Options;
use crate::assets::jobs::{Kind, Value};
use crate::format::diagnostic::{Place, Reference, Severity};
use crate::format::glsl::Shader;
use crate::format::image::{Encoding, Image, Sampling};
use crate::format::mesh::material::{ImageSource, Map, Material, Role};
use crate::format::model::{Section, TextureStatement};
use crate::scene::model::{Shading, Style, Texture};

static CHECKER: LazyLock<Arc<Image>> = LazyLock::new(|| Arc::new(Image::placeholder()));

pub struct Styler<'a, 'b> {
    pub fetcher: &'a mut Fetcher<'b>,
    pub stages: &'a mut Stages,
    pub options: &'a Options,
}

impl Styler<'_, '_> {
    /// Fails only with `Loading`. `vertex` is the built-in stage for a fragment shader that comes alone.
    pub fn style(
        &mut self,
        material: &Material,
        section: &Section,
        vertex: &str,
        before: Option<&Style>,
    ) -> Fetched<Style> {
        let shading = self.shading(section, vertex, before);
        let shader = shading
            .as_ref()
            .ok()
            .and_then(|shading| if let Shading::Custom(shader) = shading { Some(&**shader) } else { None });
        let from_flags: Vec<_> = self.options.textures.iter().map(|(name, path)| from_flag(name, path)).collect();
        let statements =
            from_flags.iter().map(|flag| (flag, false)).chain(section.textures.iter().map(|own| (own, true)));
        let is_built_in = section.shaders.is_empty();
        let textures = all(statements.map(|(statement, is_own)| {
            let texture = self.texture(statement, shader, is_built_in, before)?;
            Ok(Texture { place: texture.place.filter(|_| is_own), ..texture })
        }));
        let maps = all(material.maps.iter().map(|map| self.map(map, before)));

        let mut style = Style {
            shading: shading?,
            material: Material { maps: Vec::new(), ..material.clone() },
            maps: maps?.into_iter().flatten().collect(),
            textures: textures?,
            uniforms: section.uniforms.clone(),
            blend: section.blend,
            cull: section.cull,
            depth: section.depth,
        };
        open_factors_for_textures(&mut style);
        Ok(style)
    }

    fn shading(&mut self, section: &Section, vertex: &str, before: Option<&Style>) -> Fetched<Shading> {
        if section.shaders.is_empty() {
            return Ok(Shading::BuiltIn);
        }
        let defines = [&section.defines[..], &self.options.defines].concat();
        match (self.stages.shader(self.fetcher, &section.shaders, &defines, vertex), before) {
            (Ok(shader), _) => Ok(Shading::Custom(shader)),
            (Err(_), Some(before)) => Ok(before.shading.clone()),
            (Err(Absent::Failed), None) => Ok(Shading::Placeholder),
            (Err(Absent::Loading), None) => Err(Absent::Loading),
        }
    }

    fn texture(
        &mut self,
        statement: &TextureStatement,
        shader: Option<&Shader>,
        is_built_in: bool,
        before: Option<&Style>,
    ) -> Fetched<Texture> {
        let TextureStatement { name, images, srgb, sampling, place } = statement;
        let role = Role::from_name(name);
        let by_role = role.filter(|_| is_built_in).map_or(Encoding::Data, Role::encoding);
        let encoding = if *srgb { Encoding::Srgb } else { by_role };
        let is_cube = images.len() == 6
            || shader.and_then(|shader| shader.uniform(name)).is_some_and(|sampler| sampler.type_name == "samplerCube");
        let earlier = before.and_then(|style| style.textures.iter().find(|texture| texture.name == *name));
        let image = match (self.image(images, encoding, is_cube), earlier) {
            (Ok(image), _) => image,
            (Err(_), Some(earlier)) => earlier.image.clone(),
            (Err(Absent::Failed), None) if is_cube => Arc::new(Image::solid([255, 0, 255, 255], 6)),
            (Err(Absent::Failed), None) => CHECKER.clone(),
            (Err(Absent::Loading), None) => return Err(Absent::Loading),
        };
        let (name, place) = (name.clone(), Some(place.clone()));
        Ok(Texture {
            name,
            role: role.map(|role| true_role(role, &image)),
            image,
            srgb: *srgb,
            sampling: *sampling,
            uv_set: 0,
            transform: Mat3::IDENTITY,
            place,
        })
    }

    fn image(&mut self, names: &[Reference], encoding: Encoding, is_cube: bool) -> Fetched<Arc<Image>> {
        let paths = all(names.iter().map(|name| self.fetcher.find(name, Severity::Error)))?;
        let images: Vec<Arc<Image>> = all(paths.iter().map(|path| self.fetcher.read(Kind::Image(encoding), path)))?;
        if !is_cube {
            return Ok(images[0].clone());
        }
        let side = images[0].size()[0];
        if let Some((name, odd)) =
            names.iter().zip(&images).find(|(_, face)| names.len() == 6 && face.size() != [side; 2])
        {
            let [width, height] = odd.size();
            return self.fetcher.fail(
                name.place
                    .error(format!("this face is {width}x{height}, but those of this cube must be {side}x{side}")),
            );
        }
        let kind = Kind::Cube(encoding, rustc_hash::FxBuildHasher.hash_one(&paths));
        self.fetcher.derive(kind, &paths[0], images.iter().map(Value::of).collect())
    }

    /// A material's image that never loaded is left out, and the mesh still shows.
    fn map(&mut self, map: &Map, before: Option<&Style>) -> Fetched<Option<Texture>> {
        let (name, image) = match &map.image {
            ImageSource::Embedded(image) => (map.role.sampler().to_owned(), Ok(image.clone())),
            ImageSource::File(file) => {
                (file.name.clone(), self.fetcher.load(Kind::Image(map.role.encoding()), file, Severity::Warning))
            }
        };
        let earlier = before.and_then(|style| style.maps.iter().find(|texture| texture.role == Some(map.role)));
        let image = match (image, earlier) {
            (Ok(image), _) => image,
            (Err(Absent::Loading), Some(earlier)) => earlier.image.clone(),
            (Err(Absent::Loading), None) => return Err(Absent::Loading),
            (Err(Absent::Failed), _) => return Ok(None),
        };
        let Map { sampling, uv_set, transform, .. } = *map;
        Ok(Some(Texture {
            name,
            role: Some(true_role(map.role, &image)),
            image,
            srgb: false,
            sampling,
            uv_set,
            transform,
            place: None,
        }))
    }
}

fn from_flag(name: &str, path: &std::path::Path) -> TextureStatement {
    let place = Place::whole(&path.into());
    let images = vec![Reference { name: path.to_string_lossy().into(), place: place.clone() }];
    TextureStatement { name: name.to_owned(), place, images, srgb: false, sampling: Sampling::default() }
}

fn true_role(role: Role, image: &Image) -> Role {
    if role == Role::Bump && !image.is_grey() { Role::Normal } else { role }
}

/// A factor multiplies its texture. One that nobody chose with that texture in mind must not dim it.
fn open_factors_for_textures(style: &mut Style) {
    let bound = |role| style.textures.iter().any(|texture| texture.role == Some(role));
    let whiten =
        bound(Role::BaseColour) || (style.material.colourless && style.texture_for(Role::BaseColour).is_some());
    let [roughness, metallic, emissive] = [Role::Roughness, Role::Metallic, Role::Emissive].map(bound);
    let material = &mut style.material;
    if whiten {
        material.base_colour = Vec3::ONE.extend(material.base_colour.w);
    }
    material.roughness = if roughness { 1.0 } else { material.roughness };
    material.metallic = if metallic { 1.0 } else { material.metallic };
    material.emissive = if emissive { Vec3::ONE } else { material.emissive };
}
