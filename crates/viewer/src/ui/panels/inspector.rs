//! The panel for the selection.

use egui::{Label, RichText, Ui};
use glam::Vec3;
use indicatif::HumanCount;

use super::details::Details;
use super::{materials, settings};
use crate::app::App;
use crate::app::action::{Action, ArrangeAction, CameraAction};
use crate::app::workspace::Switch;
use crate::document::selection::Found;
use crate::ui::figures;
use crate::ui::widgets::controls::{fact, labelled, name_field, section};
use crate::ui::widgets::fields::Fields;
use crate::ui::widgets::theme::{ACCENT, WARNING};
use hotset_assets::extras;
use hotset_format::scene::edit::Change;
use hotset_format::scene::{Camera, entry_of, field_of, literal};
use hotset_format::text::file_name;
use hotset_platform::terminal;
use hotset_scene::Snapshot;
use hotset_scene::model::Model;

const MOST_LISTED: usize = 100;

pub fn show(ui: &mut Ui, app: &App, kept: &mut Option<Details>, actions: &mut Vec<Action>) {
    let (document, snapshot, selected) = (&app.document, app.document.snapshot(), app.document.selected());
    let Some(last) = selected.last() else {
        *kept = None;
        ui.weak("Click something to select it. Shift adds to the selection, and a double click goes inside.");
        return;
    };
    kept.take_if(|details| details.is_stale(document));
    let (details, is_alone) = (kept.get_or_insert_with(|| Details::new(document, last)), selected.all.len() == 1);
    let title =
        if is_alone { last.path(snapshot) } else { format!("{} selected", HumanCount(selected.all.len() as u64)) };
    ui.add(Label::new(RichText::new(title).heading().color(ACCENT)).truncate());
    let line = details.span.line().filter(|_| is_alone).map_or(String::new(), |line| format!(", line {line}"));
    ui.add(Label::new(RichText::new(file_name(&details.span.file) + &line).weak()).truncate())
        .on_hover_text(terminal::location(&details.span));
    ui.horizontal(|ui| {
        if ui.button("Frame").clicked() {
            actions.push(CameraAction::Frame.into());
        }
        if selected.outline.is_some()
            && ui.add(egui::Button::new("Isolate").selected(document.visibility.isolates())).clicked()
        {
            actions.push(Action::ToggleIsolation);
        }
        if let Found::View(index) = last
            && ui.button("Look through it").clicked()
        {
            actions.push(CameraAction::GoTo(Some(snapshot.scene().views.0[index].1)).into());
        }
    });
    settings::offer_to_save(ui, document, actions);
    if is_alone {
        // What was typed for one thing must never reach another's field.
        ui.push_id((document.serial, last.item(snapshot)), |ui| values(ui, app, last, details, actions));
    }
    if selected.outline.is_some() {
        section(ui, "Mesh", true, |ui| mesh(ui, app, details, actions));
    }
}

fn values(ui: &mut Ui, app: &App, found: Found, details: &mut Details, actions: &mut Vec<Action>) {
    let (snapshot, (file, address)) = (app.document.snapshot(), found.source(app.document.snapshot()));
    let is_in_file = !file.path.ends_with(extras::FILE_NAME);
    let is_editing = app.workspace.is_on(Switch::Editing) && is_in_file;
    if is_editing && found.node().is_none() {
        let item = found.item(snapshot);
        let (name, _) = labelled(ui, "name", |ui| name_field(ui, &item, found.name(snapshot), false));
        actions.extend(name.map(|name| ArrangeAction::Rename(item, name).into()));
    }
    let fields = &mut Fields { actions, file, address: &address };
    let scene_radius = snapshot.bounds.or_unit().radius();
    match (found, found.light(snapshot)) {
        (Found::Placement(index), _) => placement(ui, fields, snapshot, index, scene_radius, is_editing),
        (Found::View(index), _) => {
            drop(ui.add_enabled_ui(is_editing, |ui| view(ui, fields, &snapshot.scene().views.0[index].1, scene_radius)))
        }
        (_, Some(written)) => drop(ui.add_enabled_ui(is_editing, |ui| fields.record(ui, written, scene_radius))),
        _ => {}
    }
    let Some((index, model)) = found.placement().and_then(|index| Some((index, snapshot.model_of(index)?))) else {
        return;
    };
    ui.add_enabled_ui(is_in_file, |ui| {
        materials::show(ui, &app.document, index, found.node(), details, fields);
        if found.node().is_none() {
            animation(ui, app, index, model, fields);
        }
    });
}

