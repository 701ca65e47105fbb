//! FBX's materials as ours. `ufbx` brings Lambert, Phong and each program's own kinds to one set of values.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;
use ufbx::MaterialMap;

use super::{Reader, vector};
use crate::diagnostic::{Reference, Span};
use crate::image::{self, Encoding, Image, Sampling, Wrap};
use crate::mesh::material::{Alpha, ImageSource, Map, PbrMaterial, UvTransform};
use crate::mesh::parameters::{Parameter, Role};
use crate::table::extension;

/// By where its bytes are; `None` if they cannot be decoded.
type Embedded = FxHashMap<(*const u8, Encoding), Option<Arc<Image>>>;

fn number(map: &MaterialMap) -> Option<f32> {
    map.has_value.then_some(map.value_vec4.x as f32).filter(|value| value.is_finite())
}

fn colour(map: &MaterialMap) -> Option<Vec3> {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    let colour = vector(if map.value_components == 1 { ufbx::Vec3 { x, y: x, z: x } } else { ufbx::Vec3 { x, y, z } });
    (map.has_value && colour.is_finite()).then_some(colour)
}

fn texture(map: &MaterialMap) -> Option<&ufbx::Texture> {
    map.texture.as_deref().filter(|_| map.texture_enabled)
}

/// Its values are those of a physical material, and not made up from Phong's.
fn is_physical(material: &ufbx::Material) -> bool {
    material.features.pbr.enabled || material.shader_type == ufbx::ShaderType::BlenderPhong
}

fn opacity(material: &ufbx::Material) -> f32 {
    let (fbx, mean) = (&material.fbx, |colour: Vec3| colour.element_sum() / 3.0);
    let clear = number(&fbx.transparency_factor).unwrap_or(0.0) * colour(&fbx.transparency_color).map_or(1.0, mean);
    // Some exporters mean opaque by a factor of 1, and nobody means a material to be invisible.
    let of_phong = if clear < 1.0 { 1.0 - clear } else { 1.0 };
    if is_physical(material) { colour(&material.pbr.opacity).map_or(1.0, mean) } else { of_phong }.clamp(0.0, 1.0)
}

/// The textures that we have a map for.
fn wanted(material: &ufbx::Material) -> Vec<(Role, &ufbx::Texture)> {
    let (pbr, fbx, physical) = (&material.pbr, &material.fbx, |map| texture(map).filter(|_| is_physical(material)));
    let clear = [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor].into_iter().find_map(texture);
    let all = [
        (Role::BaseColour, texture(&pbr.base_color)),
        (Role::Normal, texture(&pbr.normal_map)),
        (Role::Bump, texture(&fbx.bump).filter(|_| texture(&pbr.normal_map).is_none())),
        (Role::Roughness, physical(&pbr.roughness)),
        (Role::Metallic, physical(&pbr.metalness)),
        (Role::Occlusion, texture(&pbr.ambient_occlusion)),
        (Role::Emissive, texture(&pbr.emission_color)),
        (Role::Opacity, clear),
        (Role::Specular, texture(&pbr.specular_color)),
    ];
    all.into_iter().filter_map(|(role, texture)| Some((role, texture?))).collect()
}

