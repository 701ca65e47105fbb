//! Questions about a picture: what is under a pixel, what a target holds, and why nothing shows.

pub(crate) mod blank;
pub(crate) mod probe;
pub(crate) mod texels;
pub(crate) mod widgets;
