//! A snapshot with everything that it needs on the GPU.
//!
//! Whatever is not ready, because an upload or the compiler is still at it, is taken from the GPU scene before.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::Supplied;
use super::builtins::Builtin;
use super::draw_state::{DrawState, Widget};
use super::gpu_material::{GpuMaterial, Preparation};
use super::gpu_model::GpuModel;
use super::pass::PostId;
use super::uploads::{Deadline, GpuImage};
use super::variant::{SceneFeatures, VertexFormat};
use super::{Renderer, lint};
use crate::format::diagnostic::{self, Diagnostic};
use crate::scene::last_good::{Absent, LastGood};
use crate::scene::model::Material;
use crate::scene::visibility::{Hidden, Visibility};
use crate::scene::{Sky, Snapshot};

#[derive(Clone)]
pub struct GpuSky {
    source: Sky,
    pub image: Rc<GpuImage>,
    pub diffuse: Rc<GpuImage>,
    pub specular: Rc<GpuImage>,
}

pub struct GpuScene {
    /// Of just what is on the GPU, so every index into it holds there too. Its diagnostics include the compiler's.
    pub snapshot: Snapshot,
    /// The snapshot that was asked for, if some of it is still on its way. Then it should be prepared again.
    pub awaited: Option<Arc<Snapshot>>,
    /// Differs from that of every other.
    pub serial: u64,
    /// By the layout's model numbers.
    pub(super) models: Vec<Option<Rc<GpuModel>>>,
    /// By the scene's `post` entries.
    pub(super) posts: Vec<Option<Rc<GpuMaterial>>>,
    /// By `working_posts`.
    pub(super) post_ids: Vec<PostId>,
    pub(super) sky: Option<GpuSky>,
    /// Something spins or plays a clip.
    pub(super) has_motion: bool,
    /// Those that the models' programs read; and those among them that can change what a program covers.
    pub(super) builtins: BTreeSet<Builtin>,
    pub(super) shape_builtins: BTreeSet<Builtin>,
    /// For placements that have uniforms: by the material's own state, and the set of uniforms.
    overridden: RefCell<FxHashMap<(*const DrawState, u32), Rc<DrawState>>>,
    /// With the fingerprint of the visibility that it comes from.
    hidden: RefCell<Option<(u64, Rc<Hidden>)>>,
    _unfinished: Vec<Rc<dyn Any>>,
}

impl Preparation<'_> {
    fn models(&mut self, wanted: &Snapshot, before: Option<&GpuScene>) -> Vec<Option<Rc<GpuModel>>> {
        let old_models = before.map_or(&[][..], |before| &before.models);
        let by_path: FxHashMap<_, _> =
            old_models.iter().flatten().map(|old| (old.source.path.as_os_str(), old)).collect();
        let remaining: FxHashSet<_> = wanted.models.iter().flatten().map(|model| model.path.as_os_str()).collect();
        let mut models = Vec::new();
        for (index, model) in wanted.models.iter().enumerate() {
            let Some(model) = model else {
                models.push(None);
                continue;
            };
            let earlier = by_path.get(model.path.as_os_str()).copied();
            // A model that a placement has just been given takes over from the one that had its number, if that is gone.
            let replaced = old_models.get(index).and_then(Option::as_ref);
            let stand_in = earlier.or(replaced.filter(|old| !remaining.contains(old.source.path.as_os_str())));
            models.push(LastGood::after(stand_in.cloned(), self.model(model, earlier)).get().ok());
        }
        models
    }

    fn post(&mut self, source: &Arc<Material>, earlier: Option<&Rc<GpuMaterial>>) -> Result<Rc<GpuMaterial>, Absent> {
        if let Some(same) = earlier.filter(|old| Arc::ptr_eq(&old.source, source) && old.features == self.features) {
            return Ok(same.clone());
        }
        let mut post = self.material(source, VertexFormat::default(), earlier.map(Rc::as_ref))?;
        // A pass that never compiled is left out of the picture. It has no placeholder.
        post.main.take_if(|state| state.shader().is_built_in());
        if post.is_sound() {
            let mut warnings = Vec::new();
            lint::materials(&[(&post, None)], &mut warnings);
            post.shading.diagnostics.extend(warnings);
        }
        Ok(Rc::new(post))
    }

    fn posts(&mut self, wanted: &Snapshot, before: Option<&GpuScene>) -> Vec<Option<Rc<GpuMaterial>>> {
        let mut posts = Vec::new();
        for (index, source) in wanted.passes.iter().enumerate() {
            let earlier = before
                .and_then(|before| before.posts[wanted.scene().same_pass_in(index, before.snapshot.scene())?].as_ref());
            posts.push(
                source
                    .as_ref()
                    .and_then(|source| LastGood::after(earlier.cloned(), self.post(source, earlier)).get().ok()),
            );
        }
        posts
    }

    fn sky(&mut self, source: &Sky) -> Result<GpuSky, Absent> {
        let images = [&source.image, &source.light.diffuse, &source.light.specular];
        let images = images.map(|image| self.cache.image(self.gpu, image, true));
        if images.each_ref().map(|image| image.upload(self.deadline)).contains(&false) {
            return self.wait_for(images);
        }
        let [image, diffuse, specular] = images;
        Ok(GpuSky { source: source.clone(), image, diffuse, specular })
    }
}

