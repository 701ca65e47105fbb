//! Tells cargo what is built into the program, and the Windows linker what stack and exports it needs.

use std::path::Path;
use std::{env, fs};

/// As on Linux and macOS. Windows gives the main thread 1 MiB, which deep scenes and drivers' compilers outgrow.
const STACK_BYTES: usize = 8 << 20;

/// The variables in `crates/gpu/src/hybrid_graphics.rs`. A laptop uses its fast GPU for a program that exports them.
const EXPORTS: [&str; 2] = ["NvOptimusEnablement", "AmdPowerXpressRequestHighPerformance"];

fn main() {
    for folder in ["scenes", "models", "meshes", "shaders", "textures", "template", "doctor"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let target = env::var("TARGET").unwrap_or_default();
    if target.ends_with("windows-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{STACK_BYTES}");
        for name in EXPORTS {
            println!("cargo::rustc-link-arg-bins=/EXPORT:{name},DATA");
        }
    } else if target.ends_with("windows-gnu") {
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK_BYTES}");
        // The GNU linker takes single exports only from a module-definition file.
        let definitions = Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("exports.def");
        let lines = EXPORTS.map(|name| format!("{name} DATA\n")).concat();
        fs::write(&definitions, format!("EXPORTS\n{lines}")).expect("OUT_DIR is writable");
        println!("cargo::rustc-link-arg-bins={}", definitions.display());
    }
}
