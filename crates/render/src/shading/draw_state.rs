//! A program with a value for every uniform, and its render state.
//!
//! From weakest to strongest: the shader's initialiser, a built-in, the scene's `uniforms`, `u`, a pass's `uniforms`, a
//! placement's.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::DebugView;
use crate::gpu_scene::reads::Reads;
use crate::shading::bindings::ProgramBindings;
use crate::shading::builtins::Builtin;
use crate::shading::defaults::{default_source, short_name};
use crate::shading::variant::{Feature, Purpose, SOLID, SceneInputs};
use hotset_format::glsl::Shader;
use hotset_format::mesh::material::Alpha;
use hotset_format::mesh::parameters::{Lobe, Parameter, Role};
use hotset_format::model::{Blend, Cull, Depth, UniformValue};
use hotset_format::scene::Tonemap;
use hotset_format::text;
use hotset_gpu::{Pipeline, Scalar, Shape, Uniform};
use hotset_scene::layout::Setting;
use hotset_scene::model::Material;

#[derive(Clone, Debug)]
pub enum UniformSource {
    /// The shader's initialiser, or else zero.
    Initial,
    Builtin(Builtin),
    /// Set by the renderer, and not the user's to change.
    Fixed(Vec<f64>),
    Value(Vec<f64>),
    /// A value of the built-in material, which gets it linear.
    Colour(Vec<f64>),
}

#[derive(Clone)]
pub struct DrawState {
    pub bindings: Rc<ProgramBindings>,
    /// By the program's uniforms.
    pub sources: Vec<UniformSource>,
    pub pipeline: Pipeline,
    /// It blends and shows both sides, so the far side should be drawn first.
    pub is_see_through: bool,
    /// It is the built-in material, or builds on it.
    pub has_material: bool,
    /// Its `Transmission`, which code or a clip may change.
    pub transmission: f64,
    transmission_varies: bool,
    /// The uniforms that the user gave a value.
    assigned: Vec<usize>,
    /// Draws just what is fully opaque of it, among the opaque parts.
    pub solid_parts: Option<Rc<DrawState>>,
    /// Copies that differ only in where they are can be one draw.
    pub can_batch: bool,
    reads: OnceCell<Reads>,
}

impl DrawState {
    pub fn new(bindings: Rc<ProgramBindings>, material: &Material, settings: &[Setting], scene: &SceneInputs) -> Self {
        let sources = bindings
            .program
            .uniforms
            .iter()
            .map(|uniform| default_source(uniform, &bindings, material, scene))
            .collect();
        let mut state = Self {
            sources,
            pipeline: Pipeline::default(),
            is_see_through: false,
            has_material: bindings.variant.shader.has_material(),
            transmission: 0.0,
            transmission_varies: false,
            assigned: Vec::new(),
            solid_parts: None,
            can_batch: false,
            reads: OnceCell::new(),
            bindings,
        };
        // What does not fit is left out here, and `lint` says why.
        for (name, value) in &scene.uniforms {
            let _ = state.assign(name, value);
        }
        for statement in &material.uniforms {
            let _ = state.assign(&statement.name, &statement.value);
        }
        let settings = Vec::from_iter(settings.iter().filter(|setting| setting.reaches(material)));
        for setting in &settings {
            let _ = state.assign(setting.name, &UniformValue::Numbers(setting.values.to_vec()));
        }
        if state.has_material && !state.is_unlit() {
            let (parameter, stated) = (Parameter::Transmission, stated_transmission(material, &settings, scene));
            let is_in_code = state.shader().user_wrote(&parameter.field());
            state.transmission_varies = is_in_code || stated.is_none() || material.pbr.animated.contains(&parameter);
            state.transmission = stated.unwrap_or(0.0);
        }
        state.can_batch = state.bindings.is_instanced && !state.builtins().any(Builtin::differs_by_draw);
        state.choose_pipeline(material, scene.features.ordered);
        state
    }

    pub fn is_glass(&self) -> bool {
        self.transmission > 0.0 || self.transmission_varies
    }

