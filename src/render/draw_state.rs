//! A program with a value for every uniform, and its render state.
//!
//! From weakest to strongest: the shader's initialiser, a built-in, `u`, the scene's `uniforms`.

use std::rc::Rc;

use glam::Vec3;

use super::DebugView;
use super::bindings::{ProgramBindings, supplied, texture_of};
use super::builtins::Builtin;
use super::variant::{Feature, Purpose, SOLID};
use crate::format::glsl::{Hint, Shader};
use crate::format::image::linear_to_srgb;
use crate::format::mesh::material::Alpha;
use crate::format::mesh::parameters::{Parameter, ParameterType, Role, TRANSFORM};
use crate::format::model::{Blend, Cull, Depth, UniformValue};
use crate::format::text;
use crate::gpu::{Pipeline, Scalar, Shape, Uniform};
use crate::scene::layout::Setting;
use crate::scene::model::Material;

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
    /// Draws just what is fully opaque of it, among the opaque parts.
    pub solid_parts: Option<Rc<DrawState>>,
}

/// A uniform that the user can change.
#[derive(Clone, Debug)]
pub struct Widget {
    pub name: String,
    pub scalar: Scalar,
    pub values: Vec<f64>,
    pub hint: Option<Hint>,
}

impl DrawState {
    /// `ordered` is the scene's field of that name.
    pub fn new(bindings: Rc<ProgramBindings>, material: &Material, settings: &[Setting], ordered: bool) -> Self {
        let sources =
            bindings.program.uniforms.iter().map(|uniform| default_source(uniform, &bindings, material)).collect();
        let mut state =
            Self { sources, pipeline: Pipeline::default(), is_see_through: false, solid_parts: None, bindings };
        // What does not fit is left out here, and `lint` says why.
        for statement in &material.uniforms {
            let _ = state.assign(&statement.name, &statement.value);
        }
        for setting in settings {
            let _ = state.assign(setting.name, &UniformValue::Numbers(setting.values.to_vec()));
        }
        state.choose_pipeline(material, ordered);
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
        let targets = self.uniforms_named(name);
        let Some(first) = targets.first().map(|&index| &self.bindings.program.uniforms[index]) else { return Ok(()) };
        let (count, is_array) = (first.shape.count(), first.name.ends_with(']') && !name.ends_with(']'));
        let is_unsigned = matches!(first.shape, Shape::Numbers { scalar: Scalar::Unsigned, .. });
        let misfit = |given: usize| match count {
            0 => Err(format!("`{name}` is a sampler, and takes an image, not numbers")),
            _ => Err(format!(
                "`{name}` takes {count} number{}{}, but is given {given}",
                if count > 1 { "s" } else { "" },
                if is_array { " an element" } else { "" }
            )),
        };
        let mut values = match value {
            UniformValue::Numbers(values) => values.clone(),
            UniformValue::Tie(other) => {
                let Some((builtin, given)) = Builtin::named(other) else { return Ok(()) };
                if given != count {
                    return misfit(given);
                }
                for index in targets {
                    self.sources[index] = UniformSource::Builtin(builtin);
                }
                return Ok(());
            }
        };
        let is_base_colour = Parameter::named(name) == Some(Parameter::BaseColour);
        if is_base_colour && matches!((values.len(), count), (3, 4) | (4, 3)) {
            values.resize(count, 1.0);
        }
        if count == 0 || (values.len() != count && !(is_array && values.len().is_multiple_of(count))) {
            return misfit(values.len());
        }
        if let Some(negative) = values.iter().find(|value| is_unsigned && **value < 0.0) {
            return Err(format!("`{name}` is unsigned, but is given {negative}"));
        }
        if is_base_colour && values.iter().any(|value| *value > text::BRIGHTEST_COLOUR.into()) {
            return Err(text::BYTE_COLOUR.to_owned());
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
        let is_built_in = self.shader().is_built_in();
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
            Purpose::Picture | Purpose::Depth | Purpose::Probing => pipeline,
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

    /// Whether it reads the scene's light.
    pub fn is_lit(&self) -> bool {
        self.shader().includes_built_in("lighting.glsl")
    }

    /// Whether a user's code decides what it covers, and not only in which colour.
    pub fn shapes_itself(&self) -> bool {
        let fragment = &self.shader().fragment;
        let alters_depth = fragment.symbols.uses("discard") || fragment.symbols.may_write("gl_FragDepth");
        self.shader().moves_vertices() || (alters_depth && !fragment.is_built_in())
    }

    pub fn widgets(&self) -> impl Iterator<Item = Widget> {
        self.bindings.program.uniforms.iter().zip(&self.sources).filter_map(|(uniform, source)| {
            let Shape::Numbers { scalar, .. } = uniform.shape else { return None };
            let values = match source {
                UniformSource::Initial => uniform.initial.clone(),
                UniformSource::Value(values) | UniformSource::Colour(values) => values.clone(),
                UniformSource::Builtin(_) | UniformSource::Fixed(_) => return None,
            };
            let hint = self.shader().uniform(&uniform.name).and_then(|declared| declared.hint);
            Some(Widget { name: uniform.name.clone(), scalar, values, hint })
        })
    }
}

fn is_element(name: &str, array: &str) -> bool {
    name.strip_prefix(array).is_some_and(|rest| rest.starts_with('[') && rest.find(']') == Some(rest.len() - 1))
}

/// A member of a block is reflected with the block's name before it, if the block has an instance name.
fn short_name(uniform: &Uniform) -> &str {
    match uniform.name.split_once('.') {
        Some((_, member)) if uniform.is_in_block() => member,
        _ => &uniform.name,
    }
}

fn default_source(uniform: &Uniform, bindings: &ProgramBindings, material: &Material) -> UniformSource {
    let (name, count, shader) = (short_name(uniform), uniform.shape.count(), &bindings.variant.shader);
    let numbers = |values: &[f32]| values.iter().take(count).map(|&value| f64::from(value)).collect::<Vec<_>>();
    let has_own_value =
        || shader.uniform(name).is_some_and(|found| found.initialiser.is_some() || found.hint.is_some());
    if let Some((builtin, size)) = Builtin::named(name)
        && !(Builtin::yields_to_initialiser(name) && has_own_value())
        && (size == count || (builtin == Builtin::Resolution && matches!(count, 2 | 3)))
    {
        return UniformSource::Builtin(builtin);
    }
    let channel =
        name.strip_prefix("iChannelResolution[").map(|rest| format!("iChannel{}", rest.trim_end_matches(']')));
    if let Some(sampler) = channel.as_deref().or(name.strip_suffix("Resolution"))
        && matches!(count, 2 | 3)
    {
        if let Some([width, height]) = texture_of(material, sampler, false).map(|texture| texture.image.size()) {
            return UniformSource::Fixed(numbers(&[width as f32, height as f32, 1.0]));
        } else if supplied(sampler).is_some() {
            return UniformSource::Builtin(Builtin::Resolution);
        } else if channel.is_some() || shader.uniform(sampler).is_some_and(|found| found.type_name == "sampler2D") {
            return UniformSource::Fixed(numbers(&[1.0; 3]));
        }
    }
    // As users write it.
    let of_mesh = |parameter: Parameter| {
        let value = material.pbr[parameter];
        let yields_to_vertices =
            parameter == Parameter::BaseColour && material.pbr.colourless && bindings.vertices.colours;
        let colour = linear_to_srgb(if yields_to_vertices { Vec3::ONE } else { value.truncate() }).extend(value.w);
        let is_colour = matches!(parameter.row().value_type, ParameterType::Colour(_));
        (is_colour, numbers(&if is_colour { colour } else { value }.to_array()))
    };
    match (Parameter::named(name), shader.is_built_in()) {
        (Some(parameter), true) => match of_mesh(parameter) {
            (true, colour) => UniformSource::Colour(colour),
            (false, value) => UniformSource::Value(value),
        },
        (Some(Parameter::BaseColour), false) if matches!(count, 3 | 4) => {
            UniformSource::Value(of_mesh(Parameter::BaseColour).1)
        }
        _ if name.starts_with("hotset_") => UniformSource::Fixed(uniform.initial.clone()),
        (_, false) => UniformSource::Initial,
        (None, true) => {
            let map = name.strip_suffix(TRANSFORM).and_then(|sampler| texture_of(material, sampler, true));
            UniformSource::Fixed(map.map_or(Vec::new(), |map| numbers(&map.transform.to_cols_array())))
        }
    }
}
