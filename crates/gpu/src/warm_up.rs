//! Some drivers compile a program only at its first draw, for the state of that draw. So a frame's draws are recorded
//! as plain values, and made with tiny stand-ins on the background thread before a real frame needs them.

use rustc_hash::FxHashSet;

use super::background::Job;
use super::{Attribute, Buffer, Gpu, Pipeline, Primitive, Rect, Slot, Texture, TextureDesc};
use hotset_format::image::Sampling;
use hotset_format::scene::state::PassState;

/// The least that every driver allows a uniform block.
const BLOCK_BYTES: usize = 16 << 10;
const BLOCK_BINDINGS: u32 = 24;
/// Enough for a whole primitive of any kind.
const INDICES: usize = 12;

/// What a draw depends on in a texture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct StandIn {
    desc: TextureDesc,
    is_image: bool,
    is_layered: bool,
}

impl StandIn {
    pub fn of(texture: &Texture) -> Self {
        Self { desc: texture.desc.miniature(), is_image: texture.is_image, is_layered: false }
    }

    pub fn at(slot: Slot) -> Self {
        Self { is_layered: slot.slice.is_none(), ..Self::of(slot.texture) }
    }

    fn make(self, gpu: &Gpu) -> Texture {
        if !self.is_image {
            return Texture::for_target(gpu, self.desc, "stand-in");
        }
        let texture = Texture::for_image(gpu, self.desc);
        texture.write_rows(0, 0, 0, &vec![0; self.desc.format.bytes(self.desc.size)]);
        texture
    }

    fn slot(self, texture: &Texture) -> Slot<'_> {
        Slot { texture, level: 0, slice: (!self.is_layered).then_some(0) }
    }
}

/// An attribute without its data.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Layout {
    Floats { count: usize, stride: usize, divisor: u32 },
    Shorts { are_integers: bool },
    Words { stride: usize },
    Constant,
}

impl Layout {
    pub fn of(attribute: Attribute) -> Self {
        match attribute {
            Attribute::Floats { count, stride, divisor, .. } => Self::Floats { count, stride, divisor },
            Attribute::Shorts { are_integers, .. } => Self::Shorts { are_integers },
            Attribute::Words { stride, .. } => Self::Words { stride },
            Attribute::Constant(_) => Self::Constant,
        }
    }

