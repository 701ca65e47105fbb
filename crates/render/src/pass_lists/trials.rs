//! The passes that try doubtful loops, as `endless_loops` explains.
//!
//! A trial comes just before the pass whose shader it tries, so that it finds the same contents in the targets.

use std::sync::Arc;

use glam::camera::rh::proj::opengl::perspective;
use glam::{Quat, Vec3};
use hotset_format::scene::state::PassState;
use hotset_gpu::{Format, TextureDesc};
use hotset_scene::Subset;
use hotset_scene::camera::Lens;

use super::builder::ListBuilder;
use crate::endless_loops::{Subject, Trial};
use crate::pass::{
    Draw, LoopTrial, Output, PartFilter, Pass, Queue, Slices, Storage, TargetDesc, TargetName, Viewport,
};
use crate::shading::bindings::{LOOP_REPORT_BLOCK, Supplied};
use crate::shading::variant::Purpose;

/// A pass that is larger than this is tried at this size.
const LARGEST_SIDE: usize = 2048;
/// A compute stage reports one float, and a driver may round its block up to a `vec4`.
const REPORT_BYTES: usize = 16;

/// Puts the trials among the passes of a finished picture, and drops the passes after the last trial.
pub(super) fn insert(list: &mut ListBuilder, trials: &[Trial]) {
    let mut waiting: Vec<(usize, &Trial)> = trials.iter().enumerate().collect();
    for pass in std::mem::take(&mut list.passes) {
        for (index, trial) in waiting.extract_if(.., |(_, trial)| draws_subject(&pass, trial.subject)) {
            let trial_pass = trial_of(list, &pass, trial, index);
            list.push(trial_pass);
        }
        if waiting.is_empty() {
            break;
        }
        list.push(pass);
    }
    // All trials report through one depth target, which must be as large as the largest of them.
    let mut size = [1, 1];
    for pass in list.passes.iter().filter(|pass| pass.loop_trial.is_some()) {
        size = [size[0].max(pass.size[0]), size[1].max(pass.size[1])];
    }
    list.declare(&TargetName::Mask, TextureDesc::flat(Format::Depth, size));
}

fn draws_subject(pass: &Pass, subject: Subject) -> bool {
    match (&pass.draw, subject) {
        (Draw::Quad(drawn) | Draw::Compute(drawn, _), Subject::Pass(index))
        | (Draw::Post(drawn), Subject::Post(index)) => *drawn == index,
        (Draw::Parts(filter, _), Subject::Placement { pass, .. }) => filter.pass == Some(pass),
        _ => false,
    }
}

/// Returns the pass that tries a shader of the pass `real`. `index` is the trial's position among all trials.
fn trial_of(list: &mut ListBuilder, real: &Pass, trial: &Trial, index: usize) -> Pass {
    let mut pass = Pass {
        label: None,
        loop_trial: Some(LoopTrial { index, stage: trial.stage }),
        is_forced: true,
        ..real.clone()
    };
    if let Draw::Compute(_, groups) = &mut pass.draw {
        *groups = [1; 3];
        let name = TargetName::buffer(LOOP_REPORT_BLOCK);
        pass.stores.push((Supplied::Buffer(LOOP_REPORT_BLOCK.to_owned()), Output::new(&name)));
        list.targets.push(TargetDesc { name, storage: Storage::Buffer(REPORT_BYTES), resize: Default::default() });
        return pass;
    }
    if let Subject::Placement { pass: planned, placement, material } = trial.subject {
        let range = placement..placement + 1;
        let only = Subset { ranges: vec![range], node: None };
        let filter = PartFilter {
            pass: Some(planned),
            only: Some(Arc::new(only)),
            only_material: Some(material),
            is_all_opaque: true,
            ..PartFilter::all(Purpose::LoopTrial(trial.stage))
        };
        pass.draw = Draw::Parts(filter, Queue::All);
        pass.lens = aimed_at(list, placement, pass.lens);
    }
    Pass {
        colours: Vec::new(),
        depth: Some(Output::cleared(&TargetName::Mask)),
        only_tests_depth: false,
        size: pass.size.map(|side| side.min(LARGEST_SIDE)),
        slices: Slices::Layers(1),
        viewport: Viewport::Whole,
        state: PassState::default(),
        ..pass
    }
}

/// Turns and zooms a lens until a placement fills its view. The eye stays, since a loop may end only from there.
fn aimed_at(list: &ListBuilder, placement: usize, lens: Lens) -> Lens {
    let snapshot = list.setup.snapshot;
    let bounds = snapshot.bounds_of(placement, list.setup.frame.moment.time).or_unit();
    let offset = bounds.centre() - lens.position;
    if snapshot.layout.placements[placement].fixed || lens.is_orthographic() || offset.length() <= bounds.radius() {
        return lens;
    }
    let angle = 2.0 * (bounds.radius() / offset.length()).asin().clamp(1e-4, 1.0);
    let orientation = Quat::from_rotation_arc(Vec3::NEG_Z, offset.normalize());
    Lens { orientation, projection: perspective(angle, 1.0, lens.near, lens.far), ..lens }
}
