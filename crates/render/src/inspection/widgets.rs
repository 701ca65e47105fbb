//! The uniforms that the user can change, by what sets them.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::GpuScene;
use crate::gpu_scene::material::GpuMaterial;
use crate::shading::defaults::of_mesh;
use crate::shading::draw_state::{DrawState, UniformSource};
use hotset_format::glsl::Hint;
use hotset_format::mesh::parameters::{PARAMETERS, Parameter, Part};
use hotset_format::model::UniformValue;
use hotset_format::scene::Named;
use hotset_gpu::{Scalar, Shape};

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
        let states = self.states_of(placement);
        self.with_parameters(placement, &states.iter().collect::<Vec<_>>(), None)
    }

    /// The same for one of its mesh's materials.
    pub fn material_widgets(&self, placement: usize, name: &str) -> Vec<Widget> {
        let states = self.states_of(placement);
        let own = Vec::from_iter(states.iter().filter(|(material, _)| material.source.pbr.name == name));
        self.with_parameters(placement, &own, Some(name))
    }

    /// The built-in material's parameters come in the order of their table, with those that would switch a lobe on.
    fn with_parameters(
        &self,
        placement: usize,
        states: &[&(&GpuMaterial, Rc<DrawState>)],
        only: Option<&str>,
    ) -> Vec<Widget> {
        let mut all = widgets(states.iter().map(|(_, state)| &**state));
        let Some((material, state)) = states.iter().find(|(_, state)| state.has_material && !state.is_unlit()) else {
            return all;
        };
        for row in PARAMETERS.iter().filter(|row| matches!(row.part, Part::Switches(_))) {
            if all.iter().all(|widget| widget.name != row.name) {
                let hint = state.shader().uniform(row.name).and_then(|declared| declared.hint.clone());
                let values = of_mesh(row.parameter, &material.source, &state.bindings);
                all.push(Widget { name: row.name.to_owned(), scalar: Scalar::Float, values, hint });
            }
        }
        // Another material's own value must not show as that of all, nor one that is written seem not to be.
        let settings = self.snapshot.layout.settings(placement);
        for setting in settings.iter().filter(|setting| setting.material.is_none() || setting.material == only) {
            let is_it =
                |widget: &&mut Widget| widget.name == setting.name && widget.values.len() == setting.values.len();
            all.iter_mut().filter(is_it).for_each(|widget| widget.values = setting.values.into());
        }
        all.sort_by_key(|widget| Parameter::named(&widget.name).map(|parameter| parameter as usize));
        all
    }

    /// Those in the scene's `uniforms`, in their order there.
    pub fn scene_widgets(&self) -> Vec<Widget> {
        let written = &self.snapshot.scene().uniforms.0;
        let mut all = if written.is_empty() { Vec::new() } else { widgets(self.states()) };
        let sizes = self.snapshot.scene().targets.0.iter().flat_map(|(_, target)| target.size.iter().flatten());
        for name in sizes.flat_map(|side| side.variables()) {
            let hint = self.states().find_map(|state| state.shader().uniform(name)?.hint.clone());
            all.push(Widget { name: name.to_owned(), scalar: Scalar::Float, values: vec![0.0], hint });
        }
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
