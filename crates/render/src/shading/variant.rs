//! Which stages and features make the program for a material. A variant leaves out whatever it does not use.

use std::collections::BTreeSet;

use crate::DebugView;
use crate::execution::staleness::fingerprint;
use crate::resources::uploads::usable_blocks;
pub use crate::shading::features::Feature;
use hotset_format::glsl::{Compilable, DeclarationKind, Shader, library};
use hotset_format::image::Encoding;
use hotset_format::mesh::Geometry;
use hotset_format::mesh::material::Packing;
use hotset_format::mesh::parameters::{Lobe, Lobes, Parameter, Role, built_in_maps};
use hotset_format::model::{Cull, UniformValue};
use hotset_format::scene::Tonemap;
use hotset_gpu::{Compression, Gpu};
use hotset_scene::Snapshot;
use hotset_scene::model::{Material, Shading, TextureBinding};

/// From this alpha up, a blended surface hides what is behind it.
pub const SOLID_ALPHA: f32 = 0.99;
/// The most texture units that light and shadows take.
const UNITS_FOR_LIGHT: usize = 8;

/// What a material is drawn for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    Picture,
    /// The same in a step of refinement.
    Refined,
    /// What it sends to those that it shades from the sky.
    Bounce,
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
    pub lamp_shadows: bool,
    pub tonemap: Tonemap,
    /// Those that the scene's `uniforms` switch on.
    pub lobes: Lobes,
    /// The scene's field of that name.
    pub ordered: bool,
    pub driver_has_anisotropy: bool,
    pub texture_units: usize,
    pub compression: Compression,
}

