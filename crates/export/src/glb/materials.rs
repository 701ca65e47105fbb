//! Materials, with all that the scene, the model and the placement say of them worked in.

use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Writer;
use super::document::slot;
use hotset_format::diagnostic::Span;
use hotset_format::gltf::SPECULAR_GLOSSINESS;
use hotset_format::image::srgb_to_linear;
use hotset_format::mesh::material::{Alpha, PbrMaterial};
use hotset_format::mesh::parameters::{Lobe, Lobes, PARAMETERS, Parameter, ParameterType, Part, Role, built_in_maps};
use hotset_format::model::{Blend, Cull, Depth, UniformValue};
use hotset_scene::model::{Material, Model};

#[derive(Clone, Copy)]
pub struct Written {
    pub number: usize,
    /// How many its maps read.
    pub uv_sets: usize,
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

/// A material as one placement shows it.
struct Resolved {
    pbr: PbrMaterial,
    lobes: Lobes,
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

/// In glTF's unit and range. `None` where that is said by leaving it out.
fn number(parameter: Parameter, value: Vec4) -> Option<Value> {
    let share = |value: Vec4| value.clamp(Vec4::ZERO, Vec4::ONE);
    let numbers = match (parameter, parameter.row().value_type) {
        (Parameter::AttenuationDistance, _) if value.x <= 0.0 => return None,
        (Parameter::AnisotropyRotation, _) => value.map(f32::to_radians),
        (Parameter::NormalScale | Parameter::ClearcoatNormalScale, _) => value,
        (Parameter::Ior, _) if value.x == 0.0 => value,
        (_, ParameterType::Number(_, 1.0)) => share(value),
        (_, ParameterType::Number(least, _)) => value.max(Vec4::splat(least)),
        (Parameter::SpecularColour, _) => value.max(Vec4::ZERO),
        (_, ParameterType::Colour(_)) => share(value),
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
        self.warn_of_drawing(material);
        let Resolved { pbr, lobes } = self.resolve(material, placement, has_colours);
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
        *self.materials.written.entry(key).or_insert(Written { number, uv_sets })
    }

    pub fn span_of(&self, material: &Material) -> Span {
        material.span.clone().unwrap_or_else(|| Span::whole(&self.snapshot.root.path))
    }

    fn warn_of_drawing(&mut self, material: &Material) {
        let span = self.span_of(material);
        if let Some(stage) = material.shader().and_then(|shader| shader.users_stages().next_back()) {
            let name = hotset_format::text::file_name(&stage.files[0].path);
            self.leave_out(span.clone(), &format!("the shader `{name}`, so the built-in material stands in"));
        }
        for (is_used, what) in [
            (material.blend == Some(Blend::Add), "`blend add`, so it blends by alpha"),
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

    /// By the same rules as `render/draw_state.rs`.
    fn resolve(&mut self, material: &Material, placement: usize, has_colours: bool) -> Resolved {
        let (snapshot, mut pbr) = (self.snapshot, material.pbr.clone());
        if pbr.colourless && has_colours {
            pbr[Parameter::BaseColour] = Vec3::ONE.extend(pbr[Parameter::BaseColour].w);
        }
        let of_model = material.uniforms.iter().map(|statement| (&statement.name, &statement.value));
        let mut given = Vec::new();
        for (name, value) in snapshot.scene().uniforms.0.iter().map(|(name, value)| (name, value)).chain(of_model) {
            match value {
                UniformValue::Numbers(values) => given.push((&name[..], &values[..])),
                UniformValue::Tie(_) if Parameter::named(name).is_none() => {}
                UniformValue::Tie(other) => {
                    let span = self.span_of(material);
                    self.leave_out(span, &format!("a tie to `@{other}`, so `{name}` keeps the mesh's value"));
                }
            }
        }
        let settings = snapshot.layout.settings(placement);
        given.extend(
            settings.iter().filter(|setting| setting.reaches(material)).map(|setting| (setting.name, setting.values)),
        );
        for (parameter, values) in given.iter().filter_map(|(name, values)| Some((Parameter::named(name)?, values))) {
            let mut value = Vec4::from(std::array::from_fn(|at| values.get(at).map_or(1.0, |&number| number as f32)));
            if matches!(parameter.row().value_type, ParameterType::Colour(_)) {
                value = srgb_to_linear(value.truncate()).extend(value.w);
            }
            if values.len() == parameter.size() || (parameter == Parameter::BaseColour && values.len() == 3) {
                pbr[parameter] = value;
                pbr.animated.retain(|other| *other != parameter);
            }
        }
        let lobes = material.lobes() | Lobes::named(given.iter().map(|(name, _)| *name));
        let is_faded = pbr[Parameter::BaseColour].w < 1.0 && material.pbr[Parameter::BaseColour].w >= 1.0;
        let has_opacity = material.textures.iter().any(|texture| texture.role == Some(Role::Opacity));
        pbr.alpha = match material.blend {
            _ if pbr.alpha == Alpha::Mask || lobes.has(Lobe::Cutout) => Alpha::Mask,
            Some(Blend::Off) => Alpha::Opaque,
            None if pbr.alpha != Alpha::Blend && !is_faded && !has_opacity => Alpha::Opaque,
            _ => Alpha::Blend,
        };
        pbr.double_sided = material.cull.map_or(pbr.double_sided, |cull| cull != Cull::Back);
        let brightest = pbr[Parameter::Emissive].truncate().max_element().max(1.0);
        pbr[Parameter::Emissive] /= Vec3::splat(brightest).extend(1.0);
        pbr[Parameter::EmissiveStrength].x *= brightest;
        if lobes.has(Lobe::Glossiness) && pbr[Parameter::Ior].x != 0.0 {
            pbr[Parameter::Roughness].x *= 1.0 - pbr[Parameter::Glossiness].x;
        }
        Resolved { pbr, lobes }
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
