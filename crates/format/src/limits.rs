//! The sizes past which content is refused.

pub const MIB: u64 = 1 << 20;

/// Levels of children, nested scenes or includes.
pub const DEPTH: usize = 32;
/// Placements after `grid` and nesting.
pub const PLACEMENTS: u64 = 1_000_000;
/// The parts of all placements' meshes. Each takes room in every frame.
pub const PARTS: usize = 16_000_000;
/// Of a folder that is opened.
pub const KIT_MESHES: usize = 500;
pub const LIGHTS: usize = 16;
pub const REFINEMENTS: u32 = 4096;
pub const SCENE_BYTES: u64 = 256 * MIB;
/// One shader stage with all its includes.
pub const SHADER_BYTES: u64 = 4 * MIB;
/// Meshes, images and buffers.
pub const ASSET_BYTES: u64 = 2048 * MIB;
pub const IMAGE_SIDE: u32 = 16_384;
/// All of a scene's targets and buffers, at the picture's size.
pub const TARGET_BYTES: u64 = 2048 * MIB;
pub const TARGETS: usize = 256;
pub const LAYERS: u32 = 256;
/// What OpenGL 3.3 promises.
pub const OUTPUTS: usize = 8;
/// Passes in one frame, counting each repeat.
pub const PASSES: usize = 4096;
pub const INSTANCES: u32 = 16_000_000;
/// Of a compute shader, along one axis.
pub const GROUPS: u32 = 65_535;

pub fn unpacks_too_far() -> String {
    format!("it unpacks to more than the limit of {} MiB", ASSET_BYTES / MIB)
}

pub fn check_unpacked(bytes: u64) -> Result<(), String> {
    if bytes > ASSET_BYTES { Err(unpacks_too_far()) } else { Ok(()) }
}
