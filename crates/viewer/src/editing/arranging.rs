//! Adding, copying, removing, naming and grouping, each as the edits that it comes to.

use std::sync::Arc;

use glam::{Affine3A, Mat3, Mat3A, Quat, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::document::selection::{Found, Selected};
use crate::editing::motion::{angles_near, tidy};
use hotset_format::scene::edit::{self, Change, Edit, Element};
use hotset_format::scene::{Address, Placement, Scene, SceneFile, Step, entry_of, field_of, literal};
use hotset_scene::Snapshot;
use hotset_scene::layout::rotation;

/// One step of undo.
pub struct Arrangement {
    pub file: Arc<SceneFile>,
    pub edits: Vec<Edit>,
    /// What is selected afterwards, by where it then is in the file. `None` leaves the selection as it is.
    pub selects: Option<Vec<Address>>,
}

/// Gives out names that a file does not have yet.
pub struct Names {
    taken: FxHashSet<String>,
    /// By stem.
    last_numbers: FxHashMap<String, usize>,
}

impl Names {
    pub fn of(scene: &Scene) -> Self {
        let lights = scene.lights.iter().filter_map(|light| light.name());
        let (mut taken, mut waiting) =
            (FxHashSet::from_iter(lights.chain(scene.views.names()).map(str::to_owned)), Vec::from_iter(&scene.models));
        while let Some(placement) = waiting.pop() {
            taken.extend(placement.name.clone());
            waiting.extend(&placement.children);
        }
        Self { taken, last_numbers: FxHashMap::default() }
    }

    /// `lamp`, or else `lamp 2` and so on.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let stem =
            wanted.rsplit_once(' ').filter(|(_, end)| end.parse::<u32>().is_ok()).map_or(wanted, |(stem, _)| stem);
        let (mut name, number) = (wanted.to_owned(), self.last_numbers.entry(stem.to_owned()).or_insert(1));
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{stem} {number}");
        }
        name
    }
}

/// Which elements of each list are copied or taken out, in order.
struct Changed<'a>(FxHashMap<&'a [Step], Vec<usize>>);

impl<'a> Changed<'a> {
    fn new(addresses: &'a [Address]) -> Self {
        let mut lists = FxHashMap::<_, Vec<_>>::default();
        for address in addresses {
            if let [list @ .., Step::Index(index)] = &address[..] {
                lists.entry(list).or_default().push(*index);
            }
        }
        lists.values_mut().for_each(|indices| indices.sort_unstable());
        Self(lists)
    }

    /// Where a thing is once each of them has become so many more, or fewer.
    fn shift(&self, address: &[Step], by: isize) -> Address {
        let step = |(depth, step): (usize, &Step)| match (step, self.0.get(&address[..depth])) {
            (&Step::Index(index), Some(changed)) => {
                Step::Index(index.saturating_add_signed(by * changed.partition_point(|&other| other < index) as isize))
            }
            _ => step.clone(),
        };
        address.iter().enumerate().map(step).collect()
    }

    /// `Remove` or `Cut` for each. A `children` that would be left with nothing in it goes too.
    fn removals(&self, file: &SceneFile, change: &Change) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (&list, indices) in &self.0 {
            let is_emptied =
                list.last() == Some(&Step::Field("children")) && children(file, list).len() == indices.len();
            if is_emptied && !edit::has_comments_of_its_own(file, list, *change == Change::Cut) {
                edits.push(Edit { address: list.into(), change: Change::Remove });
            } else {
                edits.extend(
                    indices.iter().map(|&index| Edit { address: element_of(list, index), change: change.clone() }),
                );
            }
        }
        edits
    }
}

pub fn element_of(list: &[Step], index: usize) -> Address {
    [list, &[Step::Index(index)]].concat()
}

/// What is in `models`, or in some `children`.
fn children<'a>(file: &'a SceneFile, list: &[Step]) -> &'a [Arc<Placement>] {
    file.placement(list).map_or(&file.scene.models, |parent| &parent.children)
}

/// The file that holds the selection.
fn file_of(selected: &Selected, snapshot: &Snapshot) -> Result<Arc<SceneFile>, String> {
    match selected.last().ok_or("Nothing is selected")? {
        Found::Node { .. } => Err("A node is part of its mesh's file, so it can only be hidden here".to_owned()),
        last => Ok(last.source(snapshot).0.clone()),
    }
}

fn addresses(found: impl IntoIterator<Item = Found>, snapshot: &Snapshot) -> Vec<Address> {
    found.into_iter().map(|found| found.source(snapshot).1).collect()
}

