//! What the renderer draws, with pixel values worked out by hand or taken from reference pictures.

mod crowds;
mod layers;
mod lobes;
mod material;
mod modern;
mod passes;
mod pictures;
mod refine;
mod shaders;
mod shadows;
mod targets;
