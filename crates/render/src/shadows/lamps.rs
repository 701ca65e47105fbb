//! The shadow maps of the lights besides the sun: point, spot and area lights, and parallel lights inside meshes.

use glam::camera::rh::proj::opengl::perspective;
use glam::{Quat, Vec2, Vec3};
use hotset_format::mesh::{Beam, Bounds};
use hotset_format::shader_layouts::LampShadow;
use hotset_gpu::Rect;
use hotset_scene::camera::Lens;
use hotset_scene::lights::PlacedLight;

use super::budget::Share;
use super::cascade::Cascade;

/// The six maps of a cube lie so many across and up.
pub const CUBE_TILES: [usize; 2] = [3, 2];
/// The widest half angle, in radians, that a spot light gets a single map for. A wider one gets a cube.
const WIDEST_CONE: f32 = 1.05;
/// A spot light's map is wider than its cone by this angle.
const CONE_MARGIN: f32 = 0.03;
/// A cube's face reaches this many texels past 45 degrees, so that a filter stays inside one face.
const FACE_MARGIN: f32 = 4.7;
/// The largest ratio of the far plane to the near one, beyond which depth would be too coarse.
const MOST_DEPTH_RATIO: f32 = 20_000.0;
/// The ratio for a lamp whose far plane is at its range.
const DEPTH_RATIO_WITH_RANGE: f32 = 2000.0;
/// For its importance, a lamp counts as ending where its light has fallen to this.
const FAINT_LIGHT: f32 = 0.02;
/// For its importance, a lamp's distance from the edge of the view counts this many times as much as that from the eye.
const OUT_OF_VIEW_WEIGHT: f32 = 4.0;

/// Returns about how large the part of the picture is that a lamp lights, from 0 to 1. It changes smoothly as the
/// camera moves and turns, also while the lamp is out of view.
pub fn importance(placed: &PlacedLight, eye: &Lens) -> f32 {
    if placed.light.beam == Beam::Parallel {
        return 1.0;
    }
    let visible_reach = (placed.light.strength().abs().max_element() / FAINT_LIGHT).sqrt();
    let reach = visible_reach.min(placed.light.range.unwrap_or(f32::MAX)).max(f32::MIN_POSITIVE);
    let in_view = eye.orientation.inverse() * (placed.position - eye.position);
    let half_view = if eye.is_orthographic() { 1.0 } else { -in_view.z } / eye.scale();
    let beyond_edge = (in_view.truncate().abs() - half_view).max_element().max(0.0);
    reach / (reach + in_view.length() + OUT_OF_VIEW_WEIGHT * beyond_edge)
}

pub fn needs_cube(placed: &PlacedLight) -> bool {
    match placed.light.beam {
        Beam::Point | Beam::Area { .. } => true,
        Beam::Spot { outer, .. } => outer > WIDEST_CONE,
        Beam::Parallel => false,
    }
}

/// One lamp's map, or the six of a cube.
#[derive(Clone, Debug)]
pub struct LampMaps {
    pub share: Share,
    /// The view of the map. The faces of a cube differ from it only in their orientation.
    pub lens: Lens,
    pub is_cube: bool,
    /// Whether the lamp's light ends at the lens's far plane.
    pub has_range: bool,
    /// The first map's place in the atlas.
    pub tile: Rect,
}

impl LampMaps {
    /// Each slot of the atlas has room for `tiles_per_slot` maps.
    pub fn new(share: Share, placed: &PlacedLight, tiles_per_slot: [usize; 2], scene: Bounds) -> Self {
        let distance = placed.position.distance(scene.centre());
        // The ground may lie well outside the scene, but what is past the far plane is still shaded.
        let mut far = distance + scene.radius().max(1e-6);
        let mut near = (scene.distance_to(placed.position) / 2.0).max(far / MOST_DEPTH_RATIO);
        // Where the range decides the lens, changes of the scene's bounds leave the maps as they are.
        let range = placed.light.range.filter(|range| *range < 2.0 * far && placed.light.beam != Beam::Parallel);
        if let Some(range) = range {
            far = range;
            near = range / DEPTH_RATIO_WITH_RANGE;
        }
        let cone = |half_angle: f32| Lens {
            position: placed.position,
            orientation: Quat::from_rotation_arc(Vec3::NEG_Z, placed.direction),
            projection: perspective(2.0 * half_angle, 1.0, near, far),
            near,
            far,
        };
        let is_cube = needs_cube(placed);
        let half_side = share.side as f32 / 2.0;
        let lens = match placed.light.beam {
            Beam::Parallel => Cascade::around_scene(scene, -placed.direction).lens,
            Beam::Spot { outer, .. } if !is_cube => cone(outer.max(0.0) + CONE_MARGIN),
            Beam::Spot { .. } | Beam::Point | Beam::Area { .. } => {
                Lens { orientation: Quat::IDENTITY, ..cone(half_side.atan2(half_side - FACE_MARGIN)) }
            }
        };
        let corner = [0, 1].map(|axis| share.corner[axis] * tiles_per_slot[axis]);
        Self { share, lens, is_cube, has_range: range.is_some(), tile: Rect { corner, size: [share.side; 2] } }
    }

    /// Returns what the shaders need to read the maps.
    pub fn record(&self, atlas_size: [usize; 2]) -> LampShadow {
        let Self { share, lens, tile, .. } = self;
        let vector = |[x, y]: [usize; 2]| Vec2::new(x as f32, y as f32);
        let filter_step = share.blur / share.side as f32;
        LampShadow {
            origin: lens.position,
            is_cube: self.is_cube.into(),
            view_from_world: lens.orientation.inverse().into(),
            projection_scale: lens.scale().x,
            depth_scale: lens.projection.z_axis.z,
            depth_offset: lens.projection.w_axis.z,
            is_orthographic: lens.is_orthographic().into(),
            atlas_corner: vector(tile.corner) / vector(atlas_size),
            atlas_size: vector(tile.size) / vector(atlas_size),
            filter_step,
            filter_step_in_world: 2.0 / lens.scale().x * filter_step,
            strength: share.strength,
            ..LampShadow::default()
        }
    }
}

/// Returns where one face of a cube lies, given the first. Its axis gives the column, and the negative sides are above.
pub fn tile_of_face(first: Rect, face: usize) -> Rect {
    let [x, y] = first.corner;
    Rect { corner: [x + face / 2 * first.size[0], y + face % 2 * first.size[1]], ..first }
}
