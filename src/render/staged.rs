//! One model or post pass on the GPU. If its shaders do not compile, the last ones that did are used.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cache::{Cache, Compiled};
use super::lint;
use super::look::Look;
use super::plan::Plan;
use super::uploads::{Deadline, GpuGeometry, GpuImage, write_deformed};
use super::variants::{Lit, Purpose, Recipe, Traits};
use crate::format::diagnostic::Diagnostic;
use crate::format::image::Image;
use crate::gpu::{Buffer, Gpu};
use crate::scene::animation::{self, Posed};
use crate::scene::model::{Model, Shading, Style};

/// By look.
pub type Plans = Rc<[Option<Rc<Plan>>]>;

pub struct StagedPart {
    pub geometry: Rc<GpuGeometry>,
    pub look: usize,
    /// The first part with the same geometry, so that sorting brings them together.
    pub twin: u32,
}

/// A style, as it is drawn on geometry with certain traits.
struct LookSlot {
    style: usize,
    traits: Traits,
    /// The style's own if that compiles.
    shading: Shading,
}

/// A model's nodes and moved vertices at one time of one clip.
pub struct Played {
    time: f64,
    pub posed: Posed,
    /// By part.
    pub buffers: Vec<Option<Rc<Buffer>>>,
}

pub struct StagedModel {
    pub model: Arc<Model>,
    pub parts: Vec<StagedPart>,
    pub main_plans: Plans,
    pub diagnostics: Vec<Diagnostic>,
    slots: Vec<LookSlot>,
    conditions: (Lit, bool),
    other_plans: RefCell<FxHashMap<Purpose, Plans>>,
    played: RefCell<FxHashMap<Option<usize>, Rc<Played>>>,
    /// Failed ones are kept too, so that they are not compiled again.
    _attempts: Vec<Rc<Compiled>>,
}

pub struct StagedPass {
    pub style: Arc<Style>,
    pub shading: Shading,
    pub plan: Option<Rc<Plan>>,
    pub diagnostics: Vec<Diagnostic>,
    pub lit: Lit,
    /// Made when it is first asked for.
    pub probing: std::cell::OnceCell<Option<Rc<Plan>>>,
    _attempt: Rc<Compiled>,
}

pub struct Preparation<'a> {
    pub gpu: &'a Gpu,
    pub cache: &'a Cache,
    pub deadline: Deadline,
    pub lit: Lit,
    pub ordered: bool,
    pub unfinished: Vec<Rc<dyn Any>>,
}

struct Chosen {
    shading: Shading,
    look: Option<Rc<Look>>,
    attempt: Rc<Compiled>,
    diagnostics: Vec<Diagnostic>,
}

