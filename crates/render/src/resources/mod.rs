//! Meshes, images and programs on the GPU, which GPU scenes share by their content.

pub(crate) mod cache;
pub(crate) mod compiled;
pub(crate) mod deformation;
pub(crate) mod geometry;
mod solidity;
pub(crate) mod splat_sorting;
mod stand_ins;
pub(crate) mod uploads;
