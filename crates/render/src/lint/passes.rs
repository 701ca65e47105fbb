//! Passes that draw nothing, or whose shaders' outputs do not match their targets.

use crate::GpuScene;
use hotset_format::diagnostic::Diagnostic;
use hotset_format::glsl::Expanded;
use hotset_format::scene::Step;
use hotset_format::scene::passes::Drawn;
use hotset_format::scene::state::Blending;
use hotset_format::text;
use hotset_scene::plan::PlannedPass;

pub fn check(scene: &GpuScene, blends_by_target: bool, said: &mut Vec<Diagnostic>) {
    let (plan, layout) = (scene.snapshot.plan(), &scene.snapshot.layout);
    if !plan.is_written() {
        return;
    }
    let (written, is_seen) =
        (scene.snapshot.scene(), |pass: &PlannedPass| pass.writes_picture() && pass.spec.draw.is_some());
    for (field, is_set) in [("refine", written.refine > 0), ("ground", written.ground)] {
        if is_set && !plan.passes.iter().any(is_seen) {
            let message = format!("`{field}` does nothing, since no pass draws models straight to the picture");
            said.push(plan.file.span(&[Step::Field(field)]).warning(message));
        }
    }
    for (index, (planned, pass)) in plan.passes.iter().zip(&scene.passes).enumerate() {
        let spec = &planned.spec;
        if let Some(Drawn::Named(names)) = &spec.draw {
            let known = || layout.placements.iter().filter_map(|placement| placement.spec.name.as_deref());
            for name in names.iter().filter(|name| !known().any(|other| other == *name)) {
                let message = format!("no placement is named `{name}`{}", text::suggestion(name, known().take(10_000)));
                said.push(plan.span(index, "draw").warning(message));
            }
        }
        if !blends_by_target && spec.blend.iter().any(|blending: &Blending| *blending != spec.blend[0]) {
            said.push(
                plan.span(index, "blend")
                    .error("blending that differs by target needs OpenGL 4.0, and this driver has 3.3"),
            );
        }
        if planned.is_compute() {
            if spec.groups.is_none() && scene.usage.passes[index].as_ref().is_some_and(|usage| usage.work.is_none()) {
                said.push(
                    plan.span(index, "shader")
                        .warning("this compute shader has no image to cover, so it runs once; give it `groups`"),
                );
            }
            continue;
        }
        for material in pass.materials().filter(|material| material.is_sound()) {
            let Some(fragment) = material.main.as_ref().map(|state| state.shader().last()) else { continue };
            said.extend(spare_outputs(planned, fragment));
            for (_, output) in
                fragment.outputs_by_location().filter(|(_, output)| output.type_name.starts_with(['i', 'u']))
            {
                let message = format!(
                    "`{}` is whole numbers, but every target holds floats; Rgba32F is exact up to 16,777,216",
                    output.name
                );
                said.push(fragment.span(&output.token_range).warning(message));
            }
            let written = |location| {
                fragment.outputs_by_location().any(|(at, output)| at == location || (output.is_array && at < location))
            };
            let has_dialects_output = fragment.symbols.uses("gl_FragColor") || fragment.symbols.declares("mainImage");
            let to = planned.to.as_deref().unwrap_or_default();
            if let Some((location, target)) =
                to.iter().enumerate().find(|(at, _)| !written(*at) && (*at > 0 || !has_dialects_output))
            {
                let shader = material.main.as_ref().map_or("", |state| &state.bindings.label);
                let message =
                    format!("`{}` gets nothing from {shader}, which has no output at location {location}", target.name);
                said.push(plan.span(index, "to").warning(message));
            }
        }
    }
}

/// A shader may well be used for depth alone.
fn spare_outputs(pass: &PlannedPass, fragment: &Expanded) -> Vec<Diagnostic> {
    let count = pass.to.as_ref().map_or(1, Vec::len);
    let spare = fragment.outputs_by_location().filter(|(location, _)| count > 0 && *location >= count);
    let warn = |(location, output): (usize, &hotset_format::glsl::Declaration)| {
        let (name, label) = (&output.name, &pass.label);
        fragment.span(&output.token_range).warning(format!(
            "the output `{name}` at location {location} has no target in the `to` of the pass `{label}`"
        ))
    };
    spare.map(warn).collect()
}
