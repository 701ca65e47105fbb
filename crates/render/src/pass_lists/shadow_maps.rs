//! The passes that draw our own shadow maps. The maps of each kind are the tiles of one atlas.

use hotset_gpu::{Format, Rect, TextureDesc};
use hotset_scene::camera::Lens;

use super::builder::ListBuilder;
use super::scene_targets;
use crate::pass::{Draw, Input, Output, PartFilter, Pass, Queue, Slices, TargetName, Viewport};
use crate::shading::bindings::Supplied;
use crate::shading::variant::Purpose;
use crate::shadows::{SIDE, Shadows};

/// The sun's maps lie in an atlas of this many columns, and at least as many rows.
const ATLAS_COLUMNS: usize = 2;

/// Gives the frame its shadows. Their maps are drawn when a pass first asks for them with `inputs`.
pub(super) fn declare(list: &mut ListBuilder, shadows: Shadows) {
    if !shadows.cascades.is_empty() {
        list.declare(&TargetName::Shadows, sun_atlas(shadows.cascades.len()));
    }
    if !shadows.lamps.is_empty() {
        list.declare(&TargetName::LampShadows, TextureDesc::flat(Format::Depth, shadows.lamp_atlas_size));
    }
    list.shadows = shadows;
}

/// Draws the maps, unless they are drawn already and no pass has changed the models' shapes since.
fn bring_up_to_date(list: &mut ListBuilder) {
    let changes_shapes = |output: &Output| {
        list.setup.usage.shapes.reads.iter().any(|read| match (read, &output.target) {
            (Supplied::Target(read), TargetName::Named(name)) => read.name == **name,
            (Supplied::Buffer(read), TargetName::Buffer(name)) => *read == **name,
            _ => false,
        })
    };
    if list.shadows_drawn_at.is_none_or(|start| list.passes[start..].iter().flat_map(Pass::writes).any(changes_shapes))
    {
        let inputs = scene_targets::shape_inputs(list);
        for pass in passes(list) {
            list.push(Pass { inputs: inputs.clone(), ..pass });
        }
        list.shadows_drawn_at = Some(list.passes.len());
    }
}

fn passes(list: &ListBuilder) -> Vec<Pass> {
    let shadows = &list.shadows;
    let mut passes = Vec::new();
    for (index, cascade) in shadows.cascades.iter().enumerate() {
        passes.push(shadow_map(list, &TargetName::Shadows, sun_tile(index), cascade.lens));
    }
    for maps in &shadows.lamps {
        let mut pass = shadow_map(list, &TargetName::LampShadows, maps.tile, maps.lens);
        if let Draw::Parts(casters, _) = &mut pass.draw {
            casters.ends_at_far_plane = maps.has_range;
        }
        passes.push(if maps.is_cube { Pass { slices: Slices::CubeTiles, ..pass } } else { pass });
    }
    passes
}

/// Returns the inputs for the shadow maps of the sun and the lamps, as far as the frame has those.
pub(super) fn inputs(list: &mut ListBuilder) -> Vec<Input> {
    bring_up_to_date(list);
    list.declared_inputs(&[(Supplied::ShadowMap, TargetName::Shadows), (Supplied::LampMaps, TargetName::LampShadows)])
}

fn sun_atlas(tile_count: usize) -> TextureDesc {
    let rows = tile_count.div_ceil(ATLAS_COLUMNS).max(ATLAS_COLUMNS);
    TextureDesc::flat(Format::Depth, [ATLAS_COLUMNS * SIDE, rows * SIDE])
}

fn sun_tile(index: usize) -> Rect {
    Rect { corner: [index % ATLAS_COLUMNS * SIDE, index / ATLAS_COLUMNS * SIDE], size: [SIDE; 2] }
}

fn shadow_map(list: &ListBuilder, atlas: &TargetName, tile: Rect, lens: Lens) -> Pass {
    let casters = PartFilter { is_for_shadows: true, ..PartFilter::all(Purpose::Depth) };
    Pass {
        depth: Some(Output::cleared(atlas)),
        viewport: Viewport::Region(tile),
        lens,
        ..list.pass(Draw::Parts(casters, Queue::All))
    }
}
