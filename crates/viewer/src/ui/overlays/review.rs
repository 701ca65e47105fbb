//! What is drawn over the scene for judging an asset: its name, skeleton and faults, the ruler, and a legend.

use std::sync::Arc;

use egui::{Align2, Color32, Rect, vec2};
use glam::{Affine3A, Vec3};
use rustc_hash::FxHashSet;

use super::sketch::Sketch;
use crate::app::App;
use crate::app::workspace::Switch;
use crate::ui::figure;
use crate::ui::panels::details::are_examined;
use crate::ui::widgets::theme::{ACCENT, AXIS_NAMES, TEXT, WARNING};
use hotset_format::mesh::faults::Fault;
use hotset_render::DebugView;
use hotset_scene::animation::{self, Posed};
use hotset_scene::model::Model;

/// So that the marks on a large scene or a scan cost little.
const MOST_PLACEMENTS: usize = 200;
const MOST_TRIANGLES: usize = 20_000;
const BONE: Color32 = Color32::from_rgb(130, 225, 255);

/// `None` for what all of a mesh lacks, which is not marked.
pub fn colour_of(fault: Fault) -> Option<Color32> {
    match fault {
        Fault::Degenerate => Some(Color32::from_rgb(90, 230, 230)),
        Fault::Flipped => Some(Color32::from_rgb(255, 90, 90)),
        Fault::Duplicate => Some(Color32::from_rgb(130, 230, 90)),
        Fault::NonManifold => Some(Color32::from_rgb(240, 120, 255)),
        Fault::NoUvs | Fault::NoNormals => None,
    }
}

pub fn show(sketch: &Sketch, app: &App) {
    if app.document.live.opening.is_kit() {
        names(sketch, app);
    }
    if app.workspace.is_on(Switch::Skeleton) {
        for (index, model) in reviewed(app, |model| !model.mesh.skins.is_empty()) {
            let (world, posed) = pose(app, index, model);
            skeleton(sketch, model, world, &posed);
        }
    }
    if app.workspace.is_on(Switch::Faults) {
        faults(sketch, app);
    }
    if app.view.debug_view == Some(DebugView::TexelDensity) {
        density_legend(sketch);
    }
    for &point in &app.document.measured {
        sketch.dot(point, 5.0, ACCENT);
    }
    if let [from, to] = app.document.measured[..] {
        sketch.line(from, to, ACCENT);
        let along = |axis: usize| format!("{} {}", AXIS_NAMES[axis], figure((to - from)[axis].abs()));
        if let Some(middle) = sketch.project(from.midpoint(to)) {
            sketch.tag(middle, Align2::CENTER_CENTER, &figure(from.distance(to)), ACCENT);
            sketch.tag(
                sketch.area().center_bottom() - vec2(0.0, 60.0),
                Align2::CENTER_CENTER,
                &[0, 1, 2].map(along).join("    "),
                TEXT,
            );
        }
    }
}

/// The placements that are shown of the selection, or else of the scene, whose model passes a test.
fn reviewed(app: &App, wanted: impl Fn(&Model) -> bool) -> Vec<(usize, &Arc<Model>)> {
    let (document, outline) = (&app.document, app.document.selected().outline.clone());
    let hidden = document.live.scene.hidden(&document.visibility);
    let is_reviewed =
        |index: usize| !hidden.has(index, None) && outline.as_ref().is_none_or(|outline| outline.contains(index));
    document.snapshot().placed(wanted).filter(|(index, _)| is_reviewed(*index)).take(MOST_PLACEMENTS).collect()
}

fn pose(app: &App, index: usize, model: &Model) -> (Affine3A, Posed) {
    let (snapshot, time) = (app.document.snapshot(), app.time_to_draw());
    let (clip, morphs) =
        (snapshot.clip_of(index, app.document.clip.as_deref()), &snapshot.layout.placements[index].spec.morphs);
    (snapshot.layout.world_at(index, time), model.pose(clip, time, &morphs.0))
}

/// Under each of a kit's meshes, where there is room.
fn names(sketch: &Sketch, app: &App) {
    let (snapshot, mut taken) = (app.document.snapshot(), Vec::<Rect>::new());
    let hidden = app.document.live.scene.hidden(&app.document.visibility);
    for index in (0..snapshot.layout.placements.len()).rev().filter(|&index| !hidden.has(index, None)) {
        let bounds = snapshot.bounds_of(index, 0.0);
        let foot = sketch.project(Vec3::new(bounds.centre().x, bounds.min.y, bounds.max.z));
        let Some(foot) = foot.filter(|foot| sketch.area().contains(*foot)) else { continue };
        let label = snapshot.layout.label(index);
        let name = label.rsplit_once('.').map_or(&label[..], |(stem, _)| stem);
        let on_line = |line: &f32| {
            let at = foot + vec2(0.0, 6.0 + 23.0 * line);
            let area = sketch.tag_unless(at, Align2::CENTER_TOP, name, TEXT, |area| {
                taken.iter().any(|other| other.intersects(area))
            });
            area.map(|area| taken.push(area))
        };
        [0.0, 1.0].iter().find_map(on_line);
    }
}

