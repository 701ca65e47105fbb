//! Finding the loops in users' shaders that do not end, before they can hang the GPU.
//!
//! Most loops can be seen to end from their text. A shader with any other gets a **trial**: before its first frame, a
//! variant that counts turns runs for a few pixels or vertices, with the frame's real inputs. The program that draws
//! the picture is never changed, so it runs at full speed. A new value of a uniform calls for a new trial.

use std::cell::RefCell;

use hotset_format::diagnostic::Diagnostic;
use hotset_format::glsl::ShaderStage;
use hotset_scene::layout::{Layout, UniformsId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::GpuScene;
use crate::gpu_scene::material::GpuMaterial;

/// If more placements than this bring new values to one material at once, the rest pass without a trial.
const MOST_PLACEMENTS_TRIED: usize = 8;
/// With more materials than this on record, those that passed are forgotten.
const MOST_REMEMBERED: usize = 4096;

/// What a trial draws.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    /// The shader of the plan's pass with this index.
    Pass(usize),
    /// A post pass, by its position among those that have a program.
    Post(usize),
    /// One material of one placement, in one of the plan's passes.
    Placement { pass: usize, placement: usize, material: usize },
}

/// A material's program with all its values. Each case is tried once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Case {
    /// The fingerprint of the program, with the material's uniforms and textures.
    state: u64,
    /// The uniforms that a placement sets on top of those.
    placement_uniforms: Option<UniformsId>,
}

/// One run of one stage's counting variant.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub case: Case,
    pub subject: Subject,
    pub stage: ShaderStage,
}

/// One of a stage's doubtful loops.
#[derive(Clone, Copy)]
struct Loop {
    stage: ShaderStage,
    /// The loop's index in the stage's `doubtful_loops`.
    number: usize,
}

/// The placements' uniforms with which one material has passed or failed. `None` stands for the material's own values.
#[derive(Default)]
struct Record {
    passed: FxHashSet<Option<UniformsId>>,
    failed: FxHashMap<Option<UniformsId>, Loop>,
}

/// The outcomes of all trials, by the fingerprint of the material's state.
#[derive(Default)]
pub struct Verdicts(RefCell<FxHashMap<u64, Record>>);

/// Returns the key of a material's verdicts, or `None` if all its loops are sure to end and it needs none.
fn fingerprint_if_doubtful(material: &GpuMaterial) -> Option<u64> {
    let main = material.main.as_ref().filter(|_| !material.doubtful_stages.is_empty())?;
    Some(main.reads().fingerprint)
}

impl Verdicts {
    /// Returns the trials that a scene needs, with those of a program's earlier stages first.
    pub fn trials_for(&self, scene: &GpuScene) -> Vec<Trial> {
        let mut trials = Vec::new();
        let layout = &scene.snapshot.layout;
        for (index, pass) in scene.passes.iter().enumerate() {
            if let Some(own) = &pass.own {
                self.add_trials(own, [(None, Subject::Pass(index))], &mut trials);
            }
            for (model, users) in layout.table.users.iter().enumerate() {
                for (material, source) in pass.materials_of(model).unwrap_or_default().iter().enumerate() {
                    // The iterator is lazy, so a material without doubtful loops costs nothing for each placement.
                    let subjects = users.iter().filter_map(|&user| {
                        let placement = &layout.placements[user as usize];
                        let subject = Subject::Placement { pass: index, placement: user as usize, material };
                        pass.takes(user as usize, placement.fixed).then_some((placement.uniforms, subject))
                    });
                    self.add_trials(source, subjects, &mut trials);
                }
            }
        }
        for (index, post) in scene.working_posts().enumerate() {
            self.add_trials(post, [(None, Subject::Post(index))], &mut trials);
        }
        trials
    }

    /// Adds a trial of each doubtful stage, for each subject whose uniforms have no verdict yet.
    fn add_trials(
        &self,
        material: &GpuMaterial,
        subjects: impl IntoIterator<Item = (Option<UniformsId>, Subject)>,
        trials: &mut Vec<Trial>,
    ) {
        let Some(state) = fingerprint_if_doubtful(material) else { return };
        let mut records = self.0.borrow_mut();
        let record = records.entry(state).or_default();
        let mut chosen = Vec::new();
        for (placement_uniforms, subject) in subjects {
            let case = Case { state, placement_uniforms };
            let is_known =
                record.passed.contains(&placement_uniforms) || record.failed.contains_key(&placement_uniforms);
            if is_known || chosen.contains(&case) {
                continue;
            }
            if chosen.len() == MOST_PLACEMENTS_TRIED {
                record.passed.insert(placement_uniforms);
                continue;
            }
            chosen.push(case);
            trials.extend(material.doubtful_stages.iter().map(|&stage| Trial { case, subject, stage }));
        }
    }

    pub fn note_passed(&self, trials: &[Trial]) {
        let mut records = self.0.borrow_mut();
        if records.len() > MOST_REMEMBERED {
            records.retain(|_, record| !record.failed.is_empty());
        }
        for Trial { case, .. } in trials {
            records.entry(case.state).or_default().passed.insert(case.placement_uniforms);
        }
    }

    /// `number` is the loop's index among the doubtful ones of the trial's stage.
    pub fn note_failed(&self, trial: Trial, number: usize) {
        let mut records = self.0.borrow_mut();
        let record = records.entry(trial.case.state).or_default();
        record.failed.insert(trial.case.placement_uniforms, Loop { stage: trial.stage, number });
    }

    /// Returns whether a material must not be drawn with a placement's uniforms, or with none.
    pub fn has_failed(&self, material: &GpuMaterial, placement_uniforms: Option<UniformsId>) -> bool {
        let Some(state) = fingerprint_if_doubtful(material) else { return false };
        self.0.borrow().get(&state).is_some_and(|record| record.failed.contains_key(&placement_uniforms))
    }

    /// Returns an error at the loop if a material has failed a trial with values that the layout still has.
    pub fn error_in(&self, material: &GpuMaterial, layout: &Layout, most_turns: u32) -> Option<Diagnostic> {
        let records = self.0.borrow();
        let failed =
            &records.get(&fingerprint_if_doubtful(material)?).filter(|record| !record.failed.is_empty())?.failed;
        let found = failed
            .get(&None)
            .or_else(|| layout.placements.iter().find_map(|placement| failed.get(&placement.uniforms)))?;
        let stage = material.main.as_ref()?.shader().stage(found.stage)?;
        let span = stage.doubtful_loops().get(found.number).cloned().unwrap_or_else(|| stage.start());
        Some(span.error(format!(
            "this loop does not end, and would freeze the GPU; it was still running after the shader had made {most_turns} turns"
        )))
    }
}
