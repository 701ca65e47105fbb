//! Which context draws.
//!
//! llvmpipe makes machine code for each context alone, so a rehearsal helps only the context that ran it. There,
//! pictures are drawn in one hidden context and rehearsed in another, and after a rehearsal the two trade places. The
//! window's own context only shows pictures. With any other driver it draws them too.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::background::{Background, SharedContext};
use super::parking::{Parking, ParkingIds};
use super::query::Fence;
use super::target::Framebuffers;
use super::{Gpu, Name};
use hotset_platform::System;

/// The objects that contexts do not share.
pub(super) struct Unshared {
    pub vertex_array: Name,
    pub framebuffers: Framebuffers,
    /// The ends of those that the driver may still be drawing.
    pub portions: RefCell<VecDeque<Fence>>,
}

impl Unshared {
    /// For the current context.
    pub fn new() -> Self {
        // SAFETY: each call writes or reads one name.
        let vertex_array =
            Name::generate(|id| unsafe { gl::GenVertexArrays(1, id) }, |id| unsafe { gl::DeleteVertexArrays(1, &id) });
        Self { vertex_array, framebuffers: Framebuffers::new(), portions: RefCell::default() }
    }
}

/// The window's context, while another one draws.
pub(super) struct OffWindow {
    drawing: Box<dyn SharedContext>,
    window: Box<dyn SharedContext>,
    /// It is used and dropped with `window` current.
    presenter: Box<Gpu>,
    parking: RefCell<Parking>,
}

impl Drop for OffWindow {
    fn drop(&mut self) {
        self.window.make_current();
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // Or a context that goes could hand the last of a program to one that is gone.
        self.park_if_trading();
    }
}

fn finish() {
    // SAFETY: the call takes no arguments.
    unsafe { gl::Finish() };
}

impl Gpu {
    /// Comes before the first picture. `window` is the current context, and `hidden` is asked only if one is needed.
    pub fn choose_drawing_context(
        &mut self,
        mut window: Box<dyn SharedContext>,
        hidden: impl FnOnce() -> Option<Box<dyn SharedContext>>,
    ) {
        if let Some(mut drawing) = self.is_software().then(hidden).flatten() {
            let presenter = Box::new(Self::for_current_context());
            self.move_over(&mut *window, &mut *drawing);
            self.off_window = Some(OffWindow { drawing, window, presenter, parking: RefCell::default() });
        }
    }

    /// Until this, all is done on this thread. `hidden` is asked only where a rehearsal spares a frame the compiler.
    /// Other drivers link on threads of their own, and Zink can draw wrongly while a second context is at work.
    pub fn work_in_background(&mut self, hidden: impl FnOnce() -> Option<Box<dyn SharedContext>>) {
        if self.off_window.is_some() || System::HOST.compiles_at_first_draw {
            self.background = hidden().map(Background::start);
        }
    }

    fn move_over(&mut self, from: &mut dyn SharedContext, to: &mut dyn SharedContext) {
        self.unbind_textures();
        finish();
        to.make_current();
        finish();
        let fresh = Unshared::new();
        from.make_current();
        self.unshared = fresh;
        to.make_current();
        self.start_afresh();
    }

    pub fn can_rehearse(&self) -> bool {
        self.background.is_some()
    }

    /// `None` unless contexts trade places.
    pub(super) fn parking_ids(&self) -> Option<ParkingIds> {
        Some(self.off_window.as_ref()?.parking.borrow_mut().ids(self))
    }

    fn park_if_trading(&self) {
        if let Some(parking) = self.parking_ids() {
            self.park(parking);
        }
    }

    /// Comes after a rehearsal has ended.
    pub fn take_over_from_rehearsal(&mut self) {
        self.park_if_trading();
        if let Some(mut apart) = self.off_window.take() {
            let background = self.background.take().expect("it rehearsed");
            let mut rehearsed = background.context();
            self.move_over(&mut *apart.drawing, &mut **rehearsed);
            std::mem::swap(&mut apart.drawing, &mut rehearsed);
            drop(rehearsed);
            (self.off_window, self.background) = (Some(apart), Some(background));
        }
    }

    /// Runs `show` with the window's context current.
    pub fn on_window(&mut self, show: impl FnOnce(&Self)) {
        let Some(apart) = &mut self.off_window else { return show(self) };
        finish();
        apart.window.make_current();
        show(&apart.presenter);
        apart.drawing.make_current();
    }
}
