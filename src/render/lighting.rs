//! The uniform block that `hotset/lighting.glsl` declares.

use glam::{Mat4, Vec4};

use super::Frame;
use super::pass::PassList;
use super::shadows::{CASCADES, SIDE};
use crate::camera::Lens;
use crate::format::image::srgb_to_linear;
use crate::format::limits;
use crate::format::mesh::Beam;
use crate::scene::Snapshot;
use crate::scene::lights::PlacedLight;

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
}

impl Block {
    /// Returns what it became. An orthographic view is lit as from very far back.
    pub fn set_eye(&mut self, lens: &Lens) -> Vec4 {
        let back = if lens.is_orthographic() { 1e4 / lens.scale().y } else { 0.0 };
        self.eye_and_exposure = (lens.position - lens.forward() * back).extend(self.eye_and_exposure.w);
        self.eye_and_exposure
    }
}

/// It has no eye yet.
pub fn block(snapshot: &Snapshot, frame: &Frame, list: &PassList) -> Block {
    let (scene, cascades) = (snapshot.scene(), &list.cascades);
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
    for (index, cascade) in cascades.iter().enumerate() {
        (block.to_cascade[index], block.cascade_texels[index]) = (cascade.matrix(), cascade.texel());
    }
    for (slot, light) in block.lights.iter_mut().zip(snapshot.lights(frame.moment.time, frame.clip.as_deref())) {
        *slot = packed(light);
        block.sun_and_light_count.w += 1.0;
    }
    block
}

fn packed(PlacedLight { position, direction, light }: PlacedLight) -> [Vec4; 3] {
    let (scale, offset) = match light.beam {
        Beam::Spot { inner, outer } => {
            let scale = 1.0 / (inner.cos() - outer.cos()).max(1e-4);
            (scale, -outer.cos() * scale)
        }
        Beam::Point | Beam::Parallel => (0.0, 1.0),
    };
    let reach = if light.beam == Beam::Parallel { -1.0 } else { light.range.map_or(0.0, f32::recip) };
    [position.extend(reach), direction.extend(scale), light.colour.extend(offset)]
}