impl Preparation<'_> {
    pub fn image(&mut self, image: &Arc<Image>) -> Option<Rc<GpuImage>> {
        let image = self.cache.image(self.gpu, image, true);
        if !image.upload(self.deadline) {
            self.unfinished.push(image);
            return None;
        }
        Some(image)
    }

    /// The first of the style's own shading and `fallbacks` that compiles. `Err` holds what is still on its way.
    fn choose(&self, style: &Style, traits: Traits, fallbacks: &[&Shading]) -> Result<Chosen, Rc<dyn Any>> {
        let recipe = |shading| Recipe::new(self.gpu, style, shading, traits, self.lit, Purpose::Picture);
        let attempt = self.cache.program(self.gpu, &recipe(&style.shading));
        if self.deadline.is_some() && !attempt.is_done(self.gpu) {
            return Err(attempt);
        }
        let diagnostics = attempt.diagnostics(self.gpu, &recipe(&style.shading));
        let look = |shading| {
            Some((shading, Look::new(self.gpu, self.cache, style, recipe(shading), traits, Purpose::Picture)?))
        };
        let Some((shading, look)) = [&style.shading].into_iter().chain(fallbacks.iter().copied()).find_map(look) else {
            return Ok(Chosen { shading: Shading::Placeholder, look: None, attempt, diagnostics });
        };
        if look.images().filter(|image| !image.upload(self.deadline)).count() > 0 {
            return Err(Rc::new((look, attempt)));
        }
        Ok(Chosen { shading: shading.clone(), look: Some(Rc::new(look)), attempt, diagnostics })
    }

    /// `None` if it is not ready.
    pub fn model(&mut self, model: &Arc<Model>, earlier: Option<&Rc<StagedModel>>) -> Option<Rc<StagedModel>> {
        if let Some(same) =
            earlier.filter(|old| Arc::ptr_eq(&old.model, model) && old.conditions == (self.lit, self.ordered))
        {
            return Some(same.clone());
        }
        let (mut parts, mut firsts) = (Vec::new(), Vec::new());
        let (mut looks, mut twins) = (FxHashMap::default(), FxHashMap::default());
        for (index, part) in model.parts.iter().enumerate() {
            let look = *looks.entry((part.style, Traits::of(&part.geometry))).or_insert_with(|| {
                firsts.push(part);
                firsts.len() - 1
            });
            let twin = *twins.entry(Arc::as_ptr(&part.geometry)).or_insert(index as u32);
            parts.push(StagedPart { geometry: self.cache.geometry(self.gpu, &part.geometry), look, twin });
        }
        let choose = |part: &&crate::scene::model::Part| {
            let before =
                earlier.and_then(|old| old.slots.iter().find(|slot| slot.style == part.style).or(old.slots.first()));
            let fallbacks: Vec<_> =
                before.map(|slot| &slot.shading).into_iter().chain([&Shading::Placeholder]).collect();
            self.choose(&model.styles[part.style], Traits::of(&part.geometry), &fallbacks)
        };
        let chosen: Vec<_> = firsts.iter().map(choose).collect();
        if parts.iter().filter(|part| !part.geometry.upload(self.deadline)).count() > 0
            || chosen.iter().any(Result::is_err)
        {
            self.unfinished.push(Rc::new((parts, chosen)));
            return None;
        }

        let mut chosen: Vec<Chosen> = chosen.into_iter().flatten().collect();
        let mut diagnostics: Vec<_> = chosen.iter_mut().flat_map(|chosen| chosen.diagnostics.drain(..)).collect();
        if !diagnostics.iter().any(Diagnostic::is_error) {
            let looks = firsts.iter().zip(&chosen).filter_map(|(part, chosen)| {
                Some((&model.styles[part.style], chosen.look.as_ref()?, Some(&*part.geometry)))
            });
            lint::looks(&looks.collect::<Vec<_>>(), &mut diagnostics);
            lint::statements(model.styles.iter(), &mut diagnostics);
        }
        let pairs = || firsts.iter().zip(&chosen);
        Some(Rc::new(StagedModel {
            main_plans: pairs()
                .map(|(part, chosen)| {
                    Some(Rc::new(Plan::new(chosen.look.clone()?, &model.styles[part.style], &[], self.ordered)))
                })
                .collect(),
            slots: pairs()
                .map(|(part, chosen)| LookSlot {
                    style: part.style,
                    traits: Traits::of(&part.geometry),
                    shading: chosen.shading.clone(),
                })
                .collect(),
            _attempts: chosen.iter().map(|chosen| chosen.attempt.clone()).collect(),
            model: model.clone(),
            conditions: (self.lit, self.ordered),
            other_plans: RefCell::default(),
            played: RefCell::default(),
            parts,
            diagnostics,
        }))
    }

    /// `None` if it is not ready. A pass that never compiled has no plan, and is left out of the picture.
    pub fn pass(&mut self, style: &Arc<Style>, earlier: Option<&Rc<StagedPass>>) -> Option<Rc<StagedPass>> {
        if let Some(same) = earlier.filter(|old| Arc::ptr_eq(&old.style, style) && old.lit == self.lit) {
            return Some(same.clone());
        }
        let before: Vec<_> = earlier.map(|old| &old.shading).into_iter().collect();
        let chosen = self
            .choose(style, Traits::default(), &before)
            .map_err(|unfinished| self.unfinished.push(unfinished))
            .ok()?;
        let Chosen { shading, look, attempt, mut diagnostics } = chosen;
        let look = look.filter(|_| matches!(shading, Shading::Custom(_)));
        if let Some(look) = look.as_ref().filter(|_| !diagnostics.iter().any(Diagnostic::is_error)) {
            lint::looks(&[(style, look, None)], &mut diagnostics);
            lint::statements([&**style].into_iter(), &mut diagnostics);
        }
        let plan = look.map(|look| Rc::new(Plan::new(look, style, &[], false)));
        Some(Rc::new(StagedPass {
            style: style.clone(),
            shading,
            plan,
            diagnostics,
            lit: self.lit,
            probing: Default::default(),
            _attempt: attempt,
        }))
    }
}

