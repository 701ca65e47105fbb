//! What the conversion of a stage has produced so far.

use crate::diagnostic::{Report, Span};
use crate::mesh::{Channel, Mesh};

pub struct Output<'a> {
    pub mesh: Mesh,
    /// The channels of the stage's one clip. Their times are still in time codes.
    pub channels: Vec<Channel>,
    pub report: &'a mut Report,
}

impl Output<'_> {
    /// Warns that "the `kind` `name` is not supported", and lists that for `hotset info`.
    pub fn unsupported(&mut self, kind: &str, name: &str) {
        let span = Span::whole(&self.report.file);
        self.mesh.skipped.warn(kind, name, || span, self.report);
    }
}
