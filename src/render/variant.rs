//! Which stages and features make the program for a material. A variant leaves out whatever it does not use.

use std::collections::BTreeSet;

use super::DebugView;
use super::staleness::fingerprint;
use crate::format::glsl::{Compilable, DeclarationKind, Shader, library};
use crate::format::mesh::Geometry;
use crate::format::mesh::material::Alpha;
use crate::format::mesh::parameters::{Parameter, Role, built_in_maps};
use crate::format::model::{Cull, UniformValue};
use crate::gpu::TextureKind;
use crate::scene::Snapshot;
use crate::scene::model::{Material, Shading};

/// From this alpha up, a blended surface hides what is behind it.
pub const SOLID: f32 = 0.99;

/// What a material is drawn for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    Picture,
    /// For shadows and the outline.
    Depth,
    Debug(DebugView),
    /// With the user's `probe` calls switched on.
    Probing,
}

/// What about a scene and the driver matters to the way that its materials are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SceneFeatures {
    pub shadows: bool,
    pub environment: bool,
    pub lights: bool,
    /// The scene's field of that name.
    pub ordered: bool,
    pub driver_has_anisotropy: bool,
}

impl SceneFeatures {
    fn of(snapshot: &Snapshot, driver_has_anisotropy: bool) -> Self {
        Self {
            shadows: snapshot.scene().sun.shadows,
            environment: snapshot.sky.is_some(),
            lights: snapshot.has_lights(),
            ordered: snapshot.scene().ordered,
            driver_has_anisotropy,
        }
    }
}

/// All of a scene that goes into how a material is set up.
#[derive(Debug, Default, PartialEq)]
pub struct SceneInputs {
    pub features: SceneFeatures,
    pub uniforms: Vec<(String, UniformValue)>,
    pub targets: Vec<String>,
    pub buffers: Vec<String>,
}

impl SceneInputs {
    pub fn of(snapshot: &Snapshot, driver_has_anisotropy: bool) -> Self {
        let planned = &snapshot.plan().file.scene;
        Self {
            features: SceneFeatures::of(snapshot, driver_has_anisotropy),
            uniforms: snapshot.scene().uniforms.0.clone(),
            targets: planned.targets.names().map(str::to_owned).collect(),
            buffers: planned.buffers.names().map(str::to_owned).collect(),
        }
    }
}

/// What about a geometry matters to the program that draws it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct VertexFormat {
    pub normals: bool,
    pub colours: bool,
    pub linear_colours: bool,
    pub uvs: bool,
    pub tangents: bool,
    /// It is not a mesh, but covers a target.
    pub is_quad: bool,
}

impl VertexFormat {
    pub const QUAD: Self =
        Self { normals: false, colours: false, linear_colours: false, uvs: false, tangents: false, is_quad: true };

    pub fn of(geometry: &Geometry) -> Self {
        let colours = !geometry.colours.is_empty();
        Self {
            normals: !geometry.normals.is_empty(),
            colours,
            linear_colours: colours && geometry.linear_colours,
            uvs: !geometry.uvs[0].is_empty(),
            tangents: !geometry.tangents.is_empty(),
            is_quad: false,
        }
    }
}

/// Something that our own GLSL switches on by a macro.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    Instanced,
    Mask,
    /// It blends, but some of it may be fully opaque, which is then drawn first with depth.
    SolidParts,
    /// Where two faces lie back to back, the one that is turned away gives way.
    TwoSided,
    DepthOnly,
    Unlit,
    VertexColours,
    SrgbVertexColours,
    SecondUv,
    /// In the shader, where the driver has none.
    Anisotropy,
    Shadows,
    Environment,
    Lights,
    HighRangeSky,
    /// The kind of texture that `target.frag` shows.
    Reads(TextureKind),
    /// The outputs that glslViewer's vertex shader has.
    GlslViewer,
    /// One of glslViewer's macros, with its value.
    Foreign(&'static str),
    Debug(DebugView),
    Map {
        role: Role,
        uv_set: usize,
    },
    Opacity {
        is_in_alpha: bool,
    },
}

