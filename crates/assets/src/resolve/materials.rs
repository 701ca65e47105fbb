//! From a mesh's own material and the statements about it to a material that can be drawn.
//!
//! Where a shader or image is broken or still loading, the one that had its place before stands in.

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use glam::Mat3;

use super::fetch::{Fetched, Fetcher, all};
use super::shaders::StageCache;
use crate::Options;
use crate::jobs::Product;
use hotset_format::diagnostic::{Reference, Severity, Span};
use hotset_format::glsl::Shader;
use hotset_format::image::{Encoding, Image, Sampling, generated};
use hotset_format::mesh::material::{Alpha, ImageSource, Map, Packing, PbrMaterial};
use hotset_format::mesh::parameters::{Factor, MAPS, Parameter, Role};
use hotset_format::mesh::shapes;
use hotset_format::model::Section;
use hotset_format::scene::Embedded;
use hotset_format::table::Value;
use hotset_format::text;
use hotset_format::texture::{self, TextureStatement};
use hotset_scene::last_good::{Absent, LastGood};
use hotset_scene::model::{Material, Shading, TextureBinding};

static WHITE: LazyLock<Arc<Image>> = LazyLock::new(|| Arc::new(Image::solid([255; 4], 1)));
static CHECKER: LazyLock<Arc<Image>> = LazyLock::new(|| Arc::new(Image::placeholder()));

