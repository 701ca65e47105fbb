//! What some programs read besides targets. A pass is stale when one of these has changed.

use std::collections::BTreeSet;

use crate::execution::staleness::fingerprint;
use crate::shading::bindings::{Sampled, Supplied};
use crate::shading::builtins::Builtin;
use crate::shading::draw_state::{DrawState, UniformSource};

#[derive(Clone, Debug, Default)]
pub struct Reads {
    pub builtins: BTreeSet<Builtin>,
    pub is_lit: bool,
    pub has_keyboard: bool,
    pub has_splats: bool,
    /// Something that they draw spins or plays a clip.
    pub has_motion: bool,
    /// Of the programs, their values, images and render state. It outlasts a reload that changes none of those.
    pub fingerprint: u64,
}

impl Reads {
    pub fn of(state: &DrawState) -> Self {
        let source = |source: &UniformSource| match source {
            UniformSource::Initial => 0,
            UniformSource::Builtin(builtin) => fingerprint(builtin),
            UniformSource::Fixed(values) | UniformSource::Value(values) | UniformSource::Parameter(_, values) => {
                fingerprint(bytemuck::cast_slice::<f64, u64>(values))
            }
        };
        let sampled = |sampled: &Sampled| match sampled {
            Sampled::Image(image, sampling) => fingerprint((image.serial, sampling)),
            Sampled::Supplied(supplied, options) => fingerprint((supplied, options)),
            Sampled::Nothing(role) => fingerprint(role),
        };
        let bindings = &state.bindings;
        let values = Vec::from_iter(state.sources.iter().map(source).chain(bindings.sampled.iter().map(sampled)));
        let stores = Vec::from_iter(bindings.images.iter().chain(&bindings.buffers).map(|store| &store.target));
        Self {
            builtins: state.builtins().collect(),
            is_lit: state.is_lit(),
            has_keyboard: bindings.supplied().any(|supplied| *supplied == Supplied::Keyboard),
            has_splats: bindings.vertices.splats,
            has_motion: false,
            fingerprint: fingerprint((bindings.compiled.key, values, stores, state.pipeline)),
        }
    }

    pub fn of_all<'a>(states: impl IntoIterator<Item = &'a DrawState>, has_motion: bool) -> Self {
        let mut all = Self { has_motion, ..Self::default() };
        for reads in states.into_iter().map(DrawState::reads) {
            all.builtins.extend(&reads.builtins);
            all.is_lit |= reads.is_lit;
            all.has_splats |= reads.has_splats;
            all.has_keyboard |= reads.has_keyboard;
            all.fingerprint = fingerprint((all.fingerprint, reads.fingerprint));
        }
        all
    }
}
