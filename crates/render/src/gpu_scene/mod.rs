//! A snapshot with everything that it needs on the GPU.
//!
//! Whatever is not ready, because an upload or the compiler is still at it, is taken from the GPU scene before.

pub(crate) mod batches;
pub(crate) mod material;
pub(crate) mod model;
pub(crate) mod pass;
pub(crate) mod placement_states;
pub(crate) mod reads;
mod refusals;
pub(crate) mod usage;

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::gpu_scene::batches::ModelBatches;
use crate::gpu_scene::material::{GpuMaterial, Preparation};
use crate::gpu_scene::model::GpuModel;
use crate::gpu_scene::pass::GpuPass;
use crate::gpu_scene::placement_states::PlacementStates;
use crate::gpu_scene::reads::Reads;
use crate::gpu_scene::usage::FrameUsage;
use crate::pass::{Draw, PartFilter, PostId};
use crate::pass_lists::FramePasses;
use crate::resources::cache::Compiled;
use crate::resources::uploads::{Deadline, GpuImage, Reading};
use crate::shading::builtins::Builtin;
use crate::shading::draw_state::DrawState;
use crate::shading::variant::{Purpose, SceneFeatures, SceneInputs};
use crate::{Frame, Moment, Renderer, lint};
use hotset_format::diagnostic::{self, Diagnostic};
use hotset_gpu::{Gpu, STALL_TIME};
use hotset_scene::camera::Camera;
use hotset_scene::last_good::{Absent, LastGood};
use hotset_scene::visibility::{Hidden, Visibility};
use hotset_scene::{Passes, Sky, Snapshot};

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
    /// The serial of the first that differed from it only in where placements are.
    pub epoch: u64,
    /// By the layout's model numbers.
    pub(crate) models: Vec<Option<Rc<GpuModel>>>,
    /// By the plan's passes.
    pub(crate) passes: Vec<GpuPass>,
    /// By the scene's `post` entries.
    pub(crate) posts: Vec<Option<Rc<GpuMaterial>>>,
    pub(crate) features: SceneFeatures,
    pub(crate) usage: FrameUsage,
    pub(crate) sky: Option<GpuSky>,
    /// The serial of the first GPU scene that had these very placements, models and sky.
    pub(crate) content: u64,
    /// What the models' own programs read; and what among that can change what they cover.
    own_reads: Reads,
    shape_reads: Reads,
    has_feedback: bool,
    pub(crate) placement_states: PlacementStates,
    /// By model: without tints and with them.
    batches: Vec<[OnceCell<ModelBatches>; 2]>,
    /// With the fingerprint of the visibility that it comes from.
    hidden: RefCell<Option<(u64, Rc<Hidden>)>>,
    /// Its own share of the diagnostics.
    lints: Vec<Diagnostic>,
    /// An error for each thing that the driver had no room for. The scene has the last good version of those.
    refusals: Vec<Diagnostic>,
    linking: Vec<Rc<Compiled>>,
    prepared_at: Instant,
    _unfinished: Vec<Rc<dyn Any>>,
}

/// Turns what is ready into a failure if `refusal` finds that the driver had no room for it.
fn unless_refused<T>(
    attempt: Result<T, Absent>,
    refusal: impl FnOnce(&T) -> Option<Diagnostic>,
    refusals: &mut Vec<Diagnostic>,
) -> Result<T, Absent> {
    let ready = attempt?;
    match refusal(&ready) {
        Some(error) => {
            refusals.push(error);
            Err(Absent::Failed)
        }
        None => Ok(ready),
    }
}

