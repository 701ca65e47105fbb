//! What is drawn over the scene for laying it out: axes, bounds, lights, views, the gizmo, the box and the wipe.

use std::f32::consts::TAU;

use egui::{Align2, Color32, Pos2, Rect, Stroke, vec2};
use glam::{Vec2, Vec3};

use super::sketch::Sketch;
use crate::app::App;
use crate::app::workspace::Switch;
use crate::document::selection::Found;
use crate::editing::gizmo::{Gizmo, GizmoMode, Grip};
use crate::ui::widgets::icons::Icon;
use crate::ui::widgets::theme::{ACCENT, AXES, AXIS_NAMES, TEXT, WARNING};
use hotset_format::image::linear_to_srgb;
use hotset_format::mesh::{Beam, Bounds};
use hotset_scene::camera::Camera;
use hotset_scene::lights::PlacedLight;

/// In points, of a light's cone or a view's pyramid.
const REACH: f32 = 70.0;

/// `bounds` are around the selection or the scene, if they are to be shown.
pub fn show(sketch: &Sketch, app: &App, bounds: Option<Bounds>) {
    let (document, workspace, scene) = (&app.document, &app.workspace, app.document.snapshot().bounds.or_unit());
    if workspace.is_on(Switch::Axes) {
        for ((axis, colour), name) in Vec3::AXES.into_iter().zip(AXES).zip(AXIS_NAMES) {
            sketch.line(Vec3::ZERO, axis * scene.radius() * 0.6, colour);
            sketch.label(axis * scene.radius() * 0.65, name, colour);
        }
    }
    if let Some(corners) = bounds.map(|bounds| bounds.corners()) {
        let edges = (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit))).filter(|(from, to)| from != to);
        for (from, to) in edges {
            sketch.line(corners[from], corners[to], Color32::from_white_alpha(170));
        }
    }
    if workspace.is_on(Switch::Lights) {
        let sun = scene.centre() + document.snapshot().scene().sun.direction.normalize() * scene.radius() * 0.6;
        sketch.line(scene.centre(), sun, WARNING);
        sketch.label(sun, "sun", WARNING);
        for light in document.snapshot().lights(document.picture.time(), document.clip.as_deref()) {
            beam(sketch, &light, colour_of(&light));
            sketch.dot(light.position, 5.0, colour_of(&light));
        }
    }
    for (found, pixel) in app.markers() {
        marker(sketch, app, found, sketch.point(pixel));
    }
    if let Some(corners) = document.selection_box {
        let area = Rect::from_two_pos(sketch.point(corners[0]), sketch.point(corners[1]));
        sketch.painter.rect(area, 0.0, ACCENT.gamma_multiply(0.12), (1.0, ACCENT), egui::StrokeKind::Inside);
    }
    if let Some(gizmo) = app.gizmo() {
        handles(sketch, app, &gizmo);
    }
    wipe(sketch, app);
}

fn colour_of(placed: &PlacedLight) -> Color32 {
    let colour = linear_to_srgb(placed.light.colour / placed.light.colour.max_element().max(1e-9)) * 255.0;
    Color32::from_rgb(colour.x as u8, colour.y as u8, colour.z as u8)
}

fn reach_at(sketch: &Sketch, point: Vec3) -> f32 {
    REACH * sketch.projection.scale * sketch.projection.units_a_pixel(point)
}

fn ring(centre: Vec3, normal: Vec3, radius: f32) -> Vec<Vec3> {
    let (u, v) = normal.any_orthonormal_pair();
    (0..32)
        .map(|step| (step as f32 * TAU / 32.0).sin_cos())
        .map(|(sine, cosine)| centre + (u * cosine + v * sine) * radius)
        .collect()
}

fn beam(sketch: &Sketch, placed: &PlacedLight, colour: Color32) {
    let PlacedLight { position, direction, light, .. } = *placed;
    let reach = light.range.unwrap_or(reach_at(sketch, position));
    match light.beam {
        Beam::Spot { outer, .. } => {
            sketch.cone(
                position,
                &ring(position + direction * reach * outer.cos(), direction, reach * outer.sin()),
                8,
                colour,
            );
        }
        Beam::Parallel => sketch.line(position, position + direction * reach, colour),
        Beam::Point if light.range.is_some() => sketch.cone(position, &ring(position, Vec3::Y, reach), 32, colour),
        Beam::Point => {}
    }
}

