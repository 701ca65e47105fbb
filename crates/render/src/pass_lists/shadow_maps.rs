//! The passes that draw our own shadow maps.

use super::{FramePasses, NOTHING, SMOOTH, input};
use crate::pass::{Draw, Input, Output, PartFilter, Pass, Queue, TargetName, Viewport};
use crate::shading::bindings::Supplied;
use crate::shading::variant::Purpose;
use crate::shadows::{SIDE, SKY_SIDE};
use hotset_gpu::{Format, Rect, TextureDesc};
use hotset_scene::camera::Lens;

impl FramePasses<'_> {
    /// `tile` is a column and a row of the atlas.
    fn shadow_map(&self, atlas: &TargetName, tile: [usize; 2], side: usize, lens: Lens, purpose: Purpose) -> Pass {
        Pass {
            depth: Some(Output::new(atlas, Some(NOTHING))),
            viewport: Viewport::Region(Rect { corner: tile.map(|at| at * side), size: [side; 2] }),
            lens,
            ..self.pass(Draw::Parts(PartFilter { casters: true, ..PartFilter::all(purpose) }, Queue::Both))
        }
    }

    pub(super) fn shadow_maps(&mut self) {
        let shadows = self.shadows.clone();
        for (index, cascade) in shadows.cascades.iter().enumerate() {
            self.declare(&TargetName::Shadows, TextureDesc::flat(Format::Depth, [2 * SIDE; 2]));
            self.passes.push(self.shadow_map(
                &TargetName::Shadows,
                [index % 2, index / 2],
                SIDE,
                cascade.lens,
                Purpose::Depth,
            ));
        }
        let side = shadows.lamp_side();
        for (row, lamp) in shadows.lamps.iter().enumerate() {
            self.declare(
                &TargetName::LampShadows,
                TextureDesc::flat(Format::Depth, shadows.lamp_atlas().map(|maps| maps * side)),
            );
            for (column, &lens) in lamp.lenses.iter().enumerate() {
                self.passes.push(self.shadow_map(&TargetName::LampShadows, [column, row], side, lens, Purpose::Depth));
            }
        }
        for (index, view) in shadows.sky.iter().enumerate() {
            self.declare(&TargetName::SkyDepth, TextureDesc::flat(Format::Depth, [2 * SKY_SIDE; 2]));
            self.declare(&TargetName::SkyBounce, TextureDesc::flat(Format::Half, [2 * SKY_SIDE; 2]));
            let map = self.shadow_map(
                &TargetName::SkyDepth,
                [index % 2, index / 2],
                SKY_SIDE,
                view.map.lens,
                Purpose::Bounce,
            );
            self.passes.push(Pass { colours: vec![Some(Output::new(&TargetName::SkyBounce, Some(NOTHING)))], ..map });
        }
    }

    /// Those of the sun and the lamps.
    pub(super) fn shadow_inputs(&self) -> Vec<Input> {
        self.declared_inputs([
            (Supplied::ShadowMap, TargetName::Shadows),
            (Supplied::LampMaps, TargetName::LampShadows),
        ])
    }

    pub(super) fn sky_inputs(&self) -> Vec<Input> {
        self.declared_inputs([(Supplied::SkyDepth, TargetName::SkyDepth), (Supplied::SkyBounce, TargetName::SkyBounce)])
    }

    pub(super) fn declared_inputs(&self, wanted: [(Supplied, TargetName); 2]) -> Vec<Input> {
        let declared = wanted.into_iter().filter(|(_, target)| self.desc_of(target).is_some());
        declared.map(|(sampler, target)| input(sampler, &target, SMOOTH)).collect()
    }
}
