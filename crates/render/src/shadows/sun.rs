//! The sun's shadows: one map of the whole scene, and finer ones around the view when the camera is close.

use glam::Vec3;

use super::Cascade;
use hotset_format::mesh::Bounds;
use hotset_scene::camera::Lens;

pub const CASCADES: usize = 4;
/// Of one cascade. They lie two by two in one texture.
pub const SIDE: usize = 1024;

/// The coarsest first.
pub fn fit(scene: Bounds, sun: Vec3, eye: &Lens) -> Vec<Cascade> {
    let whole = Cascade::whole(scene, sun);
    // What is nearest in view lies about as far off as the scene's box, or its floor if the eye is inside.
    let nearest = scene
        .distance_to(eye.position)
        .max((eye.position.y - scene.min.y).clamp(0.0, scene.size().y))
        .max(whole.radius / 4000.0);
    let spread =
        if eye.is_orthographic() { eye.scale().min_element() * nearest } else { eye.scale().min_element().max(0.5) };
    let gain = whole.radius / (nearest / spread * 1.2);
    // Each is a few times finer than the one before, as far as there are enough of them.
    let finer = [1.3, 3.0, 25.0].iter().filter(|least| gain > **least).count();
    let around_view = (1..=finer).map(|number| {
        let radius = whole.radius / gain.powf(number as f32 / finer as f32);
        // Moving in steps of whole texels keeps edges still, and in large steps keeps redrawing rare.
        let (radius, orientation) = (((radius.log2() * 2.0).ceil() / 2.0).exp2(), whole.lens.orientation);
        let wanted = orientation.inverse() * (eye.position + eye.forward() * (nearest + radius * 0.6));
        let stepped = (wanted / (radius / 4.0)).round() * (radius / 4.0);
        Cascade::new(orientation, orientation * stepped.with_z(0.0), radius, scene)
    });
    [whole].into_iter().chain(around_view.filter(|cascade| cascade.radius < whole.radius)).collect()
}
