//! Tells cargo what is built into the program, and the linker what stack it needs.

/// As on Linux and macOS. Windows gives the main thread 1 MiB, which deep scenes and drivers' compilers outgrow.
const STACK_BYTES: usize = 8 << 20;

fn main() {
    for folder in ["scenes", "models", "meshes", "shaders", "textures", "template"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let target = std::env::var("TARGET").unwrap_or_default();
    if target.ends_with("windows-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{STACK_BYTES}");
    } else if target.ends_with("windows-gnu") {
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK_BYTES}");
    }
}
