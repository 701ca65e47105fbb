//! Which context draws.
//!
//! With most drivers the window's context draws everything. llvmpipe, however, makes machine code for each context
//! alone, so a pipeline warm-up helps only the context that ran it. There, pictures are drawn in one hidden context and
//! warmed up in another, and after a warm-up the two trade places. The window's context only shows the pictures.

use std::cell::RefCell;
use std::collections::VecDeque;

use hotset_platform::System;

use crate::background::{self, Background, Job, SharedContext};
use crate::idle::{IdleProgramIds, IdlePrograms};
use crate::query::Fence;
use crate::target::Framebuffers;
use crate::{Gpu, Object, driver};

/// The objects that contexts do not share.
pub(crate) struct Unshared {
    pub vertex_array: Object,
    pub framebuffers: Framebuffers,
    /// A fence after each split draw that the driver may still be drawing.
    pub split_draw_fences: RefCell<VecDeque<Fence>>,
}

impl Unshared {
    /// Makes the objects in the current context.
    pub fn new() -> Self {
        // SAFETY: each call writes or reads one id.
        let vertex_array = Object::generate(
            |id| unsafe { gl::GenVertexArrays(1, id) },
            |id| unsafe { gl::DeleteVertexArrays(1, &id) },
        );
        Self { vertex_array, framebuffers: Framebuffers::new(), split_draw_fences: RefCell::default() }
    }
}

/// The contexts of a `Gpu` that draws in another context than the window's.
pub(crate) struct OffWindow {
    drawing: Box<dyn SharedContext>,
    window: Box<dyn SharedContext>,
    /// The state of the window's context. It is used and dropped with that context current.
    presenter: Box<Gpu>,
    idle_programs: RefCell<IdlePrograms>,
}

impl Drop for OffWindow {
    fn drop(&mut self) {
        self.window.make_current();
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // Otherwise this context could delete a program as it goes, and hand that to a context that is already gone.
        self.make_idle_if_contexts_trade();
    }
}

impl Gpu {
    /// Moves drawing to a hidden context if the driver needs that. This comes before the first picture.
    ///
    /// `window` is the current context. `hidden_context` is called only if another is needed.
    pub fn choose_drawing_context(
        &mut self,
        mut window: Box<dyn SharedContext>,
        hidden_context: impl FnOnce() -> Option<Box<dyn SharedContext>>,
    ) {
        if self.is_llvmpipe()
            && let Some(mut drawing) = hidden_context()
        {
            let presenter = Box::new(Self::for_current_context());
            self.move_drawing(&mut *window, &mut *drawing);
            self.off_window = Some(OffWindow { drawing, window, presenter, idle_programs: RefCell::default() });
        }
    }

    /// Sees to it that a background worker is free. Until the first call, all work is done on this thread. Call it
    /// again and again, so that a stalled worker gets another beside it and abandoned objects are freed.
    ///
    /// `hidden_context` is called only where a warm-up spares a frame the compiler. Other drivers link on threads of
    /// their own, and Zink can draw wrongly while a second context is at work.
    pub fn work_in_background(&mut self, hidden_context: impl FnOnce() -> Option<Box<dyn SharedContext>>) {
        background::free_abandoned_objects();
        let gains_from_warm_up = self.off_window.is_some() || System::HOST.compiles_at_first_draw;
        let needs_worker = self.background.as_ref().map_or(gains_from_warm_up, Background::needs_another_worker);
        if !needs_worker || self.is_out_of_contexts {
            return;
        }
        match (hidden_context(), &mut self.background) {
            (Some(context), Some(background)) => background.add_worker(context),
            (Some(context), None) => self.background = Some(Background::start(context)),
            (None, _) => self.is_out_of_contexts = true,
        }
    }

    /// Leaves `from`, which is current, and sets `to` up for drawing.
    fn move_drawing(&mut self, from: &mut dyn SharedContext, to: &mut dyn SharedContext) {
        self.unbind_textures();
        driver::finish();
        to.make_current();
        driver::finish();
        let unshared = Unshared::new();
        // The old unshared objects must be deleted in their own context.
        from.make_current();
        self.unshared = unshared;
        to.make_current();
        self.start_afresh();
    }

    pub fn can_warm_up(&self) -> bool {
        self.background.is_some()
    }

    /// Returns `None` unless contexts trade places.
    pub(crate) fn idle_program_ids(&self) -> Option<IdleProgramIds> {
        Some(self.off_window.as_ref()?.idle_programs.borrow_mut().ids(self))
    }

    fn make_idle_if_contexts_trade(&self) {
        if let Some(programs) = self.idle_program_ids() {
            self.make_idle(programs);
        }
    }

    /// Waits for a warm-up, and from then on draws in a context that has its machine code.
    pub fn finish_warm_up(&mut self, job: Job) {
        job.wait();
        self.make_idle_if_contexts_trade();
        let Some(mut off_window) = self.off_window.take() else { return };
        let background = self.background.take().expect("the job ran in the background");
        {
            let mut warm_context = background.context_that_ran(&job);
            self.move_drawing(&mut *off_window.drawing, &mut **warm_context);
            std::mem::swap(&mut off_window.drawing, &mut warm_context);
        }
        self.off_window = Some(off_window);
        self.background = Some(background);
    }

    /// Runs `show` with the window's context current.
    pub fn on_window(&mut self, show: impl FnOnce(&Self)) {
        let Some(off_window) = &mut self.off_window else { return show(self) };
        driver::finish();
        off_window.window.make_current();
        show(&off_window.presenter);
        off_window.drawing.make_current();
    }
}
