//! A material joined with a linked program: what feeds each input and sampler.

use std::rc::Rc;

use crate::resources::cache::{Cache, Compiled};
use crate::resources::uploads::{GpuImage, Reading};
use crate::shading::variant::{Feature, Purpose, SceneInputs, ShaderVariant, VertexFormat};
use hotset_format::glsl::{Expanded, Shader};
use hotset_format::image::{Encoding, Sampling};
use hotset_format::mesh::parameters::Role;
use hotset_format::text::file_name;
use hotset_format::texture::{SamplingOptions, TargetRef};
use hotset_gpu::{Gpu, Program, Shape, TextureKind};
use hotset_scene::inputs::Input;
use hotset_scene::model::{Material, TextureBinding};
use hotset_scene::plan::KEYBOARD;

const INSTANCE_MATRIX: [&str; 3] = ["InstanceMatrix", "aInstanceMatrix", "instanceMatrix"];
const INSTANCE_POSITION: [&str; 2] = ["InstancePosition", "aOffset"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    Mesh(Input),
    /// A row of the instance's matrix, or after those its tint.
    Row(usize),
    /// That matrix whole.
    Matrix,
    /// Its last column.
    Translation,
    Nothing,
}

/// An image or buffer that the renderer supplies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Supplied {
    SceneColour,
    SceneDepth,
    PreviousFrame,
    ShadowMap,
    LampMaps,
    SkyDepth,
    SkyBounce,
    Backdrop,
    BackdropDistance,
    Lit,
    Unrefined,
    Diffuse,
    Specular,
    Sky,
    /// Whatever one of our own full-screen shaders works on.
    Image,
    Keyboard,
    Target(TargetRef),
    Buffer(String),
}

/// An image or a storage block of a program.
pub struct Store {
    pub name: String,
    /// `None` if the scene has nothing for it.
    pub target: Option<Supplied>,
    pub is_read: bool,
    pub is_written: bool,
}

