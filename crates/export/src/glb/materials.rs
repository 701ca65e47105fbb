//! Materials, with all that the scene, the model and the placement say of them worked in.

use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Writer;
use super::document::slot;
use hotset_format::diagnostic::Span;
use hotset_format::gltf::SPECULAR_GLOSSINESS;
use hotset_format::mesh::material::{Alpha, PbrMaterial};
use hotset_format::mesh::parameters::{Lobe, Lobes, PARAMETERS, Parameter, ParameterType, Part, built_in_maps};
use hotset_format::model::{Blend, Cull, Depth};
use hotset_scene::final_material::{FinalMaterial, Overrides};
use hotset_scene::model::{Material, Model};

#[derive(Clone, Copy)]
pub struct Written {
    pub number: usize,
    /// How many its maps read.
    pub uv_sets: usize,
    /// Whether the user gave each parameter a value, so that no clip may change it.
    pub is_overridden: [bool; PARAMETERS.len()],
}

#[derive(Default)]
pub struct Materials {
    /// By the set of uniforms over it, and whether it is on vertex colours.
    written: FxHashMap<(*const Material, Option<u32>, bool), Written>,
    /// By their text. One that a clip changes is never shared.
    numbers: FxHashMap<String, usize>,
    /// That of the placement that is being written.
    pub variant: Option<usize>,
}

/// Where a parameter or map goes in a material, which the old specular-glossiness model has elsewhere.
pub fn pointer(material: &Value, usual: &str) -> Option<String> {
    if material.pointer(SPECULAR_GLOSSINESS).is_none() {
        return (!usual.starts_with(SPECULAR_GLOSSINESS)).then(|| usual.to_owned());
    }
    let member = match usual.rsplit('/').next()? {
        "baseColorFactor" => "diffuseFactor",
        "baseColorTexture" => "diffuseTexture",
        "specularColorFactor" => "specularFactor",
        own if usual.starts_with(SPECULAR_GLOSSINESS) => own,
        _ if usual.starts_with("/extensions") && !usual.contains("emissive") || usual.starts_with("/pbr") => {
            return None;
        }
        _ => return Some(usual.to_owned()),
    };
    Some(format!("{SPECULAR_GLOSSINESS}/{member}"))
}

/// Returns the nearest value that glTF allows for a parameter.
fn clamped(parameter: Parameter, value: Vec4) -> Vec4 {
    match (parameter, parameter.row().value_type) {
        (Parameter::AnisotropyRotation | Parameter::NormalScale | Parameter::ClearcoatNormalScale, _) => value,
        (Parameter::Ior, _) if value.x == 0.0 => value,
        (Parameter::SpecularColour | Parameter::AlphaCutoff, _) => value.max(Vec4::ZERO),
        (_, ParameterType::Number(_, 1.0) | ParameterType::Colour(_)) => value.clamp(Vec4::ZERO, Vec4::ONE),
        (_, ParameterType::Number(least, _)) => value.max(Vec4::splat(least)),
    }
}

/// Returns a value in glTF's unit and range, or `None` where glTF says it by leaving it out.
fn number(parameter: Parameter, value: Vec4) -> Option<Value> {
    let numbers = match parameter {
        Parameter::AttenuationDistance if value.x <= 0.0 => return None,
        Parameter::AnisotropyRotation => value.map(f32::to_radians),
        _ => clamped(parameter, value),
    };
    Some(if parameter.size() == 1 { numbers.x.into() } else { numbers.to_array()[..parameter.size()].into() })
}

