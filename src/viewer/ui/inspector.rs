//! The panel for the selection.

use egui::{CollapsingHeader, Label, RichText, Ui};
use indicatif::HumanCount;

use super::details::{Details, PREVIEW_POINTS};
use super::fields::{Fields, labelled};
use super::{ACCENT, WARNING, figures};
use crate::format::scene::edit::Change;
use crate::format::scene::{entry_of, literal};
use crate::format::text::file_name;
use crate::render::GpuScene;
use crate::scene::PieceIndex;
use crate::scene::model::Model;
use crate::terminal;
use crate::viewer::action::{Action, CameraAction};
use crate::viewer::document::Document;
use crate::viewer::editor::Editor;
use crate::viewer::extras;
use crate::viewer::gizmo::GizmoMode;
use crate::viewer::workspace::{Switch, Workspace};

pub fn show(
    ui: &mut Ui,
    document: &Document,
    selected: PieceIndex,
    workspace: &Workspace,
    kept: &mut Option<Details>,
    actions: &mut Vec<Action>,
) {
    let (scene, index, piece) = (&document.live.scene, selected.placement, document.snapshot().piece(selected));
    let layout = &scene.snapshot.layout;
    // A drag makes a new scene for every frame, and the facts can wait for its end.
    let is_dragging = document.editor.draft_of().is_some();
    kept.take_if(|details| details.placement != piece.placement || (details.serial != scene.serial && !is_dragging));
    let details = kept.get_or_insert_with(|| Details::new(ui.ctx(), scene, index));
    let ((file, address), placement) = (layout.source(index), &layout.placements[index]);
    let is_editable = !file.path.ends_with(extras::FILE_NAME);

    ui.add(Label::new(RichText::new(layout.path(index)).color(ACCENT).size(15.0)).truncate());
    let line = details.place.line().map_or(String::new(), |line| format!(", line {line}"));
    ui.add(Label::new(RichText::new(file_name(&details.place.file) + &line).weak()).truncate())
        .on_hover_text(terminal::location(&details.place));
    ui.horizontal(|ui| {
        if ui.button("Frame").clicked() {
            actions.push(CameraAction::Frame.into());
        }
        if ui.add(egui::Button::new("Isolate").selected(document.visibility.is_isolated(piece))).clicked() {
            actions.push(Action::ToggleIsolation(piece));
        }
    });
    ui.separator();

    let spec = &placement.spec;
    let scale =
        if spec.scale == glam::Vec3::splat(spec.scale.x) { vec![spec.scale.x] } else { spec.scale.to_array().into() };
    let transform = [
        ("position", spec.position.to_array().to_vec(), scene.snapshot.bounds.or_unit().radius() / 300.0),
        ("rotation", spec.rotation.to_array().into(), 0.5),
        ("scale", scale, (spec.scale.abs().max_element() / 100.0).max(1e-6)),
    ];
    if workspace.is_on(Switch::Editing) && is_editable {
        tools(ui, workspace, &document.editor, actions);
        for (field, values, step) in &transform {
            Fields { actions, file, address: &address }.numbers(ui, field, values, *step);
        }
    } else {
        for (field, values, _) in &transform {
            fact(ui, field, figures(values, ", "));
        }
    }
    ui.add_enabled_ui(is_editable, |ui| materials(ui, scene, index, Fields { actions, file, address: &address }));
    if file.translated_from.is_some()
        && is_editable
        && document.editor.can_undo_and_redo().0
        && ui.button("Save as scene").on_hover_text("Changes are only a preview until then").clicked()
    {
        actions.push(Action::SaveAsScene);
    }
    let model = scene.snapshot.model_of(index).map(|model| &**model);
    CollapsingHeader::new("Mesh").default_open(true).show_unindented(ui, |ui| mesh(ui, model, selected.node, details));
}

