//! A scene and just the files that it uses, in a folder that needs nothing outside it.
//!
//! The project's own files lie to each other as they did, and the rest do so below `external`. A name that would then
//! lead elsewhere is mended.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::{Exported, Progress, Source, mending};
use hotset_assets::files::FileSource;
use hotset_assets::{Found, editable, paths};
use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_format::table::FileKind;
use hotset_format::text::file_name;

struct Gathering<'a> {
    source: &'a Source,
    /// The folder that is filled, and the opened file's.
    to: PathBuf,
    home: PathBuf,
    /// Each file and folder that is used, with where it goes.
    places: BTreeMap<PathBuf, PathBuf>,
    warnings: Vec<Diagnostic>,
}

/// Fills an empty folder. The result's path is within it.
pub fn gather(source: &Source, to: &Path, progress: Progress) -> Result<Exported, String> {
    let root = &source.snapshot.root;
    let (to, home) = (paths::real(to), paths::real(root.path.parent().unwrap_or(&root.path)));
    // A scene goes as it is shown, and an export from Shadertoy as the scene that it stands for.
    let is_replaced = |path: &&PathBuf| {
        **path == home.join(file_name(&root.path))
            && matches!(FileKind::of(path), Some(FileKind::Scene | FileKind::Shadertoy))
    };
    let files = BTreeSet::from_iter(source.names.iter().map(|name| &name.found).filter(|path| !is_replaced(path)));
    let places = places(source, &home, &to);
    let mut gathering = Gathering { source, to, home, places, warnings: Vec::new() };
    for (done, file) in files.iter().enumerate() {
        progress(done, files.len());
        copy(file, &gathering.places[*file])?;
    }
    let scene = gathering.write_scene()?;
    gathering.mend_names()?;
    if !source.options.defines.is_empty() {
        gathering.warnings.push(Span::whole(&root.path).warning("`-D` is in no file, so the copy needs the same flag"));
    }
    let path = scene.strip_prefix(&gathering.to).unwrap_or(&scene).to_owned();
    Ok(Exported { path, warnings: gathering.warnings })
}

fn places(source: &Source, home: &Path, to: &Path) -> BTreeMap<PathBuf, PathBuf> {
    let all =
        source.names.iter().flat_map(|name| [name.found.clone(), paths::real(&name.folder)]).chain([home.to_owned()]);
    let root = source.options.root.as_deref().map(paths::real).filter(|root| home.starts_with(root));
    let root = root.unwrap_or_else(|| paths::root_of(home).unwrap_or(home).to_owned());
    let (own, others): (Vec<_>, Vec<_>) = all.partition(|path| path.starts_with(&root));
    // The deepest folder that holds them all. Files on several drives have none.
    let base = |paths: &[PathBuf]| {
        let above = paths.first().into_iter().flat_map(|first| first.ancestors()).filter(|folder| folder.is_dir());
        above.into_iter().find(|folder| paths.iter().all(|path| path.starts_with(folder))).map(Path::to_owned)
    };
    let place = |path: &PathBuf, base: &Option<PathBuf>, within: &Path| {
        let inside = base.as_ref().and_then(|base| path.strip_prefix(base).ok()).unwrap_or(path);
        let names = inside.iter().map(|name| name.to_string_lossy().replace([':', '\\', '/'], ""));
        (path.clone(), if base.is_some() { within.join(inside) } else { within.join(PathBuf::from_iter(names)) })
    };
    let (own_base, other_base) = (base(&own), base(&others));
    let mut places = BTreeMap::from_iter(own.iter().map(|path| place(path, &own_base, to)));
    let is_free = |folder: &PathBuf| places.values().all(|place| !place.starts_with(folder));
    let external =
        paths::numbered("external", "").map(|name| to.join(name)).find(is_free).expect("some number is free");
    places.extend(others.iter().map(|path| place(path, &other_base, &external)));
    places
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let written = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, bytes));
    written.map_err(|error| format!("cannot write `{}`: {error}", file_name(path)))
}

/// Without its permissions, so that the copy of a file that is read-only can be mended.
fn copy(from: &Path, to: &Path) -> Result<(), String> {
    let copy = || {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        std::io::copy(&mut fs::File::open(from)?, &mut fs::File::create_new(to)?)
    };
    copy().map(drop).map_err(|error| format!("cannot copy `{}`: {error}", from.display()))
}

