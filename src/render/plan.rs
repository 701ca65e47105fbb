//! A look with a value for every uniform, and its render state.
//!
//! From weakest to strongest: the shader's initialiser, a built-in, `u`, the scene's `uniforms`.

use std::rc::Rc;

use glam::{Vec3, Vec4};

use super::Show;
use super::builtins::Builtin;
use super::look::{Look, supplied, texture_of};
use super::variants::Purpose;
use crate::format::glsl::Hint;
use crate::format::image::linear_to_srgb;
use crate::format::mesh::material::Alpha;
use crate::format::model::{Blend, Cull, Depth, UniformValue};
use crate::format::text;
use crate::gpu::{Pipeline, Scalar, Shape, Uniform};
use crate::scene::layout::Setting;
use crate::scene::model::Style;

#[derive(Clone, Debug)]
pub enum Source {
    Builtin(Builtin),
    /// Set by the renderer, and not the user's to change.
    Fixed(Vec<f64>),
    Value(Vec<f64>),
    /// A value of the built-in material, which gets it linear.
    Colour(Vec<f64>),
}

#[derive(Clone)]
pub struct Plan {
    pub look: Rc<Look>,
    /// By the program's uniforms.
    pub sources: Vec<Source>,
    pub pipeline: Pipeline,
    /// It blends and shows both sides, so the far side should be drawn first.
    pub is_see_through: bool,
}

/// A uniform that the user can change.
#[derive(Clone, Debug)]
pub struct Widget {
    pub name: String,
    pub scalar: Scalar,
    pub values: Vec<f64>,
    pub hint: Option<Hint>,
}

impl Plan {
    /// `ordered` is the scene's field of that name.
    pub fn new(look: Rc<Look>, style: &Style, settings: &[Setting], ordered: bool) -> Self {
        let uniforms = &look.program.uniforms;
        let sources = uniforms.iter().map(|uniform| default_source(uniform, &look, style)).collect();
        let mut plan = Self { sources, pipeline: Pipeline::default(), is_see_through: false, look };
        // What does not fit is left out here, and `lint` says why.
        for statement in &style.uniforms {
            let _ = plan.assign(&statement.name, &statement.value);
        }
        for setting in settings {
            let _ = plan.assign(setting.name, &UniformValue::Numbers(setting.values.to_vec()));
        }
        plan.choose_pipeline(style, ordered);
        plan
    }

    /// Gives a value to the uniform or array of that name. One that the program lacks is no fault here.
    pub fn assign(&mut self, name: &str, value: &UniformValue) -> Result<(), String> {
        let uniforms = &self.look.program.uniforms;
        // OpenGL knows a block by its type's name, and its author by its instance's.
        let through_instance = name.split_once('.').filter(|(instance, member)| {
            uniforms.iter().all(|uniform| !uniform.name.starts_with(&format!("{instance}.")))
                && uniforms.iter().any(|uniform| {
                    uniform.name != *member && short_name(uniform).starts_with(member) && uniform.is_in_block()
                })
        });
        let name = through_instance.map_or(name, |(_, member)| member);
        let is_element = |other: &str| {
            other.strip_prefix(name).is_some_and(|rest| rest.starts_with('[') && rest.find(']') == Some(rest.len() - 1))
        };
        let is_named = |uniform: &Uniform| {
            [&uniform.name[..], short_name(uniform)].iter().any(|other| *other == name || is_element(other))
        };
        let mut targets = uniforms.iter().zip(&mut self.sources).filter(|(uniform, _)| is_named(uniform)).peekable();
        let Some((first, _)) = targets.peek() else { return Ok(()) };
        let (count, is_array) = (first.shape.count(), is_element(short_name(first)) || is_element(&first.name));
        let is_unsigned = matches!(first.shape, Shape::Numbers { scalar: Scalar::Unsigned, .. });
        let misfit = |given: usize| match count {
            0 => Err(format!("`{name}` is a sampler, and takes an image, not numbers")),
            _ => Err(format!(
                "`{name}` takes {count} number{}{}, but is given {given}",
                if count > 1 { "s" } else { "" },
                if is_array { " an element" } else { "" }
            )),
        };
        match value {
            UniformValue::Tie(other) => match Builtin::named(other) {
                Some((builtin, given)) if given == count => {
                    targets.for_each(|(_, source)| *source = Source::Builtin(builtin))
                }
                Some((_, given)) => return misfit(given),
                None => {}
            },
            UniformValue::Numbers(values) => {
                let mut values = values.clone();
                if name == "BaseColor" && matches!((values.len(), count), (3, 4) | (4, 3)) {
                    values.resize(count, 1.0);
                }
                if count == 0 || (values.len() != count && !(is_array && values.len().is_multiple_of(count))) {
                    return misfit(values.len());
                }
                if let Some(negative) = values.iter().find(|value| is_unsigned && **value < 0.0) {
                    return Err(format!("`{name}` is unsigned, but is given {negative}"));
                }
                if name == "BaseColor" && values.iter().any(|value| *value > text::BRIGHTEST_COLOUR.into()) {
                    return Err(text::BYTE_COLOUR.to_owned());
                }
                for ((_, source), values) in targets.zip(values.chunks(count)) {
                    *source = if matches!(source, Source::Colour(_)) {
                        Source::Colour(values.into())
                    } else {
                        Source::Value(values.into())
                    };
                }
            }
        }
        Ok(())
    }

