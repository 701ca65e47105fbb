//! Warnings for the mistakes that would otherwise show only as a wrong or empty picture.

mod materials;
mod names;
mod placements;
mod uniforms;

pub use materials::materials;

use super::GpuScene;
use crate::format::diagnostic::Diagnostic;

/// What takes the whole scene to tell.
pub fn scene(scene: &GpuScene, warnings: &mut Vec<Diagnostic>) {
    placements::animations(scene, warnings);
    placements::uniforms(scene, warnings);
    uniforms::unset(scene, warnings);
    uniforms::masked_initialisers(scene, warnings);
}