pub fn remove(selected: &Selected, snapshot: &Snapshot) -> Result<Arrangement, String> {
    let (file, addresses) = (file_of(selected, snapshot)?, addresses(selected.all.clone(), snapshot));
    let mut edits = Changed::new(&addresses).removals(&file, &Change::Remove);
    let views = addresses.into_iter().filter(|address| matches!(address.last(), Some(Step::Key(_))));
    edits.extend(views.map(|address| Edit { address, change: Change::Remove }));
    Ok(Arrangement { file, edits, selects: Some(Vec::new()) })
}

/// Each copy stands where its original does, and is selected in its place.
pub fn duplicate(selected: &Selected, snapshot: &Snapshot) -> Result<Arrangement, String> {
    let (file, addresses) = (file_of(selected, snapshot)?, addresses(selected.all.clone(), snapshot));
    let (mut names, changed) = (Names::of(&file.scene), Changed::new(&addresses));
    let (mut edits, mut copies) = (Vec::new(), Vec::new());
    for (found, address) in selected.all.iter().zip(&addresses) {
        let name = found.name(snapshot).map(|name| names.fresh(name));
        copies.push(match &changed.shift(address, 1)[..] {
            [list @ .., Step::Index(index)] => element_of(list, index + 1),
            _ => entry_of(&[], "views", name.as_deref().unwrap_or_default()),
        });
        edits.push(Edit { address: address.clone(), change: Change::Duplicate(name) });
    }
    Ok(Arrangement { file, edits, selects: Some(copies) })
}

/// Passes that go by the old name follow, unless something else still has it.
pub fn rename(found: Found, name: &str, snapshot: &Snapshot) -> Result<Arrangement, String> {
    let ((file, address), old) = (found.source(snapshot), found.name(snapshot));
    let (field, text) = (field_of(&address, "name"), Change::Text(literal::string(name)));
    let (edit, address) = match found {
        Found::Node { .. } => return Err("A node's name is in its mesh's file".to_owned()),
        Found::View(_) if name.is_empty() => return Err("A view needs a name".to_owned()),
        Found::View(_) => (Edit { address, change: Change::Key(name.to_owned()) }, entry_of(&[], "views", name)),
        _ => (Edit { address: field, change: if name.is_empty() { Change::Remove } else { text.clone() } }, address),
    };
    let mut edits = Vec::from_iter((old.unwrap_or_default() != name).then_some(edit));
    let is_only = |index: usize| {
        let own = &snapshot.layout.placements[index];
        snapshot.layout.placements.iter().all(|other| other.entry == own.entry || other.spec.name != own.spec.name)
    };
    let follows = !edits.is_empty() && !name.is_empty() && old.is_some() && Arc::ptr_eq(&snapshot.plan().file, file);
    for pass in snapshot.plan().passes.iter().filter(|_| follows) {
        let mut follow = |address| edits.push(Edit { address, change: text.clone() });
        match found {
            Found::View(_) if pass.spec.view.as_deref() == old => follow(field_of(&pass.address, "view")),
            Found::Placement(index) if is_only(index) => {
                let listed = pass.spec.draw.iter().flat_map(|draw| draw.names()).enumerate();
                for (at, _) in listed.filter(|(_, listed)| Some(&listed[..]) == old) {
                    follow(element_of(&field_of(&pass.address, "draw"), at));
                }
            }
            _ => {}
        }
    }
    Ok(Arrangement { file: file.clone(), edits, selects: Some(vec![address]) })
}

/// The selected placements in the file's order.
fn in_order(selected: &Selected, snapshot: &Snapshot) -> Result<Vec<usize>, String> {
    if let Some(other) = selected.all.iter().find(|found| found.placement().is_none()) {
        return Err(format!("Only placements can have a parent, and `{}` is a light or a view", other.label(snapshot)));
    }
    let mut indices = Vec::from_iter(selected.placements());
    indices.sort_unstable();
    Ok(indices)
}