    fn over(self, buffer: &Buffer) -> Attribute<'_> {
        match self {
            Self::Floats { count, stride, divisor } => Attribute::Floats { buffer, offset: 0, count, stride, divisor },
            Self::Shorts { are_integers } => Attribute::Shorts { buffer, are_integers },
            Self::Words { stride } => Attribute::Words { buffer, offset: 0, stride },
            Self::Constant => Attribute::Constant([0.0; 4]),
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Bound {
    program: u32,
    pub colours: Vec<Option<StandIn>>,
    /// So many of those are written.
    pub written: usize,
    pub depth: Option<StandIn>,
    /// By unit, and with whether it is read as a shadow map.
    pub textures: Vec<Option<(StandIn, Sampling, bool)>>,
    pub images: Vec<Option<StandIn>>,
    pub storage_blocks: usize,
    pub attributes: Vec<(u32, Layout)>,
}

pub(super) fn put<T>(units: &mut Vec<Option<T>>, unit: usize, value: Option<T>) {
    units.resize_with(units.len().max(unit + 1), || None);
    units[unit] = value;
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Call {
    Draw(Bound, Pipeline, PassState, Primitive),
    Dispatch(Bound),
    Copy([StandIn; 2]),
}

/// Each call that differs from the others in what a driver compiles.
#[derive(Default)]
pub struct Recording {
    pub(super) bound: Bound,
    calls: FxHashSet<Call>,
    /// One of their programs had never been used.
    pub has_new_program: bool,
}

impl Recording {
    pub(super) fn use_program(&mut self, program: u32, is_new: bool) {
        if std::mem::replace(&mut self.bound.program, program) != program {
            (self.bound.textures, self.bound.images, self.bound.storage_blocks) = Default::default();
        }
        self.has_new_program |= is_new;
    }

    pub(super) fn add_copy(&mut self, from: &Texture, to: &Texture) {
        self.calls.insert(Call::Copy([from, to].map(StandIn::of)));
    }

    pub(super) fn add_dispatch(&mut self) {
        self.calls.insert(Call::Dispatch(self.bound.clone()));
    }
}

impl Gpu {
    /// Nothing is drawn, cleared or copied meanwhile.
    pub fn start_recording(&self) {
        self.recording.replace(Some(Recording::default()));
    }

    pub fn end_recording(&self) -> Recording {
        self.recording.take().unwrap_or_default()
    }

    /// Returns whether a recording took the call, which must then not be made.
    pub(super) fn records(&self, note: impl FnOnce(&mut Recording)) -> bool {
        self.recording.borrow_mut().as_mut().map(note).is_some()
    }

    pub(super) fn records_draw(&self, primitive: Primitive) -> bool {
        self.records(|recording| {
            let state = self.state.borrow();
            let pipeline = state.pipeline.unwrap_or_default();
            recording.calls.insert(Call::Draw(recording.bound.clone(), pipeline, state.pass.clone(), primitive));
        })
    }

    /// Its programs must outlive the job.
    pub fn warm_up(&self, recording: Recording) -> Option<Job> {
        let parking = self.idle_program_ids();
        Some(self.background.as_ref()?.start_job(move |job| {
            let gpu = Self::for_current_context();
            let zeros = Buffer::filled(&gpu, &[0u8; BLOCK_BYTES]);
            (0..BLOCK_BINDINGS).for_each(|binding| zeros.bind_as_block(binding));
            for call in recording.calls.iter().take_while(|_| !job.is_abandoned()) {
                gpu.make(call, &zeros);
            }
            match parking {
                Some(parking) => gpu.make_idle(parking),
                None => gpu.use_program(0),
            }
            // Or it would be reported of a real frame, once that is drawn in this context.
            gpu.take_error();
        }))
    }

    fn make(&self, call: &Call, zeros: &Buffer) {
        match call {
            Call::Copy([from, to]) => self.copy(&from.make(self), &to.make(self), [0; 2], false),
            Call::Dispatch(bound) => {
                let _read = self.bind_stand_ins(bound);
                self.dispatch([1; 3]);
            }
            Call::Draw(bound, pipeline, pass, primitive) => {
                let make = |stand_in: &Option<StandIn>| stand_in.map(|stand_in| (stand_in, stand_in.make(self)));
                let (colours, depth) = (Vec::from_iter(bound.colours.iter().map(make)), make(&bound.depth));
                let _read = self.bind_stand_ins(bound);
                let slots = colours.iter().map(|made| made.as_ref().map(|(stand_in, texture)| stand_in.slot(texture)));
                self.set_target(&Vec::from_iter(slots), depth.as_ref().map(|(stand_in, made)| stand_in.slot(made)));
                self.write_only(bound.written);
                self.set_viewport(Rect::whole([1; 2]), Some(Rect::whole([0; 2])));
                self.set_pass_state(pass);
                self.set_pipeline(*pipeline);
                let attributes = bound.attributes.iter().map(|&(location, layout)| (location, layout.over(zeros)));
                self.set_vertices(attributes, Some(zeros));
                self.draw(*primitive, INDICES, 1);
                self.set_pass_state(&PassState::default());
            }
        }
    }

    /// With the program. They stay bound until they are dropped.
    fn bind_stand_ins(&self, bound: &Bound) -> [Vec<Option<Texture>>; 2] {
        let textures = Vec::from_iter(bound.textures.iter().map(|unit| unit.map(|(stand_in, ..)| stand_in.make(self))));
        let images = Vec::from_iter(bound.images.iter().map(|unit| unit.map(|stand_in| stand_in.make(self))));
        for (unit, (texture, read)) in textures.iter().zip(&bound.textures).enumerate() {
            if let Some((texture, (_, sampling, compares))) = texture.as_ref().zip(*read) {
                self.set_texture(unit, texture, sampling, compares);
            }
        }
        for (unit, image) in images.iter().enumerate() {
            self.set_image(unit, image.as_ref(), 0);
        }
        // The real ones may still be bound, from when this context drew.
        (0..bound.storage_blocks).for_each(|binding| self.set_storage(binding, None));
        self.use_program(bound.program);
        [textures, images]
    }
}
