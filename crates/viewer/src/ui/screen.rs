//! Puts the bars, panels and markers in their places. With no panel open, what is left of them floats over the picture.

use egui::{Align, Align2, Layout, Rect, Ui, vec2};

use super::docking::{self, Areas};
use super::overlays::messages::{self, Status};
use super::overlays::sketch::Sketch;
use super::overlays::{compass, export_report, help, markers, palette};
use super::overlays::{probe, review, statistics};
use super::panels::{browser, details, frame, inspector, outliner};
use super::panels::{settings, texture, timeline};
use super::widgets::theme::{LINE, PADDING};
use super::{bars, floating};
use crate::app::App;
use crate::app::action::Action;
use crate::app::docks::Panel;
use crate::app::workspace::Switch;
use hotset_format::mesh::Bounds;

/// In points, between the window's edge and what floats.
const MARGIN: f32 = 8.0;

/// What the panels remember of one document.
#[derive(Default)]
pub struct Screen {
    pub document: u64,
    outliner: outliner::Outliner,
    browser: browser::Browser,
    details: Option<details::Details>,
    frame: frame::FramePanel,
    texture: texture::TexturePanel,
    timeline: timeline::Timeline,
    palette: palette::Palette,
    /// Of the list of diagnostics, when it was last shown in a dock.
    diagnostics_height: f32,
    /// With the GPU scene's serial, the selection and the time that they were measured for.
    bounds: Option<((u64, usize, u64), Bounds)>,
}

impl Screen {
    pub fn show(&mut self, ui: &mut Ui, app: &App, areas: Option<&Areas>, actions: &mut Vec<Action>) {
        let (context, document) = (&ui.ctx().clone(), &app.document);
        let picture = areas.map_or(context.content_rect(), |areas| areas.picture);
        if let Some((model, texture)) = document.shown_texture() {
            self.texture.show(ui, picture, model, texture, actions);
        } else {
            self.texture = Default::default();
            self.over_picture(ui, app, picture, actions);
        }
        let has_listed = match areas {
            Some(areas) => self.docked(ui, app, areas, actions),
            None => self.floating(ui, app, actions),
        };
        if !has_listed && !document.live.diagnostics.is_empty() {
            let room = picture.shrink(MARGIN).with_max_y(picture.bottom() - 48.0);
            floating(context, "diagnostics", room, Align2::LEFT_BOTTOM, |ui| {
                ui.set_max_width((room.width() - 2.0 * MARGIN).min(720.0));
                messages::diagnostics(ui, &document.live.diagnostics, picture.height() * 0.4);
            });
        }
        if let Some(exported) = &app.export_report {
            export_report::show(context, picture, exported, actions);
        }
        if app.workspace.is_on(Switch::Help) {
            help::show(context, &app.keymap);
        }
        if app.workspace.is_on(Switch::Palette) {
            self.palette.show(context, app, actions);
        } else {
            self.palette = Default::default();
        }
    }

    fn over_picture(&mut self, ui: &Ui, app: &App, picture: Rect, actions: &mut Vec<Action>) {
        let (context, document) = (ui.ctx(), &app.document);
        let sketch = Sketch { painter: ui.painter_at(picture), projection: app.view.projection(document.snapshot()) };
        review::show(&sketch, app);
        markers::show(&sketch, app, app.workspace.is_on(Switch::Bounds).then(|| self.bounds(app)));
        if app.workspace.is_docked() && !document.snapshot().layout.placements.is_empty() {
            compass::show(context, picture, app.view.rig.camera(), actions);
        }
        self.browser.carry(context, picture, &document.library, actions);
        if let Some(explanation) = &document.blank.explanation {
            messages::explain_blank(context, picture, explanation);
        }
        if let Some((pixel, probe)) = &document.picture.probed {
            probe::show(context, picture, *pixel, probe, document.picture.texel);
        } else if let Some(texel) = document.picture.texel {
            probe::show_texel(context, picture, texel);
        }
        if document.live.wants_starter && !app.settings.read_only {
            messages::offer_starter(context, picture, &document.live.opening.title(), actions);
        }
    }

    fn bounds(&mut self, app: &App) -> Bounds {
        let document = &app.document;
        let time =
            if document.snapshot().layout.roster.moving.is_empty() { 0 } else { document.picture.time().to_bits() };
        let key = (document.live.scene.serial, document.selection.items.as_ptr() as usize, time);
        self.bounds.take_if(|(old, _)| *old != key);
        self.bounds.get_or_insert_with(|| (key, document.bounds_of_interest())).1
    }