/// Its sign, and when it is selected what it lights or sees.
fn marker(sketch: &Sketch, app: &App, found: Found, at: Pos2) {
    let (snapshot, time) = (app.document.snapshot(), app.document.picture.time());
    let is_selected = app.document.selected().has(found, snapshot);
    let (mut icon, mut colour) = (Icon::View, TEXT);
    if let Some(written) = found.light(snapshot) {
        let Some(placed) = snapshot.place_light(found.host(snapshot), written, time) else { return };
        (icon, colour) = (Icon::of_light(written), colour_of(&placed));
        if is_selected {
            beam(sketch, &placed, ACCENT);
        }
    } else if let (Found::View(index), true) = (found, is_selected) {
        let lens = Camera::new(&snapshot.scene().views.0[index].1, snapshot.bounds, app.view.aspect())
            .lens(snapshot.bounds, app.view.aspect());
        let rays = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|corner| lens.ray(corner.into()));
        sketch.cone(
            lens.position,
            &rays.map(|(start, step)| start + step * reach_at(sketch, lens.position)),
            1,
            ACCENT,
        );
    }
    sketch.painter.circle_filled(at, 10.0, Color32::from_black_alpha(150));
    icon.paint(&sketch.painter, at, 7.0, if is_selected { ACCENT } else { colour });
}

fn handles(sketch: &Sketch, app: &App, gizmo: &Gizmo) {
    let (painter, drag, scale) = (&sketch.painter, app.document.handle_drag.as_ref(), sketch.projection.scale);
    let cursor = painter.ctx().pointer_hover_pos();
    let hovered = cursor
        .map(|cursor| cursor - sketch.area().min)
        .and_then(|at| gizmo.nearest(Vec2::new(at.x, at.y) * scale, scale));
    let active = drag.map(|drag| &drag.handle).or(hovered).map(|handle| handle.grip);
    for handle in &gizmo.handles {
        let colour = match handle.grip {
            grip if active == Some(grip) => Color32::YELLOW,
            Grip::Axis(axis) | Grip::Plane(axis) => AXES[axis],
            Grip::Centre => Color32::WHITE,
        };
        let points = Vec::from_iter(handle.points.iter().map(|&pixel| sketch.point(pixel)));
        let (tip, along) = (points[1], (points[1] - points[0]).normalized());
        match (gizmo.mode, handle.grip) {
            (_, Grip::Plane(_)) => {
                painter.add(egui::Shape::convex_polygon(
                    points[..4].into(),
                    colour.gamma_multiply(0.45),
                    (1.0, colour),
                ));
                continue;
            }
            (_, Grip::Centre) => _ = painter.rect_filled(Rect::from_center_size(tip, vec2(13.0, 13.0)), 1.0, colour),
            (GizmoMode::Scale, _) => {
                _ = painter.rect_filled(Rect::from_center_size(tip, vec2(10.0, 10.0)), 1.0, colour)
            }
            (GizmoMode::Move, _) => {
                let head = [along * 10.0, -along * 4.0 - along.rot90() * 6.0, -along * 4.0 + along.rot90() * 6.0];
                painter.add(egui::Shape::convex_polygon(head.map(|offset| tip + offset).into(), colour, Stroke::NONE));
            }
            (GizmoMode::Rotate, _) => {}
        }
        if let (Grip::Axis(axis), 2) = (handle.grip, points.len()) {
            painter.text(
                tip + along * 20.0,
                Align2::CENTER_CENTER,
                AXIS_NAMES[axis],
                egui::FontId::monospace(12.0),
                colour,
            );
        }
        painter.line(points, Stroke::new(2.5, colour));
    }
    if let Some((drag, cursor)) = drag.filter(|drag| !drag.reading.is_empty()).zip(cursor) {
        sketch.tag(cursor + vec2(18.0, -18.0), Align2::LEFT_BOTTOM, &drag.reading, TEXT);
    }
}

fn wipe(sketch: &Sketch, app: &App) {
    let (has_before, area) = (app.document.live.before.is_some(), sketch.area());
    let y = area.bottom() - 70.0;
    if app.workspace.is_on(Switch::Before) && has_before {
        sketch.tag(Pos2::new(area.center().x, y), Align2::CENTER_CENTER, "before the last save", Color32::WHITE);
    } else if let Some(share) = app.document.wipe {
        let middle = Pos2::new(area.left() + share * area.width(), y);
        sketch.painter.vline(middle.x, area.y_range(), (2.0, Color32::WHITE));
        sketch.painter.circle(middle, 7.0, Color32::WHITE, (1.0, Color32::BLACK));
        let before = if has_before { "before" } else { "save a file to compare" };
        sketch.tag(middle - vec2(16.0, 0.0), Align2::RIGHT_CENTER, before, Color32::WHITE);
        sketch.tag(middle + vec2(16.0, 0.0), Align2::LEFT_CENTER, "after", Color32::WHITE);
    }
}
