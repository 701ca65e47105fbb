//! Meshes, images and programs on the GPU, which GPU scenes share by their content.

pub(crate) mod cache;
pub(crate) mod compiled;
pub(crate) mod deformation;
pub(crate) mod depth_sorting;
pub(crate) mod geometry;
mod solidity;
mod stand_ins;
pub(crate) mod uploads;
