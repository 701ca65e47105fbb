//! USD, as text, binary or a package.
//!
//! Each file is read to a `Package`. `compose` has the `openusd` crate join their layers to a `Stage` of plain values,
//! or says which further files that takes. `convert` makes a mesh of the stage.

pub mod compose;
mod convert;
mod geometry;
mod instancer;
mod materials;
mod package;
mod references;
mod resolver;
mod shapes;
mod skeleton;
pub mod stage;
mod transform;

pub use convert::convert;
pub use package::{Package, Packages};
pub use references::references;

pub const EXTENSIONS: [&str; 4] = ["usd", "usda", "usdc", "usdz"];

fn is_layer(name: &str) -> bool {
    EXTENSIONS.contains(&&super::table::extension(std::path::Path::new(name))[..])
}
