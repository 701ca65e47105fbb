//! The subcommands, which run without a window.

mod blank;
mod commands;
mod exporting;
mod handing_on;
mod outputs;
