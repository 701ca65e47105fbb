//! The resolved, immutable picture of a project at one moment. No OpenGL here.

pub mod animation;
pub mod brightness;
pub mod camera;
mod chunked;
pub mod extent;
pub mod final_material;
pub mod inputs;
pub mod last_good;
pub mod layout;
pub mod lights;
pub mod model;
pub mod motion;
pub mod plan;
pub mod summary;
pub mod visibility;

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;
use layout::{Layout, PlacementId};
use model::{Material, Model, NodeId};
use plan::Plan;

use hotset_format::diagnostic::Diagnostic;
use hotset_format::glsl::Shader;
use hotset_format::image::Image;
use hotset_format::image::environment::Prefiltered;
use hotset_format::limits;
use hotset_format::mesh::{Bounds, Clip, FieldOfView, origin};
use hotset_format::scene::{Camera, Scene, SceneFile, literal};
use hotset_format::text;

/// A placement, or one node of its mesh with those below it. It means the same in any snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub placement: PlacementId,
    pub node: Option<NodeId>,
}

/// A piece in one snapshot. It is never kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PieceIndex {
    pub placement: usize,
    pub node: Option<usize>,
}

/// Some of one snapshot's placements, each with all below it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subset {
    /// In order, and apart from each other.
    pub ranges: Vec<Range<usize>>,
    /// Only this of their mesh, with those below it.
    pub node: Option<usize>,
}

impl Subset {
    pub fn contains(&self, index: usize) -> bool {
        self.ranges
            .get(self.ranges.partition_point(|range| range.end <= index))
            .is_some_and(|range| range.start <= index)
    }

    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.ranges.iter().flat_map(Range::clone)
    }
}

#[derive(Clone, Debug)]
pub struct Sky {
    pub image: Arc<Image>,
    pub light: Arc<Prefiltered>,
}

/// A plan, with what its passes have loaded.
#[derive(Clone, Debug)]
pub struct Passes {
    pub plan: Arc<Plan>,
    /// By pass. Its shading is the built-in one where it has no shader.
    pub materials: Vec<Arc<Material>>,
    /// For passes that have `defines` but no shader: a pass, a model's shader, and that shader under them.
    pub redefined: Vec<(usize, Arc<Shader>, Arc<Shader>)>,
}

