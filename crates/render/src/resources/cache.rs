//! GPU objects by content, not by path. The cache holds none alive: GPU scenes do, so two of those share what is the same
//! in both, and what neither uses is freed.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::Hash;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::resources::splat_sorting::Sorter;
use crate::resources::uploads::{GpuGeometry, GpuImage, Reading};
use crate::shading::bindings::Binder;
use crate::shading::draw_state::DrawState;
use crate::shading::variant::{Feature, Purpose, SceneFeatures, SceneInputs, ShaderVariant, VertexFormat};
use hotset_format::diagnostic::Diagnostic;
use hotset_format::glsl::{Compilable, log};
use hotset_format::image::Image;
use hotset_format::mesh::{Geometry, shapes};
use hotset_gpu::{Format, Gpu, Linking, Program, Texture, TextureDesc, TextureKind};
use hotset_scene::model::{Material, Shading};

/// One attempt at a program, good or not.
pub struct Compiled {
    pub key: u64,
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
            let linked = self.linking.take().ok_or_else(String::new)?.finish(gpu);
            self.logs.get_or_init(|| linked.logs);
            linked.program.map(Rc::new)
        };
        self.program.get_or_init(finish).as_ref()
    }

    /// Files that differ only in comments share an attempt, so its logs are read against the variant at hand.
    pub fn diagnostics(&self, gpu: &Gpu, variant: &ShaderVariant) -> Vec<Diagnostic> {
        if let Some(error) = beyond_driver(gpu, variant) {
            return vec![error];
        }
        let link_log = self.program(gpu).err();
        let logs = self.logs.get().into_iter().flatten().zip(variant.shader.stages()).zip(&self.texts);
        let of_users = logs.filter(|(((failed, _), stage), _)| *failed || !stage.is_built_in());
        let mut diagnostics: Vec<_> = of_users
            .flat_map(|(((failed, text), stage), compiled)| log::read(text, *failed, stage, compiled))
            .collect();
        if let Some(link_log) = link_log.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)) {
            diagnostics.extend(log::read_link(link_log, &variant.shader, &self.texts));
        }
        diagnostics
    }
}

fn beyond_driver(gpu: &Gpu, variant: &ShaderVariant) -> Option<Diagnostic> {
    variant.shader.users_stages().find_map(|stage| {
        let (version, what) = stage.needed_version().filter(|(version, _)| *version > gpu.version)?;
        let [needed, present] =
            [version, gpu.version].map(|version| format!("{}.{}", version / 100, version / 10 % 10));
        Some(stage.start().error(format!("{what} needs OpenGL {needed}, and this driver has {present}")))
    })
}

struct WeakCache<K, V>(RefCell<FxHashMap<K, Weak<V>>>);

impl<K: Hash + Eq, V> WeakCache<K, V> {
    fn new() -> Self {
        Self(RefCell::default())
    }