impl Reader<'_> {
    pub(super) fn materials(&mut self) -> Vec<PbrMaterial> {
        let (scene, mut embedded) = (self.scene, Embedded::default());
        scene.materials.iter().map(|material| self.material(material, &mut embedded)).collect()
    }

    /// A texture takes the place of the value, which is not multiplied in as it is in glTF.
    fn material(&mut self, written: &ufbx::Material, embedded: &mut Embedded) -> PbrMaterial {
        let (pbr, mut wanted) = (&written.pbr, wanted(written));
        for other in
            written.textures.iter().filter(|other| wanted.iter().all(|(_, own)| !std::ptr::eq(*own, &*other.texture)))
        {
            self.skip("texture for", &other.material_prop);
        }
        let file_of = |role| Some(wanted.iter().find(|(other, _)| *other == role)?.1.file_textures.first()?.file_index);
        let (has_clear_texels, is_in_colour) =
            (file_of(Role::Opacity).is_some(), file_of(Role::Opacity) == file_of(Role::BaseColour));
        wanted.retain(|(role, _)| *role != Role::Opacity || !is_in_colour);
        let maps = wanted.into_iter().filter_map(|(role, texture)| self.map(role, texture, embedded)).collect();
        let mut material = PbrMaterial { name: written.element.name.to_string(), maps, ..PbrMaterial::plain() };
        let has = |role| material.map(role).is_some();

        let base = colour(&pbr.base_color)
            .filter(|_| !has(Role::BaseColour))
            .map(|base| base * number(&pbr.base_factor).unwrap_or(1.0));
        let emitted = if has(Role::Emissive) { Some(Vec3::ONE) } else { colour(&pbr.emission_color) };
        let alpha = if has_clear_texels { 1.0 } else { opacity(written) };
        let (is_matte, physical) =
            (!written.features.specular.enabled, |map| number(map).filter(|_| is_physical(written)));
        let numbers = [
            (Parameter::Roughness, if has(Role::Roughness) || is_matte { Some(1.0) } else { number(&pbr.roughness) }),
            (Parameter::Metallic, if has(Role::Metallic) { Some(1.0) } else { physical(&pbr.metalness) }),
            (Parameter::Transmission, physical(&pbr.transmission_factor).filter(|_| written.features.pbr.enabled)),
            (Parameter::Clearcoat, physical(&pbr.coat_factor)),
            (Parameter::ClearcoatRoughness, physical(&pbr.coat_roughness)),
        ];
        for (parameter, value) in numbers {
            material[parameter].x = value.map_or(material[parameter].x, |value| value.clamp(0.0, 1.0));
        }
        material[Parameter::BaseColour] = base.unwrap_or(material[Parameter::BaseColour].truncate()).extend(alpha);
        material[Parameter::Emissive] =
            (emitted.unwrap_or_default() * number(&pbr.emission_factor).unwrap_or(1.0)).extend(1.0);
        let alpha = if has_clear_texels || alpha < 1.0 { Alpha::ByImages } else { Alpha::Opaque };
        PbrMaterial { alpha, colourless: base.is_none(), ..material }
    }

    fn map(&mut self, role: Role, texture: &ufbx::Texture, embedded: &mut Embedded) -> Option<Map> {
        let (file, name) = (texture.file_textures.first(), &texture.element.name);
        if file.is_none() || texture.file_textures.len() > 1 {
            self.skip(if file.is_none() { "procedural texture" } else { "further layer of" }, name);
        }
        let file = file?;
        let ufbx::Transform { translation, rotation, scale } = file.uv_transform;
        if rotation.w.abs() < 1.0 - 1e-9 {
            self.skip("rotation of the texture", name);
        }
        let [scale, offset] = [scale, translation].map(|numbers| vector(numbers).truncate());
        let is_set = |set: usize, mesh: &ufbx::Mesh| mesh.uv_sets.get(set).is_some_and(|own| *own.name == *file.uv_set);
        let any_has_it_as = |set| self.scene.meshes.iter().any(|mesh| is_set(set, mesh));
        let wrap = [file.wrap_u, file.wrap_v]
            .map(|wrap| if wrap == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat });
        Some(Map {
            uv_set: usize::from(any_has_it_as(1) && !any_has_it_as(0)),
            sampling: Sampling { wrap, ..Sampling::default() },
            transform: if scale.is_finite() && offset.is_finite() {
                UvTransform::upwards(scale, offset)
            } else {
                UvTransform::NONE
            },
            ..Map::new(role, self.image(file, role.row().encoding, embedded)?)
        })
    }

    fn image(&mut self, file: &ufbx::Texture, encoding: Encoding, embedded: &mut Embedded) -> Option<ImageSource> {
        let name = [&file.relative_filename, &file.absolute_filename].into_iter().find(|name| !name.is_empty());
        let name = name.map_or(String::new(), ToString::to_string);
        if file.content.is_empty() {
            return (!name.is_empty())
                .then(|| ImageSource::File(Reference { name, span: Span::whole(&self.report.file) }));
        }
        let decoded = embedded.entry((file.content.as_ptr(), encoding)).or_insert_with(|| {
            let decoded = image::decode(
                &file.content,
                ::image::ImageFormat::from_extension(extension(Path::new(&name))),
                encoding,
            );
            decoded
                .map(Arc::new)
                .map_err(|cause| self.report.warn(format!("the embedded `{name}` is left out: {cause}")))
                .ok()
        });
        decoded.clone().map(ImageSource::Embedded)
    }
}
