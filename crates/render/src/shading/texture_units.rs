//! How many texture units a fragment shader has left for the maps of the built-in material.

use hotset_format::diagnostic::Excerpt;
use hotset_format::glsl::{Declaration, DeclarationKind, Expanded};
use hotset_format::mesh::parameters::{Lobe, Lobes};

use crate::shading::variant::SceneFeatures;

/// The guide and the traced light. Any picture may be refined, and no map should go missing when that starts.
const UNITS_FOR_REFINEMENT: usize = 2;
/// The length that is assumed for an array of samplers whose size is not written as a number.
const ASSUMED_ARRAY_LENGTH: usize = 4;

pub fn left_for_maps(fragment: &Expanded, lobes: Lobes, scene: SceneFeatures) -> usize {
    scene.texture_units.saturating_sub(for_light(lobes, scene) + for_users_samplers(fragment))
}

fn for_light(lobes: Lobes, scene: SceneFeatures) -> usize {
    let sun_shadows = usize::from(scene.shadows);
    // The lamps have a buffer, and an atlas of shadows if one casts any or the light is global.
    let lamps = 2 * usize::from(scene.lights);
    let environment = 2 * usize::from(scene.environment);
    let light_cache = usize::from(scene.global);
    let backdrop = 2 * usize::from(lobes.has(Lobe::Transmission));
    // Soft shadows read each atlas a second time, for its depths.
    let depths = if scene.sized_lights { sun_shadows + usize::from(scene.lights) } else { 0 };
    sun_shadows + lamps + depths + environment + backdrop + light_cache + UNITS_FOR_REFINEMENT
}

fn for_users_samplers(fragment: &Expanded) -> usize {
    if fragment.is_built_in() {
        return 0;
    }
    let is_users_sampler = |uniform: &&Declaration| {
        let file = fragment.span(&uniform.token_range).file;
        uniform.type_name.trim_start_matches(['i', 'u']).starts_with("sampler")
            && fragment.symbols.uses(&uniform.name)
            && fragment.files.iter().any(|source| source.path == file && !source.is_built_in())
    };
    let samplers = fragment.symbols.of_kind(DeclarationKind::Uniform).filter(is_users_sampler);
    samplers.map(|sampler| if sampler.is_array { array_length(fragment, sampler) } else { 1 }).sum()
}

fn array_length(fragment: &Expanded, array: &Declaration) -> usize {
    let span = fragment.span(&array.token_range);
    let [_, _, after_name] = span.excerpt.as_ref().map_or([""; 3], Excerpt::parts);
    let size = after_name.trim_start().strip_prefix('[').and_then(|rest| rest.split(']').next());
    size.and_then(|size| size.trim().parse().ok()).unwrap_or(ASSUMED_ARRAY_LENGTH)
}