    /// Glass whose far wall is seen through its near one. In a solid, refraction stands for both.
    pub fn is_thin_glass(&self) -> bool {
        self.is_glass() && !self.bindings.variant.features.contains(&Feature::Lobe(Lobe::Volume))
    }

    /// Whether it can give linear light, to be tone mapped later. An unlit colour is that only if nothing would change it.
    pub fn gives_light(&self) -> bool {
        self.has_material
            && (!self.is_unlit() || self.bindings.variant.features.contains(&Feature::Tonemap(Tonemap::None)))
    }

    pub fn is_unlit(&self) -> bool {
        self.bindings.variant.features.contains(&Feature::Unlit)
    }

    /// With the values of a clip, where the user has given none.
    pub fn animated(&self, uniforms: &[(String, Vec<f32>)]) -> Self {
        let mut state = Self {
            solid_parts: self.solid_parts.as_ref().map(|solid| Rc::new(solid.animated(uniforms))),
            ..self.clone()
        };
        for (name, values) in uniforms.iter().filter(|_| self.has_material) {
            if Parameter::named(name) == Some(Parameter::Transmission) {
                state.transmission = values.first().copied().unwrap_or(0.0).into();
            }
            for index in self.uniforms_named(name).into_iter().filter(|index| !self.assigned.contains(index)) {
                state.sources[index] = UniformSource::Fixed(values.iter().map(|&value| value.into()).collect());
            }
        }
        state
    }

    pub fn shader(&self) -> &Shader {
        &self.bindings.variant.shader
    }

    /// The uniform of that name, or the elements of that array.
    pub fn uniforms_named(&self, name: &str) -> Vec<usize> {
        let uniforms = &self.bindings.program.uniforms;
        let matching = |name: &str, only_in_blocks: bool| {
            let is_named = |uniform: &Uniform| {
                [&uniform.name[..], short_name(uniform)].iter().any(|other| *other == name || is_element(other, name))
            };
            let wanted =
                |&index: &usize| is_named(&uniforms[index]) && (!only_in_blocks || uniforms[index].is_in_block());
            Vec::from_iter((0..uniforms.len()).filter(wanted))
        };
        // OpenGL knows a block by its type's name, and its author by its instance's.
        match name.split_once('.') {
            Some((instance, member)) if self.shader().uniform(instance).is_some_and(|found| found.is_in_block) => {
                let as_written = matching(name, false);
                if as_written.is_empty() { matching(member, true) } else { as_written }
            }
            _ => matching(name, false),
        }
    }

