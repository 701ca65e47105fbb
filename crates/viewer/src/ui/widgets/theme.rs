//! The one look of all panels: neutral greys, so that the scene's colours can be judged, and one accent.

use egui::{Color32, CornerRadius, FontId, Stroke, Style, TextStyle, vec2};

/// The same as the selection's outline.
pub const ACCENT: Color32 = Color32::from_rgb(255, 176, 64);
pub const ERROR: Color32 = Color32::from_rgb(255, 120, 110);
pub const WARNING: Color32 = Color32::from_rgb(240, 205, 100);
pub const AXES: [Color32; 3] =
    [Color32::from_rgb(240, 90, 90), Color32::from_rgb(120, 210, 80), Color32::from_rgb(90, 150, 255)];
pub const AXIS_NAMES: [&str; 3] = ["X", "Y", "Z"];

pub const BAR: Color32 = Color32::from_rgb(27, 28, 31);
pub const PANEL: Color32 = Color32::from_rgb(39, 40, 44);
pub const LINE: Color32 = Color32::from_rgb(14, 14, 16);
pub const HOVERED: Color32 = Color32::from_rgb(54, 56, 61);
pub const SELECTED: Color32 = Color32::from_rgb(104, 72, 30);
pub const TEXT: Color32 = Color32::from_gray(228);
pub const FAINT: Color32 = Color32::from_gray(165);

/// In points.
pub const ROW_HEIGHT: f32 = 20.0;
pub const PADDING: f32 = 6.0;

pub fn apply(style: &mut Style) {
    // Nothing fades or blinks, so nothing needs drawing while the user is away.
    (style.animation_time, style.visuals.text_cursor.blink) = (0.0, false);
    style.scroll_animation = egui::style::ScrollAnimation::none();
    style.interaction.selectable_labels = false;
    // Or a press beside a dock would resize it and also drag the view.
    style.interaction.interact_radius = 0.0;
    for (text_style, size) in
        [(TextStyle::Body, 13.0), (TextStyle::Button, 13.0), (TextStyle::Small, 11.0), (TextStyle::Heading, 15.0)]
    {
        style.text_styles.insert(text_style, FontId::proportional(size));
    }

    let spacing = &mut style.spacing;
    (spacing.item_spacing, spacing.button_padding) = (vec2(5.0, 4.0), vec2(6.0, 2.0));
    (spacing.interact_size.y, spacing.indent) = (ROW_HEIGHT, 16.0);
    // A bar that is always there shows that a panel goes on.
    spacing.scroll =
        egui::style::ScrollStyle { bar_width: 5.0, bar_inner_margin: 3.0, ..egui::style::ScrollStyle::solid() };

    let visuals = &mut style.visuals;
    (visuals.window_shadow, visuals.popup_shadow) = (egui::Shadow::NONE, egui::Shadow::NONE);
    (visuals.window_fill, visuals.window_stroke, visuals.panel_fill) = (BAR, Stroke::new(1.0, HOVERED), PANEL);
    (visuals.window_corner_radius, visuals.menu_corner_radius) = (CornerRadius::same(5), CornerRadius::same(5));
    (visuals.extreme_bg_color, visuals.weak_text_color) = (LINE, Some(FAINT));
    (visuals.selection.bg_fill, visuals.selection.stroke) =
        (SELECTED, Stroke::new(1.0, Color32::from_rgb(255, 214, 150)));
    (visuals.text_cursor.stroke.color, visuals.slider_trailing_fill) = (ACCENT, true);
    visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.45 };

    let widgets = &mut visuals.widgets;
    (widgets.noninteractive.fg_stroke.color, widgets.noninteractive.bg_stroke.color) = (TEXT, HOVERED);
    let states =
        [(&mut widgets.inactive, 62), (&mut widgets.open, 76), (&mut widgets.hovered, 80), (&mut widgets.active, 96)];
    for (state, grey) in states {
        state.bg_fill = Color32::from_rgb(grey - 2, grey, grey + 5);
        (state.weak_bg_fill, state.bg_stroke, state.fg_stroke) = (state.bg_fill, Stroke::NONE, Stroke::new(1.0, TEXT));
        (state.corner_radius, state.expansion) = (CornerRadius::same(3), 0.0);
    }
}