pub struct MaterialBuilder<'a, 'b> {
    pub fetcher: &'a mut Fetcher<'b>,
    pub stages: &'a mut StageCache,
    pub options: &'a Options,
    /// The shaders of the scene that are no files.
    pub embedded: &'a [Embedded],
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
        let from_flags: Vec<_> =
            self.options.textures.iter().map(|(name, path)| from_flag(name, path, section)).collect();
        let statements =
            from_flags.iter().map(|flag| (flag, false)).chain(section.textures.iter().map(|own| (own, true)));
        let is_built_in = section.shaders.is_empty() || shader.is_some_and(Shader::has_material);
        let textures = all(statements.map(|(statement, is_own)| {
            let texture = self.texture(statement, shader, is_built_in, before)?;
            Ok(TextureBinding { span: texture.span.filter(|_| is_own), ..texture })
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
            span: None,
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
        let attempt =
            self.stages.shader(self.fetcher, &section.shaders, &defines, vertex, self.embedded).map(Shading::Custom);
        LastGood::after(before.map(|before| before.shading.clone()), attempt).or_placeholder(|| Shading::Placeholder)
    }

    fn texture(
        &mut self,
        statement: &TextureStatement,
        shader: Option<&Shader>,
        is_built_in: bool,
        before: Option<&Material>,
    ) -> Fetched<TextureBinding> {
        let TextureStatement { name, images, srgb, sampling, span, .. } = statement;
        let role = Role::suggested_by(name).first().copied();
        let by_role = role.filter(|_| is_built_in).map_or(Encoding::Data, |role| role.row().encoding);
        let encoding = if *srgb { Encoding::Srgb } else { by_role };
        let is_cube = images.len() == 6
            || shader.and_then(|shader| shader.uniform(name)).is_some_and(|sampler| sampler.type_name == "samplerCube");
        let earlier = before.and_then(|material| material.textures.iter().find(|texture| texture.name == *name));
        let target = statement.target().map(|target| (target, *sampling));
        let attempt = if target.is_some() { Ok(WHITE.clone()) } else { self.image(statement, encoding, is_cube) };
        let image = LastGood::after(earlier.map(|earlier| earlier.image.clone()), attempt);
        let image = image
            .or_placeholder(|| if is_cube { Arc::new(Image::solid([255, 0, 255, 255], 6)) } else { CHECKER.clone() })?;
        let (name, span) = (name.clone(), Some(span.clone()));
        Ok(TextureBinding {
            name,
            role: role.map(|role| true_role(role, &image)),
            image,
            srgb: *srgb,
            sampling: sampling.over(Sampling::default()),
            target,
            uv_set: 0,
            packing: Packing::Usual,
            transform: Mat3::IDENTITY,
            span,
        })
    }

    /// A cube is unrolled to a panorama.
    pub fn flat_image(&mut self, name: &Reference, encoding: Encoding) -> Fetched<(Arc<Path>, Arc<Image>)> {
        let (path, image) = self.named_image(name, encoding)?;
        if image.faces == 1 {
            return Ok((path, image));
        }
        let panorama = self.fetcher.derive(Product::Panorama(encoding), &path, vec![Value::of(&image)])?;
        Ok((path, panorama))
    }

    /// A file or a `builtin:` image, with a path to know it by.
    fn named_image(&mut self, name: &Reference, encoding: Encoding) -> Fetched<(Arc<Path>, Arc<Image>)> {
        let Some(formula) = name.name.strip_prefix(shapes::PREFIX) else {
            let path = self.fetcher.find(name, Severity::Error)?;
            return Ok((path.clone(), self.fetcher.read(Product::image(encoding), &path)?));
        };
        let Some(image) = generated::named(formula) else {
            let all = generated::NAMES.join(", ");
            return self.fetcher.fail(name.span.error(format!("there is no `{}`; the images are {all}", name.name)));
        };
        Ok((Path::new(&name.name).into(), image))
    }

    /// Its images, or its stand-in if one of them is missing.
    fn images_or_stand_in(&mut self, statement: &TextureStatement) -> Vec<Reference> {
        let Some(stand_in) = &statement.stand_in else { return statement.images.clone() };
        let is_missing = |image: &&Reference| self.fetcher.follow(&image.span.file, &image.name, false).0.is_none();
        let Some(missing) = statement.images.iter().find(is_missing) else { return statement.images.clone() };
        let message = format!("`{}` is not beside the file; `{stand_in}` stands in", text::shorten(&missing.name));
        self.fetcher.say(missing.span.warning(message));
        vec![Reference { name: stand_in.clone(), span: missing.span.clone() }]
    }

    fn image(&mut self, statement: &TextureStatement, encoding: Encoding, is_cube: bool) -> Fetched<Arc<Image>> {
        let names = self.images_or_stand_in(statement);
        if let [only] = &names[..]
            && is_cube
            && let (_, cube) = self.named_image(only, encoding)?
            && cube.faces == 6
        {
            return Ok(cube);
        }
        let (paths, images): (Vec<_>, Vec<_>) =
            all(names.iter().map(|name| self.flat_image(name, encoding)))?.into_iter().unzip();
        // A stand-in has no wrong way up.
        if !is_cube && statement.flip && names == statement.images {
            return self.fetcher.derive(Product::Flipped(encoding), &paths[0], vec![Value::of(&images[0])]);
        } else if !is_cube {
            return Ok(images[0].clone());
        }
        let side = images[0].size()[0];
        if let Some((name, odd)) =
            names.iter().zip(&images).find(|(_, face)| names.len() == 6 && face.size() != [side; 2])
        {
            let [width, height] = odd.size();
            return self.fetcher.fail(
                name.span.error(format!("this face is {width}x{height}, but those of this cube must be {side}x{side}")),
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
        if let ImageSource::File(file) = &map.image
            && image.faces == 6
        {
            self.fetcher.say(file.span.warning(format!("`{name}` is a cube, which a material has no use for")));
        }
        let (Map { sampling, uv_set, .. }, transform) = (map, map.transform.matrix());
        Ok(Some(TextureBinding {
            name,
            role: Some(true_role(map.role, &image)),
            image,
            srgb: false,
            sampling: *sampling,
            uv_set: *uv_set,
            packing: map.packing,
            transform,
            target: None,
            span: None,
        }))
    }
}

fn from_flag(name: &str, path: &Path, section: &Section) -> TextureStatement {
    let span = Span::whole(&path.into());
    let flag = TextureStatement::new(name, span.clone(), Reference { name: path.to_string_lossy().into(), span });
    let stands_in = |own: &&TextureStatement| {
        texture::keeps_options_under_flag(own.stand_in.iter().chain([&own.images[0].name]).map(String::as_str))
    };
    match section.textures.iter().find(|own| own.name == name).filter(stands_in) {
        Some(own) => TextureStatement { srgb: own.srgb, flip: own.flip, sampling: own.sampling, ..flag },
        None => flag,
    }
}

fn true_role(role: Role, image: &Image) -> Role {
    if role == Role::Bump && !image.is_grey() { Role::Normal } else { role }
}

/// A factor multiplies its texture. One that nobody chose with that texture in mind must not dim it.
fn open_factors_for_textures(material: &mut Material) {
    for row in &MAPS {
        let is_bound = material.textures.iter().any(|texture| texture.role == Some(row.role));
        let is_colourless = row.role == Role::BaseColour && material.pbr.colourless;
        if let Factor::Multiplies(parameter, _) = row.factor
            && (is_bound || (is_colourless && material.texture_for(row.role).is_some()))
        {
            material.pbr[parameter].as_mut()[..parameter.size().min(3)].fill(1.0);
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
