//! The bars and panels, drawn by egui around the picture.
//!
//! A panel is given what it shows, and adds to a list of actions. It changes nothing itself.

mod bars;
mod docking;
mod input;
mod overlays;
mod painter;
mod panels;
mod screen;
mod widget_list;
mod widgets;

use std::time::{Duration, Instant};

use docking::Areas;
use egui::{Align2, Color32, Context, Order, Pos2, Rect, Vec2, ViewportId};
pub use painter::Painter;
use screen::Screen;

use crate::app::App;
use crate::app::workspace::Switch;
use hotset_format::scene::literal;

const WHOLE_IMAGE: Rect = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));

pub struct Panels {
    context: Context,
    events: Vec<egui::Event>,
    unpainted: egui::FullOutput,
    pointer: egui::Pos2,
    /// The left button went down on a panel, and is down still.
    is_pressed: bool,
    repaint_at: Option<Instant>,
    screen: Screen,
    /// Where the scene takes the mouse.
    picture: Rect,
    /// What the last frame's layout and triangles took.
    pub cpu_time: Duration,
}

/// For the painter.
pub struct Output {
    primitives: Vec<egui::ClippedPrimitive>,
    textures: egui::TexturesDelta,
    pixels_per_point: f32,
    /// For the clipboard.
    pub copied: Option<String>,
}

impl Drop for Output {
    fn drop(&mut self) {
        // egui insists that changes to its textures are not dropped by accident.
        self.textures.clear();
    }
}

impl Panels {
    pub fn new() -> Self {
        let context = Context::default();
        context.set_theme(egui::Theme::Dark);
        context.options_mut(|options| options.zoom_with_keyboard = false);
        context.all_styles_mut(widgets::theme::apply);
        Self {
            context,
            events: Vec::new(),
            unpainted: Default::default(),
            pointer: egui::Pos2::ZERO,
            is_pressed: false,
            repaint_at: None,
            screen: Screen::default(),
            picture: Rect::EVERYTHING,
            cpu_time: Duration::ZERO,
        }
    }

    /// Whether an edit of theirs may still go on.
    pub fn is_in_use(&self) -> bool {
        self.context.input(|input| input.pointer.any_down())
    }

    pub fn is_typing(&self) -> bool {
        self.context.egui_wants_keyboard_input()
    }

    pub fn has_popup(&self) -> bool {
        egui::Popup::is_any_open(&self.context)
    }

    /// Whether a panel, and not the picture, lies at this point.
    pub fn covers(&self, point: glam::Vec2) -> bool {
        let point = egui::pos2(point.x, point.y);
        !self.picture.contains(point) || floats_at(&self.context, point)
    }

    pub fn repaint_at(&self) -> Option<Instant> {
        self.repaint_at
    }

