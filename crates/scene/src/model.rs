//! A mesh together with how each part of it is drawn.

use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use glam::{Affine3A, Mat3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::animation::{self, Posed};
use super::inputs::Input;
use super::layout::hash;
use hotset_format::diagnostic::Span;
use hotset_format::glsl::Shader;
use hotset_format::image::{Image, Sampling};
use hotset_format::mesh::faults::{Faults, Findings};
use hotset_format::mesh::material::{Packing, PbrMaterial};
use hotset_format::mesh::parameters::{Lobe, Lobes, PARAMETERS, Role};
use hotset_format::mesh::{Bounds, FieldOfView, Geometry, Mesh, shapes};
use hotset_format::model::{Blend, Cull, Depth, UniformStatement};
use hotset_format::scene::Weight;
use hotset_format::texture::{SamplingOptions, TargetRef};

#[derive(Clone, Debug)]
pub enum Shading {
    BuiltIn,
    Custom(Arc<Shader>),
    /// Its shaders, or its model, never loaded.
    Placeholder,
}

#[derive(Clone, Debug)]
pub struct TextureBinding {
    pub name: String,
    pub role: Option<Role>,
    pub image: Arc<Image>,
    /// Whether a user's shader gets it decoded.
    pub srgb: bool,
    pub sampling: Sampling,
    pub uv_set: usize,
    pub packing: Packing,
    pub transform: Mat3,
    /// What is read in place of `image`, which is then plain white.
    pub target: Option<(TargetRef, SamplingOptions)>,
    /// The statement that bound it, if one did.
    pub span: Option<Span>,
}

impl TextureBinding {
    /// The image's channel for each of the four that the built-in material reads.
    pub fn channels(&self, role: Role) -> [usize; 4] {
        // glTF means the alpha of an image even if it has none.
        let means_alpha = self.image.has_alpha || (self.span.is_none() && role != Role::Opacity);
        match self.packing {
            Packing::Channel(channel) => [channel; 4],
            _ if role.row().is_in_alpha() && !means_alpha => [0, 1, 2, 0],
            _ => [0, 1, 2, 3],
        }
    }
}

/// How some parts of a model are drawn, or one post pass: shaders, images, values and render state.
#[derive(Clone, Debug)]
pub struct Material {
    pub shading: Shading,
    pub pbr: PbrMaterial,
    /// The images that came with the mesh.
    pub maps: Vec<TextureBinding>,
    /// The images bound by name.
    pub textures: Vec<TextureBinding>,
    pub uniforms: Vec<UniformStatement>,
    pub blend: Option<Blend>,
    pub cull: Option<Cull>,
    pub depth: Option<Depth>,
    /// The file that it comes from.
    pub span: Option<Span>,
}

impl Material {
    pub fn plain(shading: Shading) -> Self {
        let (maps, textures, uniforms) = Default::default();
        Self {
            shading,
            pbr: PbrMaterial::plain(),
            maps,
            textures,
            uniforms,
            blend: None,
            cull: None,
            depth: None,
            span: None,
        }
    }

    pub fn shader(&self) -> Option<&Arc<Shader>> {
        if let Shading::Custom(shader) = &self.shading { Some(shader) } else { None }
    }

    /// Without targets.
    pub fn all_textures(&self) -> impl Iterator<Item = &TextureBinding> {
        self.textures.iter().chain(&self.maps).filter(|texture| texture.target.is_none())
    }

    /// Those that its values, maps, statements and code switch on.
    pub fn lobes(&self) -> Lobes {
        let mapped = self.textures.iter().chain(&self.maps).filter_map(|texture| texture.role?.row().parameter());
        let mapped = mapped.filter(|&parameter| self.pbr[parameter].x != 0.0);
        let in_code = PARAMETERS.iter().filter(|row| {
            self.shader().is_some_and(|shader| shader.has_material() && shader.user_wrote(&row.parameter.field()))
        });
        let stated = self.uniforms.iter().map(|statement| &statement.name[..]);
        self.pbr.lobes() | Lobes::named(stated.chain(in_code.map(|row| row.name))) | Lobes::switched_by(mapped)
    }

    pub fn reads_tangents(&self) -> bool {
        let tilts =
            [Role::Normal, Role::Bump, Role::ClearcoatNormal].iter().any(|&role| self.texture_for(role).is_some());
        let are_needed = tilts || self.lobes().has(Lobe::Anisotropy);
        let Some(shader) = self.shader() else { return are_needed };
        if shader.first().is_built_in() {
            let reads = |name| shader.user_wrote(name) && shader.last().symbols.uses(name);
            return reads("WorldTangent") || reads("v_tangent") || (are_needed && shader.has_material());
        }
        let is_tangent = |name| matches!(Input::named(name), Some(Input::Tangent | Input::Bitangent));
        shader.first().read_inputs().any(|input| is_tangent(&input.name))
    }

    /// What the built-in material takes for a role.
    pub fn texture_for(&self, role: Role) -> Option<&TextureBinding> {
        self.textures.iter().chain(&self.maps).find(|texture| texture.role == Some(role) && texture.image.faces == 1)
    }
}

/// One draw's worth of a model.
#[derive(Clone, Debug)]
pub struct Part {
    pub node: usize,
    pub geometry: Arc<Geometry>,
    pub material: usize,
    /// Each one of the mesh's variants, and the material that it has there.
    pub variants: Vec<(usize, usize)>,
    /// In the node's space.
    pub instance: Affine3A,
    /// It has a skin or morph targets.
    pub deforms: bool,
}

impl Part {
    pub fn material_in(&self, variant: Option<usize>) -> usize {
        self.variants.iter().find(|(other, _)| Some(*other) == variant).map_or(self.material, |(_, material)| *material)
    }
}

/// The same across exports: from its path of names, and its order among namesakes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u64);

#[derive(Debug)]
pub struct Model {
    pub path: Arc<Path>,
    pub mesh: Arc<Mesh>,
    /// From `up` and `scale`.
    pub correction: Affine3A,
    /// Those of the mesh's nodes that it takes.
    pub nodes: Vec<usize>,
    pub parts: Vec<Part>,
    pub materials: Vec<Arc<Material>>,
    /// By material: its number in the mesh.
    pub mesh_materials: Vec<usize>,
    pub rest: Arc<Posed>,
    /// At rest and along its first clip.
    pub bounds: Bounds,
    /// Nodes, with their field of view.
    pub cameras: Vec<(usize, FieldOfView)>,
    /// Nodes.
    pub lights: Vec<usize>,
    /// By node; made when they are first needed.
    node_ids: OnceLock<Vec<NodeId>>,
    /// By name; likewise.
    clips: OnceLock<FxHashMap<String, usize>>,
    /// By part; likewise.
    findings: OnceLock<Vec<Arc<Findings>>>,
}

static PLACEHOLDER: LazyLock<Arc<Model>> = LazyLock::new(|| {
    let mesh = Arc::new(shapes::named("cube").expect("the cube is built in"));
    Arc::new(Model::plain(Path::new("placeholder").into(), mesh, Shading::Placeholder))
});

impl Model {
    /// A whole mesh, with one way of shading.
    pub fn plain(path: Arc<Path>, mesh: Arc<Mesh>, shading: Shading) -> Self {
        let material = Arc::new(Material::plain(shading));
        let materials = (0..mesh.materials.len()).map(|number| (number, material.clone())).collect();
        let (nodes, rest) =
            ((0..mesh.nodes.len()).collect(), animation::pose(&mesh, Affine3A::IDENTITY, None, 0.0, &[]));
        Self::new(path, mesh, nodes, Affine3A::IDENTITY, Arc::new(rest), materials)
    }

    /// `materials` are those that the `chosen` nodes use, each with its number in the mesh.
    pub fn new(
        path: Arc<Path>,
        mesh: Arc<Mesh>,
        chosen: Vec<usize>,
        correction: Affine3A,
        rest: Arc<Posed>,
        materials: Vec<(usize, Arc<Material>)>,
    ) -> Self {
        let (mesh_materials, materials): (Vec<usize>, _) = materials.into_iter().unzip();
        let material_of: FxHashMap<usize, usize> = mesh_materials.iter().copied().zip(0..).collect();
        let nodes = || chosen.iter().map(|&index| (index, &mesh.nodes[index]));
        let mut parts = Vec::new();
        for (index, node) in nodes() {
            let instances = if node.instances.is_empty() { &[Affine3A::IDENTITY] } else { &node.instances[..] };
            for primitive in &node.primitives {
                let geometry = &primitive.geometry;
                let deforms = !geometry.morphs.is_empty() || (node.skin.is_some() && !geometry.influences.is_empty());
                let part = |&instance| Part {
                    node: index,
                    geometry: geometry.clone(),
                    material: material_of[&primitive.material],
                    variants: primitive
                        .variants
                        .iter()
                        .map(|&(variant, material)| (variant, material_of[&material]))
                        .collect(),
                    instance,
                    deforms,
                };
                parts.extend(instances.iter().map(part));
            }
        }
        let cameras = nodes().filter_map(|(index, node)| Some((index, node.camera?))).collect();
        let lights = nodes().filter(|(_, node)| node.light.is_some()).map(|(index, _)| index).collect();
        let mut model = Self {
            path,
            mesh,
            correction,
            nodes: chosen,
            parts,
            materials,
            mesh_materials,
            rest,
            bounds: Bounds::EMPTY,
            cameras,
            lights,
            node_ids: OnceLock::new(),
            clips: OnceLock::new(),
            findings: OnceLock::new(),
        };
        model.bounds = model.measure();
        model
    }

    /// A cube that stands where a model never loaded.
    pub fn placeholder() -> Arc<Self> {
        PLACEHOLDER.clone()
    }

    pub fn is_placeholder(&self) -> bool {
        std::ptr::eq(self, &**PLACEHOLDER)
    }

    /// The clip that a placement's `animation` asks for.
    pub fn clip(&self, name: Option<&str>) -> Option<usize> {
        let (clips, Some(name)) = (&self.mesh.clips, name) else { return (!self.mesh.clips.is_empty()).then_some(0) };
        let by_name = || clips.iter().enumerate().rev().map(|(number, clip)| (clip.name.clone(), number)).collect();
        self.clips.get_or_init(by_name).get(name).copied()
    }

    /// `morphs` win over the clip.
    pub fn pose(&self, clip: Option<usize>, time: f64, morphs: &[(String, Weight)]) -> Posed {
        animation::pose(&self.mesh, self.correction, clip.map(|clip| &self.mesh.clips[clip]), time, morphs)
    }

    /// Each name once, with its weight in a pose.
    pub fn morph_targets(&self, posed: &Posed) -> Vec<(&str, f32)> {
        let of_node = |&node: &usize| {
            self.mesh.nodes[node].morph_names.iter().map(String::as_str).zip(posed.weights(node).to_vec())
        };
        let mut seen = FxHashSet::default();
        self.nodes.iter().flat_map(of_node).filter(|(name, _)| seen.insert(*name)).collect()
    }

    /// By part. The first call takes about a second for a few million triangles.
    pub fn findings(&self) -> &[Arc<Findings>] {
        self.findings.get_or_init(|| {
            let mut known = FxHashMap::default();
            let mut of_part = |part: &Part| {
                known
                    .entry(Arc::as_ptr(&part.geometry))
                    .or_insert_with(|| Arc::new(part.geometry.find_faults()))
                    .clone()
            };
            self.parts.iter().map(&mut of_part).collect()
        })
    }

    /// Whether `findings` answers at once.
    pub fn is_examined(&self) -> bool {
        self.findings.get().is_some()
    }

    /// The parts of a node and those below it, or else all, each with its number.
    pub fn parts_under(&self, node: Option<usize>) -> impl Iterator<Item = (usize, &Part)> {
        self.parts
            .iter()
            .enumerate()
            .filter(move |(_, part)| node.is_none_or(|node| self.mesh.is_below(part.node, node)))
    }

    pub fn faults(&self, node: Option<usize>) -> Faults {
        self.parts_under(node).map(|(index, _)| self.findings()[index].counts).sum()
    }

    fn node_ids(&self) -> &[NodeId] {
        self.node_ids.get_or_init(|| {
            let (mut ids, mut namesakes) = (Vec::<NodeId>::new(), FxHashMap::<u64, u32>::default());
            for node in &self.mesh.nodes {
                let by_name = hash((node.parent.map(|parent| ids[parent]), &node.name));
                let count = namesakes.entry(by_name).or_default();
                *count += 1;
                ids.push(NodeId(hash((by_name, *count))));
            }
            ids
        })
    }

    pub fn node_id(&self, node: usize) -> NodeId {
        self.node_ids()[node]
    }

    pub fn find_node(&self, id: NodeId) -> Option<usize> {
        self.node_ids().iter().position(|&other| other == id)
    }

    pub fn triangles(&self) -> usize {
        self.parts.iter().map(|part| part.geometry.triangles().len()).sum()
    }

    fn measure(&self) -> Bounds {
        const MOMENTS: usize = 6;
        let around = |posed: &Posed| -> Bounds {
            let of_part = |part: &Part| {
                let deformed =
                    part.deforms.then(|| Bounds::around(animation::deform(&self.mesh, part, posed).positions));
                deformed.unwrap_or(part.geometry.bounds).transformed(&posed.matrix(part))
            };
            self.parts.iter().map(of_part).collect()
        };
        let moments = self
            .mesh
            .clips
            .first()
            .into_iter()
            .flat_map(|clip| (0..MOMENTS).map(|at| at as f32 * clip.duration / MOMENTS as f32));
        // An exported scene is framed as it was, unless it has been given more since.
        let (at_rest, is_whole) = (around(&self.rest), self.nodes.len() == self.mesh.nodes.len());
        let staged =
            self.mesh.staging.as_ref().filter(|_| is_whole).map(|staging| staging.bounds.transformed(&self.correction));
        let holds = |staged: &Bounds| staged.union(at_rest).size().distance(staged.size()) <= 1e-4 * staged.radius();
        staged.filter(holds).unwrap_or_else(|| {
            moments
                .map(|time| around(&self.pose(Some(0), time.into(), &[])))
                .chain([at_rest])
                .collect::<Bounds>()
                .with_room_for_rounding()
        })
    }
}