fn skeleton(sketch: &Sketch, model: &Model, world: Affine3A, posed: &Posed) {
    let joints = FxHashSet::from_iter(model.mesh.skins.iter().flat_map(|skin| &skin.joints).map(|(node, _)| *node));
    let at = |node: usize| world.transform_point3(posed.worlds[node].translation.into());
    for &joint in &joints {
        if let Some(parent) = model.mesh.lineage(joint).skip(1).find(|above| joints.contains(above)) {
            sketch.line(at(parent), at(joint), BONE);
        }
    }
    joints.iter().for_each(|&joint| sketch.dot(at(joint), 3.0, BONE));
}

/// They show through what is in front, since most lie inside or behind.
fn faults(sketch: &Sketch, app: &App) {
    let corner = sketch.area().left_bottom() + vec2(12.0, -52.0);
    if !are_examined(sketch.painter.ctx(), app.document.snapshot().models.iter().flatten()) {
        return sketch.tag(corner, Align2::LEFT_BOTTOM, "Looking for faults", TEXT);
    }
    let (node, mut room, mut kinds) =
        (app.document.selected().last().and_then(|last| last.node()), MOST_TRIANGLES, Vec::new());
    let placements = reviewed(app, |model| model.findings().iter().any(|found| !found.triangles.is_empty()));
    for &(index, model) in &placements {
        let (world, posed) = pose(app, index, model);
        for (at, part) in model.parts_under(node).filter(|(at, _)| !model.findings()[*at].triangles.is_empty()) {
            let deformed = part.deforms.then(|| animation::deform(&model.mesh, part, &posed).positions);
            let (positions, matrix) =
                (deformed.as_ref().unwrap_or(&part.geometry.positions), world * posed.matrix(part));
            for &(triangle, fault) in model.findings()[at].triangles.iter().take(room) {
                let corners = part.geometry.triangles()[triangle as usize];
                mark(sketch, corners.map(|corner| matrix.transform_point3(positions[corner as usize])), fault);
                kinds.extend((!kinds.contains(&fault)).then_some(fault));
                room -= 1;
            }
        }
    }
    let mut legend = Vec::from_iter(kinds.into_iter().map(|fault| (fault.name(), colour_of(fault).unwrap_or(TEXT))));
    legend.extend(legend.is_empty().then_some(("No faults", TEXT)));
    legend.extend(
        (room == 0 || placements.len() == MOST_PLACEMENTS).then_some(("There are more than are marked", WARNING)),
    );
    for (row, (text, colour)) in legend.into_iter().enumerate() {
        sketch.tag(corner - vec2(0.0, 24.0 * row as f32), Align2::LEFT_BOTTOM, text, colour);
    }
}

fn mark(sketch: &Sketch, corners: [Vec3; 3], fault: Fault) {
    let ([Some(a), Some(b), Some(c)], Some(colour)) = (corners.map(|corner| sketch.project(corner)), colour_of(fault))
    else {
        return;
    };
    let mut face = egui::Mesh::default();
    [a, b, c].into_iter().for_each(|corner| face.colored_vertex(corner, colour.gamma_multiply(0.5)));
    face.add_triangle(0, 1, 2);
    sketch.painter.add(face);
    sketch.painter.extend([[a, b], [b, c], [c, a]].map(|ends| egui::Shape::line_segment(ends, (1.0, colour))));
    // One with no area could not be seen otherwise.
    if a.distance(b).max(a.distance(c)) < 3.0 {
        sketch.painter.circle_filled(a, 2.0, colour);
    }
}

/// The steps of `densityColor` in `material.frag`.
fn density_legend(sketch: &Sketch) {
    let start = sketch.area().center_bottom() - vec2(4.5 * 40.0, 70.0);
    sketch.tag(start + vec2(4.5 * 40.0, -8.0), Align2::CENTER_BOTTOM, "texels a unit", TEXT);
    for step in 0..=8u8 {
        let hue = (2.0 - (Vec3::splat(f32::from(step) / 2.0) - Vec3::new(4.0, 2.0, 0.0)).abs())
            .clamp(Vec3::ZERO, Vec3::ONE)
            * 255.0;
        let cell = Rect::from_min_size(start + vec2(40.0 * f32::from(step), 0.0), vec2(40.0, 18.0));
        sketch.painter.rect_filled(cell, 0.0, Color32::from_rgb(hue.x as u8, hue.y as u8, hue.z as u8));
        let ink = if step == 0 { Color32::WHITE } else { Color32::BLACK };
        sketch.painter.text(cell.center(), Align2::CENTER_CENTER, 32 << step, egui::FontId::monospace(11.0), ink);
    }
}
