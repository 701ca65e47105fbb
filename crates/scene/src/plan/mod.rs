//! A scene's passes once they are checked against its targets and views, with the repeats counted out.

mod check;

use std::collections::BTreeSet;
use std::sync::Arc;

use hotset_format::diagnostic::{Diagnostic, Reference, Span};
use hotset_format::glsl::ShaderStage;
use hotset_format::limits;
use hotset_format::scene::passes::{Drawn, Pass, Target};
use hotset_format::scene::{Address, SceneFile, Step, carried_on, field_of};
use hotset_format::texture::{TargetRef, TextureStatement};

/// What `textures` can name as if it were a target.
pub const KEYBOARD: &str = "Keyboard";

#[derive(Debug)]
pub struct PlannedPass {
    pub spec: Pass,
    pub address: Address,
    /// No other has it.
    pub label: Arc<str>,
    pub shaders: Vec<(ShaderStage, Reference)>,
    pub textures: Vec<TextureStatement>,
    /// `None` is the picture.
    pub to: Option<Vec<TargetRef>>,
}

impl PlannedPass {
    pub fn is_compute(&self) -> bool {
        self.shaders.iter().any(|(stage, _)| *stage == ShaderStage::Compute)
    }

    pub fn writes_picture(&self) -> bool {
        self.to.is_none() && !self.is_compute()
    }

    /// Whether it draws models in any way but their own.
    pub fn overrides(&self) -> bool {
        let Pass { shader, uniforms, textures, defines, blend, cull, depth_test, .. } = &self.spec;
        let counts = [shader.len(), uniforms.0.len(), textures.0.len(), defines.len(), blend.len()];
        counts != [0; 5] || cull.is_some() || depth_test.is_some()
    }
}

#[derive(Debug)]
pub struct Plan {
    /// It has the targets, buffers and views. While the scene's passes have an error, this is its last good version.
    pub file: Arc<SceneFile>,
    pub passes: Vec<PlannedPass>,
    /// Each a pass, and its `Iteration`.
    pub order: Vec<(usize, u32)>,
}

impl Plan {
    /// A pass with an error is left out.
    pub fn new(file: &Arc<SceneFile>) -> (Self, Vec<Diagnostic>) {
        let (mut plan, mut errors) = (Self::empty(file), check::targets(file));
        let all = [Pass { draw: Some(Drawn::All), ..Pass::default() }];
        if errors.is_empty() {
            plan.order = plan.add(file.scene.passes.as_deref().unwrap_or(&all), &[], &mut errors);
        }
        (plan, errors)
    }

    pub fn empty(file: &Arc<SceneFile>) -> Self {
        Self { file: file.clone(), passes: Vec::new(), order: Vec::new() }
    }

    fn add(&mut self, specs: &[Pass], around: &[Step], errors: &mut Vec<Diagnostic>) -> Vec<(usize, u32)> {
        let mut order = Vec::new();
        for (index, spec) in specs.iter().enumerate() {
            let address = [around, &[Step::Field("passes"), Step::Index(index)]].concat();
            let once = match &spec.passes {
                Some(inner) => check::group(&self.file, spec, &address).map(|()| self.add(inner, &address, errors)),
                None => check::pass(&self.file, spec, &address).map(|mut pass| {
                    let namesakes =
                        self.passes.iter().filter(|other| other.label.split(" #").next() == Some(&pass.label)).count();
                    if namesakes > 0 {
                        pass.label = format!("{} #{}", pass.label, namesakes + 1).into();
                    }
                    self.passes.push(pass);
                    vec![(self.passes.len() - 1, 0)]
                }),
            };
            let once = once.map_err(|error| errors.push(error)).unwrap_or_default();
            let draws = self.draws(&order) + self.draws(&once) * spec.repeat as usize;
            if draws > limits::PASSES {
                let message = format!(
                    "with this, the frame has {draws} passes, past the limit of {} passes; each repeat, layer and face counts",
                    limits::PASSES
                );
                errors.push(self.file.span(&field_of(&address, "repeat")).error(message));
                break;
            }
            // A pass counts the rounds of the innermost group that repeats it.
            let repeated: BTreeSet<usize> =
                once.iter().filter(|(_, iteration)| *iteration > 0).map(|(pass, _)| *pass).collect();
            for round in 0..spec.repeat {
                order.extend(
                    once.iter()
                        .map(|&(pass, iteration)| (pass, if repeated.contains(&pass) { iteration } else { round })),
                );
            }
        }
        order
    }

    /// Counts how often these passes draw. A pass draws once for each layer or face of its targets.
    fn draws(&self, order: &[(usize, u32)]) -> usize {
        order.iter().map(|&(pass, _)| self.slices_drawn_by(&self.passes[pass])).sum()
    }

    fn slices_drawn_by(&self, pass: &PlannedPass) -> usize {
        // A geometry shader reaches all layers in one draw.
        if pass.shaders.iter().any(|(stage, _)| *stage == ShaderStage::Geometry) {
            return 1;
        }
        let first_output = pass.to.iter().flatten().next().cloned().or(pass.spec.depth.as_deref().map(TargetRef::new));
        first_output.and_then(|output| self.target(&output.name)).map_or(1, Target::slices)
    }

    /// Whether the scene has `passes` of its own.
    pub fn is_written(&self) -> bool {
        self.file.scene.passes.is_some()
    }

    pub fn target(&self, name: &str) -> Option<&Target> {
        self.file.scene.targets.get(name)
    }

    /// Or why there is none.
    pub fn find(&self, wanted: &TargetRef) -> Result<&Target, String> {
        check::find(&self.file, wanted)
    }

    pub fn size_of(&self, target: &Target, picture: [usize; 2]) -> [usize; 2] {
        target.size_in(picture, &self.file.scene.uniforms)
    }

    pub fn span(&self, pass: usize, field: &'static str) -> Span {
        self.file.span(&field_of(&self.passes[pass].address, field))
    }

    /// Which pass of an earlier plan this one carries on.
    pub fn same_pass_in(&self, index: usize, earlier: &Self) -> Option<usize> {
        let are_alike = |a: &PlannedPass, b: &PlannedPass| {
            (&a.spec.shader, &a.spec.defines, &a.spec.draw) == (&b.spec.shader, &b.spec.defines, &b.spec.draw)
        };
        let does_the_same = |&at: &usize| {
            let [new, old] =
                [&self.passes[index], &earlier.passes[at]].map(|pass| (pass.spec.draw.is_some(), pass.is_compute()));
            new == old
        };
        carried_on(&self.passes, index, &earlier.passes, are_alike).filter(does_the_same)
    }

    /// Whether its targets are within the limits for a picture of this size. Nothing is allocated unless they are.
    pub fn fits(&self, picture: [usize; 2], largest_side: usize) -> Result<(), Diagnostic> {
        check::memory(&self.file, picture, largest_side)
    }
}