    fn get(&self, key: K, uploads: &Cell<usize>, make: impl FnOnce() -> V) -> Rc<V> {
        let mut entries = self.0.borrow_mut();
        if entries.len() == entries.capacity() {
            entries.retain(|_, value| value.strong_count() > 0);
            // Or a cache that is still full would be swept on every call.
            let alive = entries.len();
            entries.reserve(alive);
        }
        let slot = entries.entry(key).or_default();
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
    geometries: WeakCache<*const Geometry, GpuGeometry>,
    images: WeakCache<(*const Image, Reading), GpuImage>,
    programs: WeakCache<u64, Compiled>,
    /// Our own shaders that cover the picture, by variant. They are few, and kept for good.
    screen_states: RefCell<FxHashMap<u64, Option<Rc<DrawState>>>>,
    pub uploads: Cell<usize>,
    pub sorter: Sorter,
    white: GpuImage,
    white_cube: GpuImage,
    pub black: GpuImage,
    pub clear: GpuImage,
    pub flat_normal: GpuImage,
    /// For samplers that no image can fill: an array, and a shadow map of each kind with nothing in it.
    blanks: [Texture; 4],
    /// From -1 to 1.
    pub square: GpuGeometry,
    pub cube: GpuGeometry,
}

impl Cache {
    pub fn new(gpu: &Gpu) -> Self {
        let solid = |colour, faces| {
            let image = GpuImage::new(gpu, Arc::new(Image::solid(colour, faces)), Reading::default());
            image.upload(None);
            image
        };
        let blank = |(kind, format)| {
            let slices = if kind == TextureKind::Cube { 6 } else { 1 };
            Texture::for_target(gpu, TextureDesc { kind, slices, ..TextureDesc::flat(format, [1, 1]) }, "blank")
        };
        let shadows = [TextureKind::Flat, TextureKind::Cube, TextureKind::Array].map(|kind| (kind, Format::Depth));
        let doubled = |shape: Geometry| {
            let positions = shape.positions.iter().map(|position| position * 2.0).collect();
            let geometry = GpuGeometry::new(gpu, Arc::new(Geometry { positions, ..shape }));
            geometry.upload(None);
            geometry
        };
        Self {
            geometries: WeakCache::new(),
            images: WeakCache::new(),
            programs: WeakCache::new(),
            screen_states: RefCell::default(),
            uploads: Cell::new(0),
            sorter: Sorter::default(),
            white: solid([255; 4], 1),
            white_cube: solid([255; 4], 6),
            black: solid([0, 0, 0, 255], 1),
            clear: solid([0; 4], 1),
            flat_normal: solid([128, 128, 255, 255], 1),
            blanks: [shadows[0], shadows[1], shadows[2], (TextureKind::Array, Format::Bytes)].map(blank),
            square: doubled(shapes::geometry("quad").expect("it is built in")),
            cube: doubled(shapes::geometry("cube").expect("it is built in")),
        }
    }

    /// What a sampler reads that has nothing else.
    pub fn blank(&self, kind: TextureKind, compares: bool) -> &Texture {
        match (kind, compares) {
            (TextureKind::Flat, false) | (TextureKind::Multisample, _) => &self.white.texture,
            (TextureKind::Cube, false) => &self.white_cube.texture,
            (TextureKind::Array, false) => &self.blanks[3],
            (kind, true) => &self.blanks[kind as usize],
        }
    }

    pub fn geometry(&self, gpu: &Gpu, geometry: &Arc<Geometry>) -> Rc<GpuGeometry> {
        self.geometries.get(Arc::as_ptr(geometry), &self.uploads, || GpuGeometry::new(gpu, geometry.clone()))
    }

    pub fn image(&self, gpu: &Gpu, image: &Arc<Image>, reading: Reading) -> Rc<GpuImage> {
        self.images.get((Arc::as_ptr(image), reading), &self.uploads, || GpuImage::new(gpu, image.clone(), reading))
    }

    pub fn screen_state(
        &self,
        gpu: &Gpu,
        fragment: &str,
        feature: Option<Feature>,
        scene: SceneFeatures,
    ) -> Option<Rc<DrawState>> {
        let variant = ShaderVariant::screen(fragment, feature, scene);
        let mut states = self.screen_states.borrow_mut();
        let state = states.entry(variant.key()).or_insert_with(|| {
            let (material, scene) = (Material::plain(Shading::BuiltIn), SceneInputs::default());
            let bindings =
                Binder { gpu, cache: self, material: &material, vertices: VertexFormat::QUAD, scene: &scene }
                    .bind(variant, Purpose::Picture)?;
            Some(Rc::new(DrawState::new(Rc::new(bindings), &material, &[], &scene)))
        });
        state.clone()
    }

    pub fn program(&self, gpu: &Gpu, variant: &ShaderVariant) -> Rc<Compiled> {
        self.start_program(gpu, variant, true)
    }

    pub fn start_program(&self, gpu: &Gpu, variant: &ShaderVariant, is_urgent: bool) -> Rc<Compiled> {
        let key = variant.key();
        self.programs.get(key, &self.uploads, || {
            let texts = variant.sources();
            let stages = variant.shader.stages().zip(&texts).map(|(stage, compiled)| (stage.stage, &compiled.text[..]));
            let linking = beyond_driver(gpu, variant).is_none().then(|| Linking::start(gpu, stages, is_urgent));
            Compiled { key, texts, linking: RefCell::new(linking), logs: OnceCell::new(), program: OnceCell::new() }
        })
    }
}
