//! Which stages and switches make the program for a style. A variant leaves out whatever it does not use.

use std::hash::{Hash, Hasher};

use super::Show;
use crate::format::glsl::{Shader, library};
use crate::format::mesh::Geometry;
use crate::format::mesh::material::{Alpha, Role};
use crate::gpu::Gpu;
use crate::scene::Snapshot;
use crate::scene::model::{Shading, Style};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    Picture,
    /// For shadows and the outline.
    Depth,
    Show(Show),
    /// With the user's `probe` calls switched on.
    Probing,
}

impl Purpose {
    /// The passes over the scene that a view takes.
    pub fn for_show(show: Option<Show>) -> impl Iterator<Item = Self> {
        let picture = show.is_none_or(|show| matches!(show, Show::Nan | Show::Wireframe)).then_some(Self::Picture);
        picture.into_iter().chain(show.filter(|show| *show != Show::Nan).map(Self::Show))
    }
}

/// What a scene's light consists of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lit {
    pub shadows: bool,
    pub environment: bool,
    pub lights: bool,
}

impl Lit {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self {
            shadows: snapshot.scene().sun.shadows,
            environment: snapshot.sky.is_some(),
            lights: snapshot.has_lights(),
        }
    }
}

/// What about a geometry matters to the program that draws it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Traits {
    pub normals: bool,
    pub colours: bool,
    pub linear_colours: bool,
}

impl Traits {
    pub fn of(geometry: &Geometry) -> Self {
        let colours = !geometry.colours.is_empty();
        Self { normals: !geometry.normals.is_empty(), colours, linear_colours: colours && geometry.linear_colours }
    }
}

pub struct Recipe {
    pub shader: Shader,
    pub probes: Vec<usize>,
    pub switches: Vec<String>,
}

pub const MATERIAL_ROLES: [Role; 8] = [
    Role::BaseColour,
    Role::Opacity,
    Role::Roughness,
    Role::Metallic,
    Role::Normal,
    Role::Bump,
    Role::Occlusion,
    Role::Emissive,
];

impl Recipe {
    pub fn built_in(vertex: &str, fragment: &str) -> Self {
        let shader = Shader { vertex: library::stage(vertex), geometry: None, fragment: library::stage(fragment) };
        Self { shader, probes: Vec::new(), switches: Vec::new() }
    }

    /// `shading` may be an earlier one than the style's own.
    pub fn new(gpu: &Gpu, style: &Style, shading: &Shading, traits: Traits, lit: Lit, purpose: Purpose) -> Self {
        let mut recipe = match (shading, purpose) {
            (_, Purpose::Show(show @ (Show::Wireframe | Show::Depth | Show::Backfaces | Show::Overdraw))) => {
                let mut recipe = Self::built_in("mesh.vert", "flat.frag");
                match shading {
                    Shading::Custom(shader) => {
                        recipe.shader = Shader { fragment: recipe.shader.fragment, ..Shader::clone(shader) }
                    }
                    _ => recipe.switch("INSTANCED", true),
                }
                recipe.switch(&format!("SHOW_{show:?}").to_uppercase(), true);
                return recipe;
            }
            (Shading::BuiltIn, _) | (_, Purpose::Show(_)) => Self::material(gpu, style, traits, purpose),
            (Shading::Custom(shader), _) => {
                Self { shader: Shader::clone(shader), probes: Vec::new(), switches: Vec::new() }
            }
            (Shading::Placeholder, _) => Self::built_in("mesh.vert", "placeholder.frag"),
        };
        let is_custom = matches!(shading, Shading::Custom(_)) && !matches!(purpose, Purpose::Show(_));
        recipe.switch("INSTANCED", !is_custom);
        if purpose == Purpose::Probing {
            recipe.probes = (0..recipe.shader.fragment.probes().len()).collect();
        }
        if recipe.shader.stages().any(|stage| stage.symbols.declares("sunShadow"))
            && (is_custom || purpose == Purpose::Picture)
        {
            recipe.switch("SHADOWS", lit.shadows);
            recipe.switch("ENVIRONMENT", lit.environment);
            recipe.switch("LIGHTS", lit.lights);
        }
        recipe
    }

    fn material(gpu: &Gpu, style: &Style, traits: Traits, purpose: Purpose) -> Self {
        let mut recipe = Self::built_in("mesh.vert", "material.frag");
        let masks = matches!(style.material.alpha, Alpha::Mask(_))
            || style.uniforms.iter().any(|uniform| uniform.name == "AlphaCutoff");
        recipe.switch("MASK", masks);
        recipe.switch("DEPTH_ONLY", purpose == Purpose::Depth);
        if purpose == Purpose::Depth && !masks {
            return recipe;
        }
        if let Purpose::Show(show) = purpose {
            recipe.switch(&format!("SHOW_{show:?}").to_uppercase(), true);
        }
        recipe.switch("UNLIT", style.material.unlit || !traits.normals || purpose == Purpose::Show(Show::BaseColor));
        recipe.switch("COLORS", traits.colours);
        recipe.switch("SRGB_COLORS", traits.colours && !traits.linear_colours);
        recipe.switch("SECOND_UV", style.maps.iter().any(|map| map.uv_set == 1));
        let maps = || MATERIAL_ROLES.into_iter().filter_map(|role| Some((role, style.texture_for(role)?)));
        recipe.switch("ANISOTROPY", gpu.anisotropy().is_none() && maps().all(|(_, map)| map.sampling.is_trilinear()));
        for (role, texture) in maps() {
            recipe.switch(&format!("{} {}", role.sampler(), ["UV", "UV1"][texture.uv_set]), true);
            recipe.switch(
                if texture.image.has_alpha { "OPACITY_CHANNEL a" } else { "OPACITY_CHANNEL r" },
                role == Role::Opacity,
            );
        }
        recipe
    }

    pub fn switch(&mut self, name: &str, on: bool) {
        self.switches.extend(on.then(|| format!("HOTSET_{name}")));
    }

    pub fn is_built_in(&self) -> bool {
        self.shader.is_built_in()
    }

    pub fn hash(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        self.shader.stages().for_each(|stage| stage.hash.hash(&mut hasher));
        (&self.switches, &self.probes).hash(&mut hasher);
        hasher.finish()
    }
}
