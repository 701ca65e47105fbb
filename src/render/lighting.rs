//! The uniform block that `hotset/lighting.glsl` declares.

use glam::{Mat4, Vec4};

use super::frame::View;
use super::shadows::{CASCADES, SIDE};
use super::{Canvas, Frame, Renderer, Stage};
use crate::format::image::srgb_to_linear;
use crate::format::limits;
use crate::format::mesh::Beam;
use crate::gpu::{Buffer, Gpu};
use crate::scene::lights::PlacedLight;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Block {
    eye_and_exposure: Vec4,
    sun_and_light_count: Vec4,
    sun_colour_and_ambience: Vec4,
    turn_and_shadows: Vec4,
    to_cascade: [Mat4; CASCADES],
    cascade_texels: Vec4,
    lights: [[Vec4; 3]; limits::LIGHTS],
}

/// Bound from the start, since users' shaders may read it while the first shadows are drawn.
pub fn blank_block(gpu: &Gpu) -> Buffer {
    let buffer = Buffer::new(gpu, 0);
    buffer.replace(&[0; size_of::<Block>()]);
    buffer.bind_as_block(0);
    buffer
}

impl Renderer {
    pub(super) fn set_lighting(&self, stage: &Stage, frame: &Frame, view: &View, canvas: &Canvas) {
        let (scene, cascades) = (stage.snapshot.scene(), &canvas.shadows.cascades);
        let (ambience, turn) = scene
            .environment
            .as_ref()
            .map_or((1.0, 0.0), |environment| (environment.intensity, environment.rotation.to_radians()));
        let mut block = Block {
            eye_and_exposure: view.lens.position.extend(scene.exposure.exp2()),
            sun_and_light_count: scene.sun.direction.normalize().extend(0.0),
            sun_colour_and_ambience: (srgb_to_linear(scene.sun.color) * scene.sun.intensity).extend(ambience),
            turn_and_shadows: Vec4::new(turn.cos(), turn.sin(), cascades.len() as f32, 1.0 / SIDE as f32),
            ..bytemuck::Zeroable::zeroed()
        };
        for (index, cascade) in cascades.iter().enumerate() {
            (block.to_cascade[index], block.cascade_texels[index]) = (cascade.matrix(), cascade.texel());
        }
        for (slot, light) in
            block.lights.iter_mut().zip(stage.snapshot.lights(frame.moment.time, frame.clip.as_deref()))
        {
            *slot = packed(light);
            block.sun_and_light_count.w += 1.0;
        }
        self.lighting.replace(bytemuck::bytes_of(&block));
    }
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
