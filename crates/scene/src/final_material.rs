//! The values that a material ends up with at one placement.
//!
//! Drawing, the panels and the exporter all take their values from a [`FinalMaterial`], so they cannot disagree.
//! From the weakest to the strongest, a value comes from:
//!
//! 1. the mesh, or a clip that animates it;
//! 2. the scene's `uniforms`;
//! 3. the model's `u` lines, and then a pass's `uniforms`;
//! 4. the `uniforms` and `materials` of the placement's ancestors, and then its own.
//!
//! A value that does not suit its parameter is ignored, so the next weaker one shows.

use std::collections::BTreeMap;

use glam::{Vec3, Vec4};
use hotset_format::image::{linear_to_srgb, srgb_to_linear};
use hotset_format::mesh::material::{Alpha, PbrMaterial};
use hotset_format::mesh::parameters::{Lobes, Parameter, ParameterType};
use hotset_format::model::{Blend, Cull, UniformValue};
use hotset_format::text;

use crate::layout::Setting;
use crate::model::Material;

/// What the user wrote for a uniform.
#[derive(Clone, Copy, Debug)]
pub enum Assigned<'a> {
    Numbers(&'a [f64]),
    /// The name of the built-in uniform that the value follows, as in `u Roughness @Time`.
    Tie(&'a str),
}

impl<'a> From<&'a UniformValue> for Assigned<'a> {
    fn from(value: &'a UniformValue) -> Self {
        match value {
            UniformValue::Numbers(numbers) => Self::Numbers(numbers),
            UniformValue::Tie(name) => Self::Tie(name),
        }
    }
}

/// The values that a scene file lays over a material.
#[derive(Clone, Copy, Default)]
pub struct Overrides<'a> {
    /// The scene's own `uniforms`.
    pub scene: &'a [(String, UniformValue)],
    /// The entries that reach the placement, weakest first, as `Layout::settings` lists them.
    pub placement: &'a [Setting<'a>],
}

impl<'a> Overrides<'a> {
    /// Returns every uniform's name and value that reach a material, weakest first.
    pub fn assignments(self, material: &'a Material) -> impl Iterator<Item = (&'a str, Assigned<'a>)> {
        let of_scene = self.scene.iter().map(|(name, value)| (name.as_str(), value.into()));
        let of_model = material.uniforms.iter().map(|statement| (statement.name.as_str(), (&statement.value).into()));
        let settings = self.placement.iter().filter(|setting| setting.reaches(material));
        let of_placement = settings.map(|setting| (setting.name, Assigned::Numbers(setting.values)));
        of_scene.chain(of_model).chain(of_placement)
    }
}

/// The built-in material's values, lobes and alpha mode, with all that the user wrote worked in.
#[derive(Clone, Debug)]
pub struct FinalMaterial {
    /// The values, with linear colours. `animated` lists only the parameters that the user has left to the clip.
    pub pbr: PbrMaterial,
    pub lobes: Lobes,
    /// Whether the surface lets the background through by its alpha, before any `blend` statement is heeded.
    pub is_translucent: bool,
    /// The user's numbers as written, so that a widget shows them without rounding.
    written: BTreeMap<Parameter, Vec<f64>>,
    ties: BTreeMap<Parameter, String>,
}

impl FinalMaterial {
    pub fn new(material: &Material, overrides: Overrides, has_vertex_colours: bool) -> Self {
        let names = overrides.assignments(material).map(|(name, _)| name);
        let mut result = Self {
            pbr: material.pbr.clone(),
            lobes: material.lobes() | Lobes::named(names),
            is_translucent: false,
            written: BTreeMap::new(),
            ties: BTreeMap::new(),
        };
        if material.pbr.colourless && has_vertex_colours {
            // The default grey would only dim the vertex colours.
            let alpha = material.pbr[Parameter::BaseColour].w;
            result.pbr[Parameter::BaseColour] = Vec3::ONE.extend(alpha);
        }
        for (name, value) in overrides.assignments(material) {
            if let Some(parameter) = Parameter::named(name) {
                result.assign(parameter, value);
            }
        }
        result.choose_alpha_mode(material);
        result.pbr.double_sided = material.culled_faces() != Cull::Back;
        result
    }

    fn assign(&mut self, parameter: Parameter, value: Assigned) {
        match value {
            Assigned::Numbers(numbers) => {
                let Ok(linear) = linear_value(parameter, numbers) else { return };
                self.pbr[parameter] = linear;
                self.pbr.animated.retain(|&animated| animated != parameter);
                self.written.insert(parameter, numbers.to_vec());
                self.ties.remove(&parameter);
            }
            Assigned::Tie(builtin) => {
                self.ties.insert(parameter, builtin.to_owned());
            }
        }
    }

    fn choose_alpha_mode(&mut self, material: &Material) {
        // A mesh's own alpha counts only as its alpha mode says. An alpha that the user gives is meant to be seen.
        let is_faded = self.pbr[Parameter::BaseColour].w < 1.0 && material.pbr[Parameter::BaseColour].w >= 1.0;
        let is_cut_out = material.is_cut_out(self.lobes);
        self.is_translucent = !is_cut_out && (is_faded || material.has_transparency());
        let blends = material.blend.map_or(self.is_translucent, |blend| blend != Blend::Off);
        self.pbr.alpha = if is_cut_out {
            Alpha::Mask
        } else if blends {
            Alpha::Blend
        } else {
            Alpha::Opaque
        };
    }

    /// Returns a parameter's value as a user would write it, so with a colour in sRGB.
    pub fn as_written(&self, parameter: Parameter) -> Vec<f64> {
        if let Some(written) = self.written.get(&parameter) {
            let mut numbers = written.clone();
            numbers.resize(parameter.size(), 1.0);
            return numbers;
        }
        let mut value = self.pbr[parameter];
        if is_colour(parameter) {
            value = linear_to_srgb(value.truncate()).extend(value.w);
        }
        value.as_dvec4().to_array()[..parameter.size()].to_vec()
    }

