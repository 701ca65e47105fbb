//! The triangles that users' shaders have placed, read back from the GPU so that rays meet them where the picture has
//! them.

use glam::{Vec3, Vec4, Vec4Swizzles};
use hotset_format::glsl::{Shader, ShaderStage};
use hotset_format::mesh::Topology;
use hotset_scene::camera::Lens;
use rustc_hash::FxHashMap;

use crate::drawing::draw_list::DrawItem;

/// A geometry or tessellation shader gets room for so many times its input.
const AMPLIFICATION: usize = 64;
/// No more corners than this are read for one part.
const MOST_CORNERS: usize = 3 << 20;

/// The corners of the triangles in world space, by the indices of their placement and part.
pub type Captured = FxHashMap<(usize, usize), Vec<Vec3>>;

/// Returns whether the stages of a shader end in triangles.
fn gives_triangles(shader: &Shader, topology: Topology) -> bool {
    if shader.stage(ShaderStage::Geometry).is_some() {
        shader.mentions("triangle_strip")
    } else if shader.stages().count() > 2 {
        !shader.mentions("isolines") && !shader.mentions("point_mode")
    } else {
        topology == Topology::Triangles
    }
}

/// Returns how many corners to make room for when an item is captured.
pub fn room_for(item: &DrawItem) -> usize {
    let shader = item.state.shader();
    let geometry = &item.geometry.source;
    if !gives_triangles(shader, geometry.topology) {
        return 0;
    }
    let amplification = if shader.stages().count() > 2 { AMPLIFICATION } else { 1 };
    (geometry.indices.len() * item.repeats as usize * amplification).min(MOST_CORNERS)
}

/// Converts captured values of `gl_Position` to the world. The buffer was filled with zeros beforehand.
pub fn corners_in_world(bytes: &[u8], lens: &Lens) -> Vec<Vec3> {
    let clip_positions: Vec<Vec4> = bytemuck::pod_collect_to_vec(bytes);
    let written = clip_positions.iter().rposition(|position| *position != Vec4::ZERO).map_or(0, |last| last + 1);
    let in_world = |clip: &Vec4| {
        // A perspective's w is the distance along the view, and is far more exact than its z.
        let projection = lens.projection;
        let z = if lens.is_orthographic() { (clip.z - projection.w_axis.z) / projection.z_axis.z } else { -clip.w };
        let shift = projection.z_axis.xy() * z + projection.w_axis.xy();
        lens.position + lens.orientation * ((clip.xy() - shift) / lens.scale()).extend(z)
    };
    clip_positions[..written - written % 3].iter().map(in_world).collect()
}
