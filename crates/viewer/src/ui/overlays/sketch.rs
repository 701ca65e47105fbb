//! Drawing lines, dots and labels at points of the world, over the picture.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect};
use glam::{Vec2, Vec3};

use crate::view::Projection;

pub struct Sketch {
    /// Clipped to the picture.
    pub painter: Painter,
    pub projection: Projection,
}

impl Sketch {
    pub fn area(&self) -> Rect {
        self.painter.clip_rect()
    }

    pub fn point(&self, pixel: Vec2) -> Pos2 {
        self.area().min + egui::Vec2::from((pixel / self.projection.scale).to_array())
    }

    pub fn project(&self, point: Vec3) -> Option<Pos2> {
        self.projection.to_pixels(point).map(|pixel| self.point(pixel))
    }

    pub fn line(&self, from: Vec3, to: Vec3, colour: Color32) {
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

    /// A closed line through the points, and one from every so many of them to `apex`.
    pub fn cone(&self, apex: Vec3, rim: &[Vec3], every: usize, colour: Color32) {
        for (index, &point) in rim.iter().enumerate() {
            self.line(point, rim[(index + 1) % rim.len()], colour);
            if index % every == 0 {
                self.line(apex, point, colour);
            }
        }
    }

    pub fn dot(&self, point: Vec3, radius: f32, colour: Color32) {
        if let Some(centre) = self.project(point) {
            self.painter.circle(centre, radius, colour, (1.0, Color32::BLACK));
        }
    }

    pub fn label(&self, point: Vec3, text: &str, colour: Color32) {
        if let Some(at) = self.project(point) {
            self.tag(at, Align2::CENTER_CENTER, text, colour);
        }
    }

    pub fn tag(&self, at: Pos2, anchor: Align2, text: &str, colour: Color32) {
        self.tag_unless(at, anchor, text, colour, |_| false);
    }

    /// Returns the area that it takes, unless that `is_taken` and it is left out.
    pub fn tag_unless(
        &self,
        at: Pos2,
        anchor: Align2,
        text: &str,
        colour: Color32,
        is_taken: impl FnOnce(Rect) -> bool,
    ) -> Option<Rect> {
        let galley = self.painter.layout_no_wrap(text.to_owned(), FontId::proportional(13.0), colour);
        let area = Some(anchor.anchor_size(at, galley.size()).expand(3.0)).filter(|area| !is_taken(*area))?;
        self.painter.rect_filled(area, 3.0, Color32::from_black_alpha(200));
        self.painter.galley(area.shrink(3.0).min, galley, colour);
        Some(area)
    }
}
