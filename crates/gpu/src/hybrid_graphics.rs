//! Asks a Windows laptop with two GPUs for the fast one.
//!
//! The drivers of NVIDIA and AMD look for these two names among the program's exports. The program's `build.rs` has the
//! linker export them, since Rust exports nothing from an executable.

#![allow(unsafe_code, non_upper_case_globals)]

// SAFETY: Nothing else in the program has this name.
#[unsafe(no_mangle)]
#[used]
static NvOptimusEnablement: u32 = 1;

// SAFETY: Nothing else in the program has this name.
#[unsafe(no_mangle)]
#[used]
static AmdPowerXpressRequestHighPerformance: u32 = 1;
