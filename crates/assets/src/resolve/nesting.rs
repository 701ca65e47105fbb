//! Follows the names in a scene and the scenes inside it, and measures the whole before any of it is laid out.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fetch::Fetcher;
use super::models;
use super::overlays::Overlays;
use hotset_format::diagnostic::Diagnostic;
use hotset_format::limits;
use hotset_format::scene::{Address, Placement, SceneFile, Step, field_of};
use hotset_format::table::FileKind;
use hotset_scene::last_good::Absent;
use hotset_scene::layout::{Layout, Linked, Referent};

#[derive(Default)]
pub struct Nested {
    pub layout: Arc<Layout>,
    /// The file of each model, or `None` for a name that leads nowhere.
    pub models: Vec<Option<Arc<Path>>>,
    files: Vec<Linked>,
    /// The numbers of the files that no other brings in.
    roots: Vec<u32>,
}

impl Nested {
    /// `None` unless the files differ from its own only in where their placements are.
    pub fn moved(&self, fetcher: &mut Fetcher, overlays: &mut Overlays, roots: &[Arc<SceneFile>]) -> Option<Self> {
        (roots.len() == self.roots.len()).then_some(())?;
        let layout =
            self.layout.moved(|number, old| match self.roots.iter().position(|&root| root as usize == number) {
                Some(root) => Some(roots[root].clone()),
                None => Some(overlays.over(fetcher.read(FileKind::Scene, &old.path).ok()?)),
            })?;
        let linked = |(old, file): (&Linked, &Arc<SceneFile>)| Linked { file: file.clone(), ..old.clone() };
        let files = self.files.iter().zip(&layout.files).map(linked).collect();
        Some(Self { layout: Arc::new(layout), models: self.models.clone(), files, roots: self.roots.clone() })
    }
}

#[derive(Clone, Copy, Default)]
struct Extent {
    placements: u64,
    levels: usize,
}

struct Linker<'a, 'b> {
    fetcher: &'a mut Fetcher<'b>,
    overlays: &'a mut Overlays,
    /// The files of the last layout.
    earlier: &'a [Linked],
    earlier_by_path: FxHashMap<&'a Path, &'a Linked>,
    files: Vec<Linked>,
    /// By file; `None` while it is being linked.
    extents: Vec<Option<Extent>>,
    targets: FxHashMap<Arc<Path>, Referent>,
    models: Vec<Option<Arc<Path>>>,
}

pub fn nest(
    fetcher: &mut Fetcher,
    overlays: &mut Overlays,
    roots: &[Arc<SceneFile>],
    earlier: Option<&Nested>,
) -> Result<Nested, Diagnostic> {
    let earlier = earlier.map_or(&[][..], |earlier| &earlier.files);
    let mut linker = Linker {
        fetcher,
        overlays,
        earlier,
        earlier_by_path: earlier.iter().map(|linked| (&*linked.file.path, linked)).collect(),
        files: Vec::new(),
        extents: Vec::new(),
        targets: FxHashMap::default(),
        models: Vec::new(),
    };
    let numbers = roots.iter().map(|root| linker.file(root.clone(), 0)).collect::<Result<Vec<_>, _>>()?;
    Ok(Nested {
        layout: Arc::new(Layout::build(&linker.files, &numbers, linker.models.len())),
        models: linker.models,
        files: linker.files,
        roots: numbers,
    })
}

impl Linker<'_, '_> {
    fn file(&mut self, file: Arc<SceneFile>, level: usize) -> Result<u32, Diagnostic> {
        let number = self.files.len();
        if FileKind::of(&file.path) == Some(FileKind::Scene) {
            self.targets.insert(file.path.clone(), Referent::Scene(number as u32));
        }
        self.files.push(Linked { file: file.clone(), targets: FxHashMap::default() });
        self.extents.push(None);
        self.extents[number] =
            Some(self.list(number, &file, &file.scene.models, &mut vec![Step::Field("models")], level)?);
        Ok(number as u32)
    }

    fn list(
        &mut self,
        number: usize,
        file: &SceneFile,
        list: &[Arc<Placement>],
        address: &mut Address,
        level: usize,
    ) -> Result<Extent, Diagnostic> {
        let mut whole = Extent::default();
        for (index, placement) in list.iter().enumerate() {
            address.push(Step::Index(index));
            let too_deep = |address: &Address| {
                file.span(address).error(format!("nesting is deeper than the limit of {} levels", limits::DEPTH))
            };
            if level > limits::DEPTH {
                return Err(too_deep(address));
            }
            let nested = self.nested(number, file, placement, address, level)?;
            if level + nested.levels > limits::DEPTH {
                return Err(too_deep(address));
            }
            for (field, message) in doubts(placement, nested.levels > 0) {
                self.fetcher.say(file.span(&field_of(address, field)).warning(message));
            }
            address.push(Step::Field("children"));
            let children = self.list(number, file, &placement.children, address, level + 1)?;
            address.pop();

            let copies = placement.grid.map_or(1, |grid| grid.count.into_iter().fold(1, u64::saturating_mul));
            whole.placements =
                whole.placements.saturating_add(copies.saturating_mul(1 + nested.placements + children.placements));
            whole.levels = whole.levels.max(1 + nested.levels.max(children.levels));
            if whole.placements > limits::PLACEMENTS {
                let message = "with grids and nesting, this goes past the limit of 1,000,000 placements";
                return Err(file.span(&field_of(address, "grid")).error(message));
            }
            address.pop();
        }
        Ok(whole)
    }