/// Its variant, its uniforms, and those of each of its mesh's materials.
fn materials(ui: &mut Ui, scene: &GpuScene, index: usize, mut fields: Fields) {
    let spec = &scene.snapshot.layout.placements[index].spec;
    if let Some(variants) =
        scene.snapshot.model_of(index).map(|model| &model.mesh.variants).filter(|all| !all.is_empty())
    {
        let names = [&[String::new()], &variants[..]].concat();
        let labels = [&["as exported".to_owned()], &variants[..]].concat();
        let chosen = scene.snapshot.variant_of(index).map_or(0, |variant| variant + 1);
        fields.pick(ui, "variant", chosen, &labels, |at| Change::Text(literal::string(&names[at])));
    }
    let widgets = scene.widgets(index);
    if !widgets.is_empty() {
        CollapsingHeader::new("Uniforms")
            .default_open(true)
            .show_unindented(ui, |ui| fields.uniforms(ui, &widgets, &spec.uniforms));
    }
    for (name, widgets) in scene.material_widgets(index) {
        let map = entry_of(fields.address, "materials", &name);
        CollapsingHeader::new(&name).id_salt(("material", &name)).show_unindented(ui, |ui| {
            fields.values(ui, &widgets, spec.materials.get(&name), &map);
        });
    }
}

fn fact(ui: &mut Ui, label: &str, value: String) {
    labelled(ui, label, |ui| ui.add(Label::new(value).truncate()));
}

fn tools(ui: &mut Ui, workspace: &Workspace, editor: &Editor, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        for mode in [GizmoMode::Move, GizmoMode::Rotate, GizmoMode::Scale] {
            if ui.selectable_label(workspace.gizmo_mode == mode, format!("{mode:?}")).clicked() {
                actions.push(Action::SetGizmoMode(mode));
            }
        }
        if ui.checkbox(&mut workspace.is_on(Switch::Snapping), "Snap").on_hover_text("Or hold Ctrl").changed() {
            actions.push(Action::Toggle(Switch::Snapping));
        }
    });
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let (can_undo, can_redo) = editor.can_undo_and_redo();
        for (label, is_possible, action) in [
            ("Duplicate", true, Action::ChangeSelected(Change::Duplicate)),
            ("Delete", true, Action::ChangeSelected(Change::Remove)),
            ("Undo", can_undo, Action::Undo),
            ("Redo", can_redo, Action::Redo),
        ] {
            if ui.add_enabled(is_possible, egui::Button::new(label)).clicked() {
                actions.push(action);
            }
        }
    });
}

fn mesh(ui: &mut Ui, model: Option<&Model>, node: Option<usize>, details: &Details) {
    let (summary, node) = (&details.summary, model.zip(node).map(|(model, node)| &model.mesh.nodes[node]));
    if let Some(model) = model {
        fact(ui, "model", file_name(&model.path));
    }
    if let Some(node) = node {
        let triangles: usize = node.primitives.iter().map(|primitive| primitive.geometry.triangles().len()).sum();
        fact(ui, "node", format!("{}, {} triangles", node.name, HumanCount(triangles as u64)));
    }
    if let Some(size) = summary.size() {
        fact(ui, "size", figures(&size.to_array(), " x "));
    }
    fact(ui, "triangles", HumanCount(summary.triangles as u64).to_string());
    fact(ui, "vertices", HumanCount(summary.vertices as u64).to_string());
    for fault in summary.faults.describe() {
        ui.label(RichText::new(fault).color(WARNING));
    }
    for material in &details.materials {
        fact(ui, "material", material.clone());
    }
    for preview in &details.previews {
        ui.horizontal(|ui| {
            let picture = egui::Image::new(&preview.picture);
            ui.add(picture.clone().fit_to_exact_size(egui::Vec2::splat(PREVIEW_POINTS)).maintain_aspect_ratio(false))
                .on_hover_ui(|ui| {
                    ui.add(picture.fit_to_exact_size(egui::Vec2::splat(192.0)));
                });
            ui.vertical(|ui| {
                ui.add(Label::new(&preview.name).truncate());
                ui.weak(&preview.description);
            });
        });
    }
}