impl Feature {
    fn define(self) -> String {
        let name = match self {
            Self::Instanced => "INSTANCED",
            Self::Mask => "MASK",
            Self::SolidParts => "SOLID_PARTS",
            Self::TwoSided => "TWO_SIDED",
            Self::DepthOnly => "DEPTH_ONLY",
            Self::Unlit => "UNLIT",
            Self::VertexColours => "COLORS",
            Self::SrgbVertexColours => "SRGB_COLORS",
            Self::SecondUv => "SECOND_UV",
            Self::Anisotropy => "ANISOTROPY",
            Self::Shadows => "SHADOWS",
            Self::Environment => "ENVIRONMENT",
            Self::Lights => "LIGHTS",
            Self::HighRangeSky => "HIGH_RANGE",
            Self::Reads(kind) => &format!("READS_{kind:?}").to_uppercase(),
            Self::GlslViewer => "GLSL_VIEWER",
            Self::Foreign(define) => return define.to_owned(),
            Self::Debug(view) => &format!("SHOW_{view:?}").to_uppercase(),
            Self::Map { role, uv_set } => &format!("{} {}", role.row().sampler, ["UV", "UV1"][uv_set]),
            Self::Opacity { is_in_alpha: true } => "OPACITY_CHANNEL a",
            Self::Opacity { is_in_alpha: false } => "OPACITY_CHANNEL r",
        };
        format!("HOTSET_{name}")
    }
}

#[derive(Clone)]
pub struct ShaderVariant {
    pub shader: Shader,
    pub features: BTreeSet<Feature>,
    /// The calls of `probe` that are compiled, in order.
    pub probes: Vec<usize>,
}

impl ShaderVariant {
    fn plain(shader: Shader) -> Self {
        Self { shader, features: BTreeSet::new(), probes: Vec::new() }
    }

    fn built_in(vertex: &str, fragment: &str) -> Self {
        Self::plain(Shader::new([library::stage(vertex), library::stage(fragment)]))
    }

    /// One of our own shaders that cover the picture.
    pub fn screen(fragment: &str, feature: Option<Feature>) -> Self {
        let mut variant = Self::built_in("screen.vert", fragment);
        variant.features.extend(feature);
        variant
    }

    /// `shading` may be an earlier one than the material's own.
    pub fn new(
        material: &Material,
        shading: &Shading,
        vertices: VertexFormat,
        scene: SceneFeatures,
        purpose: Purpose,
    ) -> Self {
        use DebugView::{Backfaces, Depth, Overdraw, Wireframe};
        let mut variant = match (shading, purpose) {
            (Shading::Custom(shader), Purpose::Debug(Wireframe | Depth | Backfaces | Overdraw)) => {
                Self::plain(shader.with_fragment(library::stage("flat.frag")))
            }
            (_, Purpose::Debug(Wireframe | Depth | Backfaces | Overdraw)) => Self::built_in("mesh.vert", "flat.frag"),
            (Shading::BuiltIn, _) | (_, Purpose::Debug(_)) => Self::material(material, vertices, scene, purpose),
            (Shading::Custom(shader), _) => Self::plain(Shader::clone(shader)),
            (Shading::Placeholder, _) => Self::built_in("mesh.vert", "placeholder.frag"),
        };
        if let Purpose::Debug(view) = purpose {
            variant.set(Feature::Debug(view), true);
        }
        let is_built_in = variant.shader.is_built_in();
        variant.set(Feature::Instanced, is_built_in);
        if !is_built_in {
            variant.add_glsl_viewers_names(vertices);
        }
        // A user's program serves every purpose, so it is compiled once.
        if variant.shader.includes_built_in("pbr.glsl") && (!is_built_in || purpose == Purpose::Picture) {
            variant.set(Feature::Shadows, scene.shadows);
            variant.set(Feature::Environment, scene.environment);
            variant.set(Feature::Lights, scene.lights);
        }
        variant
    }

