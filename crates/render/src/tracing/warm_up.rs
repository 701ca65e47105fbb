//! Compiling the tracer's programs in the background. They are large, and the window must not stand still for them.

use std::rc::Rc;

use hotset_gpu::{Job, Urgency};

use crate::pass::{Draw, PassList};
use crate::pass_lists;
use crate::resources::compiled::Compiled;
use crate::shading::variant::{SceneFeatures, ShaderVariant};
use crate::tracing::progress::{POLL_TIME, Pace};
use crate::{Canvas, Frame, GpuScene, Renderer};

pub struct TracerWarmUp {
    features: SceneFeatures,
    stage: Stage,
}

enum Stage {
    Linking(Vec<Rc<Compiled>>),
    /// The driver compiles a program for good only when it first draws with it.
    Drawing(Job),
    Done,
}

impl Renderer {
    /// Carries the warm-up on, and returns whether the tracer can run without a wait.
    pub(crate) fn warm_tracer_up(&mut self, scene: &GpuScene, frame: &Frame) -> bool {
        if frame.pace == Pace::ToTheEnd {
            // The programs are compiled as they are needed, and are then ready for other frames too.
            let earlier = self.tracer_warm_up.replace(TracerWarmUp { features: scene.features, stage: Stage::Done });
            if let Some(TracerWarmUp { stage: Stage::Drawing(job), .. }) = earlier {
                self.gpu.finish_warm_up(job);
            }
            return true;
        }
        let stage = match self.tracer_warm_up.take() {
            Some(earlier) if earlier.features == scene.features => self.next_stage(earlier.stage, scene, frame),
            _ => Stage::Linking(self.start_linking(scene, frame)),
        };
        let is_done = matches!(stage, Stage::Done);
        self.tracer_warm_up = Some(TracerWarmUp { features: scene.features, stage });
        if !is_done && frame.pace == Pace::Still {
            std::thread::sleep(POLL_TIME);
        }
        is_done
    }

    fn tracer_passes(&self, scene: &GpuScene, frame: &Frame) -> PassList {
        pass_lists::tracer_programs(&self.setup(scene, frame, &Canvas::default()))
    }

    fn start_linking(&self, scene: &GpuScene, frame: &Frame) -> Vec<Rc<Compiled>> {
        let mut programs = Vec::new();
        for pass in self.tracer_passes(scene, frame).passes {
            if let Draw::Screen(shader, feature, _) = pass.draw {
                let variant = ShaderVariant::screen(shader, feature, scene.features);
                programs.push(self.cache.start_program(&self.gpu, &variant, Urgency::Later));
            }
        }
        programs
    }

    fn next_stage(&mut self, stage: Stage, scene: &GpuScene, frame: &Frame) -> Stage {
        match stage {
            Stage::Linking(programs) if programs.iter().all(|program| program.is_done(&self.gpu)) => {
                let list = self.tracer_passes(scene, frame);
                let job = self.gpu.can_warm_up().then(|| self.draw_in_background(&list, scene, frame));
                job.flatten().map_or(Stage::Done, Stage::Drawing)
            }
            Stage::Drawing(job) if job.is_done() => {
                self.gpu.finish_warm_up(job);
                Stage::Done
            }
            unfinished => unfinished,
        }
    }
}