    fn choose_pipeline(&mut self, style: &Style, ordered: bool) {
        let look = self.look.clone();
        let is_built_in = look.recipe.is_built_in();
        let is_faded = self
            .sources
            .iter()
            .any(|source| matches!(source, Source::Colour(values) if values.get(3).is_some_and(|alpha| *alpha < 1.0)));
        // A material's own alpha counts only as its mode says. One that the user gives is meant to be seen.
        let is_faded = is_faded && style.material.base_colour.w >= 1.0;
        let is_cut_out = look.recipe.switches.iter().any(|switch| switch == "HOTSET_MASK");
        let has_opacity =
            style.textures.iter().any(|texture| texture.role == Some(crate::format::mesh::material::Role::Opacity));
        let translucent =
            is_built_in && !is_cut_out && (style.material.alpha == Alpha::Blend || is_faded || has_opacity);
        let blend = style.blend.unwrap_or(if translucent || ordered { Blend::Alpha } else { Blend::Off });
        let pipeline = Pipeline {
            blend,
            cull: style.cull.unwrap_or(if is_built_in && style.material.double_sided { Cull::Off } else { Cull::Back }),
            depth: style.depth.unwrap_or(if is_built_in && blend != Blend::Off && !ordered {
                Depth::Read
            } else {
                Depth::On
            }),
            sizes_points: look.recipe.shader.stages().any(|stage| stage.symbols.may_write("gl_PointSize")),
            ..Pipeline::default()
        };
        self.pipeline = match look.purpose {
            Purpose::Show(Show::Wireframe) => {
                Pipeline { blend: Blend::Off, depth: Depth::Read, wireframe: true, ..pipeline }
            }
            Purpose::Show(Show::Overdraw) => Pipeline { blend: Blend::Add, depth: Depth::Off, ..pipeline },
            Purpose::Show(Show::Backfaces) => {
                Pipeline { blend: Blend::Off, depth: Depth::On, cull: Cull::Off, ..pipeline }
            }
            Purpose::Show(_) => Pipeline { blend: Blend::Off, depth: Depth::On, ..pipeline },
            Purpose::Picture | Purpose::Depth | Purpose::Probing => pipeline,
        };
        let Pipeline { blend, cull, depth, .. } = self.pipeline;
        self.is_see_through = is_built_in && (blend, cull, depth) == (Blend::Alpha, Cull::Off, Depth::Read);
        self.fix("hotset_Opaque", f64::from(blend == Blend::Off));
    }

