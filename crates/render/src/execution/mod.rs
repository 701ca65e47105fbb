//! Running a list of passes on the targets of a canvas.

pub(crate) mod canvas;
pub(crate) mod executor;
pub(crate) mod refinement;
pub(crate) mod staleness;
pub(crate) mod statistics;
pub(crate) mod surface;
pub(crate) mod warm_up;
