//! A material and its maps as rays read them. The values are the `FinalMaterial`'s, as in the picture.

use glam::{Vec2, Vec3, Vec4};
use hotset_format::image::{Encoding, Level, Wrap};
use hotset_format::mesh::material::Alpha;
use hotset_format::mesh::parameters::{Lobe, Parameter, Role};
use hotset_format::model::Blend;
use hotset_format::shader_layouts::ROUGHEST_REFLECTION;
use hotset_format::shader_layouts::traced::{TracedMap, TracedMaterial};
use hotset_scene::final_material::FinalMaterial;
use hotset_scene::model::{Material, Shading, TextureBinding};

use super::{Texel, packed_colour, texels_of_words};

/// Rays see a map at its largest mip level that has no more texels than this.
const MOST_COLOUR_TEXELS: usize = 512 * 512;
const MOST_OTHER_TEXELS: usize = 128 * 128;

/// Returns whether the built-in material decides a surface's colour.
pub fn is_built_in(material: &Material) -> bool {
    match &material.shading {
        Shading::BuiltIn => true,
        Shading::Custom(shader) => shader.has_material(),
        Shading::Placeholder => false,
    }
}

/// Returns whether a material stops any light. What adds to the picture, or blends by an alpha that only a user's
/// shader knows, does not.
pub fn is_solid(material: &Material) -> bool {
    material.blend.is_none_or(|blend| blend == Blend::Off || (blend == Blend::Alpha && is_built_in(material)))
}

/// Returns a material's record, as yet without its maps.
pub fn record(values: &FinalMaterial) -> TracedMaterial {
    let pbr = &values.pbr;
    let number = |parameter: Parameter| pbr[parameter].x;
    let colour = |parameter: Parameter| pbr[parameter].truncate();
    let glossiness = if values.lobes.has(Lobe::Glossiness) { number(Parameter::Glossiness) } else { 0.0 };
    TracedMaterial {
        base_color: pbr[Parameter::BaseColour],
        emissive: colour(Parameter::Emissive) * number(Parameter::EmissiveStrength),
        metallic: number(Parameter::Metallic),
        specular_color: colour(Parameter::SpecularColour),
        specular: number(Parameter::Specular),
        attenuation_color: colour(Parameter::AttenuationColour),
        attenuation_distance: number(Parameter::AttenuationDistance),
        diffuse_transmission_color: colour(Parameter::DiffuseTransmissionColour),
        diffuse_transmission: number(Parameter::DiffuseTransmission),
        roughness: number(Parameter::Roughness) * (1.0 - glossiness),
        ior: number(Parameter::Ior),
        transmission: number(Parameter::Transmission),
        thickness: number(Parameter::Thickness),
        alpha_cutoff: match pbr.alpha {
            Alpha::Opaque => -1.0,
            Alpha::Mask => number(Parameter::AlphaCutoff).max(0.0),
            Alpha::Blend | Alpha::ByImages => 0.0,
        },
        least_alpha: f32::from(pbr.alpha == Alpha::Mask),
        is_unlit: pbr.unlit.into(),
        ..TracedMaterial::default()
    }
}

/// Returns whether a material may show reflections that the light cache is too coarse for.
pub fn is_smooth(values: &FinalMaterial, material: &Material) -> bool {
    let record = record(values);
    let may_be_polished_metal = record.metallic > 0.0 && material.texture_for(Role::Roughness).is_some();
    let has_gloss = record.specular > 0.0 || record.metallic > 0.0 || record.transmission > 0.0;
    let is_polished = has_gloss && record.roughness < ROUGHEST_REFLECTION;
    !values.pbr.unlit && (is_polished || may_be_polished_metal || values.pbr[Parameter::Clearcoat].x > 0.0)
}

/// What is known of a packed image.
#[derive(Clone, Copy)]
pub struct PackedImage {
    size: Vec2,
    pub mean: Vec3,
}

impl PackedImage {
    pub fn new(map: &TextureBinding, role: Role) -> (Self, Vec<Texel>) {
        let is_colour = matches!(role, Role::BaseColour | Role::Emissive);
        let most_texels = if is_colour || role == Role::Opacity { MOST_COLOUR_TEXELS } else { MOST_OTHER_TEXELS };
        let levels = &map.image.levels;
        let fitting = levels.iter().find(|level| level.width * level.height <= most_texels);
        let level: &Level = fitting.unwrap_or(&levels[levels.len() - 1]);
        let encoding = if is_colour { Encoding::Srgb } else { Encoding::Data };
        let channels = map.channels(role);

        let mut words = Vec::new();
        let mut sum = Vec3::ZERO;
        for index in 0..level.width * level.height {
            let stored = level.texel(index, encoding);
            let value = Vec4::from(channels.map(|channel| stored[channel]));
            sum += value.truncate();
            words.push(packed_colour(value));
        }
        let size = Vec2::new(level.width as f32, level.height as f32);
        (Self { size, mean: sum / words.len() as f32 }, texels_of_words(&words))
    }

    /// Returns the record of a map that reads this image, as yet without its place in the buffer.
    pub fn record(self, map: &TextureBinding) -> TracedMap {
        let wrap = map.sampling.wrap.map(|wrap| match wrap {
            Wrap::Repeat => 0.0,
            Wrap::Mirror => 1.0,
            Wrap::Clamp | Wrap::Border => 2.0,
        });
        let transform = map.transform;
        TracedMap {
            uv_matrix: Vec4::new(transform.x_axis.x, transform.x_axis.y, transform.y_axis.x, transform.y_axis.y),
            uv_offset: transform.z_axis.truncate(),
            size: self.size,
            wrap: wrap.into(),
            ..TracedMap::default()
        }
    }
}