    /// `None` while they are hidden.
    pub fn run(&mut self, app: &mut App) -> Option<Output> {
        if !app.workspace.is_on(Switch::Panels) {
            // They hear nothing while hidden, so the button would stay down for good.
            self.end_drag(app);
            (self.repaint_at, app.view.margins) = (None, [0; 4]);
            return None;
        }
        let started = Instant::now();
        self.take_in_events(app);
        let output = std::mem::take(&mut self.unpainted);
        let delay = output.viewport_output.get(&ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.repaint_at = delay.filter(|delay| *delay < Duration::from_secs(3600)).map(|delay| Instant::now() + delay);
        let copied = output.platform_output.commands.into_iter().find_map(|command| match command {
            egui::OutputCommand::CopyText(text) => Some(text),
            _ => None,
        });
        let primitives = self.context.tessellate(output.shapes, output.pixels_per_point);
        self.cpu_time = started.elapsed();
        Some(Output { primitives, textures: output.textures_delta, pixels_per_point: output.pixels_per_point, copied })
    }

    fn take_in_events(&mut self, app: &mut App) {
        // A pass sees only how the pointer ends up, so a tap, or a click between slow frames, would miss its widget.
        let events = std::mem::take(&mut self.events);
        let is_button = |event: &egui::Event| matches!(event, egui::Event::PointerButton { .. });
        // It also moves the focus first, so what was typed before a Tab would miss its field.
        let is_tab = |event: &egui::Event| matches!(event, egui::Event::Key { key: egui::Key::Tab, .. });
        let mut batches = events.chunk_by(|last, next| !is_button(last) && !is_tab(last) && !is_tab(next));
        self.pass(app, batches.next().unwrap_or_default());
        for batch in batches {
            self.pass(app, batch);
        }
    }

    /// Lays the panels out once, and performs what they ask for.
    fn pass(&mut self, app: &mut App, events: &[egui::Event]) {
        let window =
            Rect::from_min_size(Pos2::ZERO, Vec2::from(app.view.window.map(|side| side as f32)) / app.view.scale);
        let areas = app.workspace.is_docked().then(|| Areas::new(window, &app.workspace, app.view.scale));
        let picture = areas.as_ref().map_or(window, |areas| areas.picture);
        let margins =
            [picture.left(), picture.top(), window.right() - picture.right(), window.bottom() - picture.bottom()];
        app.view.margins = margins.map(|margin| (margin * app.view.scale).round() as usize);
        self.picture = if app.document.shown_texture().is_some() {
            Rect::NOTHING
        } else {
            picture.shrink(if areas.is_some() { 0.25 } else { 0.0 })
        };
        let mut input = egui::RawInput {
            screen_rect: Some(window),
            max_texture_side: Some(app.renderer.gpu.largest_side),
            time: Some(app.input_time.as_secs_f64()),
            events: events.to_vec(),
            ..Default::default()
        };
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point = Some(app.view.scale);
        if self.screen.document != app.document.serial {
            self.screen = Screen::default();
            self.screen.document = app.document.serial;
        }
        let mut actions = Vec::new();
        let output = self.context.run_ui(input, |ui| self.screen.show(ui, app, areas.as_ref(), &mut actions));
        self.unpainted.append(output);
        app.has_news |= !actions.is_empty();
        app.perform(actions);
    }
}

impl Drop for Panels {
    fn drop(&mut self) {
        self.unpainted.textures_delta.clear();
    }
}

fn floats_at(context: &Context, point: Pos2) -> bool {
    context.layer_id_at(point).is_some_and(|layer| matches!(layer.order, Order::Middle | Order::Foreground))
}

/// A box pinned to a corner or edge of `room`. Returns where it is.
fn floating(context: &Context, name: &str, room: Rect, anchor: Align2, contents: impl FnOnce(&mut egui::Ui)) -> Rect {
    let id = egui::Id::unique(name);
    let placed_for = context.memory(|memory| memory.area_rect(id)).map(|rect| rect.size());
    let area =
        egui::Area::new(id).pivot(anchor).fixed_pos(anchor.pos_in_rect(&room)).order(Order::Middle).fade_in(false);
    let shown =
        area.show(context, |ui| egui::Frame::window(ui.style()).inner_margin(4).show(ui, contents)).response.rect;
    // egui places a box by the size that it had before.
    if placed_for.is_some_and(|size| (size - shown.size()).length() > 0.5) {
        context.request_repaint();
    }
    shown
}

/// One line, cut short to fit.
fn clipped_text(painter: &egui::Painter, area: Rect, align: egui::Align, text: &str, size: f32, colour: Color32) {
    let mut job = egui::text::LayoutJob::simple_singleline(text.to_owned(), egui::FontId::proportional(size), colour);
    job.wrap = egui::text::TextWrapping::truncate_at_width(area.width().max(1.0));
    let galley = painter.layout_job(job);
    painter.galley(
        Align2([align, egui::Align::Center]).align_size_within_rect(galley.size(), area).min,
        galley,
        colour,
    );
}

/// Returns whether it has changed.
fn search_field(ui: &mut egui::Ui, search: &mut String, hint: &str) -> bool {
    ui.add(egui::TextEdit::singleline(search).hint_text(hint).desired_width(f32::INFINITY)).changed()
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
