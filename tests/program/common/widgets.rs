//! Finds the panels' widgets by their labels, and works them with the real mouse.

use std::cell::RefCell;

use serde_json::json;

use crate::support::{Rgb, Viewer, wait_until};

/// Two widgets are in one row if the heights of their middles differ by less than this many pixels.
const ROW_TOLERANCE: usize = 6;

#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
pub struct Widget {
    pub label: String,
    /// The widget takes input, and is not only text.
    pub control: bool,
    /// The left, top, right and bottom edges, in pixels.
    pub rect: [f32; 4],
}

impl Widget {
    /// Returns the pixel that is half way up the widget, and this share of the way across it.
    pub fn along(&self, share: f32) -> [usize; 2] {
        let [left, top, right, bottom] = self.rect;
        [left + (right - left) * share, (top + bottom) / 2.0].map(|coordinate| coordinate as usize)
    }

    pub fn middle(&self) -> [usize; 2] {
        self.along(0.5)
    }
}

impl Viewer {
    /// Returns all widgets, from top to bottom.
    pub fn widgets(&mut self) -> Vec<Widget> {
        serde_json::from_value(self.ask(json!({"command": "widgets"}))["widgets"].take()).unwrap()
    }

    /// Waits until `choose` finds the same widget twice in a row, since a new panel takes a moment to find its place.
    #[track_caller]
    pub fn find(&mut self, choose: impl Fn(&[Widget]) -> Option<&Widget>) -> Widget {
        let widgets = RefCell::new(Vec::new());
        let mut chosen: Option<Widget> = None;
        let has_settled = || {
            widgets.replace(self.widgets());
            let previous = std::mem::replace(&mut chosen, choose(&widgets.borrow()).cloned());
            matches!((&chosen, previous), (Some(now), Some(previous)) if now.rect == previous.rect)
        };
        wait_until(has_settled, || format!("the widget is not among {:#?}", widgets.borrow()));
        chosen.unwrap()
    }

    /// Waits for the topmost widget with this label.
    #[track_caller]
    pub fn widget(&mut self, label: &str) -> Widget {
        self.find(|widgets| widgets.iter().find(|widget| widget.label == label))
    }

    /// Waits for a control that has no label of its own. `steps` is 1 for the next on a label's right, and -1 on its left.
    #[track_caller]
    pub fn beside(&mut self, label: &str, steps: isize) -> Widget {
        self.find(|widgets| {
            let named = widgets.iter().find(|widget| widget.label == label)?;
            let is_in_row = |widget: &&Widget| widget.middle()[1].abs_diff(named.middle()[1]) < ROW_TOLERANCE;
            let is_listed =
                |widget: &&Widget| *widget == named || (widget.control && !widget.label.starts_with("Reset"));
            let mut row: Vec<_> = widgets.iter().filter(is_in_row).filter(is_listed).collect();
            row.sort_by_key(|widget| widget.middle()[0]);
            row.get(row.iter().position(|widget| *widget == named)?.checked_add_signed(steps)?).copied()
        })
    }

    /// Returns the left, top, right and bottom of the picture, once all input so far has been laid out.
    pub fn viewport(&mut self) -> [usize; 4] {
        self.catch_up();
        self.widgets();
        serde_json::from_value(self.stats()["viewport"].take()).unwrap()
    }

    /// Converts a pixel of a picture that fills the window to where the same thing is now, between the open panels.
    pub fn in_viewport(&mut self, pixel: [usize; 2]) -> [usize; 2] {
        let viewport = self.viewport().map(|side| side as f32);
        let size = self.screen.size.map(|side| side as f32);
        let scale = (viewport[3] - viewport[1]) / size[1];
        [0, 1].map(|axis| {
            let viewport_middle = (viewport[axis] + viewport[axis + 2]) / 2.0;
            let from_middle = pixel[axis] as f32 - size[axis] / 2.0;
            (viewport_middle + from_middle * scale).round() as usize
        })
    }

    /// Waits for a colour at the pixel that [`Self::in_viewport`] gives.
    #[track_caller]
    pub fn wait_to_see(&mut self, pixel: [usize; 2], colour: Rgb) {
        let target = self.in_viewport(pixel);
        self.wait_for_pixel(target, colour);
    }

    /// Presses the left button, and moves through some pixels.
    pub fn hold_and_move(&mut self, from: [usize; 2], through: &[[usize; 2]]) {
        self.move_to(from);
        self.input("mousedown 1");
        for &pixel in through {
            self.viewport();
            self.move_to(pixel);
        }
        self.viewport();
    }

    pub fn drag(&mut self, from: [usize; 2], to: [usize; 2]) {
        self.hold_and_move(from, &[[0, 1].map(|axis| from[axis].midpoint(to[axis])), to]);
        self.input("mouseup 1");
    }

    pub fn move_to(&self, [x, y]: [usize; 2]) {
        self.input(&format!("mousemove {x} {y}"));
    }

    pub fn click_at(&self, [x, y]: [usize; 2]) {
        self.input(&format!("mousemove {x} {y} click 1"));
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) {
        let target = self.widget(label).middle();
        self.click_at(target);
    }

    #[track_caller]
    pub fn click_beside(&mut self, label: &str, steps: isize) {
        let target = self.beside(label, steps).middle();
        self.click_at(target);
    }
}
