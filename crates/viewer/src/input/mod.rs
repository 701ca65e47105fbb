//! Turns keys, the mouse and `--control` commands into actions.

pub mod control;
pub mod keyboard;
pub mod keymap;
pub mod mouse;
