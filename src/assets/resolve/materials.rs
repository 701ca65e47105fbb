//! From a mesh's own material and the statements about it to a material that can be drawn.
//!
//! Where a shader or image is broken or still loading, the one that had its place before stands in.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use glam::{Mat3, Vec3};

use super::fetch::{Fetched, Fetcher, all};
use super::shaders::StageCache;
use crate::assets::Options;
use crate::assets::jobs::Product;
use crate::format::diagnostic::{Place, Reference, Severity};
use crate::format::glsl::Shader;
use crate::format::image::{Encoding, Image, Sampling};
use crate::format::mesh::material::{Alpha, ImageSource, Map, PbrMaterial};
use crate::format::mesh::parameters::{Factor, MAPS, Parameter, Role};
use crate::format::model::{Section, TextureStatement};
use crate::format::table::Value;
use crate::scene::last_good::{Absent, LastGood};
use crate::scene::model::{Material, Shading, TextureBinding};

static CHECKER: LazyLock<Arc<Image>> = LazyLock::new(|| Arc::new(Image::placeholder()));

pub struct MaterialBuilder<'a, 'b> {
    pub fetcher: &'a mut Fetcher<'b>,
    pub stages: &'a mut StageCache,
    pub options: &'a Options,
}

impl MaterialBuilder<'_, '_> {
    /// Fails only with `Loading`. `vertex` is the built-in stage for a fragment shader that comes alone.
    pub fn material(
        &mut self,
        pbr: &PbrMaterial,
        section: &Section,
        vertex: &str,
        before: Option<&Material>,
    ) -> Fetched<Material> {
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
            Ok(TextureBinding { place: texture.place.filter(|_| is_own), ..texture })
        }));
        let maps = all(pbr.maps.iter().map(|map| self.map(map, before)));

        let mut material = Material {
            shading: shading?,
            pbr: PbrMaterial { maps: Vec::new(), ..pbr.clone() },
            maps: maps?.into_iter().flatten().collect(),
            textures: textures?,
            uniforms: section.uniforms.clone(),
            blend: section.blend,
            cull: section.cull,
            depth: section.depth,
        };
        open_factors_for_textures(&mut material);
        decide_alpha(&mut material);
        Ok(material)
    }

    fn shading(&mut self, section: &Section, vertex: &str, before: Option<&Material>) -> Fetched<Shading> {
        if section.shaders.is_empty() {
            return Ok(Shading::BuiltIn);
        }
        let defines = [&section.defines[..], &self.options.defines].concat();
        let attempt = self.stages.shader(self.fetcher, &section.shaders, &defines, vertex).map(Shading::Custom);
        LastGood::after(before.map(|before| before.shading.clone()), attempt).or_placeholder(|| Shading::Placeholder)
    }

    fn texture(
        &mut self,
        statement: &TextureStatement,
        shader: Option<&Shader>,
        is_built_in: bool,
        before: Option<&Material>,
    ) -> Fetched<TextureBinding> {
        let TextureStatement { name, images, srgb, sampling, place } = statement;
        let role = Role::suggested_by(name);
        let by_role = role.filter(|_| is_built_in).map_or(Encoding::Data, |role| role.row().encoding);
        let encoding = if *srgb { Encoding::Srgb } else { by_role };
        let is_cube = images.len() == 6
            || shader.and_then(|shader| shader.uniform(name)).is_some_and(|sampler| sampler.type_name == "samplerCube");
        let earlier = before.and_then(|material| material.textures.iter().find(|texture| texture.name == *name));
        let image =
            LastGood::after(earlier.map(|earlier| earlier.image.clone()), self.image(images, encoding, is_cube));
        let image = image
            .or_placeholder(|| if is_cube { Arc::new(Image::solid([255, 0, 255, 255], 6)) } else { CHECKER.clone() })?;
        let (name, place) = (name.clone(), Some(place.clone()));
        Ok(TextureBinding {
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
        let images: Vec<Arc<Image>> = all(paths.iter().map(|path| self.fetcher.read(Product::image(encoding), path)))?;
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
        let kind = Product::Cube(encoding, rustc_hash::FxBuildHasher.hash_one(&paths));
        self.fetcher.derive(kind, &paths[0], images.iter().map(Value::of).collect())
    }

    /// A material's image that never loaded is left out, and the mesh still shows.
    fn map(&mut self, map: &Map, before: Option<&Material>) -> Fetched<Option<TextureBinding>> {
        let (name, image) = match &map.image {
            ImageSource::Embedded(image) => (map.role.row().sampler.to_owned(), Ok(image.clone())),
            ImageSource::File(file) => {
                (file.name.clone(), self.fetcher.load(Product::image(map.role.row().encoding), file, Severity::Warning))
            }
        };
        let earlier = before.and_then(|material| material.maps.iter().find(|texture| texture.role == Some(map.role)));
        if image.as_ref().is_err_and(|why| *why == Absent::Failed) {
            return Ok(None);
        }
        let image = LastGood::after(earlier.map(|earlier| earlier.image.clone()), image).get()?;
        let Map { sampling, uv_set, transform, .. } = *map;
        Ok(Some(TextureBinding {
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
fn open_factors_for_textures(material: &mut Material) {
    for row in &MAPS {
        let is_bound = material.textures.iter().any(|texture| texture.role == Some(row.role));
        let is_colourless = row.role == Role::BaseColour && material.pbr.colourless;
        if let Factor::Multiplies(parameter) = row.factor
            && (is_bound || (is_colourless && material.texture_for(row.role).is_some()))
        {
            material.pbr[parameter] = Vec3::ONE.extend(material.pbr[parameter].w);
        }
    }
}

/// For MTL, which has no mode for alpha.
fn decide_alpha(material: &mut Material) {
    if material.pbr.alpha != Alpha::ByImages {
        return;
    }
    let colour = material.maps.iter().find(|map| map.role == Some(Role::BaseColour)).cloned();
    // Exporters name the colour image as the opacity map to mean its alpha, also if it has none.
    material.maps.retain(|map| {
        let is_colour_again = colour.as_ref().is_some_and(|colour| colour.name == map.name);
        map.role != Some(Role::Opacity) || !is_colour_again || map.image.has_alpha
    });
    let blends = material.pbr[Parameter::BaseColour].w < 1.0
        || material.maps.iter().any(|map| map.role == Some(Role::Opacity))
        || colour.is_some_and(|colour| colour.image.has_alpha);
    material.pbr.alpha = if blends { Alpha::Blend } else { Alpha::Opaque };
}
