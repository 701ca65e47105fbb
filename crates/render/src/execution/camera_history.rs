//! Where the live camera was one step of time ago. A canvas carries this from frame to frame, as it does feedback.

use hotset_scene::camera::Lens;

use crate::Moment;
use crate::pass::PassList;

/// The cameras of the frame that was last drawn on a canvas.
#[derive(Clone, Copy)]
pub struct CameraHistory {
    moment: Moment,
    eye: Lens,
    previous_eye: Lens,
}

impl CameraHistory {
    pub fn after(list: &PassList, moment: Moment) -> Self {
        Self { moment, eye: list.eye, previous_eye: list.previous_eye }
    }

    /// Returns the camera of the step of time before `moment`, which `list` is to draw.
    pub fn previous_eye(&self, list: &PassList, moment: Moment) -> Lens {
        if moment.restarts != self.moment.restarts {
            return list.eye;
        }
        if moment.is_other_step_than(self.moment) {
            return self.eye;
        }
        // Time stands still. Feedback still holds what the earlier camera saw, and must be reprojected from there.
        // Without feedback, that camera would only smear the picture for as long as the pause lasts.
        let has_feedback = list.passes.iter().any(|pass| pass.feedback().next().is_some());
        if has_feedback || list.eye == self.eye { self.previous_eye } else { list.eye }
    }
}