    fn material(material: &Material, vertices: VertexFormat, scene: SceneFeatures, purpose: Purpose) -> Self {
        let mut variant = Self::built_in("mesh.vert", "material.frag");
        let is_cutoff = |name: &str| Parameter::named(name) == Some(Parameter::AlphaCutoff);
        let masks =
            material.pbr.alpha == Alpha::Mask || material.uniforms.iter().any(|uniform| is_cutoff(&uniform.name));
        variant.set(Feature::Mask, masks);
        variant.set(Feature::DepthOnly, purpose == Purpose::Depth);
        let has_opacity = material.textures.iter().any(|texture| texture.role == Some(Role::Opacity));
        let blends = !masks && (material.pbr.alpha == Alpha::Blend || has_opacity);
        let has_solid_parts = blends && material.pbr[Parameter::BaseColour].w >= SOLID;
        variant.set(Feature::SolidParts, has_solid_parts);
        if purpose == Purpose::Depth && !masks && !has_solid_parts {
            return variant;
        }
        let is_two_sided = material.cull.map_or(material.pbr.double_sided, |cull| cull == Cull::Off);
        variant.set(Feature::TwoSided, is_two_sided && vertices.normals && purpose != Purpose::Depth);
        let shows_base_colour = purpose == Purpose::Debug(DebugView::BaseColor);
        variant.set(Feature::Unlit, material.pbr.unlit || !vertices.normals || shows_base_colour);
        variant.set(Feature::VertexColours, vertices.colours);
        variant.set(Feature::SrgbVertexColours, vertices.colours && !vertices.linear_colours);
        variant.set(Feature::SecondUv, material.maps.iter().any(|map| map.uv_set == 1));
        let mut are_trilinear = true;
        for role in built_in_maps().map(|row| row.role) {
            let Some(map) = material.texture_for(role) else { continue };
            variant.set(Feature::Map { role, uv_set: map.uv_set }, true);
            variant.set(Feature::Opacity { is_in_alpha: map.image.has_alpha }, role == Role::Opacity);
            are_trilinear &= map.sampling.is_trilinear();
        }
        variant.set(Feature::Anisotropy, are_trilinear && !scene.driver_has_anisotropy);
        variant
    }

    fn add_glsl_viewers_names(&mut self, vertices: VertexFormat) {
        let has_varyings =
            self.shader.last().symbols.of_kind(DeclarationKind::Input).any(|input| input.name.starts_with("v_"));
        self.set(Feature::GlslViewer, has_varyings && self.shader.first().is_built_in() && !vertices.is_quad);
        for (define, holds) in [
            ("MODEL_VERTEX_NORMAL v_normal", vertices.normals),
            ("MODEL_VERTEX_COLOR v_color", vertices.colours),
            ("MODEL_VERTEX_TEXCOORD v_texcoord", vertices.uvs),
            ("MODEL_VERTEX_TANGENT v_tangent", vertices.tangents),
            ("PLATFORM_LINUX", cfg!(target_os = "linux")),
            ("PLATFORM_WIN", cfg!(windows)),
            ("PLATFORM_OSX", cfg!(target_os = "macos")),
        ] {
            self.set(
                Feature::Foreign(define),
                holds && define.split(' ').take(1).any(|name| self.shader.mentions(name)),
            );
        }
    }

    fn set(&mut self, feature: Feature, on: bool) {
        if on {
            self.features.insert(feature);
        }
    }

    pub fn with_probes(&self, probes: Vec<usize>) -> Self {
        Self { probes, ..self.clone() }
    }

    /// By stage.
    pub fn sources(&self) -> Vec<Compilable> {
        let defines: Vec<String> = self.features.iter().map(|feature| feature.define()).collect();
        self.shader.stages().map(|stage| stage.compilable(&defines, &self.probes)).collect()
    }

    /// The same for variants that compile to the same program.
    pub fn key(&self) -> u64 {
        fingerprint((Vec::from_iter(self.shader.stages().map(|stage| stage.hash)), &self.features, &self.probes))
    }
}