impl Preparation<'_> {
    fn models(
        &mut self,
        wanted: &Snapshot,
        before: Option<&GpuScene>,
        errors: &mut Vec<Diagnostic>,
    ) -> Vec<Option<Rc<GpuModel>>> {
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
            let attempt = unless_refused(self.model(model, earlier), |model| refusals::of_model(model), errors);
            models.push(LastGood::after(stand_in.cloned(), attempt).get().ok());
        }
        models
    }

    fn posts(
        &mut self,
        wanted: &Snapshot,
        before: Option<&GpuScene>,
        errors: &mut Vec<Diagnostic>,
    ) -> Vec<Option<Rc<GpuMaterial>>> {
        let mut posts = Vec::new();
        for (index, source) in wanted.posts.iter().enumerate() {
            let earlier = before
                .and_then(|before| before.posts[wanted.scene().same_post_in(index, before.snapshot.scene())?].as_ref());
            posts.push(source.as_ref().and_then(|source| {
                let refusal = |post: &Rc<GpuMaterial>| refusals::of_material(post, &wanted.root.path);
                let attempt = unless_refused(self.lone_material(source, earlier), refusal, errors);
                LastGood::after(earlier.cloned(), attempt).get().ok()
            }));
        }
        posts
    }

    fn frame_usage(&self, scene: &GpuScene) -> FrameUsage {
        let mut usage = FrameUsage::default();
        for (pass, planned) in scene.passes.iter().zip(&scene.snapshot.plan().passes) {
            let lacks_program =
                planned.spec.draw.is_none() && !planned.shaders.is_empty() && pass.states().next().is_none();
            usage.passes.push(
                (!lacks_program)
                    .then(|| self.usage(pass.materials(), &scene.restyled_states(self.gpu, self.cache, pass))),
            );
        }
        for (post, state) in scene.working_posts().filter_map(|post| Some((post, post.main.as_ref()?))) {
            let shader = state.shader().last().files[0].path.clone();
            let namesakes = usage.posts.iter().filter(|(id, _)| id.shader == shader).count();
            usage.posts.push((PostId { shader, namesakes }, self.usage([&**post].into_iter(), &[])));
        }
        usage
    }

    fn sky(&mut self, source: &Sky) -> Result<GpuSky, Absent> {
        let images = [&source.image, &source.light.diffuse, &source.light.specular];
        let images = images.map(|image| self.cache.image(self.gpu, image, Reading { srgb: true, upside_down: false }));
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
        let inputs = Rc::new(SceneInputs::of(&wanted, &self.gpu));
        let (unfinished, linking) = Default::default();
        let mut work = Preparation { gpu: &self.gpu, cache: &self.cache, deadline, scene: inputs, unfinished, linking };
        let mut errors = Vec::new();
        let models = work.models(&wanted, before, &mut errors);
        let posts = work.posts(&wanted, before, &mut errors);
        let file = &wanted.root.path;
        let earlier_sky = before.and_then(|before| before.sky.clone());
        let sky = wanted.sky.as_ref().and_then(|sky| {
            let refusal = |sky: &GpuSky| refusals::of_image(&sky.image, file);
            LastGood::after(earlier_sky, unless_refused(work.sky(sky), refusal, &mut errors)).get().ok()
        });
        let mut snapshot = Snapshot {
            models: models.iter().map(|model| Some(model.as_ref()?.source.clone())).collect(),
            posts: posts.iter().map(|post| Some(post.as_ref()?.source.clone())).collect(),
            sky: sky.as_ref().map(|sky| sky.source.clone()),
            ..Snapshot::clone(&wanted)
        };
        // Passes depend on each other, so the earlier ones stay until all the new ones are ready.
        let (mut passes, are_ready) = work.passes(&snapshot, &wanted.passes, &models, before);
        let mut refusal = None;
        if are_ready {
            let earlier_plan = before.map(|before| before.snapshot.plan());
            let mut materials = passes.iter().flat_map(GpuPass::materials);
            refusal = materials
                .find_map(|material| refusals::of_material(material, file))
                .or_else(|| refusals::of_targets(&self.gpu, wanted.plan(), earlier_plan, self.expected_size));
        }
        if refusal.is_some() || (before.is_some() && !are_ready) {
            snapshot.passes =
                before.map_or_else(|| Passes::none(&wanted.root), |before| before.snapshot.passes.clone());
            let earlier = work.passes(&snapshot, &snapshot.passes, &models, before).0;
            let wanted_passes = std::mem::replace(&mut passes, earlier);
            if !are_ready {
                work.unfinished.push(Rc::new(wanted_passes));
            }
        }
        errors.extend(refusal);

        let (usage, own_reads, shape_reads, placement_states, hidden, lints, _unfinished) = Default::default();
        let mut scene = GpuScene {
            awaited: (!work.unfinished.is_empty()).then_some(wanted),
            epoch: serial,
            content: serial,
            features: work.scene.features,
            has_feedback: false,
            batches: models.iter().map(|_| Default::default()).collect(),
            snapshot,
            serial,
            models,
            passes,
            posts,
            sky,
            usage,
            own_reads,
            shape_reads,
            placement_states,
            hidden,
            lints,
            refusals: errors,
            prepared_at: Instant::now(),
            linking: std::mem::take(&mut work.linking),
            _unfinished,
        };
        before.into_iter().for_each(|before| scene.carry_on_from(before));
        let unmoved = before.filter(|before| before.epoch == scene.epoch);
        scene.usage = unmoved.map_or_else(|| work.frame_usage(&scene), |before| before.usage.clone());
        scene._unfinished = work.unfinished;
        scene.note_what_is_read();
        scene.gather_diagnostics(unmoved, self.gpu.blends_by_target());
        scene
    }
}

