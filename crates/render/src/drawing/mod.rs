//! Drawing the scene in one pass: culling it, sorting what is left, and making the draw calls.

pub(crate) mod culling;
pub(crate) mod draw_list;
pub(crate) mod footprint;
pub(crate) mod frustum;
pub(crate) mod items;
pub(crate) mod placement_states;
pub(crate) mod submit;
pub(crate) mod transmission_layers;
