//! The uniform block that `hotset/lighting.glsl` declares.

use glam::{Mat4, Vec4};

use crate::Frame;
use crate::pass::PassList;
use crate::shadows::{CASCADES, SIDE, SKY_RAYS, SKY_SIDE, Shadows};
use hotset_format::image::srgb_to_linear;
use hotset_format::limits;
use hotset_format::mesh::Beam;
use hotset_scene::Snapshot;
use hotset_scene::camera::Lens;
use hotset_scene::lights::PlacedLight;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Block {
    eye_and_exposure: Vec4,
    sun_and_light_count: Vec4,
    sun_colour_and_ambience: Vec4,
    turn_and_shadows: Vec4,
    to_cascade: [Mat4; CASCADES],
    cascade_texels: Vec4,
    lights: [[Vec4; 3]; limits::LIGHTS],
    lamp_views: [[Vec4; 2]; limits::LIGHTS],
    to_lamp_map: [Mat4; limits::LIGHTS],
    lamp_tile_and_ground: Vec4,
    sky_rays: [[Vec4; 2]; SKY_RAYS],
    to_sky_map: [Mat4; SKY_RAYS],
}

impl Block {
    fn set_shadows(&mut self, shadows: &Shadows) {
        for (index, cascade) in shadows.cascades.iter().enumerate() {
            (self.to_cascade[index], self.cascade_texels[index]) = (cascade.matrix(), cascade.texel(SIDE));
        }
        let (side, [columns, rows]) = (shadows.lamp_side(), shadows.lamp_atlas());
        self.lamp_tile_and_ground = Vec4::new(columns as f32, rows as f32, side as f32, 1.0).recip();
        self.lamp_views = [[Vec4::NEG_W, Vec4::ZERO]; limits::LIGHTS];
        for (row, lamp) in shadows.lamps.iter().enumerate() {
            let ([by_distance, at_none], origin) = (lamp.texel(side), lamp.lenses[0].position);
            self.lamp_views[lamp.light] =
                [origin.extend(row as f32), Vec4::new(lamp.is_cube().into(), by_distance, at_none, 0.0)];
            self.to_lamp_map[lamp.light] = lamp.matrix();
        }
        for (index, view) in shadows.sky.iter().enumerate() {
            self.sky_rays[index] =
                [view.ray.direction.extend(view.ray.solid_angle), view.ray.light.extend(view.map.texel(SKY_SIDE))];
            self.to_sky_map[index] = view.map.matrix();
        }
    }

    /// Returns what it became. An orthographic view is lit as from very far back.
    pub fn set_eye(&mut self, lens: &Lens) -> Vec4 {
        let back = if lens.is_orthographic() { 1e4 / lens.scale().y } else { 0.0 };
        self.eye_and_exposure = (lens.position - lens.forward() * back).extend(self.eye_and_exposure.w);
        self.eye_and_exposure
    }
}

/// It has no eye yet.
pub fn block(snapshot: &Snapshot, frame: &Frame, list: &PassList) -> Block {
    let (scene, cascades) = (snapshot.scene(), &list.shadows.cascades);
    let (ambience, turn) = scene
        .environment
        .as_ref()
        .map_or((1.0, 0.0), |environment| (environment.intensity, environment.rotation.to_radians()));
    let mut block = Block {
        eye_and_exposure: Vec4::W * scene.exposure.exp2(),
        sun_and_light_count: scene.sun.direction.normalize().extend(0.0),
        sun_colour_and_ambience: (srgb_to_linear(scene.sun.color) * scene.sun.intensity).extend(ambience),
        turn_and_shadows: Vec4::new(turn.cos(), turn.sin(), cascades.len() as f32, 1.0 / SIDE as f32),
        ..bytemuck::Zeroable::zeroed()
    };
    block.set_shadows(&list.shadows);
    block.lamp_tile_and_ground.w = snapshot.bounds.or_unit().min.y;
    for (slot, light) in block.lights.iter_mut().zip(snapshot.lights(frame.moment.time, frame.clip.as_deref())) {
        *slot = packed(light);
        block.sun_and_light_count.w += 1.0;
    }
    block
}

fn packed(PlacedLight { position, direction, light, .. }: PlacedLight) -> [Vec4; 3] {
    let (scale, offset) = match light.beam {
        Beam::Spot { inner, outer } => {
            let scale = 1.0 / (inner.cos() - outer.cos()).max(1e-4);
            (scale, -outer.cos() * scale)
        }
        Beam::Point | Beam::Parallel => (0.0, 1.0),
    };
    let reach = if light.beam == Beam::Parallel { -1.0 } else { light.range.map_or(0.0, f32::recip) };
    [position.extend(reach), direction.extend(scale), light.strength().extend(offset)]
}