    /// Gives a value to the uniform or array of that name. One that the program lacks is no fault here.
    pub fn assign(&mut self, name: &str, value: &UniformValue) -> Result<(), String> {
        let (targets, parameter) = (self.uniforms_named(name), Parameter::named(name));
        let is_base_colour = parameter == Some(Parameter::BaseColour);
        let reflects = |parameter: Parameter| parameter.size() >= 3 && parameter != Parameter::Emissive;
        let is_reflectance =
            (is_base_colour && !targets.is_empty()) || (self.has_material && parameter.is_some_and(reflects));
        let is_too_bright = |value: &f64| *value > text::BRIGHTEST_COLOUR.into();
        if is_reflectance && matches!(value, UniformValue::Numbers(values) if values.iter().any(is_too_bright)) {
            return Err(text::BYTE_COLOUR.to_owned());
        }
        let Some(first) = targets.first().map(|&index| &self.bindings.program.uniforms[index]) else {
            // A placement may switch on the lobe that has it.
            return match (parameter.filter(|_| self.has_material), value) {
                (Some(parameter), UniformValue::Numbers(given))
                    if given.len() != parameter.size() && parameter.size() < 4 =>
                {
                    Err(misfit(name, parameter.size(), false, given.len()))
                }
                _ => Ok(()),
            };
        };
        let (count, is_array) = (first.shape.count(), first.name.ends_with(']') && !name.ends_with(']'));
        let is_unsigned = matches!(first.shape, Shape::Numbers { scalar: Scalar::Unsigned, .. });
        let misfit = |given: usize| Err(misfit(name, count, is_array, given));
        self.assigned.extend(targets.iter().filter(|_| self.has_material));
        let mut values = match value {
            UniformValue::Numbers(values) => values.clone(),
            UniformValue::Tie(other) => {
                let Some((builtins, given)) = Builtin::tied(other) else { return Ok(()) };
                if given != count && !(builtins == [Builtin::Resolution] && matches!(count, 2 | 3)) {
                    return misfit(given);
                } else if builtins.len() > 1 && !is_array {
                    return Err(format!("`@{other}` is {} matrices, so `{name}` must be an array", builtins.len()));
                }
                for (index, &builtin) in targets.into_iter().zip(builtins.iter().cycle()) {
                    self.sources[index] = UniformSource::Builtin(builtin);
                }
                return Ok(());
            }
        };
        if is_base_colour && matches!((values.len(), count), (3, 4) | (4, 3)) {
            values.resize(count, 1.0);
        }
        if count == 0 || (values.len() != count && !(is_array && values.len().is_multiple_of(count))) {
            return misfit(values.len());
        }
        if let Some(negative) = values.iter().find(|value| is_unsigned && **value < 0.0) {
            return Err(format!("`{name}` is unsigned, but is given {negative}"));
        }
        for (index, values) in targets.into_iter().zip(values.chunks(count)) {
            self.sources[index] = match self.sources[index] {
                UniformSource::Colour(_) => UniformSource::Colour(values.into()),
                _ => UniformSource::Value(values.into()),
            };
        }
        Ok(())
    }

    fn is_translucent(&self, material: &Material) -> bool {
        let is_faded = |source: &UniformSource| matches!(source, UniformSource::Colour(values) if values.get(3).is_some_and(|alpha| *alpha < 1.0));
        // A mesh's own alpha counts only as its mode says. One that the user gives is meant to be seen.
        let user_faded_it = self.sources.iter().any(is_faded) && material.pbr[Parameter::BaseColour].w >= 1.0;
        let has_opacity = material.textures.iter().any(|texture| texture.role == Some(Role::Opacity));
        let is_cut_out = self.bindings.variant.features.contains(&Feature::Mask);
        !is_cut_out && (material.pbr.alpha == Alpha::Blend || user_faded_it || has_opacity)
    }

    fn choose_pipeline(&mut self, material: &Material, ordered: bool) {
        if self.bindings.vertices.is_quad {
            let (blend, depth) = (material.blend.unwrap_or(Blend::Off), material.depth.unwrap_or(Depth::Off));
            self.pipeline = Pipeline { blend, depth, ..Pipeline::SCREEN };
            return;
        }
        let is_built_in = self.shader().is_built_in() || self.has_material;
        let blends = ordered || (is_built_in && self.is_translucent(material));
        let blend = material.blend.unwrap_or(if blends { Blend::Alpha } else { Blend::Off });
        let only_reads_depth = is_built_in && blend != Blend::Off && !ordered;
        let pipeline = Pipeline {
            blend,
            cull: material.cull.unwrap_or(if is_built_in && material.pbr.double_sided {
                Cull::Off
            } else {
                Cull::Back
            }),
            depth: material.depth.unwrap_or(if only_reads_depth { Depth::Read } else { Depth::On }),
            sizes_points: self.shader().stages().any(|stage| stage.symbols.may_write("gl_PointSize")),
            ..Pipeline::default()
        };
        self.pipeline = match self.bindings.purpose {
            Purpose::Debug(DebugView::Wireframe) => {
                Pipeline { blend: Blend::Off, depth: Depth::Read, wireframe: true, ..pipeline }
            }
            Purpose::Debug(DebugView::Overdraw) => Pipeline { blend: Blend::Add, depth: Depth::Off, ..pipeline },
            Purpose::Debug(DebugView::Backfaces) => {
                Pipeline { blend: Blend::Off, depth: Depth::On, cull: Cull::Off, ..pipeline }
            }
            Purpose::Debug(_) => Pipeline { blend: Blend::Off, depth: Depth::On, ..pipeline },
            _ => pipeline,
        };
        let Pipeline { blend, cull, depth, .. } = self.pipeline;
        self.is_see_through = is_built_in && (blend, cull, depth) == (Blend::Alpha, Cull::Off, Depth::Read);
        self.fix("hotset_Opaque", f64::from(blend == Blend::Off));
        if (blend, depth) == (Blend::Alpha, Depth::Read)
            && material.depth.is_none()
            && self.bindings.variant.features.contains(&Feature::SolidParts)
        {
            let pipeline = Pipeline { blend: Blend::Off, depth: Depth::On, ..self.pipeline };
            let mut solid = Self { pipeline, is_see_through: false, ..self.clone() };
            solid.fix("hotset_Opaque", 1.0);
            solid.fix("hotset_LeastAlpha", SOLID.into());
            self.solid_parts = Some(Rc::new(solid));
        }
    }

