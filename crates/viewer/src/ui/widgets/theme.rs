//! The one look of all panels: neutral greys, so that the scene's colours can be judged, and one accent.

use egui::{Color32, CornerRadius, FontId, Stroke, Style, TextStyle, Visuals, vec2};

/// The accent is the orange of the selection's outline.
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

pub const FONT_SIZE: f32 = 13.0;
pub const SMALL_FONT_SIZE: f32 = 11.0;
pub const ROW_HEIGHT: f32 = 20.0;
pub const PADDING: f32 = 6.0;

pub fn apply(style: &mut Style) {
    // Nothing fades or blinks, so nothing needs drawing while the user is away.
    style.animation_time = 0.0;
    style.visuals.text_cursor.blink = false;
    style.scroll_animation = egui::style::ScrollAnimation::none();
    style.interaction.selectable_labels = false;
    // Otherwise a press beside a dock would resize it and also drag the view.
    style.interaction.interact_radius = 0.0;
    for (text_style, size) in [
        (TextStyle::Body, FONT_SIZE),
        (TextStyle::Button, FONT_SIZE),
        (TextStyle::Small, SMALL_FONT_SIZE),
        (TextStyle::Heading, 15.0),
    ] {
        style.text_styles.insert(text_style, FontId::proportional(size));
    }

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(5.0, 4.0);
    spacing.button_padding = vec2(6.0, 2.0);
    spacing.interact_size.y = ROW_HEIGHT;
    spacing.indent = 16.0;
    // A scroll bar that never hides shows that a panel has more below.
    spacing.scroll =
        egui::style::ScrollStyle { bar_width: 5.0, bar_inner_margin: 3.0, ..egui::style::ScrollStyle::solid() };

    apply_visuals(&mut style.visuals);
}

fn apply_visuals(visuals: &mut Visuals) {
    visuals.window_shadow = egui::Shadow::NONE;
    visuals.popup_shadow = egui::Shadow::NONE;
    visuals.window_fill = BAR;
    visuals.window_stroke = Stroke::new(1.0, HOVERED);
    visuals.panel_fill = PANEL;
    visuals.window_corner_radius = CornerRadius::same(5);
    visuals.menu_corner_radius = CornerRadius::same(5);
    visuals.extreme_bg_color = LINE;
    visuals.weak_text_color = Some(FAINT);
    visuals.selection.bg_fill = SELECTED;
    visuals.selection.stroke = Stroke::new(1.0, Color32::from_rgb(255, 214, 150));
    visuals.text_cursor.stroke.color = ACCENT;
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.45 };

    let widgets = &mut visuals.widgets;
    widgets.noninteractive.fg_stroke.color = TEXT;
    widgets.noninteractive.bg_stroke.color = HOVERED;
    let states =
        [(&mut widgets.inactive, 62), (&mut widgets.open, 76), (&mut widgets.hovered, 80), (&mut widgets.active, 96)];
    for (state, grey) in states {
        state.bg_fill = Color32::from_rgb(grey - 2, grey, grey + 5);
        state.weak_bg_fill = state.bg_fill;
        state.bg_stroke = Stroke::NONE;
        state.fg_stroke = Stroke::new(1.0, TEXT);
        state.corner_radius = CornerRadius::same(3);
        state.expansion = 0.0;
    }
}
