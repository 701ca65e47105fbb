//! The panels, drawn by egui over the scene. Each floats, so the scene always has the whole window.
//!
//! A panel is given what it shows, and adds to a list of actions. It changes nothing itself.

mod details;
mod fields;
mod forward;
mod frame;
mod help;
mod inspector;
mod markers;
mod messages;
mod outliner;
mod painter;
mod probe;
mod settings;
mod statistics;
mod timeline;
mod toolbar;
mod widgets;

use std::time::{Duration, Instant};

use egui::{Align2, Color32, Context, Order, Vec2, ViewportId};
pub use painter::Painter;

use super::action::Action;
use super::app::App;
use super::workspace::Switch;
use crate::format::scene::literal;

const ACCENT: Color32 = Color32::from_rgb(255, 176, 64);
const ERROR: Color32 = Color32::from_rgb(255, 120, 110);
const WARNING: Color32 = Color32::from_rgb(240, 205, 100);
const AXES: [Color32; 3] =
    [Color32::from_rgb(240, 80, 80), Color32::from_rgb(110, 215, 80), Color32::from_rgb(80, 140, 255)];
const MARGIN: f32 = 8.0;
/// Where panels start, below the toolbar.
const TOP: f32 = 46.0;

/// What the panels remember of one document.
#[derive(Default)]
struct Memory {
    document: u64,
    outliner: outliner::Outliner,
    details: Option<details::Details>,
    view_name: String,
    frame: frame::FramePanel,
}

pub struct Panels {
    context: Context,
    events: Vec<egui::Event>,
    unpainted: egui::FullOutput,
    pointer: egui::Pos2,
    /// The left button went down on a panel, and is down still.
    is_pressed: bool,
    started: Instant,
    repaint_at: Option<Instant>,
    memory: Memory,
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
        Self {
            context,
            events: Vec::new(),
            unpainted: Default::default(),
            pointer: egui::Pos2::ZERO,
            is_pressed: false,
            started: Instant::now(),
            repaint_at: None,
            memory: Memory::default(),
        }
    }

    /// Whether an edit of theirs may still go on.
    pub fn is_in_use(&self) -> bool {
        self.is_typing() || self.context.input(|input| input.pointer.any_down())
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

    /// `None` while they are hidden.
    pub fn run(&mut self, app: &mut App) -> Option<Output> {
        if !app.workspace.is_on(Switch::Panels) {
            // They hear nothing while hidden, so the button would stay down for good.
            self.end_drag(app);
            self.repaint_at = None;
            return None;
        }
        self.take_in_events(app);
        let output = std::mem::take(&mut self.unpainted);
        let delay = output.viewport_output.get(&ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.repaint_at = delay.filter(|delay| *delay < Duration::from_secs(3600)).map(|delay| Instant::now() + delay);
        let copied = output.platform_output.commands.into_iter().find_map(|command| match command {
            egui::OutputCommand::CopyText(text) => Some(text),
            _ => None,
        });
        Some(Output {
            primitives: self.context.tessellate(output.shapes, output.pixels_per_point),
            textures: output.textures_delta,
            pixels_per_point: output.pixels_per_point,
            copied,
        })
    }

    fn take_in_events(&mut self, app: &mut App) {
        // A pass sees only how the pointer ends up, so a tap, or a click between slow frames, would miss its widget.
        let events = std::mem::take(&mut self.events);
        let mut batches = events.split_inclusive(|event| matches!(event, egui::Event::PointerButton { .. }));
        self.pass(app, batches.next().unwrap_or_default());
        for batch in batches {
            self.pass(app, batch);
        }
    }

    /// Lays the panels out once, and performs what they ask for.
    fn pass(&mut self, app: &mut App, events: &[egui::Event]) {
        let size = Vec2::from(app.view.extent().to_array()) / app.view.scale;
        let mut input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, size)),
            max_texture_side: Some(app.renderer.gpu.largest_side),
            time: Some(self.started.elapsed().as_secs_f64()),
            events: events.to_vec(),
            ..Default::default()
        };
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point = Some(app.view.scale);
        if self.memory.document != app.document.serial {
            self.memory = Memory { document: app.document.serial, ..Memory::default() };
        }
        let mut actions = Vec::new();
        let output = self.context.run_ui(input, |ui| show(ui.ctx(), app, &mut self.memory, &mut actions));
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

fn show(context: &Context, app: &App, memory: &mut Memory, actions: &mut Vec<Action>) {
    let App { document, view, workspace, keymap, .. } = app;
    markers::show(context, document, view, workspace, &app.handles());
    toolbar::show(context, document, view, workspace, keymap, actions);
    if workspace.is_on(Switch::ScenePanel) {
        side_panel(context, "scene", Align2::LEFT_TOP, |ui| {
            memory.outliner.show(ui, document, actions);
            let (camera, is_editing) = (view.rig.camera(), workspace.is_on(Switch::Editing));
            settings::show(ui, &document.live.scene, camera, is_editing, &mut memory.view_name, actions);
        });
    }
    let selected = document.selected();
    if selected.is_none() {
        memory.details = None;
    }
    if selected.is_some() || workspace.is_on(Switch::Statistics) || workspace.is_on(Switch::FramePanel) {
        side_panel(context, "selection", Align2::RIGHT_TOP, |ui| {
            if workspace.is_on(Switch::Statistics) {
                statistics::show(ui, &app.timings, &app.renderer.gpu);
            }
            if workspace.is_on(Switch::FramePanel) {
                memory.frame.show(ui, document, view, &app.timings, actions);
            }
            if let Some(selected) = selected {
                // What was typed for one placement must never reach another's field.
                let id = (document.serial, document.snapshot().piece(selected).placement);
                ui.push_id(id, |ui| inspector::show(ui, document, selected, workspace, &mut memory.details, actions));
            }
        });
    }
    timeline::show(context, document, &view.clock, keymap, actions);
    messages::show(context, &document.live, app.note.as_ref());
    if let Some(explanation) = &document.blank.explanation {
        messages::explain_blank(context, explanation);
    }
    if let Some((pixel, probe)) = &document.picture.probed {
        probe::show(context, *pixel, probe, document.picture.texel);
    } else if let Some(texel) = document.picture.texel {
        probe::show_texel(context, texel);
    }
    if document.live.wants_starter && !app.settings.read_only {
        messages::offer_starter(context, &document.live.opening.title(), actions);
    }
    if workspace.is_on(Switch::Help) {
        help::show(context, keymap);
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