/// The edits that keep a placement where it is in the world under a new parent.
fn staying_put(index: usize, parent: Affine3A, snapshot: &Snapshot) -> Result<Vec<Edit>, String> {
    let (layout, spec) = (&snapshot.layout, &snapshot.layout.placements[index].spec);
    let (change, address) = (parent.inverse() * layout.parent_world_at(index, 0.0), layout.source(index).1);
    let resolution = snapshot.bounds.or_unit().radius() * 1e-5 * parent.inverse().matrix3.x_axis.length();
    let mut fields =
        vec![("position", spec.position, tidy(spec.position, change.transform_point3(spec.position), resolution))];
    if !change.matrix3.abs_diff_eq(Mat3A::IDENTITY, 1e-5) {
        let own = Mat3::from(change.matrix3) * Mat3::from_quat(rotation(spec.rotation));
        let mut stretch = Vec3::new(own.x_axis.length(), own.y_axis.length(), own.z_axis.length());
        stretch.x *= own.determinant().signum();
        let turn = own * Mat3::from_diagonal(stretch.recip());
        if spec.grid.is_some() || !(turn.transpose() * turn).abs_diff_eq(Mat3::IDENTITY, 1e-3) {
            let cause = if spec.grid.is_some() {
                "its grid goes along its parent's axes"
            } else {
                "an uneven scale would skew it"
            };
            return Err(format!("`{}` cannot stay as it is there: {cause}", layout.label(index)));
        }
        let scale = spec.scale * stretch;
        fields.push(("rotation", spec.rotation, angles_near(Quat::from_mat3(&turn).normalize(), spec.rotation)));
        fields.push(("scale", spec.scale, tidy(spec.scale, scale, scale.abs().min_element() / 10_000.0)));
    }
    let edit = |(field, _, new): (&'static str, Vec3, Vec3)| {
        let values = if field == "scale" { literal::scale(new) } else { new.to_array().into() };
        Edit { address: field_of(&address, field), change: Change::Numbers(values) }
    };
    Ok(fields.into_iter().filter(|(_, old, new)| old != new).map(edit).collect())
}

/// Their text for a new parent, and where each is now.
fn lifted(
    indices: &[usize],
    parent: Affine3A,
    file: &SceneFile,
    snapshot: &Snapshot,
) -> Result<(Vec<Element>, Vec<Address>), String> {
    let edits = indices.iter().map(|&index| staying_put(index, parent, snapshot)).collect::<Result<Vec<_>, _>>()?;
    let addresses = addresses(indices.iter().copied().map(Found::Placement), snapshot);
    Ok((edit::excerpts(file, &addresses, &edits.concat())?, addresses))
}

/// The group takes the place of the first of them in the file, and has its origin at the last that was picked.
pub fn group(selected: &Selected, snapshot: &Snapshot) -> Result<Arrangement, String> {
    let (file, indices, layout) = (file_of(selected, snapshot)?, in_order(selected, snapshot)?, &snapshot.layout);
    let (outer, lead) = (layout.parent_world_at(indices[0], 0.0), selected.placements().last().unwrap_or(indices[0]));
    let written = layout.placements[lead].spec.position;
    let position = (outer.inverse() * layout.parent_world_at(lead, 0.0)).transform_point3(written);
    let position = tidy(written, position, snapshot.bounds.or_unit().radius() * 1e-4);
    let (members, addresses) = lifted(&indices, outer * Affine3A::from_translation(position), &file, snapshot)?;
    let name = literal::string(&Names::of(&file.scene).fresh("group"));
    let code = format!(
        "(name: {name}, {}children: {})",
        literal::position_field(position).map_or(String::new(), |field| field + ", "),
        Element::list(&members)
    );

    let others = Changed::new(&addresses[1..]);
    let mut edits = others.removals(&file, &Change::Cut);
    edits.push(Edit { address: addresses[0].clone(), change: Change::Replace(code.into()) });
    Ok(Arrangement { selects: Some(vec![others.shift(&addresses[0], -1)]), file, edits })
}

/// Under a placement, or else at the top of their file.
pub fn reparent(selected: &Selected, parent: Option<usize>, snapshot: &Snapshot) -> Result<Arrangement, String> {
    let (file, mut indices, layout) = (file_of(selected, snapshot)?, in_order(selected, snapshot)?, &snapshot.layout);
    let host = layout.host(indices[0]);
    let (list, world) = match parent.filter(|&parent| Some(parent) != host) {
        None => (vec![Step::Field("models")], host),
        Some(parent) if layout.host(parent) != host || layout.source(parent).0.path != file.path => {
            return Err(format!("`{}` is written in another file", layout.label(parent)));
        }
        Some(parent) if layout.lineage(parent).any(|above| selected.has(Found::Placement(above), snapshot)) => {
            return Err("Nothing can be put inside itself".to_owned());
        }
        Some(parent) => (field_of(&layout.source(parent).1, "children"), Some(parent)),
    };
    indices.retain(|&index| layout.source(index).1.split_last().is_some_and(|(_, own)| own != list));
    if indices.is_empty() {
        return Ok(Arrangement { file, edits: Vec::new(), selects: None });
    }
    let world = world.map_or(Affine3A::IDENTITY, |index| layout.placements[index].world);
    let (moved, addresses) = lifted(&indices, world, &file, snapshot)?;
    let (changed, first) = (Changed::new(&addresses), children(&file, &list).len());
    let selects = (first..first + moved.len()).map(|index| changed.shift(&element_of(&list, index), -1)).collect();
    let mut edits = changed.removals(&file, &Change::Cut);
    edits.push(Edit { address: list, change: Change::Append(moved) });
    Ok(Arrangement { file, edits, selects: Some(selects) })
}