    /// Returns whether the user gave a parameter numbers, which win over a clip.
    pub fn is_written(&self, parameter: Parameter) -> bool {
        self.written.contains_key(&parameter)
    }

    /// Returns the parameters that follow a built-in uniform, each with that uniform's name. Only a frame knows their
    /// values, so `pbr` has what they would be without the tie.
    pub fn ties(&self) -> impl Iterator<Item = (Parameter, &str)> {
        self.ties.iter().map(|(&parameter, builtin)| (parameter, builtin.as_str()))
    }

    pub fn is_tied(&self, parameter: Parameter) -> bool {
        self.ties.contains_key(&parameter)
    }
}

fn is_colour(parameter: Parameter) -> bool {
    matches!(parameter.row().value_type, ParameterType::Colour(_))
}

/// Converts the numbers that a user wrote for a parameter to its linear value, or says why they do not suit it.
pub fn linear_value(parameter: Parameter, numbers: &[f64]) -> Result<Vec4, String> {
    // Only a colour that is emitted has a reason to be far above 1. Any other was written in bytes.
    let is_reflectance = is_colour(parameter) && parameter != Parameter::Emissive;
    if is_reflectance && numbers.iter().any(|&number| number > text::BRIGHTEST_COLOUR.into()) {
        return Err(text::BYTE_COLOUR.to_owned());
    }
    let (fits, wanted) = match parameter.size() {
        1 => (numbers.len() == 1, "1 number"),
        3 => (numbers.len() == 3, "3 numbers"),
        _ => (matches!(numbers.len(), 3 | 4), "3 or 4 numbers"),
    };
    if !fits {
        return Err(format!("`{}` takes {wanted}, but is given {}", parameter.row().name, numbers.len()));
    }
    let mut value = Vec4::from(parameter.row().default);
    for (index, &number) in numbers.iter().enumerate() {
        value[index] = number as f32;
    }
    if is_colour(parameter) {
        value = srgb_to_linear(value.truncate()).extend(value.w);
    }
    Ok(value)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use hotset_format::diagnostic::Span;
    use hotset_format::model::UniformStatement;

    use super::*;
    use crate::model::Shading;

    fn material_with(name: &str, value: UniformValue) -> Material {
        let span = Span::whole(&Path::new("a.model").into());
        let uniforms = vec![UniformStatement { name: name.to_owned(), span, value }];
        Material { uniforms, ..Material::plain(Shading::BuiltIn) }
    }

    fn setting<'a>(name: &'a str, values: &'a [f64]) -> Setting<'a> {
        Setting { owner: 0, material: None, name, values }
    }

    fn placed(material: &Material, placement: &[Setting]) -> FinalMaterial {
        FinalMaterial::new(material, Overrides { scene: &[], placement }, false)
    }

    #[test]
    fn the_placement_wins_over_the_model_and_the_model_over_the_scene() {
        let scene = ["Roughness", "Metallic"].map(|name| (name.to_owned(), UniformValue::Numbers(vec![0.1])));
        let material = material_with("Roughness", UniformValue::Numbers(vec![0.2]));
        let values = |placement: &[Setting]| {
            let result = FinalMaterial::new(&material, Overrides { scene: &scene, placement }, false);
            [Parameter::Roughness, Parameter::Metallic].map(|parameter| result.as_written(parameter)[0])
        };
        assert_eq!(values(&[]), [0.2, 0.1]);
        assert_eq!(values(&[setting("Roughness", &[0.3])]), [0.3, 0.1]);
        assert_eq!(values(&[Setting { material: Some("Another"), ..setting("Roughness", &[0.3]) }]), [0.2, 0.1]);
    }

    #[test]
    fn a_value_that_does_not_suit_leaves_the_weaker_one() {
        let material = material_with("BaseColor", UniformValue::Numbers(vec![0.0, 0.5, 0.0]));
        for numbers in [&[255.0, 0.0, 0.0][..], &[1.0], &[1.0, 0.0], &[1.0, 0.0, 0.0, 0.5, 1.0]] {
            let result = placed(&material, &[setting("BaseColor", numbers)]);
            assert_eq!(result.as_written(Parameter::BaseColour), [0.0, 0.5, 0.0, 1.0], "{numbers:?}");
        }
    }

    #[test]
    fn numbers_win_over_a_weaker_tie_and_over_a_clip() {
        let mut material = material_with("Roughness", UniformValue::Tie("Time".to_owned()));
        material.pbr.animated = vec![Parameter::Roughness, Parameter::Metallic];
        assert!(placed(&material, &[]).ties().eq([(Parameter::Roughness, "Time")]));
        let result = placed(&material, &[setting("Roughness", &[0.3]), setting("Metallic", &[1.0, 1.0])]);
        assert!(!result.is_tied(Parameter::Roughness));
        assert_eq!(result.pbr.animated, [Parameter::Metallic]);
    }

    #[test]
    fn a_users_alpha_blends_unless_a_cutoff_or_a_statement_says_otherwise() {
        let material = material_with("BaseColor", UniformValue::Numbers(vec![1.0, 1.0, 1.0, 0.5]));
        assert_eq!(placed(&material, &[]).pbr.alpha, Alpha::Blend);
        assert_eq!(placed(&material, &[setting("AlphaCutoff", &[0.4])]).pbr.alpha, Alpha::Mask);
        assert_eq!(placed(&Material { blend: Some(Blend::Off), ..material }, &[]).pbr.alpha, Alpha::Opaque);
    }
}