impl GpuScene {
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.snapshot.diagnostics
    }

    /// Whether the driver is still at work on a program that it awaits.
    pub fn is_linking(&self, gpu: &Gpu) -> bool {
        !self.linking.iter().all(|program| program.is_done(gpu))
    }

    /// Returns whether the driver has been linking for so long that a later snapshot should not wait for it.
    pub fn has_stalled(&self) -> bool {
        self.prepared_at.elapsed() > STALL_TIME
    }

    /// Returns whether it has all of the snapshot that was asked for.
    fn is_whole(&self) -> bool {
        self.awaited.is_none() && self.refusals.is_empty()
    }

    /// Takes over what still holds.
    fn carry_on_from(&mut self, before: &Self) {
        let models = |scene: &Self| Vec::from_iter(scene.models.iter().map(|model| model.as_ref().map(Rc::as_ptr)));
        let sky = |scene: &Self| scene.sky.as_ref().map(|sky| [sky.image.serial, sky.diffuse.serial]);
        let (layout, earlier) = (&self.snapshot.layout, &before.snapshot.layout);
        if !layout.has_roster_of(earlier) || models(self) != models(before) {
            return;
        }
        let changed = layout.changed_since(earlier);
        if changed.is_empty() && sky(self) == sky(before) {
            self.content = before.content;
        }
        if self.snapshot.epoch == before.snapshot.epoch && self.is_whole() && before.is_whole() {
            self.epoch = before.epoch;
        }
        self.hidden = before.hidden.clone();
        for (batches, earlier) in self.batches.iter().zip(&before.batches) {
            for (batches, earlier) in
                batches.iter().zip(earlier).filter_map(|(batches, old)| Some((batches, old.get()?)))
            {
                batches.get_or_init(|| earlier.moved(&self.snapshot, &changed));
            }
        }
    }

    fn note_what_is_read(&mut self) {
        let has_motion = !self.snapshot.layout.roster.moving.is_empty() || self.snapshot.playing(None).next().is_some();
        let own = || {
            self.placed_models().flat_map(|(model, _)| &model.materials).filter_map(|material| material.main.as_deref())
        };
        let mut own_reads = Reads::of_all(own(), has_motion);
        let mut shape_reads =
            Reads { is_lit: false, ..Reads::of_all(own().filter(|state| state.shapes_itself()), has_motion) };
        // These go with programs of ours too.
        own_reads.builtins.extend([Builtin::View, Builtin::Projection, Builtin::DepthRange]);
        shape_reads.builtins.extend([Builtin::View, Builtin::Projection]);
        (self.own_reads, self.shape_reads) = (own_reads, shape_reads);

        let camera = Camera::new(&self.snapshot.scene().camera, self.snapshot.bounds, 1.0);
        let frame = Frame::new(camera, [1, 1], 1, Moment::at(0.0, 0.0, 0));
        let list = FramePasses::new(&self.snapshot, &self.usage, &frame, 1, usize::MAX).picture();
        self.has_feedback = list.passes.iter().any(|pass| pass.feedback().next().is_some());
    }

    /// `unmoved` differs from it only in where placements are.
    fn gather_diagnostics(&mut self, unmoved: Option<&Self>, blends_by_target: bool) {
        let mut diagnostics = self.snapshot.diagnostics.clone();
        diagnostics.extend_from_slice(&self.refusals);
        let of_models = self.models.iter().flatten().flat_map(|model| &model.materials);
        let of_passes =
            self.passes.iter().flat_map(GpuPass::materials).chain(self.posts.iter().flatten().map(Rc::as_ref));
        diagnostics.extend(of_models.chain(of_passes).flat_map(|material| &material.shading.diagnostics).cloned());
        // A place in a scene's text may have shifted.
        let scenes: FxHashSet<_> = self.snapshot.layout.files.iter().map(|file| &file.path).collect();
        let first_lint = diagnostics.len();
        match unmoved.filter(|unmoved| !unmoved.lints.iter().any(|lint| scenes.contains(&lint.span.file))) {
            Some(unmoved) => diagnostics.extend_from_slice(&unmoved.lints),
            None => lint::scene(self, blends_by_target, &mut diagnostics),
        }
        self.lints = diagnostics[first_lint..].to_vec();
        diagnostic::tidy(&mut diagnostics);
        self.snapshot.diagnostics = diagnostics;
    }

    /// Each model that is seen, with the placements that draw it.
    pub(crate) fn placed_models(&self) -> impl Iterator<Item = (&Rc<GpuModel>, &[u32])> {
        let used = self.models.iter().zip(&self.snapshot.layout.roster.users).filter(|(_, users)| !users.is_empty());
        used.filter_map(|(model, users)| Some((model.as_ref()?, &users[..])))
    }

    /// Those that have a program.
    pub(crate) fn working_posts(&self) -> impl Iterator<Item = &Rc<GpuMaterial>> {
        self.posts.iter().flatten().filter(|post| post.main.is_some())
    }

    /// Every state that the frame draws with.
    pub(crate) fn states(&self) -> impl Iterator<Item = &DrawState> {
        self.passes.iter().flat_map(GpuPass::states).chain(self.working_posts().filter_map(|post| post.main.as_deref()))
    }

    /// That of a quad, a compute shader or a post pass.
    pub(crate) fn own_material(&self, draw: &Draw) -> Option<&GpuMaterial> {
        match *draw {
            Draw::Quad(index) | Draw::Compute(index, _) => self.passes[index].own.as_deref(),
            Draw::Post(index) => self.working_posts().nth(index).map(Rc::as_ref),
            _ => None,
        }
    }

    pub(crate) fn reads_of(&self, filter: &PartFilter) -> &Reads {
        match filter.pass {
            Some(pass) => &self.passes[pass].reads,
            None if filter.purpose == Purpose::Depth => &self.shape_reads,
            None => &self.own_reads,
        }
    }

    fn reads(&self, wanted: impl Fn(&Reads) -> bool) -> bool {
        let lone = self
            .passes
            .iter()
            .flat_map(|pass| &pass.own)
            .chain(self.working_posts())
            .flat_map(|material| &material.main);
        self.passes.iter().map(|pass| &pass.reads).chain(lone.map(|state| state.reads())).any(wanted)
    }

    /// Whether the picture changes with time.
    pub fn is_animated(&self) -> bool {
        let follows_the_clock = |reads: &Reads| reads.builtins.iter().any(|builtin| builtin.follows_the_clock());
        self.own_reads.has_motion || self.has_feedback || self.reads(follows_the_clock)
    }

    pub fn reads_pointer(&self) -> bool {
        self.reads(|reads| reads.builtins.iter().any(|builtin| builtin.follows_the_pointer()))
    }

    pub fn has_splats(&self) -> bool {
        self.own_reads.has_splats
    }

    pub fn reads_keyboard(&self) -> bool {
        self.reads(|reads| reads.has_keyboard)
    }

    pub(crate) fn batches(&self, model: usize, takes_tints: bool) -> &ModelBatches {
        self.batches[model][usize::from(takes_tints)]
            .get_or_init(|| ModelBatches::new(&self.snapshot, model, takes_tints))
    }

    pub fn hidden(&self, visibility: &Visibility) -> Rc<Hidden> {
        let (fingerprint, mut kept) = (visibility.fingerprint(), self.hidden.borrow_mut());
        kept.take_if(|(made_for, _)| *made_for != fingerprint);
        kept.get_or_insert_with(|| (fingerprint, Rc::new(visibility.hidden_in(&self.snapshot)))).1.clone()
    }

    /// Those that a model is drawn with in one of the plan's passes, or else its own.
    pub(crate) fn materials_of(&self, model: usize, pass: Option<usize>) -> Option<&[GpuMaterial]> {
        match pass {
            Some(pass) => self.passes[pass].materials_of(model),
            None => Some(&self.models[model].as_ref()?.materials),
        }
    }

    pub(crate) fn material_of(&self, placement: usize, part: usize, pass: Option<usize>) -> Option<&GpuMaterial> {
        let model = self.snapshot.layout.placements[placement].model()?;
        self.materials_of(model, pass)?
            .get(self.models[model].as_ref()?.parts[part].material_in(self.snapshot.variant_of(placement)))
    }
}
