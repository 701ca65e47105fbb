//! What gives the models their shapes, beyond their meshes.
//!
//! Shadow maps, the outline and debug views draw the models outside the scene's own passes. They must put each vertex
//! where the picture has it, so they use the same shaders, and read the same targets and buffers.

use hotset_format::model::{Cull, Depth};

use crate::GpuScene;
use crate::shading::bindings::{Sampled, Supplied};
use crate::shading::draw_state::DrawState;

/// One of the plan's passes, which decides the shape of the placements that it takes and no earlier one of these does.
#[derive(Clone, Copy, Debug)]
pub struct ShapingPass {
    pub index: usize,
    /// Whether it has vertex stages or values for them of its own. If not, the models' own materials serve.
    pub reshapes: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Shapes {
    /// This is empty unless some pass reshapes models. Placements that none of them takes have their own shapes.
    pub passes: Vec<ShapingPass>,
    /// The targets and buffers that the shapes depend on.
    pub reads: Vec<Supplied>,
    pub moves_vertices: bool,
}

impl Shapes {
    pub fn of(scene: &GpuScene) -> Self {
        let mut shapes = Self { passes: shaping_passes(scene), ..Self::default() };
        for state in shaping_states(scene, &shapes.passes) {
            shapes.moves_vertices |= state.shader().moves_vertices();
            for read in read_for_shape(state) {
                if matches!(read, Supplied::Target(_) | Supplied::Buffer(_)) && !shapes.reads.contains(read) {
                    shapes.reads.push(read.clone());
                }
            }
        }
        shapes
    }
}

/// Returns the main state of each material that a placement may take its shape from.
pub fn states<'a>(scene: &'a GpuScene, passes: &[ShapingPass]) -> impl Iterator<Item = &'a DrawState> {
    let of_models = scene.placed_models().flat_map(|(model, _)| &model.materials);
    let of_passes = passes.iter().filter(|pass| pass.reshapes).flat_map(|pass| scene.passes[pass.index].materials());
    of_models.chain(of_passes).filter_map(|material| material.main.as_deref())
}

/// Returns those of `states` in which a user's code decides which pixels are covered.
pub fn shaping_states<'a>(scene: &'a GpuScene, passes: &[ShapingPass]) -> impl Iterator<Item = &'a DrawState> {
    states(scene, passes).filter(|state| state.shapes_itself())
}

/// Ranks the passes that draw models from the live camera, with those to the picture first. A pass that culls front
/// faces draws a shell around a model, and is left out.
fn shaping_passes(scene: &GpuScene) -> Vec<ShapingPass> {
    let planned_passes = &scene.snapshot.plan().passes;
    let mut passes = Vec::new();
    for (index, planned) in planned_passes.iter().enumerate() {
        if planned.draws_models_in_colour() && planned.spec.view.is_none() && planned.spec.cull != Some(Cull::Front) {
            let places_solid = |state: &DrawState| state.shader().moves_vertices() && state.pipeline.depth == Depth::On;
            let reshapes = planned.overrides() && scene.passes[index].states().any(places_solid);
            passes.push(ShapingPass { index, reshapes });
        }
    }
    passes.sort_by_key(|pass| !planned_passes[pass.index].writes_picture());
    // No placement is left for the passes after one that takes them all.
    if let Some(first_for_all) = passes.iter().position(|pass| scene.passes[pass.index].takes_all()) {
        passes.truncate(first_for_all + 1);
    }
    // After the last pass that reshapes, every placement has its model's own shape anyway.
    passes.truncate(passes.iter().rposition(|pass| pass.reshapes).map_or(0, |last| last + 1));
    passes
}

/// Returns what a state reads, apart from the textures that only colour it.
fn read_for_shape(state: &DrawState) -> Vec<&Supplied> {
    let bindings = &state.bindings;
    let shader = state.shader();
    let mut reads = Vec::new();
    for (sampled, &uniform) in bindings.sampled.iter().zip(&bindings.program.samplers) {
        let Sampled::Supplied(supplied, _) = sampled else { continue };
        let name = bindings.program.uniforms[uniform].name.split(['[', '.']).next().unwrap_or_default();
        let mut stages_before_fragment = shader.stages().filter(|stage| stage.hash != shader.last_stage().hash);
        if state.alters_depth() || stages_before_fragment.any(|stage| stage.symbols.uses(name)) {
            reads.push(supplied);
        }
    }
    let only_read = bindings.images.iter().chain(&bindings.buffers).filter(|store| !store.is_written);
    reads.extend(only_read.filter_map(|store| store.target.as_ref()));
    reads
}
