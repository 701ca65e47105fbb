//! The subcommands, which run without a window.

mod blank;
mod commands;
mod exporting;
