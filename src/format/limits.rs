//! The sizes past which content is refused.

pub const MIB: u64 = 1 << 20;

/// Levels of children, nested scenes or includes.
pub const DEPTH: usize = 32;
/// Placements after `grid` and nesting.
pub const PLACEMENTS: u64 = 1_000_000;
/// The parts of all placements' meshes. Each takes room in every frame.
pub const PARTS: usize = 16_000_000;
pub const LIGHTS: usize = 16;
pub const SCENE_BYTES: u64 = 256 * MIB;
/// One shader stage with all its includes.
pub const SHADER_BYTES: u64 = 4 * MIB;
/// Meshes, images and buffers.
pub const ASSET_BYTES: u64 = 2048 * MIB;
pub const IMAGE_SIDE: u32 = 16_384;
