//! The uniforms that the user can change, by what sets them.

use rustc_hash::FxHashSet;

use super::GpuScene;
use super::draw_state::{DrawState, UniformSource};
use crate::format::glsl::Hint;
use crate::format::model::UniformValue;
use crate::format::scene::Named;
use crate::gpu::{Scalar, Shape};

#[derive(Clone, Debug)]
pub struct Widget {
    pub name: String,
    pub scalar: Scalar,
    pub values: Vec<f64>,
    pub hint: Option<Hint>,
}

/// Each name once.
fn widgets<'a>(states: impl IntoIterator<Item = &'a DrawState>) -> Vec<Widget> {
    let (mut widgets, mut listed) = (Vec::new(), FxHashSet::default());
    for state in states {
        for (uniform, source) in state.bindings.program.uniforms.iter().zip(&state.sources) {
            let values = match source {
                UniformSource::Initial => &uniform.initial,
                UniformSource::Value(values) | UniformSource::Colour(values) => values,
                UniformSource::Builtin(_) | UniformSource::Fixed(_) => continue,
            };
            if let Shape::Numbers { scalar, .. } = uniform.shape
                && listed.insert(&uniform.name)
            {
                let hint = state.shader().uniform(&uniform.name).and_then(|declared| declared.hint.clone());
                widgets.push(Widget { name: uniform.name.clone(), scalar, values: values.clone(), hint });
            }
        }
    }
    widgets
}

impl GpuScene {
    /// The uniforms that a placement is drawn with, with the values that reach them.
    pub fn widgets(&self, placement: usize) -> Vec<Widget> {
        widgets(self.states_of(placement).iter().map(|state| &**state))
    }

    /// Those in the scene's `uniforms`, in their order there.
    pub fn scene_widgets(&self) -> Vec<Widget> {
        let written = &self.snapshot.scene().uniforms.0;
        let all = if written.is_empty() { Vec::new() } else { widgets(self.states()) };
        let widget = |(name, value): &(String, UniformValue)| {
            let (found, UniformValue::Numbers(values)) = (all.iter().find(|widget| widget.name == *name)?, value)
            else {
                return None;
            };
            (values.len() == found.values.len()).then(|| Widget { values: values.clone(), ..found.clone() })
        };
        written.iter().filter_map(widget).collect()
    }

    /// Of a pass's own shader, and whatever else it sets.
    pub fn pass_widgets(&self, pass: usize) -> Vec<Widget> {
        let spec = &self.snapshot.plan().passes[pass].spec;
        let mut all = self.not_the_scenes(widgets(self.passes[pass].states()), &spec.uniforms);
        // What is for each model to say is set on its placement.
        let is_of_models = |name: &str| {
            self.placed_models()
                .flat_map(|(model, _)| &model.source.materials)
                .flat_map(|material| &material.uniforms)
                .any(|own| own.name == name)
        };
        all.retain(|widget| {
            let is_own = spec.draw.is_none()
                || (!spec.shader.is_empty() && widget.name != "BaseColor" && !is_of_models(&widget.name));
            is_own || spec.uniforms.get(&widget.name).is_some()
        });
        all
    }

    pub fn post_widgets(&self, post: usize) -> Vec<Widget> {
        let states = self.posts[post].iter().filter_map(|post| post.main.as_deref());
        self.not_the_scenes(widgets(states), &self.snapshot.scene().post[post].uniforms)
    }

    fn not_the_scenes(&self, mut widgets: Vec<Widget>, own: &Named<UniformValue>) -> Vec<Widget> {
        let scene = &self.snapshot.scene().uniforms;
        widgets.retain(|widget| own.get(&widget.name).is_some() || scene.get(&widget.name).is_none());
        widgets
    }
}
