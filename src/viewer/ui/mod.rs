//! The panels, drawn by egui over the scene. Each floats, so the scene always has the whole window.

mod details;
mod fields;
mod forward;
mod help;
mod inspector;
mod markers;
mod messages;
mod outliner;
mod probe;
mod settings;
mod statistics;
mod timeline;
mod toolbar;

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Align2, Color32, Context, Order, Vec2, ViewportId};

use super::app::App;
use super::window::Window;
use crate::format::scene::literal;
use crate::gpu::Gpu;

const ACCENT: Color32 = Color32::from_rgb(255, 176, 64);
const ERROR: Color32 = Color32::from_rgb(255, 120, 110);
const WARNING: Color32 = Color32::from_rgb(240, 205, 100);
const AXES: [Color32; 3] =
    [Color32::from_rgb(240, 80, 80), Color32::from_rgb(110, 215, 80), Color32::from_rgb(80, 140, 255)];
const MARGIN: f32 = 8.0;
/// Where panels start, below the toolbar.
const TOP: f32 = 46.0;

pub struct Ui {
    context: Context,
    painter: egui_glow::Painter,
    events: Vec<egui::Event>,
    unpainted: egui::FullOutput,
    pointer: egui::Pos2,
    /// The left button went down on a panel, and is down still.
    is_pressed: bool,
    started: Instant,
    repaint_at: Option<Instant>,
    outliner: outliner::Outliner,
    details: Option<details::Details>,
    view_name: String,
    probed: Option<probe::Probed>,
}

impl Ui {
    pub fn new(gpu: &Gpu, window: &mut Window) -> Result<Self, String> {
        let painter = egui_glow::Painter::new(Arc::new(gpu.glow(|name| window.function(name))), "", None, false);
        let context = Context::default();
        context.set_theme(egui::Theme::Dark);
        context.options_mut(|options| options.zoom_with_keyboard = false);
        context.all_styles_mut(|style| {
            // Nothing fades or blinks, so nothing needs drawing while the user is away.
            (style.animation_time, style.visuals.text_cursor.blink) = (0.0, false);
            (style.visuals.window_shadow, style.visuals.popup_shadow) = (egui::Shadow::NONE, egui::Shadow::NONE);
            style.visuals.window_fill = Color32::from_rgba_unmultiplied(22, 24, 28, 250);
            style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(200);
            style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(215);
            style.interaction.selectable_labels = false;
            // A bar that is always there shows that a panel goes on.
            style.spacing.scroll = egui::style::ScrollStyle::solid();
        });
        Ok(Self {
            context,
            painter: painter.map_err(|error| format!("the panels cannot be drawn ({error}); try --no-ui."))?,
            events: Vec::new(),
            unpainted: Default::default(),
            pointer: egui::Pos2::ZERO,
            is_pressed: false,
            started: Instant::now(),
            repaint_at: None,
            outliner: Default::default(),
            details: None,
            view_name: String::new(),
            probed: None,
        })
    }

    pub fn is_typing(&self) -> bool {
        self.context.egui_wants_keyboard_input()
    }

    pub fn has_popup(&self) -> bool {
        egui::Popup::is_any_open(&self.context)
    }

    /// Whether a panel lies at this point.
    pub fn covers(&self, point: glam::Vec2) -> bool {
        self.context
            .layer_id_at(egui::pos2(point.x, point.y))
            .is_some_and(|layer| matches!(layer.order, Order::Middle | Order::Foreground))
    }

    pub fn repaint_at(&self) -> Option<Instant> {
        self.repaint_at
    }

    /// For frames in which the panels are hidden.
    pub fn rest(&mut self) {
        self.repaint_at = None;
    }

