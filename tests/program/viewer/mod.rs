//! The viewer in a window under Xvfb, driven by saves, real input and `--control`.

mod control;
mod frame;
pub mod inspecting;
mod laying_out;
mod panels;
mod reload;
mod reviewing;
pub mod state;
mod widgets;
mod window;
