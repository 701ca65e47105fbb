//! Draws lines, dots and labels at points of the world, over the picture.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect};
use glam::{Vec2, Vec3};

use crate::ui::widgets::theme::FONT_SIZE;
use crate::view::Projection;

/// The space between a tag's text and the edge of its background.
const TAG_PADDING: f32 = 3.0;

pub struct Sketch {
    /// A painter that is clipped to the picture.
    pub painter: Painter,
    pub projection: Projection,
}

impl Sketch {
    pub fn area(&self) -> Rect {
        self.painter.clip_rect()
    }

    /// Converts a pixel of the picture to a point of the window.
    pub fn point(&self, pixel: Vec2) -> Pos2 {
        self.area().min + egui::Vec2::from((pixel / self.projection.scale).to_array())
    }

    /// Converts a position in the world to a point of the window. Returns `None` if it is behind the eye.
    pub fn project(&self, point: Vec3) -> Option<Pos2> {
        self.projection.to_pixels(point).map(|pixel| self.point(pixel))
    }

    pub fn line(&self, from: Vec3, to: Vec3, colour: Color32) {
        // The line is clipped to a plane just in front of the eye, since an end behind that cannot be projected.
        let lens = &self.projection.lens;
        let plane_distance = from.distance(to) / 1000.0;
        let depth = |point: Vec3| (point - lens.position).dot(lens.forward()) - plane_distance;
        let clipped = |end: Vec3, other: Vec3| {
            if depth(end) < 0.0 { end.lerp(other, depth(end) / (depth(end) - depth(other))) } else { end }
        };
        if depth(from).max(depth(to)) > 0.0
            && let Some(start) = self.project(clipped(from, to))
            && let Some(end) = self.project(clipped(to, from))
        {
            self.painter.line_segment([start, end], (1.5, colour));
        }
    }

    /// Draws a closed line through `rim`, and a spoke to `apex` from one in every `points_per_spoke` of its points.
    pub fn cone(&self, apex: Vec3, rim: &[Vec3], points_per_spoke: usize, colour: Color32) {
        for (index, &point) in rim.iter().enumerate() {
            self.line(point, rim[(index + 1) % rim.len()], colour);
            if index % points_per_spoke == 0 {
                self.line(apex, point, colour);
            }
        }
    }

    pub fn dot(&self, point: Vec3, radius: f32, colour: Color32) {
        if let Some(centre) = self.project(point) {
            self.painter.circle(centre, radius, colour, (1.0, Color32::BLACK));
        }
    }

    /// Draws a tag at a position in the world.
    pub fn label(&self, position: Vec3, text: &str, colour: Color32) {
        if let Some(point) = self.project(position) {
            self.tag(point, Align2::CENTER_CENTER, text, colour);
        }
    }

    /// Draws text on a dark background, at a point of the window.
    pub fn tag(&self, point: Pos2, anchor: Align2, text: &str, colour: Color32) {
        self.tag_if_free(point, anchor, text, colour, &[]);
    }

    /// Draws a tag unless it would overlap one of the `taken` areas. Returns its area if it was drawn.
    pub fn tag_if_free(
        &self,
        point: Pos2,
        anchor: Align2,
        text: &str,
        colour: Color32,
        taken: &[Rect],
    ) -> Option<Rect> {
        let galley = self.painter.layout_no_wrap(text.to_owned(), FontId::proportional(FONT_SIZE), colour);
        let text_area = anchor.anchor_size(point, galley.size());
        let area = text_area.expand(TAG_PADDING);
        if taken.iter().any(|other| other.intersects(area)) {
            return None;
        }
        self.painter.rect_filled(area, 3.0, Color32::from_black_alpha(200));
        self.painter.galley(text_area.min, galley, colour);
        Some(area)
    }
}
