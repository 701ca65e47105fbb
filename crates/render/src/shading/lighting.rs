//! The uniform block that `hotset/lighting.glsl` declares. Both must have the same std140 layout.

use glam::{Mat4, Vec3, Vec4};
use hotset_format::image::srgb_to_linear;
use hotset_format::limits;
use hotset_format::mesh::Beam;
use hotset_scene::Snapshot;
use hotset_scene::camera::Lens;
use hotset_scene::lights::PlacedLight;

use crate::Frame;
use crate::pass::PassList;
use crate::shadows::{CASCADES, SIDE, SKY_RAYS, SKY_SIDE, Shadows};

/// An orthographic view is lit as if the eye were this many half heights of the view further back.
const ORTHOGRAPHIC_EYE_DISTANCE: f32 = 1e4;
/// Stands in a light's `inverse_range` for a light whose rays are parallel.
const PARALLEL: f32 = -1.0;
/// Stands in a light's `atlas_row` for a light that casts no shadows.
const NO_SHADOW: f32 = -1.0;

/// The scene's light. Neighbouring fields share a `vec4` of the GLSL block, and blank lines part those groups.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Block {
    eye: Vec3,
    exposure: f32,

    towards_sun: Vec3,
    light_count: f32,

    sun_colour: Vec3,
    environment_intensity: f32,

    environment_cosine: f32,
    environment_sine: f32,
    cascade_count: f32,
    /// The size of a texel, as a share of one cascade's side.
    cascade_texel_share: f32,

    cascade_from_world: [Mat4; CASCADES],
    /// The size of a texel in the world, for each cascade.
    cascade_texel_sizes: [f32; CASCADES],

    lights: [Light; limits::LIGHTS],
    lamp_shadows: [LampShadow; limits::LIGHTS],
    clip_from_lamp_relative: [Mat4; limits::LIGHTS],

    /// The share of the lamps' atlas that one map takes, across and up.
    lamp_tile_share: [f32; 2],
    /// The size of a texel, as a share of one map's side.
    lamp_texel_share: f32,
    ground_height: f32,

    sky_rays: [SkyRay; SKY_RAYS],
    sky_map_from_world: [Mat4; SKY_RAYS],
}

/// A point, spot or parallel light: three entries of `hotset_Lights`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Light {
    position: Vec3,
    /// 0 for a light without a range, or `PARALLEL`.
    inverse_range: f32,

    direction: Vec3,
    cone_scale: f32,

    colour: Vec3,
    cone_offset: f32,
}

/// Where a light's shadow maps are: two entries of `hotset_LampViews`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct LampShadow {
    origin: Vec3,
    atlas_row: f32,

    is_cube: f32,
    texel_size_per_distance: f32,
    texel_size_at_origin: f32,
    padding: f32,
}

/// One of a refinement step's rays to the sky: two entries of `hotset_SkyRayData`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct SkyRay {
    direction: Vec3,
    solid_angle: f32,

    light: Vec3,
    texel_size: f32,
}

impl From<PlacedLight> for Light {
    fn from(PlacedLight { position, direction, light, .. }: PlacedLight) -> Self {
        // The falloff across a cone is `cosine * scale + offset`, as KHR_lights_punctual suggests.
        let (cone_scale, cone_offset) = match light.beam {
            Beam::Spot { inner, outer } => {
                let scale = 1.0 / (inner.cos() - outer.cos()).max(1e-4);
                (scale, -outer.cos() * scale)
            }
            Beam::Point | Beam::Parallel => (0.0, 1.0),
        };
        let inverse_range = if light.beam == Beam::Parallel { PARALLEL } else { light.range.map_or(0.0, f32::recip) };
        Self { position, inverse_range, direction, cone_scale, colour: light.strength(), cone_offset }
    }
}

/// Returns the light of one frame. Each pass then sets its own eye.
pub fn block(snapshot: &Snapshot, frame: &Frame, list: &PassList) -> Block {
    let scene = snapshot.scene();
    let environment = scene.environment.as_ref();
    let rotation = environment.map_or(0.0, |environment| environment.rotation.to_radians());
    let mut block = Block {
        exposure: scene.exposure.exp2(),
        towards_sun: scene.sun.direction.normalize(),
        sun_colour: srgb_to_linear(scene.sun.color) * scene.sun.intensity,
        environment_intensity: environment.map_or(1.0, |environment| environment.intensity),
        environment_cosine: rotation.cos(),
        environment_sine: rotation.sin(),
        ground_height: snapshot.bounds.or_unit().min.y,
        ..bytemuck::Zeroable::zeroed()
    };
    for (slot, light) in block.lights.iter_mut().zip(snapshot.lights(frame.moment.time, frame.clip.as_deref())) {
        *slot = light.into();
        block.light_count += 1.0;
    }
    block.set_sun_shadows(&list.shadows);
    block.set_lamp_shadows(&list.shadows);
    block.set_sky_shadows(&list.shadows);
    block
}

impl Block {
    /// Sets the eye for a pass, and returns the block's first `vec4`, which is all that this changes.
    pub fn set_eye(&mut self, lens: &Lens) -> Vec4 {
        let step_back = if lens.is_orthographic() { ORTHOGRAPHIC_EYE_DISTANCE / lens.scale().y } else { 0.0 };
        self.eye = lens.position - lens.forward() * step_back;
        self.eye.extend(self.exposure)
    }

    fn set_sun_shadows(&mut self, shadows: &Shadows) {
        self.cascade_count = shadows.cascades.len() as f32;
        self.cascade_texel_share = 1.0 / SIDE as f32;
        for (index, cascade) in shadows.cascades.iter().enumerate() {
            self.cascade_from_world[index] = cascade.map_from_world();
            self.cascade_texel_sizes[index] = cascade.texel_size(SIDE);
        }
    }

    fn set_lamp_shadows(&mut self, shadows: &Shadows) {
        let side = shadows.lamp_side();
        self.lamp_tile_share = shadows.lamp_atlas().map(|maps| 1.0 / maps as f32);
        self.lamp_texel_share = 1.0 / side as f32;
        for shadow in &mut self.lamp_shadows {
            shadow.atlas_row = NO_SHADOW;
        }
        for (row, lamp) in shadows.lamps.iter().enumerate() {
            let texel_size = lamp.texel_size(side);
            self.lamp_shadows[lamp.light] = LampShadow {
                origin: lamp.lenses[0].position,
                atlas_row: row as f32,
                is_cube: lamp.is_cube().into(),
                texel_size_per_distance: texel_size.per_distance,
                texel_size_at_origin: texel_size.at_origin,
                padding: 0.0,
            };
            self.clip_from_lamp_relative[lamp.light] = lamp.clip_from_lamp_relative();
        }
    }

    fn set_sky_shadows(&mut self, shadows: &Shadows) {
        for (index, view) in shadows.sky.iter().enumerate() {
            self.sky_rays[index] = SkyRay {
                direction: view.ray.direction,
                solid_angle: view.ray.solid_angle,
                light: view.ray.light,
                texel_size: view.map.texel_size(SKY_SIDE),
            };
            self.sky_map_from_world[index] = view.map.map_from_world();
        }
    }
}
