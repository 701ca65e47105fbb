//! Which shaders are blamed when the GPU is reset. They are not run again until they change.

use hotset_format::diagnostic::Diagnostic;
use hotset_format::glsl::Shader;
use rustc_hash::FxHashSet;

use crate::GpuScene;
use crate::execution::staleness::fingerprint;
use crate::shading::draw_state::DrawState;

/// The fingerprints of the code of all blamed shaders.
#[derive(Clone, Default)]
pub struct Suspects(FxHashSet<u64>);

fn code_fingerprint(shader: &Shader) -> u64 {
    fingerprint(shader.users_stages().map(|stage| stage.hash).collect::<Vec<_>>())
}

impl Suspects {
    /// Blames the shaders of a scene that most likely hung the GPU, since no driver says which one did.
    ///
    /// A shader with a loop is likelier than one without, and then a newer one is likelier than an older one. A blamed
    /// shader leaves the scene, so a further reset blames the next likeliest.
    pub fn add_from(&mut self, scene: &GpuScene) {
        let likelihood = |state: &DrawState| {
            let has_loop = state.shader().user_wrote("for") || state.shader().user_wrote("while");
            (has_loop, state.bindings.compiled.first_scene)
        };
        let users_states = || scene.states().filter(|state| !state.shader().is_built_in());
        let greatest = users_states().map(likelihood).max();
        for state in users_states().filter(|state| Some(likelihood(state)) == greatest) {
            self.0.insert(code_fingerprint(state.shader()));
        }
    }

    /// Returns an error if a shader is blamed. It points at the first doubtful loop, or else at the last stage.
    pub fn error_for(&self, shader: &Shader) -> Option<Diagnostic> {
        if !self.0.contains(&code_fingerprint(shader)) {
            return None;
        }
        let last_stage = shader.users_stages().next_back()?;
        let doubtful_loop = shader.users_stages().find_map(|stage| stage.doubtful_loops().into_iter().next());
        Some(doubtful_loop.unwrap_or_else(|| last_stage.start()).error(
            "the GPU was reset, probably because this shader ran for too long; it is not run again until you change it",
        ))
    }
}
