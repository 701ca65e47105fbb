//! The shaders and the demo are built into the program, so a change to them is a change to it.

fn main() {
    for folder in ["scenes", "models", "meshes", "shaders", "textures", "template"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