    pub fn fix(&mut self, name: &str, value: f64) {
        if let Some(index) = self.look.program.uniforms.iter().position(|uniform| uniform.name == name) {
            self.sources[index] = Source::Fixed(vec![value]);
        }
    }

    pub fn builtins(&self) -> impl Iterator<Item = Builtin> {
        self.sources
            .iter()
            .filter_map(|source| if let Source::Builtin(builtin) = source { Some(*builtin) } else { None })
    }

    pub fn widgets(&self) -> impl Iterator<Item = Widget> {
        self.look.program.uniforms.iter().zip(&self.sources).filter_map(|(uniform, source)| {
            let (Source::Value(values) | Source::Colour(values), Shape::Numbers { scalar, .. }) =
                (source, uniform.shape)
            else {
                return None;
            };
            let hint = self.look.recipe.shader.uniform(&uniform.name).and_then(|declared| declared.hint);
            Some(Widget { name: uniform.name.clone(), scalar, values: values.clone(), hint })
        })
    }
}

/// A member of a block is reflected with the block's name before it, if the block has an instance name.
fn short_name(uniform: &Uniform) -> &str {
    uniform.name.split_once('.').filter(|_| uniform.is_in_block()).map_or(&uniform.name, |(_, member)| member)
}

fn default_source(uniform: &Uniform, look: &Look, style: &Style) -> Source {
    let (name, count, is_built_in) = (short_name(uniform), uniform.shape.count(), look.recipe.is_built_in());
    let numbers = |values: &[f32]| values.iter().take(count).map(|&value| f64::from(value)).collect::<Vec<_>>();
    let material = &style.material;
    let base = if material.colourless && look.traits.colours { Vec3::ONE } else { material.base_colour.truncate() };
    let base: Vec4 = linear_to_srgb(base).extend(material.base_colour.w);
    if let Some((builtin, _)) = Builtin::named(name)
        .filter(|&(builtin, size)| size == count || (builtin == Builtin::Resolution && matches!(count, 2 | 3)))
    {
        return Source::Builtin(builtin);
    }
    let channel =
        name.strip_prefix("iChannelResolution[").map(|rest| format!("iChannel{}", rest.trim_end_matches(']')));
    if let Some(sampler) = channel.as_deref().or(name.strip_suffix("Resolution")).filter(|_| matches!(count, 2 | 3)) {
        if let Some([width, height]) = texture_of(style, sampler, false).map(|texture| texture.image.size()) {
            return Source::Fixed(numbers(&[width as f32, height as f32, 1.0]));
        } else if supplied(sampler).is_some() {
            return Source::Builtin(Builtin::Resolution);
        } else if channel.is_some()
            || look.recipe.shader.uniform(sampler).is_some_and(|declared| declared.type_name == "sampler2D")
        {
            return Source::Fixed(numbers(&[1.0; 3]));
        }
    }
    match name {
        "BaseColor" if is_built_in => Source::Colour(numbers(&base.to_array())),
        "BaseColor" if matches!(count, 3 | 4) => Source::Value(numbers(&base.to_array())),
        _ if name.starts_with("hotset_") => Source::Fixed(uniform.initial.clone()),
        _ if !is_built_in => Source::Value(uniform.initial.clone()),
        "Emissive" => Source::Colour(numbers(&linear_to_srgb(material.emissive).to_array())),
        "Metallic" => Source::Value(numbers(&[material.metallic])),
        "Roughness" => Source::Value(numbers(&[material.roughness])),
        "NormalScale" => Source::Value(numbers(&[material.normal_scale])),
        "OcclusionStrength" => Source::Value(numbers(&[material.occlusion_strength])),
        "AlphaCutoff" => Source::Value(numbers(&[if let Alpha::Mask(cutoff) = material.alpha { cutoff } else { 0.5 }])),
        _ => Source::Fixed(
            texture_of(style, name, true).map_or(Vec::new(), |texture| numbers(&texture.transform.to_cols_array())),
        ),
    }
}