impl Renderer {
    pub fn prepare(&mut self, wanted: Arc<Snapshot>, before: Option<&GpuScene>, deadline: Deadline) -> GpuScene {
        let serial = self.next_number();
        let features = SceneFeatures::of(&wanted, self.gpu.anisotropy().is_some());
        let mut work = Preparation { gpu: &self.gpu, cache: &self.cache, deadline, features, unfinished: Vec::new() };
        let (models, posts) = (work.models(&wanted, before), work.posts(&wanted, before));
        let earlier_sky = before.and_then(|before| before.sky.clone());
        let sky = wanted.sky.as_ref().and_then(|sky| LastGood::after(earlier_sky, work.sky(sky)).get().ok());

        let snapshot = Snapshot {
            models: models.iter().map(|model| Some(model.as_ref()?.source.clone())).collect(),
            passes: posts.iter().map(|post| Some(post.as_ref()?.source.clone())).collect(),
            sky: sky.as_ref().map(|sky| sky.source.clone()),
            ..Snapshot::clone(&wanted)
        };
        let mut scene = GpuScene {
            has_motion: !snapshot.layout.moving.is_empty() || snapshot.playing(None).next().is_some(),
            awaited: (!work.unfinished.is_empty()).then_some(wanted),
            snapshot,
            serial,
            models,
            posts,
            sky,
            post_ids: Vec::new(),
            builtins: BTreeSet::new(),
            shape_builtins: BTreeSet::new(),
            overridden: RefCell::default(),
            hidden: RefCell::default(),
            _unfinished: work.unfinished,
        };
        scene.post_ids = scene.name_posts();
        scene.builtins = scene.placed_states().flat_map(|state| state.builtins()).collect();
        let shaping = scene.placed_states().filter(|state| state.shapes_itself());
        scene.shape_builtins = shaping.flat_map(|state| state.builtins()).collect();
        scene.snapshot.diagnostics = scene.gather_diagnostics();
        scene
    }
}