    fn fix(&mut self, name: &str, value: f64) {
        if let Some(index) = self.bindings.program.uniforms.iter().position(|uniform| uniform.name == name) {
            self.sources[index] = UniformSource::Fixed(vec![value]);
        }
    }

    /// Whether it is the built-in material with an alpha of 0 that counts.
    pub fn is_clear(&self) -> bool {
        let has_no_alpha =
            |source: &UniformSource| matches!(source, UniformSource::Colour(values) if values.get(3) == Some(&0.0));
        let heeds_alpha = self.pipeline.blend != Blend::Off || self.bindings.variant.features.contains(&Feature::Mask);
        heeds_alpha && self.sources.iter().any(has_no_alpha)
    }

    pub fn builtins(&self) -> impl Iterator<Item = Builtin> {
        self.sources.iter().filter_map(|source| match source {
            UniformSource::Builtin(builtin) => Some(*builtin),
            _ => None,
        })
    }

    pub fn reads(&self) -> &Reads {
        self.reads.get_or_init(|| Reads::of(self))
    }

    /// Whether it reads the scene's light.
    pub fn is_lit(&self) -> bool {
        self.shader().includes_built_in("lighting.glsl")
    }

    /// Whether a user's code decides what it covers, and not only in which colour.
    pub fn shapes_itself(&self) -> bool {
        let fragment = self.shader().last();
        let discards = fragment.symbols.uses("discard") && self.shader().user_wrote("discard");
        let alters_depth = discards || fragment.symbols.may_write("gl_FragDepth");
        self.shader().moves_vertices() || (alters_depth && !fragment.is_built_in())
    }
}

/// Not from the program's uniform, which that for shadows lacks. `None` if it is tied to a built-in.
fn stated_transmission(material: &Material, settings: &[&Setting], scene: &SceneInputs) -> Option<f64> {
    let wanted = Parameter::Transmission.row().name;
    let of_statements = material.uniforms.iter().map(|statement| (&statement.name, &statement.value));
    let mut stated = scene.uniforms.iter().map(|(name, value)| (name, value)).chain(of_statements);
    let set = settings.iter().rfind(|setting| setting.name == wanted).map(|setting| setting.values);
    match (set, stated.rfind(|(name, _)| *name == wanted)) {
        (Some(values), _) => values.first().copied(),
        (None, Some((_, UniformValue::Numbers(values)))) => values.first().copied(),
        (None, Some((_, UniformValue::Tie(_)))) => None,
        (None, None) => Some(material.pbr[Parameter::Transmission].x.into()),
    }
}

fn misfit(name: &str, count: usize, is_array: bool, given: usize) -> String {
    let (plural, each) = (if count > 1 { "s" } else { "" }, if is_array { " an element" } else { "" });
    match count {
        0 => format!("`{name}` is a sampler, and takes an image, not numbers"),
        _ => format!("`{name}` takes {count} number{plural}{each}, but is given {given}"),
    }
}

fn is_element(name: &str, array: &str) -> bool {
    name.strip_prefix(array).is_some_and(|rest| rest.starts_with('[') && rest.find(']') == Some(rest.len() - 1))
}
