//! What a click, a double click or a box selects.

use glam::Vec2;

use crate::app::App;
use crate::app::workspace::Switch;
use crate::document::selection::{Choice, Found};
use hotset_format::limits;
use hotset_scene::Snapshot;

/// In points, around a light's or a view's marker.
const MARKER_REACH: f32 = 10.0;
const MOST_VIEWS: usize = 64;

/// It, and then each thing that holds it and is written in a file further out.
fn outward(found: Found, snapshot: &Snapshot) -> impl Iterator<Item = Found> {
    std::iter::successors(Some(found), |inner| inner.host(snapshot).map(Found::Placement))
}

impl App {
    /// The lights and views that have a marker, each with its pixel.
    pub fn markers(&self) -> Vec<(Found, Vec2)> {
        let (snapshot, time) = (self.document.snapshot(), self.document.picture.time());
        let (is_editing, projection) = (self.workspace.shows(Switch::Editing), self.view.projection(snapshot));
        let hidden = self.document.live.scene.hidden(&self.document.visibility);
        let lights = snapshot.written_lights().take(if is_editing || self.workspace.shows(Switch::Lights) {
            limits::LIGHTS
        } else {
            0
        });
        let lights = lights.filter(|(host, ..)| host.is_none_or(|host| !hidden.has(host, None)));
        let lights = lights.map(|(host, number, _)| Found::Light { host, number });
        let views = (0..snapshot.scene().views.0.len()).take(if is_editing { MOST_VIEWS } else { 0 }).map(Found::View);
        let near = snapshot.bounds.or_unit().radius() / 100.0;
        let with_pixel = |found: Found| {
            let point = found.point(snapshot, time).filter(|point| point.distance(projection.lens.position) > near)?;
            Some((found, projection.to_pixels(point)?))
        };
        lights.chain(views).filter_map(with_pixel).collect()
    }

    /// The innermost thing at a pixel.
    fn thing_at(&mut self, pixel: Vec2) -> Option<Found> {
        let distance = |(_, at): &(Found, Vec2)| at.distance(pixel);
        let marker = self.markers().into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        if let Some((found, _)) = marker.filter(|marker| distance(marker) < MARKER_REACH * self.view.scale) {
            return Some(found);
        }
        let hit = self.document.picture.pick(&mut self.renderer, pixel)?;
        let snapshot = self.document.snapshot();
        let placement =
            snapshot.layout.find(hit.placement?.0).filter(|&index| !snapshot.layout.placements[index].fixed)?;
        // A mesh of one part has nothing inside to tell apart.
        let node = snapshot
            .model_of(placement)
            .filter(|model| model.parts.len() > 1)
            .and_then(|model| model.find_node(hit.node?));
        Some(node.map_or(Found::Placement(placement), |node| Found::Node { placement, node }))
    }

    /// The placements that the user has gone inside of, from the innermost.
    fn entered(&self) -> Vec<usize> {
        let (snapshot, last) = (self.document.snapshot(), self.document.selected().last());
        last.into_iter().flat_map(|last| outward(last, snapshot).skip(1)).filter_map(Found::placement).collect()
    }

    /// Selects the placement in the opened file, or in one that the selection is inside of already.
    pub fn click_to_select(&mut self, pixel: Vec2, choice: Choice) {
        let (clicked, entered) = (self.thing_at(pixel), self.entered());
        let snapshot = self.document.snapshot();
        let is_in_reach = |found: &Found| found.host(snapshot).is_none_or(|host| entered.contains(&host));
        let chosen = clicked.and_then(|clicked| outward(clicked, snapshot).find(is_in_reach));
        let (clicked, chosen) = (clicked.map(|found| found.item(snapshot)), chosen.map(|found| found.item(snapshot)));
        self.document.clicked = clicked;
        self.select(Vec::from_iter(chosen), choice);
    }

    /// One level further towards what was last clicked.
    pub fn go_inside(&mut self) {
        let (snapshot, last) = (self.document.snapshot(), self.document.selected().last());
        let Some(clicked) = self.document.clicked.as_ref().and_then(|item| item.find(snapshot)) else { return };
        let is_next = |found: &Found| last.is_some() && found.host(snapshot).map(Found::Placement) == last;
        let next = outward(clicked, snapshot).find(is_next).map(|found| found.item(snapshot));
        if let Some(next) = next {
            self.select(vec![next], Choice::Only);
        }
    }

    /// Every placement that is shown at the depth of the selection. A box takes the lights, views and placements with
    /// a model whose middle lies in it.
    pub fn select_many(&mut self, corners: Option<[Vec2; 2]>, choice: Choice) {
        let (document, snapshot) = (&self.document, self.document.snapshot());
        let host = self.entered().into_iter().find(|&host| snapshot.layout.nested(host).is_some());
        let (layout, hidden) = (&snapshot.layout, document.live.scene.hidden(&document.visibility));
        let is_shown = |&index: &usize| {
            let placement = &layout.placements[index];
            (placement.referent.is_some() || corners.is_none())
                && placement.visible
                && !placement.fixed
                && !hidden.has(index, None)
        };
        let placements = host.map_or(0..layout.placements.len(), |host| layout.subtree(host)).filter(is_shown);
        let markers = self.markers().into_iter().filter(|_| corners.is_some()).map(|(found, _)| found);
        let all = markers.chain(placements.map(Found::Placement));
        let projection = self.view.projection(snapshot);
        let is_in_box = |found: &Found| {
            let middle = || projection.to_pixels(found.bounds(snapshot, document.picture.time()).centre());
            corners.is_none_or(|[a, b]| middle().is_some_and(|pixel| pixel.clamp(a.min(b), a.max(b)) == pixel))
        };
        let chosen = all.filter(|found| found.host(snapshot) == host).filter(is_in_box);
        self.select(chosen.map(|found| found.item(snapshot)).collect(), choice);
    }
}