    pub fn run(&mut self, app: &mut App, window: &mut Window, is_dragging: bool) -> egui::FullOutput {
        self.take_in_events(app);
        let mut output = std::mem::take(&mut self.unpainted);
        if !is_dragging && !self.is_typing() && !self.context.input(|input| input.pointer.any_down()) {
            app.commit();
        }
        for command in output.platform_output.commands.drain(..) {
            if let egui::OutputCommand::CopyText(text) = command {
                window.set_clipboard(&text);
            }
        }
        let delay = output.viewport_output.get(&ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.repaint_at = delay.filter(|delay| *delay < Duration::from_secs(3600)).map(|delay| Instant::now() + delay);
        output
    }

    fn take_in_events(&mut self, app: &mut App) {
        // A pass sees only how the pointer ends up, so a tap, or a click between slow frames, would miss its widget.
        let events = std::mem::take(&mut self.events);
        let mut batches = events.split_inclusive(|event| matches!(event, egui::Event::PointerButton { .. }));
        self.pass(app, batches.next().unwrap_or_default());
        batches.for_each(|events| self.pass(app, events));
    }

    fn pass(&mut self, app: &mut App, events: &[egui::Event]) {
        let mut input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(
                egui::Pos2::ZERO,
                Vec2::from(app.extent().to_array()) / app.scale,
            )),
            max_texture_side: Some(app.renderer.gpu.largest_side),
            time: Some(self.started.elapsed().as_secs_f64()),
            events: events.to_vec(),
            ..Default::default()
        };
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point = Some(app.scale);
        let output = self.context.clone().run_ui(input, |ui| self.panels(ui.ctx(), app));
        self.unpainted.append(output);
    }

    fn panels(&mut self, context: &Context, app: &mut App) {
        markers::show(context, app);
        toolbar::show(context, app);
        if app.inspection.shows_scene_panel {
            side_panel(context, "scene", Align2::LEFT_TOP, |ui| {
                self.outliner.show(ui, app);
                settings::show(ui, app, &mut self.view_name);
            });
        }
        let (selected, shows_statistics) = (app.inspection.selected_index, app.inspection.shows_statistics);
        self.details.take_if(|_| selected.is_none());
        if selected.is_some() || shows_statistics {
            side_panel(context, "selection", Align2::RIGHT_TOP, |ui| {
                if shows_statistics {
                    statistics::show(ui, app);
                }
                if let Some(index) = selected {
                    // What was typed for one placement must never reach another's field.
                    let id = app.stage().snapshot.layout.placements[index].id;
                    ui.push_id(id, |ui| inspector::show(ui, app, index, &mut self.details));
                }
            });
        }
        timeline::show(context, app);
        messages::show(context, app);
        probe::show(context, app, &mut self.probed);
        help::show(context, app);
    }

    pub fn paint(&mut self, mut output: egui::FullOutput, app: &App) {
        let primitives = self.context.tessellate(output.shapes, output.pixels_per_point);
        app.renderer.gpu.make_way();
        self.painter.paint_and_update_textures(
            app.size.map(|side| side as u32),
            output.pixels_per_point,
            &primitives,
            &mut output.textures_delta,
        );
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        self.unpainted.textures_delta.clear();
        self.painter.destroy();
    }
}

/// A box pinned to a corner or edge of the window, `inset` points from its top or bottom.
fn floating(context: &Context, name: &str, anchor: Align2, inset: f32, contents: impl FnOnce(&mut egui::Ui)) {
    let offset = -anchor.to_sign() * Vec2::new(MARGIN, inset);
    let id = egui::Id::unique(name);
    let placed_for = context.memory(|memory| memory.area_rect(id)).map(|rect| rect.size());
    let area = egui::Area::new(id).anchor(anchor, offset).order(Order::Middle).fade_in(false);
    let shown = area.show(context, |ui| egui::Frame::window(ui.style()).show(ui, contents));
    // egui places a box by the size that it had before.
    if placed_for.is_some_and(|size| (size - shown.response.rect.size()).length() > 0.5) {
        context.request_repaint();
    }
}

fn side_panel(context: &Context, name: &str, anchor: Align2, contents: impl FnOnce(&mut egui::Ui)) {
    let room = context.content_rect().size();
    floating(context, name, anchor, TOP, |ui| {
        let height = (room.y - TOP - 66.0).max(60.0);
        ui.set_width((room.x * 0.33).clamp(232.0, 272.0));
        ui.set_max_height(height);
        egui::ScrollArea::vertical().max_height(height).auto_shrink([false, true]).show(ui, contents);
    });
}

/// Rounded to about four figures, but no more roughly than to `coarsest`.
fn four_figures(value: f32, coarsest: f32) -> f32 {
    literal::rounded(value, (value.abs() / 1000.0).clamp(1e-6, coarsest))
}

fn figure(value: f32) -> String {
    literal::numbers(&[four_figures(value, 1.0)])
}

fn figures(values: &[f32], separator: &str) -> String {
    values.iter().map(|&value| figure(value)).collect::<Vec<_>>().join(separator)
}
