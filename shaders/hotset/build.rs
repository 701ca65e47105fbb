//! Tells cargo to build this crate again when a shader changes.

fn main() {
    println!("cargo::rerun-if-changed=.");
}