    /// Returns whether it had room for the diagnostics, as `docked` does.
    fn floating(&mut self, ui: &Ui, app: &App, actions: &mut Vec<Action>) -> bool {
        let (context, room) = (ui.ctx(), ui.ctx().content_rect().shrink(MARGIN));
        floating(context, "menus", room, Align2::LEFT_TOP, |ui| {
            drop(ui.horizontal(|ui| bars::menu_bar(ui, app, actions)))
        });
        if self.timeline.follow(&app.document) {
            floating(context, "time", room, Align2::LEFT_BOTTOM, |ui| {
                drop(ui.horizontal(|ui| self.timeline.show(ui, app, actions)))
            });
        }
        if let Some(status) = Status::of(context, app) {
            floating(context, "status", room, Align2::RIGHT_BOTTOM, |ui| {
                ui.set_max_width((room.width() * 0.45).max(200.0));
                status.show(ui);
            });
        }
        false
    }

    fn docked(&mut self, ui: &mut Ui, app: &App, areas: &Areas, actions: &mut Vec<Action>) -> bool {
        bars::menu_bar(&mut docking::bar(ui, "menus", areas.menu_bar), app, actions);
        if let Some(area) = areas.tool_bar {
            let mut bar = docking::bar(ui, "tools", area);
            // Where it is cut short, a thin bar says so, and the wheel moves it.
            bar.spacing_mut().scroll = egui::style::ScrollStyle {
                bar_width: 2.0,
                bar_inner_margin: 0.0,
                foreground_color: true,
                ..egui::style::ScrollStyle::solid()
            };
            bar.style_mut().always_scroll_the_only_direction = true;
            egui::ScrollArea::horizontal().show(&mut bar, |ui| bars::tool_bar(ui, app, actions));
            ui.painter().hline(area.x_range(), area.top() + 0.5, (1.0, LINE));
        }
        let mut bar = docking::bar(ui, "status", areas.status_bar);
        if self.timeline.follow(&app.document) {
            self.timeline.show(&mut bar, app, actions);
        }
        if let Some(status) = Status::of(ui.ctx(), app) {
            bar.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            bar.with_layout(Layout::right_to_left(Align::Center), |ui| status.show(ui));
        }

        // They take their room from a dock, since a typo must not change the picture's size.
        let with_diagnostics =
            areas.docks.iter().rposition(Option::is_some).filter(|_| !app.document.live.diagnostics.is_empty());
        for (side, dock) in areas.docks.into_iter().enumerate() {
            let Some(mut area) = dock else { continue };
            if with_diagnostics == Some(side) {
                area = self.diagnostics(ui, app, area);
            }
            for (panel, mut room) in docking::dock(ui, side, area, &app.workspace, actions) {
                self.panel(&mut room, panel, app, actions);
            }
        }
        docking::drop_tab(ui, &app.workspace, actions);
        with_diagnostics.is_some()
    }

    /// At the bottom of a dock. Returns what is left of that.
    fn diagnostics(&mut self, ui: &mut Ui, app: &App, dock: Rect) -> Rect {
        let (rest, own) = dock.split_top_bottom_at_y((dock.bottom() - self.diagnostics_height - 2.0 * PADDING).round());
        ui.painter().rect_filled(own, 0.0, LINE);
        let room = Rect::from_min_size(
            own.min + vec2(PADDING, PADDING),
            vec2(own.width() - 2.0 * PADDING, dock.height() * 0.4),
        );
        let mut list = docking::within(ui, "diagnostics", room, Layout::top_down(Align::Min));
        list.shrink_clip_rect(own);
        messages::diagnostics(&mut list, &app.document.live.diagnostics, room.height());
        if std::mem::replace(&mut self.diagnostics_height, list.min_rect().height()) != self.diagnostics_height {
            ui.ctx().request_repaint();
        }
        rest
    }

    fn panel(&mut self, ui: &mut Ui, panel: Panel, app: &App, actions: &mut Vec<Action>) {
        let (document, scrolling) =
            (&app.document, egui::ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0));
        let is_editing = app.workspace.is_on(Switch::Editing);
        match panel {
            Panel::Outliner => self.outliner.show(ui, app, actions),
            Panel::Assets => self.browser.show(ui, &document.library, actions),
            Panel::Inspector => _ = scrolling.show(ui, |ui| inspector::show(ui, app, &mut self.details, actions)),
            Panel::Scene => _ = scrolling.show(ui, |ui| settings::show(ui, document, is_editing, actions)),
            Panel::Frame => {
                _ = scrolling.show(ui, |ui| self.frame.show(ui, document, &app.view, &app.timings, actions))
            }
            Panel::Statistics => _ = scrolling.show(ui, |ui| statistics::show(ui, &app.timings, &app.renderer.gpu)),
        }
    }
}
