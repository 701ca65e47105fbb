//! The passes that draw our own shadow maps. The maps of each kind are the tiles of one atlas.

use hotset_gpu::{Format, Rect, TextureDesc};
use hotset_scene::camera::Lens;

use super::builder::ListBuilder;
use crate::pass::{Draw, Input, Output, PartFilter, Pass, Queue, Slices, TargetName, Viewport};
use crate::shading::bindings::Supplied;
use crate::shading::variant::Purpose;
use crate::shadows::{SIDE, SKY_SIDE, Shadows};

/// The sun's maps and the sky's each lie in a square of this many columns and rows.
const SQUARE_ATLAS_TILES: usize = 2;

pub(super) fn add(list: &mut ListBuilder, shadows: Shadows) {
    for (index, cascade) in shadows.cascades.iter().enumerate() {
        list.declare(&TargetName::Shadows, square_atlas(Format::Depth, SIDE));
        list.push(shadow_map(list, &TargetName::Shadows, square_tile(index, SIDE), cascade.lens, Purpose::Depth));
    }
    for maps in &shadows.lamps {
        list.declare(&TargetName::LampShadows, TextureDesc::flat(Format::Depth, shadows.lamp_atlas_size));
        let mut pass = shadow_map(list, &TargetName::LampShadows, maps.tile, maps.lens, Purpose::Depth);
        if let Draw::Parts(casters, _) = &mut pass.draw {
            casters.ends_at_far_plane = maps.has_range;
        }
        list.push(if maps.is_cube { Pass { slices: Slices::CubeTiles, ..pass } } else { pass });
    }
    for (index, view) in shadows.sky.iter().enumerate() {
        list.declare(&TargetName::SkyDepth, square_atlas(Format::Depth, SKY_SIDE));
        list.declare(&TargetName::SkyBounce, square_atlas(Format::Half, SKY_SIDE));
        let map = shadow_map(list, &TargetName::SkyDepth, square_tile(index, SKY_SIDE), view.map.lens, Purpose::Bounce);
        list.push(Pass { colours: vec![Some(Output::cleared(&TargetName::SkyBounce))], ..map });
    }
    list.shadows = shadows;
}

/// Returns the inputs for the shadow maps of the sun and the lamps, as far as the frame has those.
pub(super) fn inputs(list: &ListBuilder) -> Vec<Input> {
    list.declared_inputs(&[(Supplied::ShadowMap, TargetName::Shadows), (Supplied::LampMaps, TargetName::LampShadows)])
}

/// Returns the inputs for the sky's maps, if the frame has those.
pub(super) fn sky_inputs(list: &ListBuilder) -> Vec<Input> {
    list.declared_inputs(&[(Supplied::SkyDepth, TargetName::SkyDepth), (Supplied::SkyBounce, TargetName::SkyBounce)])
}

fn square_atlas(format: Format, tile_side: usize) -> TextureDesc {
    TextureDesc::flat(format, [SQUARE_ATLAS_TILES * tile_side; 2])
}

fn square_tile(index: usize, side: usize) -> Rect {
    Rect { corner: [index % SQUARE_ATLAS_TILES * side, index / SQUARE_ATLAS_TILES * side], size: [side; 2] }
}

fn shadow_map(list: &ListBuilder, atlas: &TargetName, tile: Rect, lens: Lens, purpose: Purpose) -> Pass {
    let casters = PartFilter { is_for_shadows: true, ..PartFilter::all(purpose) };
    Pass {
        depth: Some(Output::cleared(atlas)),
        viewport: Viewport::Region(tile),
        lens,
        ..list.pass(Draw::Parts(casters, Queue::All))
    }
}