/// For the purposes that are prepared only on demand, and may make a frame wait.
pub fn plan_now(
    gpu: &Gpu,
    cache: &Cache,
    style: &Style,
    recipe: Recipe,
    traits: Traits,
    purpose: Purpose,
    ordered: bool,
) -> Option<Rc<Plan>> {
    let look = Look::new(gpu, cache, style, recipe, traits, purpose)?;
    for image in look.images() {
        image.upload(None);
    }
    Some(Rc::new(Plan::new(Rc::new(look), style, &[], ordered)))
}

impl StagedModel {
    pub fn style_of_look(&self, look: usize) -> &Style {
        &self.model.styles[self.slots[look].style]
    }

    /// Whether its vertices may end up outside its bounds.
    pub fn moves_vertices(&self) -> bool {
        self.slots.iter().any(|slot| matches!(&slot.shading, Shading::Custom(shader) if shader.moves_vertices()))
    }

    pub fn plans(&self, gpu: &Gpu, cache: &Cache, purpose: Purpose) -> Plans {
        if purpose == Purpose::Picture {
            return self.main_plans.clone();
        }
        let (lit, ordered) = self.conditions;
        let plan = |slot: &LookSlot| {
            let style = &self.model.styles[slot.style];
            plan_now(
                gpu,
                cache,
                style,
                Recipe::new(gpu, style, &slot.shading, slot.traits, lit, purpose),
                slot.traits,
                purpose,
                ordered,
            )
        };
        self.other_plans.borrow_mut().entry(purpose).or_insert_with(|| self.slots.iter().map(plan).collect()).clone()
    }

    /// Plans to try values on.
    pub fn fresh_plans(&self) -> impl Iterator<Item = (&Style, Plan)> {
        let fresh =
            |(look, plan): (usize, &Option<Rc<Plan>>)| Some((self.style_of_look(look), Plan::clone(plan.as_ref()?)));
        self.main_plans.iter().enumerate().filter_map(fresh)
    }

    /// Worked out once for all placements that play the same clip.
    pub fn play(&self, gpu: &Gpu, clip: Option<usize>, time: f64) -> Rc<Played> {
        let time = if clip.is_some() { time } else { 0.0 };
        let mut all = self.played.borrow_mut();
        let last = all.get(&clip);
        if let Some(current) = last.filter(|last| last.time == time) {
            return current.clone();
        }
        let mesh = &self.model.mesh;
        let posed = animation::pose(mesh, self.model.correction, clip.map(|clip| &mesh.clips[clip]), time);
        let buffer = |(index, part): (usize, &crate::scene::model::Part)| {
            part.deforms.then(|| {
                let buffer =
                    last.and_then(|last| last.buffers[index].clone()).unwrap_or_else(|| Rc::new(Buffer::new(gpu, 0)));
                write_deformed(&buffer, &animation::deform(mesh, part, &posed));
                buffer
            })
        };
        let played =
            Rc::new(Played { time, buffers: self.model.parts.iter().enumerate().map(buffer).collect(), posed });
        all.insert(clip, played.clone());
        played
    }
}
