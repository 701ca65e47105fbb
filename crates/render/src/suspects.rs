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

fn code_of(shader: &Shader) -> u64 {
    fingerprint(shader.users_stages().map(|stage| stage.hash).collect::<Vec<_>>())
}

impl Suspects {
    /// Adds the likeliest of a scene's shaders. No driver says which one it was, so those with loops come before others,
    /// and then the most recently compiled. After a further reset, the next likeliest follow.
    pub fn add_from(&mut self, scene: &GpuScene) {
        let likelihood = |state: &DrawState| {
            let has_loop = state.shader().user_wrote("for") || state.shader().user_wrote("while");
            (has_loop, state.bindings.compiled.first_scene)
        };
        let users = || scene.states().filter(|state| !state.shader().is_built_in());
        let greatest = users().map(likelihood).max();
        self.0.extend(users().filter(|state| Some(likelihood(state)) == greatest).map(|state| code_of(state.shader())));
    }

    pub fn error_for(&self, shader: &Shader) -> Option<Diagnostic> {
        let last_stage = shader.users_stages().next_back().filter(|_| self.0.contains(&code_of(shader)))?;
        let doubtful_loop = shader.users_stages().find_map(|stage| stage.doubtful_loops().into_iter().next());
        Some(doubtful_loop.unwrap_or_else(|| last_stage.start()).error(
            "the GPU was reset, probably because this shader ran for too long; it is not run again until you change it",
        ))
    }
}
