//! Finds the panels' widgets by their labels.

use crate::*;

#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
pub struct Widget {
    pub label: String,
    pub control: bool,
    /// Left, top, right and bottom.
    pub rect: [f32; 4],
}

impl Widget {
    /// Half way up, and this share of the way across.
    pub fn along(&self, share: f32) -> [usize; 2] {
        let [left, top, right, bottom] = self.rect;
        [left + (right - left) * share, (top + bottom) / 2.0].map(|coordinate| coordinate as usize)
    }

    pub fn middle(&self) -> [usize; 2] {
        self.along(0.5)
    }
}

impl Viewer {
    /// From top to bottom.
    pub fn widgets(&mut self) -> Vec<Widget> {
        serde_json::from_value(self.ask(json!({"command": "widgets"}))["widgets"].take()).unwrap()
    }

    /// Waits until `choose` finds the same widget twice running, since a new panel takes a moment to find its place.
    #[track_caller]
    pub fn find(&mut self, choose: impl Fn(&[Widget]) -> Option<&Widget>) -> Widget {
        let (mut found, all) = (None, std::cell::RefCell::new(Vec::new()));
        let has_settled = || {
            all.replace(self.widgets());
            let before = std::mem::replace(&mut found, choose(&all.borrow()).cloned());
            found.as_ref().zip(before).is_some_and(|(now, before)| now.rect == before.rect)
        };
        wait_until(has_settled, || format!("it is not among {:#?}", all.borrow()));
        found.unwrap()
    }

    /// The topmost with this label.
    #[track_caller]
    pub fn widget(&mut self, label: &str) -> Widget {
        self.find(|all| all.iter().find(|widget| widget.label == label))
    }

    /// A control with no label of its own: the next on a label's right is 1, and the next on its left -1.
    #[track_caller]
    pub fn beside(&mut self, label: &str, steps: isize) -> Widget {
        self.find(|all| {
            let named = all.iter().find(|widget| widget.label == label)?;
            let is_in_row = |widget: &&Widget| widget.middle()[1].abs_diff(named.middle()[1]) < 6;
            let is_listed =
                |widget: &&Widget| *widget == named || (widget.control && !widget.label.starts_with("Reset"));
            let mut row: Vec<_> = all.iter().filter(is_in_row).filter(is_listed).collect();
            row.sort_by_key(|widget| widget.middle()[0]);
            row.get(row.iter().position(|widget| *widget == named)?.checked_add_signed(steps)?).copied()
        })
    }

    /// Left, top, right and bottom, once all the input so far has been laid out.
    pub fn viewport(&mut self) -> [usize; 4] {
        self.catch_up();
        self.widgets();
        serde_json::from_value(self.stats()["viewport"].take()).unwrap()
    }

    /// Where what a picture of the whole window has at a pixel is now, between the panels.
    pub fn now_at(&mut self, pixel: [usize; 2]) -> [usize; 2] {
        let (viewport, size) = (self.viewport().map(|side| side as f32), self.screen.size.map(|side| side as f32));
        let scale = (viewport[3] - viewport[1]) / size[1];
        [0, 1].map(|axis| {
            ((viewport[axis] + viewport[axis + 2]) / 2.0 + (pixel[axis] as f32 - size[axis] / 2.0) * scale).round()
                as usize
        })
    }

    /// The same as `wait_for_pixel`, at `now_at`.
    #[track_caller]
    pub fn wait_to_see(&mut self, pixel: [usize; 2], colour: Rgb) {
        let at = self.now_at(pixel);
        self.wait_for_pixel(at, colour);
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
        let at = self.widget(label).middle();
        self.click_at(at);
    }

    #[track_caller]
    pub fn click_beside(&mut self, label: &str, steps: isize) {
        let at = self.beside(label, steps).middle();
        self.click_at(at);
    }
}
