//! A scene with new programs is drawn once in the background, so that frames can go on while the driver compiles.

use crate::{Canvas, Forced, Frame, GpuScene, Renderer};
use hotset_gpu::Job;

pub struct Rehearsal {
    /// Dropped first, which waits for it.
    job: Option<Job>,
    scene: GpuScene,
}

impl Rehearsal {
    pub fn is_done(&self) -> bool {
        self.job.as_ref().is_none_or(Job::is_done)
    }
}

impl Renderer {
    /// `like` is the last frame, with the scene that it had. Without that, or with nothing new, it is done at once.
    pub fn rehearse(&mut self, scene: GpuScene, like: Option<(&GpuScene, &Frame)>) -> Rehearsal {
        let programs = || scene.states().map(|state| &state.bindings.program);
        let has_new = self.gpu.can_rehearse() && programs().any(|program| program.is_new.get());
        let Some((earlier, frame)) = like.filter(|_| has_new) else { return Rehearsal { job: None, scene } };
        let has_same_placements = earlier.snapshot.layout.has_roster_of(&scene.snapshot.layout);
        let outline = frame.outline.clone().filter(|_| has_same_placements);
        let frame = Frame { outline, timed: false, forced: Forced::Nothing, waits_for_workers: false, ..frame.clone() };

        self.gpu.start_recording();
        let list = self.frame_passes(&scene, &frame, None).picture();
        self.execute(&list, &scene, &frame, &mut Canvas::miniature());
        let recording = self.gpu.end_recording();
        // Those that are out of view must not bring on a recording with every edit.
        programs().for_each(|program| program.is_new.set(false));
        Rehearsal { job: recording.has_new_program.then(|| self.gpu.rehearse(recording)).flatten(), scene }
    }

    /// It waits if it must.
    pub fn end_rehearsal(&mut self, Rehearsal { job, scene }: Rehearsal) -> GpuScene {
        if let Some(job) = job {
            drop(job);
            self.gpu.take_over_from_rehearsal();
        }
        scene
    }
}