impl Writer<'_> {
    /// By the mesh's materials: what each is written as on plain vertices, and on coloured ones.
    pub fn materials_of(&mut self, placement: usize, model: &Model) -> Vec<Option<[Written; 2]>> {
        self.materials.variant = self.snapshot.variant_of(placement);
        let mut used = vec![[false; 2]; model.materials.len()];
        for part in &model.parts {
            for material in part.variants.iter().map(|(_, material)| *material).chain([part.material]) {
                used[material][usize::from(!part.geometry.colours.is_empty())] = true;
            }
        }
        let mut all = vec![None; model.mesh.materials.len()];
        for ((material, &number), [on_plain, on_colours]) in model.materials.iter().zip(&model.mesh_materials).zip(used)
        {
            all[number] =
                Some([!on_plain, on_colours].map(|has_colours| self.material(material, placement, has_colours)));
        }
        all
    }

    fn material(&mut self, material: &Material, placement: usize, has_colours: bool) -> Written {
        let key = (std::ptr::from_ref(material), self.snapshot.layout.placements[placement].uniforms, has_colours);
        if let Some(written) = self.materials.written.get(&key) {
            return *written;
        }
        let settings = self.snapshot.layout.settings(placement);
        let overrides = Overrides { scene: &self.snapshot.scene().uniforms.0, placement: &settings };
        let values = FinalMaterial::new(material, overrides, has_colours);
        let pbr = in_gltf_terms(&values);
        let lobes = values.lobes;
        self.warn_of_drawing(material, pbr.alpha);
        self.warn_of_values(material, &values, &pbr);
        let mut tree = json!({"doubleSided": pbr.double_sided});
        if !pbr.name.is_empty() {
            tree["name"] = pbr.name.clone().into();
        }
        if pbr.alpha != Alpha::Opaque {
            tree["alphaMode"] = if pbr.alpha == Alpha::Mask { "MASK" } else { "BLEND" }.into();
        }
        if pbr.unlit {
            *slot(&mut tree, "/extensions/KHR_materials_unlit") = json!({});
        } else if lobes.has(Lobe::Glossiness) && pbr[Parameter::Ior].x == 0.0 {
            *slot(&mut tree, SPECULAR_GLOSSINESS) = json!({});
        }
        let uv_sets = self.add_maps(&mut tree, material, &pbr, lobes);
        add_parameters(&mut tree, &pbr, lobes);

        let text = if pbr.animated.is_empty() { tree.to_string() } else { format!("{key:?}") };
        let number = *self.materials.numbers.entry(text).or_insert_with(|| self.document.add("/materials", tree));
        let is_overridden = PARAMETERS.map(|row| values.is_written(row.parameter));
        *self.materials.written.entry(key).or_insert(Written { number, uv_sets, is_overridden })
    }

    pub fn span_of(&self, material: &Material) -> Span {
        material.span.clone().unwrap_or_else(|| Span::whole(&self.snapshot.root.path))
    }

    fn warn_of_drawing(&mut self, material: &Material, alpha: Alpha) {
        let span = self.span_of(material);
        if let Some(stage) = material.shader().and_then(|shader| shader.users_stages().next_back()) {
            let name = hotset_format::text::file_name(&stage.files[0].path);
            self.leave_out(span.clone(), &format!("the shader `{name}`, so the built-in material stands in"));
        }
        for (is_used, what) in [
            (material.blend == Some(Blend::Add), "`blend add`, so it blends by alpha"),
            (
                alpha == Alpha::Mask && material.blend.is_some_and(|blend| blend != Blend::Off),
                "both a cut-out and blending, so it does not blend",
            ),
            (
                alpha != Alpha::Blend && material.depth == Some(Depth::Read),
                "`depth read` without blending, so it hides what is behind it",
            ),
            (material.cull == Some(Cull::Front), "`cull front`, so both sides show"),
            (material.depth == Some(Depth::Off), "`depth off`, so it is hidden by what is before it"),
            (
                material.textures.iter().any(|texture| texture.target.is_some()),
                "a target as a texture, so it is left out",
            ),
        ] {
            if is_used {
                self.leave_out(span.clone(), what);
            }
        }
    }

    /// Warns of each value that the file will not have as the picture has it. `pbr` is `values` in glTF's terms.
    fn warn_of_values(&mut self, material: &Material, values: &FinalMaterial, pbr: &PbrMaterial) {
        // Converting a colour from sRGB may take it past 1 by this much.
        const ROUNDING: f32 = 1e-4;
        for (parameter, builtin) in values.ties() {
            let name = parameter.row().name;
            self.leave_out(self.span_of(material), &format!("a tie to `@{builtin}`, so `{name}` does not follow it"));
        }
        for row in PARAMETERS.iter().filter(|row| values.lobes.use_of(row.parameter)) {
            let value = pbr[row.parameter];
            let change = (clamped(row.parameter, value) - value).to_array();
            if change[..row.parameter.size()].iter().any(|change| change.abs() > ROUNDING) {
                let numbers = values.as_written(row.parameter);
                let numbers: Vec<String> = numbers.iter().map(|&number| (number as f32).to_string()).collect();
                let what = format!("`{}` at ({}), so it gets the nearest value in range", row.name, numbers.join(", "));
                self.leave_out(self.span_of(material), &what);
            }
        }
    }

    /// Returns how many sets of UVs they read.
    fn add_maps(&mut self, tree: &mut Value, material: &Material, pbr: &PbrMaterial, lobes: Lobes) -> usize {
        let mut uv_sets = 0;
        for row in built_in_maps().filter(|row| row.parameter().is_some_and(|parameter| lobes.use_of(parameter))) {
            let Some(pointer) =
                row.gltf.filter(|usual| !pbr.unlit || usual.starts_with("/pbr")).and_then(|usual| pointer(tree, usual))
            else {
                continue;
            };
            if let Some((info, uv_set)) = self.texture_info(material, pbr, row.role) {
                (*slot(tree, &pointer), uv_sets) = (info, uv_sets.max(uv_set + 1));
            }
        }
        uv_sets
    }
}

/// Restates the values that glTF divides differently between its parameters.
fn in_gltf_terms(values: &FinalMaterial) -> PbrMaterial {
    let mut pbr = values.pbr.clone();
    let brightest = pbr[Parameter::Emissive].truncate().max_element().max(1.0);
    pbr[Parameter::Emissive] /= Vec3::splat(brightest).extend(1.0);
    pbr[Parameter::EmissiveStrength].x *= brightest;
    if values.lobes.has(Lobe::Glossiness) && pbr[Parameter::Ior].x != 0.0 {
        pbr[Parameter::Roughness].x *= (1.0 - pbr[Parameter::Glossiness].x).clamp(0.0, 1.0);
    }
    pbr
}

fn add_parameters(tree: &mut Value, pbr: &PbrMaterial, lobes: Lobes) {
    for row in PARAMETERS.iter().filter(|row| lobes.use_of(row.parameter)) {
        let Some(pointer) = pointer(tree, row.gltf) else { continue };
        let holder = pointer.rsplit_once('/').map_or("", |(holder, _)| holder);
        let is_usual = pbr[row.parameter] == row.default.into() && !pbr.animated.contains(&row.parameter);
        let is_wanted = match row.part {
            Part::Asks(_) => pbr.alpha == Alpha::Mask,
            _ if holder.ends_with("Texture") => tree.pointer(holder).is_some(),
            _ if holder.starts_with("/pbr") || holder == SPECULAR_GLOSSINESS => true,
            _ => !is_usual && !pbr.unlit,
        };
        if let Some(value) = number(row.parameter, pbr[row.parameter]).filter(|_| is_wanted) {
            *slot(tree, &pointer) = value;
        }
    }
}