impl SceneFeatures {
    fn of(snapshot: &Snapshot, gpu: &Gpu) -> Self {
        Self {
            shadows: snapshot.scene().sun.shadows,
            environment: snapshot.sky.is_some(),
            lights: snapshot.has_lights(),
            ordered: snapshot.scene().ordered,
            lamp_shadows: snapshot.has_lamp_shadows(),
            tonemap: snapshot.scene().tonemap,
            lobes: Lobes::named(snapshot.scene().uniforms.names()),
            driver_has_anisotropy: gpu.anisotropy().is_some(),
            texture_units: gpu.texture_units,
            compression: gpu.compression,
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
    pub fn has_target(&self, name: &str) -> bool {
        self.targets.iter().any(|target| target == name)
    }

    pub fn of(snapshot: &Snapshot, gpu: &Gpu) -> Self {
        let planned = &snapshot.plan().file.scene;
        Self {
            features: SceneFeatures::of(snapshot, gpu),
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
    pub splats: bool,
    pub harmonics: bool,
    /// It is not a mesh, but covers a target.
    pub is_quad: bool,
}

impl VertexFormat {
    pub const QUAD: Self = Self {
        normals: false,
        colours: false,
        linear_colours: false,
        uvs: false,
        tangents: false,
        splats: false,
        harmonics: false,
        is_quad: true,
    };

    pub fn of(geometry: &Geometry) -> Self {
        let colours = !geometry.colours.is_empty();
        Self {
            normals: !geometry.normals.is_empty(),
            colours,
            linear_colours: colours && geometry.linear_colours,
            uvs: !geometry.uvs[0].is_empty(),
            tangents: !geometry.tangents.is_empty(),
            splats: geometry.is_splats(),
            harmonics: !geometry.harmonics.is_empty(),
            is_quad: false,
        }
    }
}

#[derive(Clone)]
pub struct ShaderVariant {
    pub shader: Shader,
    pub features: BTreeSet<Feature>,
    /// The calls of `probe` that are compiled, in order.
    pub probes: Vec<usize>,
    /// The maps that the driver has no room for.
    pub left_out: Vec<Role>,
}

impl ShaderVariant {
    fn plain(shader: Shader) -> Self {
        Self { shader, features: BTreeSet::new(), probes: Vec::new(), left_out: Vec::new() }
    }

    fn built_in(vertex: &str, fragment: &str) -> Self {
        Self::plain(Shader::new([library::stage(vertex), library::stage(fragment)]))
    }

    fn for_splats(vertices: VertexFormat, purpose: Purpose) -> Self {
        let mut variant = Self::plain(Shader::new(["splat.vert", "splat.geom", "splat.frag"].map(library::stage)));
        variant.set(Feature::Harmonics, vertices.harmonics && purpose != Purpose::Depth);
        variant.set(Feature::DepthOnly, purpose == Purpose::Depth);
        variant
    }

    /// One of our own shaders that cover the picture.
    pub fn screen(fragment: &str, feature: Option<Feature>, scene: SceneFeatures) -> Self {
        let mut variant = Self::built_in("screen.vert", fragment);
        variant.features.extend(feature);
        // The ground takes the sun's shadows even where models do not.
        variant.add_light(SceneFeatures { shadows: true, ..scene });
        variant
    }

    /// `shading` may be an earlier one than the material's own. `scene.lobes` may have a placement's too.
    pub fn new(
        material: &Material,
        shading: &Shading,
        vertices: VertexFormat,
        scene: SceneFeatures,
        purpose: Purpose,
    ) -> Self {
        use DebugView::{Backfaces, Depth, Overdraw, Wireframe};
        let mut variant = match (shading, purpose) {
            // Debug views and users' shaders get their centres, as points.
            (Shading::BuiltIn, _) if vertices.splats && !matches!(purpose, Purpose::Debug(_)) => {
                return Self::for_splats(vertices, purpose);
            }
            (Shading::Custom(shader), Purpose::Debug(Wireframe | Depth | Backfaces | Overdraw)) => {
                Self::plain(shader.with_fragment(library::stage("flat.frag")))
            }
            (_, Purpose::Debug(Wireframe | Depth | Backfaces | Overdraw)) => Self::built_in("mesh.vert", "flat.frag"),
            (Shading::BuiltIn, _) | (_, Purpose::Debug(_)) => Self::built_in("mesh.vert", "material.frag"),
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
        let is_lit = matches!(purpose, Purpose::Picture | Purpose::Refined | Purpose::Bounce | Purpose::Probing);
        if variant.shader.has_material() {
            variant.add_material(material, vertices, scene, purpose);
            variant.set(Feature::Refined, purpose == Purpose::Refined);
            variant.set(Feature::Bounce, purpose == Purpose::Bounce);
        }
        // Any other program of a user's serves every purpose, so it is compiled once.
        if is_lit || !(is_built_in || variant.shader.has_material()) {
            variant.add_light(scene);
        }
        variant
    }

    fn add_light(&mut self, scene: SceneFeatures) {
        self.set(Feature::Tonemap(scene.tonemap), self.shader.includes_built_in("lighting.glsl"));
        if self.shader.includes_built_in("shadows.glsl") {
            // In a refined picture, the lights in meshes cast shadows too.
            let has_lamp_shadows = scene.lamp_shadows || (scene.lights && self.features.contains(&Feature::Refined));
            self.set(Feature::Shadows, scene.shadows);
            self.set(Feature::Environment, scene.environment);
            self.set(Feature::Lights, scene.lights);
            self.set(Feature::LampShadows, has_lamp_shadows);
        }
    }

    fn add_material(&mut self, material: &Material, vertices: VertexFormat, scene: SceneFeatures, purpose: Purpose) {
        let lobes = material.lobes() | scene.lobes;
        let masks = material.is_cut_out(lobes);
        self.set(Feature::Mask, masks);
        self.set(Feature::DepthOnly, purpose == Purpose::Depth);
        let blends = !masks && material.has_transparency();
        let has_solid_parts = blends && material.pbr[Parameter::BaseColour].w >= SOLID_ALPHA;
        self.set(Feature::SolidParts, has_solid_parts);
        if purpose == Purpose::Depth && !masks && !has_solid_parts && self.shader.is_built_in() {
            return;
        }
        let is_two_sided = material.culled_faces() == Cull::Off;
        self.set(Feature::TwoSided, is_two_sided && vertices.normals && purpose != Purpose::Depth);
        let shows_base_colour = purpose == Purpose::Debug(DebugView::BaseColor);
        self.set(Feature::Unlit, material.pbr.unlit || !vertices.normals || shows_base_colour);
        self.set(Feature::VertexColours, vertices.colours);
        self.set(Feature::SrgbVertexColours, vertices.colours && !vertices.linear_colours);
        self.set(Feature::SecondUv, material.maps.iter().any(|map| map.uv_set == 1));
        self.features.extend(lobes.iter().map(Feature::Lobe));
        self.set(Feature::Scale, lobes.has(Lobe::Volume) && !self.shader.moves_vertices() && !vertices.is_quad);
        self.add_maps(material, lobes, scene);
    }

    fn add_maps(&mut self, material: &Material, lobes: Lobes, scene: SceneFeatures) {
        let used = built_in_maps().filter(|row| row.parameter().is_some_and(|parameter| lobes.use_of(parameter)));
        let mut maps: Vec<(Role, &TextureBinding)> =
            used.filter_map(|row| Some((row.role, material.texture_for(row.role)?))).collect();
        let room = scene.texture_units.saturating_sub(UNITS_FOR_LIGHT).min(maps.len());
        self.left_out = maps.drain(room..).map(|(role, _)| role).collect();
        for &(role, map) in &maps {
            self.set(Feature::Map { role, uv_set: map.uv_set }, true);
            self.set(Feature::Channels(role, map.channels(role)), true);
            self.set(Feature::GreenDown, map.packing == Packing::GreenDown);
            // Users' code may read the sampler by itself, and so does ours for the slopes of a height map.
            let can_turn_it = self.shader.is_built_in() && role != Role::Bump;
            let blocks = usable_blocks(&map.image, map.image.encoding == Encoding::Srgb, scene.compression);
            self.set(Feature::UpsideDown(role), can_turn_it && blocks.is_some_and(|blocks| blocks.is_upside_down));
        }
        let are_trilinear = maps.iter().all(|(_, map)| map.sampling.is_trilinear());
        self.set(Feature::AnisotropicFilter, are_trilinear && !scene.driver_has_anisotropy);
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
