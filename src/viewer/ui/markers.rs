//! Lines drawn over the scene: axes, bounds, lights, the measure, the gizmo and the wipe.

use egui::{Align2, Color32, Context, FontId, Painter, Pos2, Stroke};
use glam::{Vec2, Vec3};

use super::{ACCENT, AXES, WARNING, figure};
use crate::format::image::linear_to_srgb;
use crate::format::mesh::Beam;
use crate::viewer::document::Document;
use crate::viewer::gizmo::{self, ALL_AXES, GizmoMode, Handle};
use crate::viewer::view::{Projection, View};
use crate::viewer::workspace::{Switch, Workspace};

struct Sketch<'a> {
    painter: Painter,
    projection: Projection,
    document: &'a Document,
}

pub fn show(context: &Context, document: &Document, view: &View, workspace: &Workspace, handles: &[Handle]) {
    let painter = context.layer_painter(egui::LayerId::background());
    let sketch = Sketch { painter, projection: view.projection(document.snapshot()), document };
    let scene = document.snapshot().bounds.or_unit();
    if workspace.is_on(Switch::Axes) {
        for ((axis, colour), name) in Vec3::AXES.into_iter().zip(AXES).zip(["x", "y", "z"]) {
            sketch.line(Vec3::ZERO, axis * scene.radius() * 0.6, colour);
            sketch.label(axis * scene.radius() * 0.65, name, colour);
        }
    }
    if workspace.is_on(Switch::Bounds) {
        let corners = document.bounds_of_interest().corners();
        let edges = (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit))).filter(|(from, to)| from != to);
        for (from, to) in edges {
            sketch.line(corners[from], corners[to], Color32::from_white_alpha(170));
        }
    }
    if workspace.is_on(Switch::LightMarkers) {
        sketch.lights();
    }
    for &point in &document.measured {
        sketch.dot(point, ACCENT);
    }
    if let [from, to] = document.measured[..] {
        sketch.line(from, to, ACCENT);
        sketch.label(from.midpoint(to), &figure(from.distance(to)), ACCENT);
    }
    sketch.gizmo(handles, context.pointer_hover_pos());
    sketch.wipe(workspace.is_on(Switch::Before), context.content_rect());
}

