//! The program on Wayland and on Windows.

mod wayland;
mod wine;
