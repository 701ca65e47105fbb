//! A material joined with a linked program: what feeds each input and sampler.

use std::rc::Rc;

use super::cache::{Cache, Compiled};
use super::uploads::GpuImage;
use super::variant::{Purpose, ShaderVariant, VertexFormat};
use crate::format::glsl::Expanded;
use crate::format::image::{Encoding, Sampling};
use crate::format::mesh::parameters::Role;
use crate::format::text::file_name;
use crate::gpu::{Gpu, Program, Shape, TextureKind};
use crate::scene::inputs::Input;
use crate::scene::model::{Material, TextureBinding};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    Mesh(Input),
    /// A row of the instance's matrix.
    Row(usize),
    Nothing,
}

/// An image that the renderer supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Supplied {
    SceneColour,
    SceneDepth,
    PreviousFrame,
    ShadowMap,
    Diffuse,
    Specular,
    Sky,
    /// Whatever one of our own full-screen shaders works on.
    Image,
}

pub enum Sampled {
    Image(Rc<GpuImage>, Sampling),
    Supplied(Supplied),
    /// White, or a flat normal.
    Nothing(Option<Role>),
}

pub struct ProgramBindings {
    pub program: Rc<Program>,
    pub compiled: Rc<Compiled>,
    pub variant: ShaderVariant,
    pub label: String,
    pub vertices: VertexFormat,
    pub purpose: Purpose,
    pub is_instanced: bool,
    /// By the program's inputs.
    pub feeds: Vec<Feed>,
    /// By texture unit.
    pub sampled: Vec<Sampled>,
}

impl ProgramBindings {
    /// Waits for the program, and gives nothing if it failed.
    pub fn new(
        gpu: &Gpu,
        cache: &Cache,
        material: &Material,
        variant: ShaderVariant,
        vertices: VertexFormat,
        purpose: Purpose,
    ) -> Option<Self> {
        let compiled = cache.program(gpu, &variant);
        let program = compiled.program(gpu).ok()?.clone();
        let is_built_in = variant.shader.is_built_in();
        let sample = |&index: &usize| {
            let uniform = &program.uniforms[index];
            let faces = if uniform.shape == Shape::Sampler(Some(TextureKind::Cube)) { 6 } else { 1 };
            let can_be_filled = matches!(uniform.shape, Shape::Sampler(Some(TextureKind::Flat | TextureKind::Cube)));
            match texture_of(material, &uniform.name, is_built_in)
                .filter(|texture| can_be_filled && texture.image.faces == faces)
            {
                Some(texture) => {
                    let srgb = if is_built_in { texture.image.encoding == Encoding::Srgb } else { texture.srgb };
                    Sampled::Image(cache.image(gpu, &texture.image, srgb), texture.sampling)
                }
                None => supplied(&uniform.name)
                    .map_or(Sampled::Nothing(Role::suggested_by(&uniform.name)), Sampled::Supplied),
            }
        };
        let (feeds, sampled) = (feeds(&program, &variant.shader.vertex), program.samplers.iter().map(sample).collect());
        let own = variant.shader.users_stages().next_back();
        let label = own.map_or("built-in material".to_owned(), |stage| file_name(&stage.files[0].path));
        Some(Self {
            is_instanced: feeds.contains(&Feed::Row(0)),
            program,
            compiled,
            variant,
            label,
            vertices,
            purpose,
            feeds,
            sampled,
        })
    }

    pub fn images(&self) -> impl Iterator<Item = &Rc<GpuImage>> {
        self.sampled
            .iter()
            .filter_map(|sampled| if let Sampled::Image(image, _) = sampled { Some(image) } else { None })
    }

    /// Each one's name, and what it gets.
    pub fn samplers(&self) -> impl Iterator<Item = (&str, &Sampled)> {
        self.program.samplers.iter().map(|&index| &self.program.uniforms[index].name[..]).zip(&self.sampled)
    }

    pub fn samples(&self, wanted: Supplied) -> bool {
        self.sampled.iter().any(|sampled| matches!(sampled, Sampled::Supplied(supplied) if *supplied == wanted))
    }
}

/// The one bound to that name, or else the material's map for a word in it.
pub fn texture_of<'a>(material: &'a Material, sampler: &str, is_built_in: bool) -> Option<&'a TextureBinding> {
    if is_built_in {
        return material.texture_for(Role::of_sampler(sampler)?);
    }
    let role = if sampler.starts_with("hotset_") { None } else { Role::suggested_by(sampler) };
    let named = material
        .textures
        .iter()
        .find(|texture| texture.name == sampler || Some(&texture.name[..]) == sampler.strip_suffix("[0]"));
    named.or_else(|| material.maps.iter().find(|map| role.is_some() && map.role == role))
}

pub fn supplied(sampler: &str) -> Option<Supplied> {
    Some(match sampler {
        "SceneColor" | "screenTexture" | "u_scene" => Supplied::SceneColour,
        "SceneDepth" | "u_sceneDepth" => Supplied::SceneDepth,
        "PreviousFrame" | "backbuffer" | "backBuffer" => Supplied::PreviousFrame,
        "hotset_ShadowMap" => Supplied::ShadowMap,
        "hotset_Diffuse" => Supplied::Diffuse,
        "hotset_Specular" => Supplied::Specular,
        "hotset_Sky" => Supplied::Sky,
        "hotset_Image" => Supplied::Image,
        _ => return None,
    })
}

/// By the program's inputs. Known names go first. The rest take position, then normal or UV by their size.
fn feeds(program: &Program, vertex: &Expanded) -> Vec<Feed> {
    // The source decides, since drivers differ both in the order of inputs and in which they drop as unused.
    let mut inputs: Vec<(&str, usize)> = Vec::new();
    for declared in vertex.inputs_by_location() {
        let floats = declared.type_name.trim_start_matches(['i', 'u']).strip_prefix("vec");
        inputs.push((&declared.name, floats.and_then(|floats| floats.parse().ok()).unwrap_or(0)));
    }
    // A macro may have declared more.
    for active in &program.inputs {
        if inputs.iter().all(|(name, _)| *name != active.name) {
            inputs.push((&active.name, active.shape.count()));
        }
    }
    let by_name = |name: &str| match name.strip_prefix("hotset_Row").and_then(|row| row.parse().ok()) {
        Some(row) => Feed::Row(row),
        None => Input::named(name).map_or(Feed::Nothing, Feed::Mesh),
    };
    let mut feeds: Vec<Feed> = inputs.iter().map(|(name, _)| by_name(name)).collect();
    for (index, (_, floats)) in inputs.iter().enumerate() {
        let guesses = match floats {
            2 => &[Input::Position, Input::Uv][..],
            3 => &[Input::Position, Input::Normal],
            4 => &[Input::Position],
            _ => &[],
        };
        if feeds[index] == Feed::Nothing {
            let free = guesses.iter().map(|&guess| Feed::Mesh(guess)).find(|guess| !feeds.contains(guess));
            feeds[index] = free.unwrap_or(Feed::Nothing);
        }
    }
    let feed_of =
        |name: &str| inputs.iter().position(|(other, _)| *other == name).map_or(Feed::Nothing, |at| feeds[at]);
    program.inputs.iter().map(|input| feed_of(&input.name)).collect()
}
