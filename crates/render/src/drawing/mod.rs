//! Drawing the scene in one pass: culling it, sorting what is left, and making the draw calls.
//!
//! A pass looks at the scene through a `scene_view`. `culling` finds the parts that the view can see, and `items` makes
//! draw items of them, each with a `sort_key`. The `draw_list` sorts the items, and `submit` turns them into draw calls.

mod culling;
pub(crate) mod draw_list;
mod footprint;
pub(crate) mod frustum;
mod items;
pub(crate) mod scene_view;
mod sort_key;
pub(crate) mod submit;
mod textures;
pub(crate) mod transmission_layers;