impl Sketch<'_> {
    fn point(&self, pixel: Vec2) -> Pos2 {
        (pixel / self.projection.scale).to_array().into()
    }

    fn project(&self, point: Vec3) -> Option<Pos2> {
        self.projection.to_pixels(point).map(|pixel| self.point(pixel))
    }

    fn line(&self, from: Vec3, to: Vec3, colour: Color32) {
        // An end behind the eye is pulled along the line to just in front of it.
        let ahead = |point: Vec3| {
            (point - self.projection.lens.position).dot(self.projection.lens.forward()) - from.distance(to) / 1000.0
        };
        let cut = |end: Vec3, other: Vec3| {
            if ahead(end) < 0.0 { end.lerp(other, ahead(end) / (ahead(end) - ahead(other))) } else { end }
        };
        if let Some(ends) =
            self.project(cut(from, to)).zip(self.project(cut(to, from))).filter(|_| ahead(from).max(ahead(to)) > 0.0)
        {
            self.painter.line_segment(ends.into(), (1.5, colour));
        }
    }

    fn dot(&self, point: Vec3, colour: Color32) {
        if let Some(centre) = self.project(point) {
            self.painter.circle(centre, 5.0, colour, (1.5, Color32::BLACK));
        }
    }

    fn label(&self, point: Vec3, text: &str, colour: Color32) {
        if let Some(at) = self.project(point) {
            self.tag(at, Align2::CENTER_CENTER, text, colour);
        }
    }

    fn tag(&self, at: Pos2, anchor: Align2, text: &str, colour: Color32) {
        let galley = self.painter.layout_no_wrap(text.to_owned(), FontId::proportional(13.0), colour);
        let area = anchor.anchor_size(at, galley.size());
        self.painter.rect_filled(area.expand(3.0), 3.0, Color32::from_black_alpha(200));
        self.painter.galley(area.min, galley, colour);
    }

    fn lights(&self) {
        let snapshot = self.document.snapshot();
        let (scene, towards_sun) = (snapshot.bounds.or_unit(), snapshot.scene().sun.direction.normalize());
        self.line(scene.centre(), scene.centre() + towards_sun * scene.radius() * 0.6, WARNING);
        self.label(scene.centre() + towards_sun * scene.radius() * 0.6, "sun", WARNING);
        for placed in snapshot.lights(self.document.picture.time(), self.document.clip.as_deref()) {
            let [red, green, blue] =
                (linear_to_srgb(placed.light.colour / placed.light.colour.max_element().max(1e-9)) * 255.0).to_array();
            let (colour, reach) = (Color32::from_rgb(red as u8, green as u8, blue as u8), scene.radius() / 5.0);
            let spread = if let Beam::Spot { outer, .. } = placed.light.beam { outer } else { 0.0 };
            let (u, v) = placed.direction.any_orthonormal_pair();
            for side in [u, v, -u, -v].into_iter().filter(|_| placed.light.beam != Beam::Point) {
                self.line(
                    placed.position,
                    placed.position + (placed.direction * spread.cos() + side * spread.sin()) * reach,
                    colour,
                );
            }
            self.dot(placed.position, colour);
        }
    }

    fn gizmo(&self, handles: &[Handle], cursor: Option<Pos2>) {
        let scale = self.projection.scale;
        let hovered = cursor.and_then(|cursor| gizmo::nearest(handles, Vec2::new(cursor.x, cursor.y) * scale, scale));
        let active = self.document.handle_drag.as_ref().map(|drag| &drag.handle).or(hovered).map(|handle| handle.axis);
        for handle in handles {
            let colour = if active == Some(handle.axis) {
                Color32::YELLOW
            } else {
                AXES.get(handle.axis).copied().unwrap_or(Color32::WHITE)
            };
            let points: Vec<Pos2> = handle.points.iter().map(|&pixel| self.point(pixel)).collect();
            let (tip, along) = (points[1], (points[1] - points[0]).normalized());
            self.painter.line(points, Stroke::new(3.0, colour));
            match handle.mode {
                GizmoMode::Move => {
                    let head = vec![
                        tip + along * 10.0,
                        tip - along * 4.0 - along.rot90() * 6.0,
                        tip - along * 4.0 + along.rot90() * 6.0,
                    ];
                    self.painter.add(egui::Shape::convex_polygon(head, colour, Stroke::NONE));
                }
                GizmoMode::Scale => {
                    let side = if handle.axis == ALL_AXES { 13.0 } else { 10.0 };
                    self.painter.rect_filled(egui::Rect::from_center_size(tip, egui::Vec2::splat(side)), 1.0, colour);
                }
                GizmoMode::Rotate => {}
            }
        }
    }

    fn wipe(&self, holds_before: bool, window: egui::Rect) {
        let has_before = self.document.live.before.is_some();
        let y = window.bottom() - 70.0;
        if holds_before && has_before {
            self.tag(Pos2::new(window.center().x, y), Align2::CENTER_CENTER, "before the last save", Color32::WHITE);
        } else if let Some(share) = self.document.wipe {
            let middle = Pos2::new(share * window.width(), y);
            self.painter.vline(middle.x, window.y_range(), (2.0, Color32::WHITE));
            self.painter.circle(middle, 7.0, Color32::WHITE, (1.0, Color32::BLACK));
            let before = if has_before { "before" } else { "save a file to compare" };
            self.tag(middle - egui::vec2(16.0, 0.0), Align2::RIGHT_CENTER, before, Color32::WHITE);
            self.tag(middle + egui::vec2(16.0, 0.0), Align2::LEFT_CENTER, "after", Color32::WHITE);
        }
    }
}
