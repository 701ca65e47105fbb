//! The controls, on F1.

use egui::{Align2, Context, RichText};

use super::{ACCENT, floating};
use crate::viewer::keymap::Keymap;

const COLUMNS: [[(&str, &str); 14]; 2] = [
    [
        ("W A S D, E Q", "move; up, down"),
        ("Shift", "faster"),
        ("right drag, C", "look; keep looking"),
        ("arrows, I J K L", "look"),
        ("U O", "roll, in Free"),
        ("V", "Fly, Walk or Free"),
        ("wheel", "zoom"),
        ("right + wheel", "speed"),
        ("left drag", "orbit"),
        ("middle drag", "pan"),
        ("click", "select"),
        ("F, Home", "frame; scene's camera"),
        ("F5", "restart time and feedback"),
        ("Esc", "cancel, or quit"),
    ],
    [
        ("P", "pause time"),
        ("R", "reread everything"),
        ("hold B, N", "before last save; split"),
        ("Ctrl+B", "pin that \"before\""),
        ("X", "probe pixels"),
        ("G", "ground grid"),
        ("T", "edit"),
        ("1 2 3, Ctrl", "move, rotate, scale; snap"),
        ("Ctrl+Z, Ctrl+Y", "undo, redo"),
        ("Ctrl+D, Delete", "duplicate, delete"),
        ("F2, F3, F4", "scene, statistics, frame"),
        ("H", "hide panels"),
        ("M, F11", "fullscreen"),
        ("F12", "screenshot"),
    ],
];

pub fn show(context: &Context, keymap: &Keymap) {
    floating(context, "help", Align2::CENTER_CENTER, 0.0, |ui| {
        context.move_to_top(ui.layer_id());
        egui::Grid::new("keys").min_row_height(15.0).spacing([14.0, 3.0]).show(ui, |ui| {
            for (left, right) in COLUMNS[0].iter().zip(&COLUMNS[1]) {
                for (keys, meaning) in [left, right] {
                    ui.label(RichText::new(keymap.relabel(keys)).color(ACCENT));
                    ui.label(*meaning);
                }
                ui.end_row();
            }
        });
        ui.weak("Save any file of the scene to see it change. Drop a file here to open it.");
    });
}
