//! Warns of fog that the scene's own passes leave no way to show.

use hotset_format::diagnostic::Diagnostic;
use hotset_format::scene::Step;

use crate::GpuScene;

/// Fog lies over all that a pass draws to the picture. In a target, only the built-in material fogs itself.
pub fn check(scene: &GpuScene, warnings: &mut Vec<Diagnostic>) {
    let snapshot = &scene.snapshot;
    if snapshot.scene().visible_fog().is_none() {
        return;
    }
    for (planned, pass) in snapshot.plan().passes.iter().zip(&scene.passes) {
        let has_built_in_material = || pass.states().any(|state| state.shader().includes_built_in("material.glsl"));
        if planned.draws_models_in_colour() && (planned.writes_picture() || has_built_in_material()) {
            return;
        }
    }
    let message = "`fog` does nothing, since no pass draws models to the picture, or the built-in material to a target";
    warnings.push(snapshot.root.span(&[Step::Field("fog")]).warning(message));
}