fn placement(ui: &mut Ui, fields: &mut Fields, snapshot: &Snapshot, index: usize, scene_radius: f32, is_editing: bool) {
    let spec = &snapshot.layout.placements[index].spec;
    section(ui, "Transform", true, |ui| {
        if is_editing {
            fields.record(ui, &**spec, scene_radius);
        } else {
            fact(ui, "position", figures(&spec.position.to_array(), ", "));
            fact(ui, "rotation", figures(&spec.rotation.to_array(), ", "));
            fact(ui, "scale", figures(&literal::scale(spec.scale), ", "));
        }
    });
}

fn view(ui: &mut Ui, fields: &mut Fields, camera: &Camera, scene_radius: f32) {
    let position = camera.position.unwrap_or_default();
    let look_at = camera.look_at.unwrap_or(position + Vec3::NEG_Z);
    fields.record(ui, &Camera { position: Some(position), look_at: Some(look_at), ..*camera }, scene_radius);
    if let Some(hotset_format::scene::Step::Key(name)) = fields.address.last()
        && ui.button("Take the present camera").clicked()
    {
        fields.actions.push(Action::SaveView(Some(name.clone())));
    }
}

fn animation(ui: &mut Ui, app: &App, index: usize, model: &Model, fields: &mut Fields) {
    let (snapshot, mesh) = (app.document.snapshot(), &model.mesh);
    if !mesh.clips.is_empty() || !mesh.skins.is_empty() {
        section(ui, "Animation", true, |ui| {
            let playing = snapshot.clip_of(index, app.document.clip.as_deref());
            let clips = mesh
                .clips
                .iter()
                .enumerate()
                .map(|(at, clip)| (Some(at), &clip.name[..], &clip.name[..], format!("{:.2} s", clip.duration)));
            ui.with_layout(egui::Layout::top_down_justified(egui::Align::Min), |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for (at, name, label, length) in
                    [(None, "", "rest pose", String::new())].into_iter().chain(clips.take(MOST_LISTED))
                {
                    if ui.add(egui::Button::selectable(at == playing, label).shortcut_text(length).truncate()).clicked()
                    {
                        fields.actions.push(Action::PreviewClip(None));
                        fields.set(field_of(fields.address, "animation"), Some(Change::Text(literal::string(name))));
                    }
                }
            });
            if !mesh.skins.is_empty() {
                toggle(ui, app, "Show the skeleton", Switch::Skeleton, fields.actions);
            }
        });
    }
    if model.parts.iter().any(|part| !part.geometry.morphs.is_empty()) {
        section(ui, "Morph targets", true, |ui| {
            let written = &snapshot.layout.placements[index].spec.morphs;
            let posed = model.pose(snapshot.clip_of(index, app.document.clip.as_deref()), app.time_to_draw(), &[]);
            for (name, otherwise) in model.morph_targets(&posed).into_iter().take(MOST_LISTED) {
                let address = entry_of(fields.address, "morphs", name);
                fields.share(ui, name, address, written.get(name).map(|weight| weight.0), otherwise);
            }
        });
    }
}

fn toggle(ui: &mut Ui, app: &App, label: &str, switch: Switch, actions: &mut Vec<Action>) {
    if ui.checkbox(&mut app.workspace.is_on(switch), label).changed() {
        actions.push(Action::Toggle(switch));
    }
}

fn mesh(ui: &mut Ui, app: &App, details: &mut Details, actions: &mut Vec<Action>) {
    let summary = &details.summary;
    if let [only] = app.document.selected().all[..]
        && let Some(model) =
            only.placement().and_then(|index| app.document.snapshot().layout.placements[index].spec.model.clone())
    {
        fact(ui, "model", model);
    }
    if summary.placements > 1 {
        fact(ui, "placements", HumanCount(summary.placements as u64).to_string());
    }
    if let Some(size) = summary.size() {
        fact(ui, "size", figures(&size.to_array(), " \u{d7} "));
    }
    fact(ui, "triangles", HumanCount(summary.triangles as u64).to_string());
    fact(ui, "vertices", HumanCount(summary.vertices as u64).to_string());
    let Some(faults) = details.faults(ui.ctx()) else {
        ui.weak("Looking for faults");
        return;
    };
    for (fault, count) in faults.found() {
        ui.label(
            RichText::new(fault.describe(count))
                .color(crate::ui::overlays::review::colour_of(fault).unwrap_or(WARNING)),
        );
    }
    if faults.found().any(|(fault, _)| crate::ui::overlays::review::colour_of(fault).is_some()) {
        toggle(ui, app, "Show them on the mesh", Switch::Faults, actions);
    }
}
