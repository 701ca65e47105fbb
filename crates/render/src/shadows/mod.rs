//! Choosing the views that shadow maps are drawn from. The maps of the sun, of the lamps and of the sky each lie side by
//! side in an atlas of their own.

mod cascade;
mod lamps;
mod sky;
mod sun;

use glam::Vec3;
use hotset_scene::Snapshot;
use hotset_scene::camera::Lens;

use self::cascade::Cascade;
use self::lamps::LampShadow;
use self::sky::SkyView;
pub use self::sky::{SKY_RAYS, SKY_SIDE};
pub use self::sun::{CASCADES, SIDE};
use crate::Frame;
use crate::execution::refinement::Step;

/// Half the angle that the sun and other parallel lights fill in a refined picture, in radians.
const SUN_HALF_ANGLE: f32 = 0.02;
/// With more lamps than this, each gets maps of half the side.
const MOST_LAMPS_AT_FULL_SIZE: usize = 4;
const LAMP_SIDE: usize = 1024;

/// All the shadow maps of one frame.
#[derive(Clone, Debug, Default)]
pub struct Shadows {
    /// The sun's cascades, the coarsest first.
    pub cascades: Vec<Cascade>,
    pub lamps: Vec<LampShadow>,
    pub sky: Vec<SkyView>,
}

impl Shadows {
    /// Fits the maps to the scene and the camera. Each step of refinement takes another point on each light, and other
    /// rays to the sky, so that the average of the steps has soft shadows.
    pub fn fit(snapshot: &Snapshot, frame: &Frame, eye: &Lens, step: Option<Step>) -> Self {
        let scene = snapshot.scene();
        let bounds = snapshot.bounds.or_unit();
        let step = step.filter(|step| step.is_shaded());
        let jitter = step.map_or(Vec3::ZERO, Step::in_ball);
        let mut shadows = Self::default();
        if scene.sun.shadows || scene.ground {
            shadows.cascades =
                sun::fit_cascades(bounds, scene.sun.direction.normalize() + jitter * SUN_HALF_ANGLE, eye);
        }
        for (index, light) in snapshot.lights(frame.moment.time, frame.clip.as_deref()).enumerate() {
            if light.shadows.unwrap_or(step.is_some()) {
                shadows.lamps.push(LampShadow::new(index, &light, bounds, jitter));
            }
        }
        if let Some(step) = step {
            shadows.sky = sky::views(snapshot, eye, step);
        }
        shadows
    }

    /// Returns the side of one lamp's map, in texels.
    pub fn lamp_side(&self) -> usize {
        if self.lamps.len() <= MOST_LAMPS_AT_FULL_SIZE { LAMP_SIDE } else { LAMP_SIDE / 2 }
    }

    /// Returns the number of maps across and up the lamps' atlas. Each lamp has a row.
    pub fn lamp_atlas(&self) -> [usize; 2] {
        [self.lamps.iter().map(|lamp| lamp.lenses.len()).max().unwrap_or(1), self.lamps.len().max(1)]
    }
}
