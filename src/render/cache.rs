//! GPU objects by content, not by path. The cache holds none alive: stages do, so two stages share what is the same
//! in both, and what neither uses is freed.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::Hash;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::uploads::{GpuGeometry, GpuImage};
use super::variants::Recipe;
use crate::format::diagnostic::Diagnostic;
use crate::format::glsl::{Compilable, log};
use crate::format::image::Image;
use crate::format::mesh::Geometry;
use crate::gpu::{Depth, Gpu, Linking, Program, Target};

/// One attempt at a program, good or not.
pub struct Compiled {
    pub hash: u64,
    texts: Vec<Compilable>,
    linking: RefCell<Option<Linking>>,
    logs: OnceCell<Vec<(bool, String)>>,
    program: OnceCell<Result<Rc<Program>, String>>,
}

impl Compiled {
    pub fn is_done(&self, gpu: &Gpu) -> bool {
        self.linking.borrow().as_ref().is_none_or(|linking| linking.is_done(gpu))
    }

    /// Waits for the driver if it must.
    pub fn program(&self, gpu: &Gpu) -> Result<&Rc<Program>, &String> {
        let finish = || {
            let linked = self.linking.take().expect("it is taken only here, once").finish(gpu);
            self.logs.get_or_init(|| linked.logs);
            linked.program.map(Rc::new)
        };
        self.program.get_or_init(finish).as_ref()
    }

    /// Files that differ only in comments share an attempt, so its logs are read against the recipe at hand.
    pub fn diagnostics(&self, gpu: &Gpu, recipe: &Recipe) -> Vec<Diagnostic> {
        let link_log = self.program(gpu).err();
        let logs = self.logs.get().into_iter().flatten().zip(recipe.shader.stages()).zip(&self.texts);
        let of_users = logs.filter(|(((failed, _), stage), _)| *failed || !stage.is_built_in());
        let mut diagnostics: Vec<_> = of_users
            .flat_map(|(((failed, text), stage), compiled)| log::read(text, *failed, stage, compiled))
            .collect();
        if let Some(link_log) = link_log.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)) {
            diagnostics.extend(log::read_link(link_log, &recipe.shader, &self.texts));
        }
        diagnostics
    }
}

struct Shelf<K, V>(RefCell<FxHashMap<K, Weak<V>>>);

impl<K: Hash + Eq, V> Shelf<K, V> {
    fn new() -> Self {
        Self(RefCell::default())
    }

    fn get(&self, key: K, uploads: &Cell<usize>, make: impl FnOnce() -> V) -> Rc<V> {
        let mut shelf = self.0.borrow_mut();
        if shelf.len() == shelf.capacity() {
            shelf.retain(|_, value| value.strong_count() > 0);
            // Or a shelf that is still full would be swept on every call.
            let alive = shelf.len();
            shelf.reserve(alive);
        }
        let slot = shelf.entry(key).or_default();
        slot.upgrade().unwrap_or_else(|| {
            uploads.update(|count| count + 1);
            let value = Rc::new(make());
            *slot = Rc::downgrade(&value);
            value
        })
    }
}

/// A geometry or image is known by its address, which cannot be reused while its GPU object holds it.
pub struct Cache {
    geometries: Shelf<*const Geometry, GpuGeometry>,
    images: Shelf<(*const Image, bool), GpuImage>,
    programs: Shelf<u64, Compiled>,
    pub uploads: Cell<usize>,
    pub white: GpuImage,
    pub white_cube: GpuImage,
    pub black: GpuImage,
    pub flat_normal: GpuImage,
    /// A shadow map with nothing in it.
    pub no_shadows: Target,
}

impl Cache {
    pub fn new(gpu: &Gpu) -> Self {
        let solid = |colour, faces| {
            let image = GpuImage::new(gpu, Arc::new(Image::solid(colour, faces)), false);
            image.upload(None);
            image
        };
        let no_shadows = Target::new(gpu, [1, 1], &[], Depth::Shadow);
        no_shadows.bind();
        gpu.clear([0.0; 4]);
        Self {
            geometries: Shelf::new(),
            images: Shelf::new(),
            programs: Shelf::new(),
            uploads: Cell::new(0),
            white: solid([255; 4], 1),
            white_cube: solid([255; 4], 6),
            black: solid([0, 0, 0, 255], 1),
            flat_normal: solid([128, 128, 255, 255], 1),
            no_shadows,
        }
    }

    pub fn geometry(&self, gpu: &Gpu, geometry: &Arc<Geometry>) -> Rc<GpuGeometry> {
        self.geometries.get(Arc::as_ptr(geometry), &self.uploads, || GpuGeometry::new(gpu, geometry.clone()))
    }

    pub fn image(&self, gpu: &Gpu, image: &Arc<Image>, srgb: bool) -> Rc<GpuImage> {
        self.images.get((Arc::as_ptr(image), srgb), &self.uploads, || GpuImage::new(gpu, image.clone(), srgb))
    }

    pub fn program(&self, gpu: &Gpu, recipe: &Recipe) -> Rc<Compiled> {
        let hash = recipe.hash();
        self.programs.get(hash, &self.uploads, || {
            let texts: Vec<_> =
                recipe.shader.stages().map(|stage| stage.compilable(&recipe.switches, &recipe.probes)).collect();
            let linking = Linking::start(
                gpu,
                recipe.shader.stages().zip(&texts).map(|(stage, compiled)| (stage.stage, &compiled.text[..])),
            );
            Compiled {
                hash,
                texts,
                linking: RefCell::new(Some(linking)),
                logs: OnceCell::new(),
                program: OnceCell::new(),
            }
        })
    }
}