impl GpuScene {
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.snapshot.diagnostics
    }

    fn gather_diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics = self.snapshot.diagnostics.clone();
        diagnostics.extend(self.models.iter().flatten().flat_map(|model| &model.diagnostics).cloned());
        diagnostics.extend(self.posts.iter().flatten().flat_map(|post| &post.shading.diagnostics).cloned());
        lint::scene(self, &mut diagnostics);
        diagnostic::tidy(&mut diagnostics);
        diagnostics
    }

    /// Each model that is seen, with the placements that draw it.
    pub(super) fn placed_models(&self) -> impl Iterator<Item = (&Rc<GpuModel>, &[u32])> {
        let used = self.models.iter().zip(&self.snapshot.layout.users).filter(|(_, users)| !users.is_empty());
        used.filter_map(|(model, users)| Some((model.as_ref()?, &users[..])))
    }

    pub(super) fn placed_states(&self) -> impl Iterator<Item = &Rc<DrawState>> {
        self.placed_models().flat_map(|(model, _)| &model.materials).flat_map(|material| &material.main)
    }

    /// Those that have a program.
    pub(super) fn working_posts(&self) -> impl Iterator<Item = &Rc<GpuMaterial>> {
        self.posts.iter().flatten().filter(|post| post.main.is_some())
    }

    fn post_states(&self) -> impl Iterator<Item = &Rc<DrawState>> {
        self.working_posts().flat_map(|post| &post.main)
    }

    fn name_posts(&self) -> Vec<PostId> {
        let mut ids: Vec<PostId> = Vec::new();
        for state in self.post_states() {
            let shader = state.shader().fragment.files[0].path.clone();
            ids.push(PostId { namesakes: ids.iter().filter(|id| id.shader == shader).count(), shader });
        }
        ids
    }

    fn reads(&self, wanted: fn(Builtin) -> bool) -> bool {
        self.builtins.iter().copied().chain(self.post_states().flat_map(|state| state.builtins())).any(wanted)
    }

    /// Whether the picture changes with time.
    pub fn is_animated(&self) -> bool {
        let feeds_back = self.post_states().any(|state| state.bindings.samples(Supplied::PreviousFrame));
        self.has_motion || feeds_back || self.reads(Builtin::follows_the_clock)
    }

    pub fn reads_pointer(&self) -> bool {
        self.reads(Builtin::follows_the_pointer)
    }

    pub fn hidden(&self, visibility: &Visibility) -> Rc<Hidden> {
        let (fingerprint, mut kept) = (visibility.fingerprint(), self.hidden.borrow_mut());
        kept.take_if(|(made_for, _)| *made_for != fingerprint);
        kept.get_or_insert_with(|| (fingerprint, Rc::new(visibility.hidden_in(&self.snapshot)))).1.clone()
    }

    fn model_of(&self, placement: usize) -> Option<&Rc<GpuModel>> {
        self.models[self.snapshot.layout.placements[placement].model? as usize].as_ref()
    }

    pub(super) fn material_of(&self, placement: usize, part: usize) -> Option<&GpuMaterial> {
        let model = self.model_of(placement)?;
        Some(&model.materials[model.parts[part].material])
    }

    /// One of a material's states, with a placement's set of uniforms on top.
    pub(super) fn with_uniforms(
        &self,
        material: &GpuMaterial,
        base: &Rc<DrawState>,
        set: Option<u32>,
    ) -> Rc<DrawState> {
        let Some(set) = set else { return base.clone() };
        let make = || {
            let settings = self.snapshot.layout.settings(set as usize);
            Rc::new(DrawState::new(base.bindings.clone(), &material.source, &settings, material.features.ordered))
        };
        self.overridden.borrow_mut().entry((Rc::as_ptr(base), set)).or_insert_with(make).clone()
    }

    /// Whether all of a placement's materials are wholly see-through.
    pub(super) fn is_clear(&self, placement: usize) -> bool {
        let set = self.snapshot.layout.placements[placement].uniforms;
        let mut materials = self.model_of(placement).into_iter().flat_map(|model| &model.materials);
        materials.all(|material| {
            material.main.as_ref().is_some_and(|main| self.with_uniforms(material, main, set).is_clear())
        })
    }

    /// The uniforms that a placement's model takes, with the values that reach them.
    pub fn widgets(&self, placement: usize) -> Vec<Widget> {
        let (set, mut widgets) = (self.snapshot.layout.placements[placement].uniforms, Vec::<Widget>::new());
        let mut listed = FxHashSet::default();
        for material in self.model_of(placement).iter().flat_map(|model| &model.materials) {
            let Some(main) = &material.main else { continue };
            widgets.extend(
                self.with_uniforms(material, main, set).widgets().filter(|widget| listed.insert(widget.name.clone())),
            );
        }
        widgets
    }

    pub fn pass_widgets(&self, pass: usize) -> Vec<Widget> {
        self.posts[pass].iter().flat_map(|post| &post.main).flat_map(|state| state.widgets()).collect()
    }
}