impl Gathering<'_> {
    fn write_scene(&self) -> Result<PathBuf, String> {
        let Source { snapshot, options, .. } = self.source;
        let (root, home) = (&snapshot.root, &self.places[&self.home]);
        let name_of = |image: &Path| Some(paths::name_from(home, self.places.get(&paths::real(image))?));
        let textures = options.textures.iter().filter_map(|(sampler, image)| Some((sampler.clone(), name_of(image)?)));
        let text = editable::scene_text(snapshot, &Vec::from_iter(textures), Vec::new())?;
        root.embedded.iter().try_for_each(|shader| write(&home.join(&shader.name), shader.file.text.as_bytes()))?;
        let own_name = root.translated_from.is_none().then(|| file_name(&root.path));
        let path = own_name
            .into_iter()
            .chain(paths::numbered("scene", ".ron"))
            .map(|name| home.join(name))
            .find(|path| !path.exists());
        let path = path.expect("some number is free");
        write(&path, text.as_bytes()).map(|()| path)
    }

    /// Whether the copy finds what the original did, and without a guess.
    fn still_leads(&self, name: &Found) -> bool {
        let (folder, home) = (&self.places[&paths::real(&name.folder)], &self.places[&self.home]);
        let root = paths::root_of(home).filter(|root| root.starts_with(&self.to)).unwrap_or(home);
        let lookup =
            paths::look_up(&FileSource::default(), &mut Default::default(), &name.written, folder, &[root.to_owned()]);
        // Where the copy goes, some other project may lie above it.
        let is_beside = folder.join(name.written.replace('\\', "/")).exists();
        let has_root = paths::root_of(folder).is_none_or(|root| root.starts_with(&self.to));
        lookup.found.as_ref() == self.places.get(&name.found) && lookup.remark.is_none() && (is_beside || has_root)
    }

    fn mend_names(&mut self) -> Result<(), String> {
        let mut by_folder = BTreeMap::<_, Vec<&Found>>::new();
        let copied = self.source.names.iter().filter(|name| self.places[&name.found].exists());
        for name in copied.filter(|name| !self.is_from_flag(name) && !self.still_leads(name)) {
            by_folder.entry(self.places[&paths::real(&name.folder)].clone()).or_default().push(name);
        }
        for (folder, names) in by_folder {
            let renamed = |name: &&Found| paths::name_from(&folder, &self.places[&name.found]);
            let changes = Vec::from_iter(names.iter().map(|name| (&*name.written, renamed(name))));
            let mut left = BTreeSet::from_iter(0..names.len());
            let files = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
            for file in files.filter(|file| file.is_file() && mending::is_possible(file)) {
                let bytes = fs::read(&file).map_err(|error| format!("cannot read `{}`: {error}", file_name(&file)))?;
                if let Some((text, found)) = mending::mend(&file, &bytes, &changes) {
                    write(&file, text.as_bytes())?;
                    found.iter().for_each(|number| _ = left.remove(number));
                }
            }
            left.into_iter().try_for_each(|number| self.put_within_reach(names[number], &folder))?;
        }
        Ok(())
    }

    fn is_from_flag(&self, name: &Found) -> bool {
        self.source.options.textures.iter().any(|(_, image)| *image.to_string_lossy() == *name.written)
    }

    /// A binary file cannot be mended, so what it names goes where the name leads, or else beside it.
    fn put_within_reach(&mut self, name: &Found, folder: &Path) -> Result<(), String> {
        let (written, own) = (name.written.replace('\\', "/"), &self.places[&name.found]);
        let steps_up = written.split('/').filter(|part| *part == "..").count();
        let stays_inside = !written.starts_with('/')
            && !written.contains(':')
            && folder.ancestors().nth(steps_up).is_some_and(|above| above.starts_with(&self.to));
        let place = folder.join(if stays_inside { &written } else { written.rsplit('/').next().unwrap_or(&written) });
        if !place.exists() {
            copy(own, &place)?;
            if self.source.names.iter().filter(|other| other.found == name.found).count() == 1
                && FileKind::of(own) == Some(FileKind::Image)
            {
                // Folders that this leaves empty go too.
                let _ = fs::remove_file(own);
                own.ancestors().skip(1).take_while(|above| fs::remove_dir(above).is_ok()).for_each(drop);
            }
        }
        if !stays_inside {
            let message =
                format!("a binary file names this `{}`, which cannot be mended; the copy lies beside it", name.written);
            self.warnings.push(Span::whole(&name.found.as_path().into()).warning(message));
        }
        Ok(())
    }
}