impl Passes {
    pub fn none(file: &Arc<SceneFile>) -> Self {
        Self { plan: Arc::new(Plan::empty(file)), materials: Vec::new(), redefined: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub root: Arc<SceneFile>,
    pub layout: Arc<Layout>,
    /// By the layout's model numbers. `None` while one loads for the first time.
    pub models: Vec<Option<Arc<Model>>>,
    /// By the scene's `post` entries.
    pub posts: Vec<Option<Arc<Material>>>,
    pub passes: Passes,
    pub sky: Option<Sky>,
    /// Of all that is visible and not `fixed`.
    pub bounds: Bounds,
    /// How far a mesh that was opened by itself is moved, to bring it near the origin. Programs are given, and give,
    /// the file's own coordinates.
    pub shift: Vec3,
    pub diagnostics: Vec<Diagnostic>,
    /// It stays the same from one snapshot to the next only if placements were moved and nothing else.
    pub epoch: u64,
}

impl Snapshot {
    /// What there is to show before anything has loaded.
    pub fn empty(path: &std::path::Path) -> Self {
        let root = hotset_format::scene::parse(&path.into(), "()".to_owned()).expect("the empty scene is valid");
        let root = Arc::new(root);
        let (layout, models, posts, sky, bounds, shift, diagnostics, epoch) = Default::default();
        Self { passes: Passes::none(&root), root, layout, models, posts, sky, bounds, shift, diagnostics, epoch }
    }

    pub fn scene(&self) -> &Scene {
        &self.root.scene
    }

    pub fn plan(&self) -> &Plan {
        &self.passes.plan
    }

    pub fn model_of(&self, placement: usize) -> Option<&Arc<Model>> {
        self.models[self.layout.placements[placement].model()?].as_ref()
    }

    pub fn variant_of(&self, placement: usize) -> Option<usize> {
        let variants = Some(&self.model_of(placement)?.mesh.variants).filter(|variants| !variants.is_empty())?;
        let wanted =
            self.layout.lineage(placement).find_map(|index| self.layout.placements[index].spec.variant.as_ref())?;
        variants.iter().position(|name| name == wanted)
    }

    /// The clip that a placement plays: the `previewed` one if its model has that, or else what its `animation` asks for.
    pub fn clip_of(&self, placement: usize, previewed: Option<&str>) -> Option<usize> {
        let model = self.model_of(placement).filter(|model| !model.mesh.clips.is_empty() && previewed != Some(""))?;
        let written = || model.clip(self.layout.placements[placement].spec.animation.as_deref());
        previewed.and_then(|name| model.clip(Some(name))).or_else(written)
    }

    /// Fails unless some mesh has a clip of this name. An empty name is the rest pose.
    pub fn check_clip(&self, name: &str) -> Result<(), String> {
        let clips = || self.models.iter().flatten().flat_map(|model| &model.mesh.clips).map(|clip| &clip.name[..]);
        if name.is_empty() || clips().any(|clip| clip == name) {
            return Ok(());
        }
        Err(format!("no mesh has an animation `{name}`{}", text::suggestion(name, clips())))
    }

    /// One for each placement that plays a clip.
    pub fn playing(&self, previewed: Option<&str>) -> impl Iterator<Item = &Clip> {
        let animated = self.placed(|model| !model.mesh.clips.is_empty());
        animated.filter_map(move |(index, model)| Some(&model.mesh.clips[self.clip_of(index, previewed)?]))
    }

    /// The visible placements whose model passes a test, which is asked once for each model.
    pub fn placed(&self, wanted: impl Fn(&Model) -> bool) -> impl Iterator<Item = (usize, &Arc<Model>)> {
        let models = self.models.iter().zip(&self.layout.roster.users);
        let models =
            models.filter_map(move |(model, users)| Some((model.as_ref().filter(|model| wanted(model))?, users)));
        models.flat_map(|(model, users)| users.iter().map(move |&index| (index as usize, model)))
    }

    pub fn has_models_of(&self, other: &Self) -> bool {
        let address = |model: &Option<Arc<Model>>| model.as_ref().map(Arc::as_ptr);
        self.models.iter().map(address).eq(other.models.iter().map(address))
    }

    /// Around a placement and all below it.
    pub fn bounds_of(&self, placement: usize, time: f64) -> Bounds {
        let own = |index| Some(self.model_of(index)?.bounds.transformed(&self.layout.world_at(index, time)));
        self.layout.subtree(placement).filter_map(own).collect()
    }

    /// Where a piece is in this snapshot, if it is still there.
    pub fn find(&self, piece: Piece) -> Option<PieceIndex> {
        let placement = self.layout.find(piece.placement)?;
        let node = match piece.node {
            Some(id) => Some(self.model_of(placement)?.find_node(id)?),
            None => None,
        };
        Some(PieceIndex { placement, node })
    }

    pub fn piece(&self, index: PieceIndex) -> Piece {
        let node = index.node.zip(self.model_of(index.placement)).map(|(node, model)| model.node_id(node));
        Piece { placement: self.layout.placements[index.placement].id, node }
    }

    /// At the first placement whose model takes the scene past the limit.
    pub fn too_many_parts(&self) -> Option<Diagnostic> {
        let mut parts = 0;
        for (model, users) in self.models.iter().zip(&self.layout.roster.users) {
            parts += model.as_ref().map_or(0, |model| model.parts.len()) * users.len();
            if parts > limits::PARTS {
                let message = "with all its copies, this goes past the limit of 16,000,000 parts of meshes";
                return Some(self.layout.span_of(users[0] as usize, "model").error(message));
            }
        }
        None
    }

    /// Where the whole scene is so far out that floats cannot hold its detail.
    pub fn too_far_out(&self) -> Option<Diagnostic> {
        let (index, _) = self.placed(|_| true).next().filter(|_| origin::is_far(self.bounds))?;
        let centre = self.bounds.centre().round();
        let step = centre.abs().max_element().next_up() - centre.abs().max_element();
        if step < 0.01 && step < self.bounds.radius() / 250.0 {
            return None;
        }
        let position = literal::numbers(&(self.layout.placements[index].spec.position - centre).to_array());
        let message = format!(
            "the scene is so far from the origin that the camera and light have a precision of only {step}; \
             `position: {position}` would bring this back"
        );
        Some(self.layout.span_of(index, "position").warning(message))
    }

    /// Around one node of a placement's mesh and those below it, at rest.
    pub fn bounds_of_node(&self, placement: usize, node: usize, time: f64) -> Bounds {
        let (world, Some(model)) = (self.layout.world_at(placement, time), self.model_of(placement)) else {
            return Bounds::EMPTY;
        };
        let parts = model.parts_under(Some(node)).map(|(_, part)| part);
        parts.map(|part| part.geometry.bounds.transformed(&(world * model.rest.matrix(part)))).collect()
    }

    /// The scene's `views`, then the cameras inside its meshes.
    pub fn views(&self) -> Vec<(String, Camera)> {
        const MOST_FROM_MESHES: usize = 64;
        let in_meshes = self.placed(|model| !model.cameras.is_empty()).flat_map(|(index, model)| {
            model.cameras.iter().map(move |&(node, fov)| {
                let world = self.layout.placements[index].world * model.rest.worlds[node];
                let (position, along) =
                    (Vec3::from(world.translation), |axis| world.transform_vector3(axis).normalize_or(axis));
                let look_at = position + along(Vec3::NEG_Z) * position.length().max(1.0);
                let (fov, ortho) = match fov {
                    FieldOfView::Degrees(degrees) => (degrees, None),
                    FieldOfView::Height(height) => (self.scene().camera.fov, Some(height)),
                };
                let camera = Camera {
                    ortho,
                    position: Some(position),
                    look_at: Some(look_at),
                    up: along(Vec3::Y),
                    fov,
                    ..self.scene().camera
                };
                (model.mesh.nodes[node].name.clone(), camera)
            })
        });
        self.scene().views.0.iter().cloned().chain(in_meshes.take(MOST_FROM_MESHES)).collect()
    }
}
