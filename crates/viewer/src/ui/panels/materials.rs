//! A placement's materials in the selection's panel, each with its values and textures.

use std::sync::Arc;

use egui::{Label, Ui};
use rustc_hash::FxHashSet;

use super::details::Details;
use crate::app::action::Action;
use crate::document::{Document, TextureId};
use crate::ui::widgets::controls::{fact, section};
use crate::ui::widgets::fields::Fields;
use crate::ui::widgets::theme::ACCENT;
use hotset_format::mesh::parameters::{Lobes, Parameter};
use hotset_format::scene::edit::Change;
use hotset_format::scene::{Named, Step, entry_of, field_of, literal};
use hotset_format::text::file_name;
use hotset_render::Widget;
use hotset_scene::model::{Material, Model, Part};

const MOST_MATERIALS: usize = 100;
const PREVIEW_POINTS: f32 = 40.0;

/// Those in use, each name once.
fn in_use(model: &Model, node: Option<usize>, variant: Option<usize>) -> Vec<&Arc<Material>> {
    let (mut numbers, mut names) = (FxHashSet::default(), FxHashSet::default());
    let number = |(_, part): (usize, &Part)| part.material_in(variant);
    let materials = model
        .parts_under(node)
        .map(number)
        .filter(|number| numbers.insert(*number))
        .map(|number| &model.materials[number]);
    materials.filter(|material| names.insert(&material.pbr.name)).take(MOST_MATERIALS).collect()
}

pub fn show(
    ui: &mut Ui,
    document: &Document,
    index: usize,
    node: Option<usize>,
    details: &mut Details,
    fields: &mut Fields,
) {
    let (scene, snapshot) = (&document.live.scene, document.snapshot());
    let Some(model) = snapshot.model_of(index) else { return };
    let (spec, variant) = (&snapshot.layout.placements[index].spec, snapshot.variant_of(index));
    if !model.mesh.variants.is_empty() {
        let names = [&[String::new()], &model.mesh.variants[..]].concat();
        let labels = [&["as exported".to_owned()], &names[1..]].concat();
        fields.pick(ui, "variant", variant.map_or(0, |at| at + 1), &labels, |at| {
            Change::Text(literal::string(&names[at]))
        });
    }
    let (materials, mut shared) = (in_use(model, node, variant), scene.widgets(index));
    let has_several = in_use(model, None, variant).len() > 1;
    // One of these for all would paint over what tells the materials apart.
    shared.retain(|widget| {
        !has_several || Parameter::named(&widget.name).is_none() || spec.uniforms.get(&widget.name).is_some()
    });
    if !shared.is_empty() {
        let title = if has_several { "All materials" } else { "Uniforms" };
        section(ui, title, true, |ui| {
            let lobes = materials.iter().fold(Lobes::default(), |all, material| all | material.lobes());
            values(ui, fields, shared, lobes, Some(&spec.uniforms), &field_of(fields.address, "uniforms"));
        });
    }
    for material in &materials {
        let name = &material.pbr.name;
        let title = if name.is_empty() { "Material".to_owned() } else { format!("Material: {name}") };
        section(ui, &title, materials.len() == 1, |ui| {
            let shader = material.shader().map(|shader| file_name(&shader.last().files[0].path));
            fact(ui, "shader", shader.unwrap_or_else(|| "built in".to_owned()));
            textures(ui, document, index, material, details, fields.actions);
            if has_several && name.is_empty() {
                ui.weak("It has no name, so a scene cannot change it alone.");
            } else if has_several {
                let map = entry_of(fields.address, "materials", name);
                values(
                    ui,
                    fields,
                    scene.material_widgets(index, name),
                    material.lobes(),
                    spec.materials.get(name),
                    &map,
                );
            }
        });
    }
}

/// Parameters of lobes that the material lacks are many, and so are folded away until the scene sets one.
fn values<T>(
    ui: &mut Ui,
    fields: &mut Fields,
    widgets: Vec<Widget>,
    lobes: Lobes,
    written: Option<&Named<T>>,
    map: &[Step],
) {
    let is_own = |widget: &Widget| {
        Parameter::named(&widget.name)
            .and_then(|parameter| parameter.row().part.lobe())
            .is_none_or(|lobe| lobes.has(lobe))
    };
    let (own, more): (Vec<_>, Vec<_>) = widgets.into_iter().partition(is_own);
    fields.values(ui, &own, written, map);
    if !more.is_empty() {
        let is_set = |widget: &Widget| written.is_some_and(|written| written.get(&widget.name).is_some());
        let folded = egui::CollapsingHeader::new("Glass, cloth, coat and more").default_open(more.iter().any(is_set));
        folded.show_unindented(ui, |ui| fields.values(ui, &more, written, map));
    }
}

fn textures(
    ui: &mut Ui,
    document: &Document,
    index: usize,
    material: &Material,
    details: &mut Details,
    actions: &mut Vec<Action>,
) {
    for texture in material.all_textures() {
        let placement = document.snapshot().layout.placements[index].id;
        let id = TextureId { placement, material: material.pbr.name.clone(), name: texture.name.clone() };
        let row = ui.horizontal(|ui| {
            let area = ui.allocate_space(egui::Vec2::splat(PREVIEW_POINTS)).1;
            ui.painter().image(
                details.preview(ui.ctx(), &texture.image),
                area,
                crate::ui::WHOLE_IMAGE,
                egui::Color32::WHITE,
            );
            ui.vertical(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.add(Label::new(&texture.name).truncate());
                ui.add(Label::new(egui::RichText::new(texture.image.describe()).weak().small()).truncate());
            });
            area
        });
        let response = ui.interact(row.response.rect, ui.scope_id().with(&texture.name), egui::Sense::click());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Show {}", texture.name)));
        let is_shown = document.texture.as_ref() == Some(&id);
        if is_shown || response.hovered() {
            ui.painter().rect_stroke(row.inner, 0.0, (1.5, ACCENT), egui::StrokeKind::Inside);
        }
        if response.on_hover_text("Click to see it at full size").clicked() {
            actions.push(Action::ShowTexture((!is_shown).then_some(id)));
        }
    }
}