pub enum Sampled {
    Image(Rc<GpuImage>, Sampling),
    Supplied(Supplied, SamplingOptions),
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
    /// By image unit.
    pub images: Vec<Store>,
    /// By binding.
    pub buffers: Vec<Store>,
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
        scene: &SceneInputs,
    ) -> Option<Self> {
        let compiled = cache.program(gpu, &variant);
        let program = compiled.program(gpu).ok()?.clone();
        let sample = |&index: &usize| {
            let uniform = &program.uniforms[index];
            let is_built_in = variant.shader.is_built_in()
                || (variant.shader.has_material() && Role::of_sampler(&uniform.name).is_some());
            if let Some((target, options)) = target_of(material, &uniform.name, is_built_in, scene) {
                return Sampled::Supplied(target, options);
            }
            let faces = match uniform.shape {
                Shape::Sampler { kind: Some(TextureKind::Flat), compares: false } => 1,
                Shape::Sampler { kind: Some(TextureKind::Cube), compares: false } => 6,
                _ => 0,
            };
            match texture_of(material, &uniform.name, is_built_in).filter(|texture| texture.image.faces == faces) {
                Some(texture) => {
                    let srgb = if is_built_in { texture.image.encoding == Encoding::Srgb } else { texture.srgb };
                    let is_turned = |role| variant.features.contains(&Feature::UpsideDown(role));
                    let upside_down = Role::of_sampler(&uniform.name).is_some_and(is_turned);
                    Sampled::Image(cache.image(gpu, &texture.image, Reading { srgb, upside_down }), texture.sampling)
                }
                None => supplied(&uniform.name)
                    .map_or(Sampled::Nothing(Role::suggested_by(&uniform.name).last().copied()), |supplied| {
                        Sampled::Supplied(supplied, SamplingOptions::default())
                    }),
            }
        };
        let (feeds, sampled) = (feeds(&program, variant.shader.first()), program.samplers.iter().map(sample).collect());
        let own = variant.shader.users_stages().next_back();
        let label = own.map_or("built-in material".to_owned(), |stage| file_name(&stage.files[0].path));
        Some(Self {
            is_instanced: feeds.iter().any(|feed| matches!(feed, Feed::Row(_) | Feed::Matrix | Feed::Translation)),
            images: program
                .images
                .iter()
                .map(|&index| image(&program.uniforms[index].name, material, &variant.shader, scene))
                .collect(),
            buffers: program.storage_blocks.iter().map(|(name, _)| buffer(name, &variant.shader, scene)).collect(),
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

    pub fn textures(&self) -> impl Iterator<Item = &Rc<GpuImage>> {
        self.sampled
            .iter()
            .filter_map(|sampled| if let Sampled::Image(image, _) = sampled { Some(image) } else { None })
    }

    /// Each one's name, and what it gets.
    pub fn samplers(&self) -> impl Iterator<Item = (&str, &Sampled)> {
        self.program.samplers.iter().map(|&index| &self.program.uniforms[index].name[..]).zip(&self.sampled)
    }

    /// What its samplers get from the renderer.
    pub fn supplied(&self) -> impl Iterator<Item = &Supplied> {
        self.sampled
            .iter()
            .filter_map(|sampled| if let Sampled::Supplied(supplied, _) = sampled { Some(supplied) } else { None })
    }

    /// Whether it moves a mesh's vertices by their joints itself.
    pub fn skins(&self) -> bool {
        self.feeds.contains(&Feed::Mesh(Input::Joints))
    }
}

/// The target that a statement binds to a sampler or image, or else the one of its name.
pub fn target_of(
    material: &Material,
    sampler: &str,
    is_built_in: bool,
    scene: &SceneInputs,
) -> Option<(Supplied, SamplingOptions)> {
    let is_target = |name: &str| scene.targets.iter().any(|target| target == name);
    let stated = texture_of(material, sampler, is_built_in)
        .filter(|texture| material.textures.iter().any(|own| std::ptr::eq(own, *texture)));
    let (target, options) = match stated {
        Some(texture) => texture.target.clone()?,
        None if !is_built_in && is_target(sampler) => {
            (TargetRef { name: sampler.to_owned(), level: None }, SamplingOptions::default())
        }
        None => return None,
    };
    let is_keyboard = target.name == KEYBOARD && !is_target(KEYBOARD);
    Some((if is_keyboard { Supplied::Keyboard } else { Supplied::Target(target) }, options))
}

/// Without a qualifier, the functions that the shader calls tell whether it is read and written.
fn image(name: &str, material: &Material, shader: &Shader, scene: &SceneInputs) -> Store {
    let calls = |function: &str| {
        let mut names = shader.users_stages().flat_map(|stage| stage.symbols.used_names());
        names.any(|used| used == function || used.starts_with("imageAtomic"))
    };
    let has = |qualifier| shader.uniform(name).is_some_and(|declared| declared.has(qualifier));
    Store {
        name: name.to_owned(),
        target: target_of(material, name, false, scene).map(|(target, _)| target),
        is_read: !has("writeonly") && calls("imageLoad"),
        is_written: !has("readonly") && calls("imageStore"),
    }
}

/// Only compute and fragment shaders are taken to write one.
fn buffer(name: &str, shader: &Shader, scene: &SceneInputs) -> Store {
    let is_written = shader.last().storage_blocks().any(|block| block.name == name && !block.has("readonly"));
    let target = scene.buffers.iter().any(|buffer| buffer == name).then(|| Supplied::Buffer(name.to_owned()));
    Store { name: name.to_owned(), target, is_read: true, is_written }
}

/// The one bound to that name, or else the material's map for a word in it.
pub fn texture_of<'a>(material: &'a Material, sampler: &str, is_built_in: bool) -> Option<&'a TextureBinding> {
    if is_built_in {
        return material.texture_for(Role::of_sampler(sampler)?);
    }
    let roles = if sampler.starts_with("hotset_") { Vec::new() } else { Role::suggested_by(sampler) };
    let named = material
        .textures
        .iter()
        .find(|texture| texture.name == sampler || Some(&texture.name[..]) == sampler.strip_suffix("[0]"));
    named.or_else(|| roles.into_iter().find_map(|role| material.maps.iter().find(|map| map.role == Some(role))))
}

pub fn supplied(sampler: &str) -> Option<Supplied> {
    Some(match sampler {
        "SceneColor" | "screenTexture" | "u_scene" => Supplied::SceneColour,
        "SceneDepth" | "u_sceneDepth" => Supplied::SceneDepth,
        "PreviousFrame" | "backbuffer" | "backBuffer" => Supplied::PreviousFrame,
        "hotset_ShadowMap" => Supplied::ShadowMap,
        "hotset_LampMaps" => Supplied::LampMaps,
        "hotset_SkyDepth" => Supplied::SkyDepth,
        "hotset_SkyBounce" => Supplied::SkyBounce,
        "hotset_Backdrop" => Supplied::Backdrop,
        "hotset_BackdropDistance" => Supplied::BackdropDistance,
        "hotset_Lit" => Supplied::Lit,
        "hotset_Unrefined" => Supplied::Unrefined,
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
        None if INSTANCE_MATRIX.contains(&name) => Feed::Matrix,
        None if INSTANCE_POSITION.contains(&name) => Feed::Translation,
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
    // Any other type would take in the locations of its neighbours.
    let fitting = |input: &hotset_gpu::VertexInput| {
        Some(feed_of(&input.name)).filter(|feed| (*feed == Feed::Matrix) == (input.shape.count() == 16))
    };
    program.inputs.iter().map(|input| fitting(input).unwrap_or(Feed::Nothing)).collect()
}