    /// Finds what a placement's `model` names, and gives its extent if that is a scene.
    fn nested(
        &mut self,
        number: usize,
        file: &SceneFile,
        placement: &Placement,
        address: &Address,
        level: usize,
    ) -> Result<Extent, Diagnostic> {
        let Some(name) = &placement.model else { return Ok(Extent::default()) };
        let span = || file.span(&field_of(address, "model"));
        let mut target = self.files[number].targets.get(name).copied();
        if target.is_none() {
            let path = models::locate(
                self.fetcher,
                &file.path,
                name,
                &[FileKind::Model, FileKind::Scene, FileKind::Mesh],
                &span,
            )
            .ok();
            target = self.target(path, level)?;
            let is_absent = match target {
                Some(Referent::Model(model)) => self.models[model as usize].is_none(),
                other => other.is_none(),
            };
            if let Some(replaced) = is_absent.then(|| self.replaced_scene(file, placement, address)).flatten() {
                target = self.target(Some(replaced), level)?;
            }
            self.files[number].targets.extend(target.map(|target| (name.clone(), target)));
        }
        let Some(Referent::Scene(nested)) = target else { return Ok(Extent::default()) };
        if self.extents[nested as usize].is_none() {
            let message =
                format!("`{name}` contains itself, so it would nest past the limit of {} levels", limits::DEPTH);
            self.fetcher.say(span().error(message));
            let placeholder = self.target(None, level)?;
            self.files[number].targets.extend(placeholder.map(|target| (name.clone(), target)));
        }
        Ok(self.extents[nested as usize].unwrap_or_default())
    }

    /// The scene that stood in a placement's spot, to stand in while what it names now is missing or loading.
    fn replaced_scene(&self, file: &SceneFile, placement: &Placement, address: &[Step]) -> Option<Arc<Path>> {
        let earlier = self.earlier_by_path.get(&*file.path)?;
        let by_spot = || {
            let old = earlier.file.placement(address)?;
            let target =
                earlier.targets.get(old.model.as_ref()?).filter(|target| matches!(target, Referent::Scene(_)))?;
            let siblings =
                file.placement(&address[..address.len() - 2]).map_or(&file.scene.models, |parent| &parent.children);
            let made_way =
                (&old.name, old.position) == (&placement.name, placement.position) && !siblings.contains(old);
            made_way.then_some(target)
        };
        let Referent::Scene(number) = *earlier.targets.get(placement.model.as_ref()?).or_else(by_spot)? else {
            return None;
        };
        Some(self.earlier[number as usize].file.path.clone())
    }

    fn target(&mut self, path: Option<Arc<Path>>, level: usize) -> Result<Option<Referent>, Diagnostic> {
        if let Some(known) = path.as_ref().and_then(|path| self.targets.get(path)) {
            return Ok(Some(*known));
        }
        let mut model = path.clone();
        if let Some(path) = path.as_ref().filter(|path| FileKind::of(path) == Some(FileKind::Scene)) {
            match self.fetcher.read(FileKind::Scene, path) {
                Ok(file) => {
                    let file = self.overlays.over(file);
                    return Ok(Some(Referent::Scene(self.file(file, level + 1)?)));
                }
                Err(Absent::Loading) => return Ok(None),
                Err(Absent::Failed) => model = None,
            }
        }
        let target = Referent::Model(self.models.len() as u32);
        self.models.push(model);
        self.targets.extend(path.map(|path| (path, target)));
        Ok(Some(target))
    }
}

/// The fields that cannot do what was meant, and why.
fn doubts(placement: &Placement, is_scene: bool) -> impl Iterator<Item = (&'static str, &'static str)> {
    // Flat in one direction is still something to see.
    let is_shrunk = placement.scale.cmpeq(glam::Vec3::ZERO).bitmask().count_ones() > 1;
    let has_no_copies = placement.grid.is_some_and(|grid| grid.count.contains(&0));
    let is_group = is_scene || placement.model.is_none();
    let (animates_a_group, morphs_a_group) =
        (is_group && placement.animation.is_some(), is_group && !placement.morphs.0.is_empty());
    [
        (is_shrunk, "scale", "a scale of zero leaves nothing to see"),
        (has_no_copies, "grid", "a count of zero leaves nothing to see; one row is a count of 1"),
        (animates_a_group, "animation", "`animation` does not reach children; give it to the placement of the mesh"),
        (morphs_a_group, "morphs", "`morphs` does not reach children; give it to the placement of the mesh"),
    ]
    .into_iter()
    .filter_map(|(holds, field, message)| holds.then_some((field, message)))
}
