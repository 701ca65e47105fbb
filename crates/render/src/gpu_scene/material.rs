//! One material or pass on the GPU. If its shaders do not compile, the last ones that did are used.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::resources::cache::{Cache, Compiled};
use crate::resources::uploads::Deadline;
use crate::shading::bindings::{Binder, ProgramBindings};
use crate::shading::draw_state::DrawState;
use crate::shading::variant::{Feature, Purpose, SceneFeatures, SceneInputs, ShaderVariant, VertexFormat};
use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_format::mesh::parameters::Lobes;
use hotset_gpu::Gpu;
use hotset_scene::last_good::{Absent, LastGood};
use hotset_scene::model::{Material, Shading};

/// Each call that does not compile is found by a compilation of its own.
const MOST_PROBES_TRIED: usize = 64;

/// One go at putting a snapshot on the GPU.
pub struct Preparation<'a> {
    pub gpu: &'a Gpu,
    pub cache: &'a Cache,
    pub deadline: Deadline,
    pub scene: Rc<SceneInputs>,
    /// Keeps alive what is on its way.
    pub unfinished: Vec<Rc<dyn Any>>,
    /// The programs among that.
    pub linking: Vec<Rc<Compiled>>,
}

/// What a state has that a material's main one has not.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variation {
    purpose: Purpose,
    lobes: Lobes,
    is_tinted: bool,
}

impl Variation {
    const NONE: Self = Self { purpose: Purpose::Picture, lobes: Lobes::NONE, is_tinted: false };

    fn variant(
        self,
        material: &Material,
        shading: &Shading,
        vertices: VertexFormat,
        scene: &SceneInputs,
    ) -> ShaderVariant {
        let features = SceneFeatures { lobes: scene.features.lobes | self.lobes, ..scene.features };
        let mut variant = ShaderVariant::new(material, shading, vertices, features, self.purpose);
        variant.features.extend(self.is_tinted.then_some(Feature::Tinted));
        variant
    }
}

/// `None` for one that does not compile.
type States = FxHashMap<Variation, Option<Rc<DrawState>>>;

pub struct GpuMaterial {
    pub source: Arc<Material>,
    pub scene: Rc<SceneInputs>,
    pub vertices: VertexFormat,
    /// The source's own if that compiles.
    pub shading: LastGood<Shading>,
    /// For the picture.
    pub main: Option<Rc<DrawState>>,
    /// The calls of `probe` that compile, by number.
    pub probes: Vec<(usize, Span)>,
    /// The uniforms whose initialisers the last change to the program altered.
    pub edited_initialisers: Vec<usize>,
    /// Made on demand, and may make a frame wait.
    others: RefCell<States>,
    /// Failed ones are kept too, so that they are not compiled again.
    _attempts: Vec<Rc<Compiled>>,
}

impl Preparation<'_> {
    /// Keeps something alive until the next go.
    pub fn wait_for<T>(&mut self, unfinished: impl Any) -> Result<T, Absent> {
        self.unfinished.push(Rc::new(unfinished));
        Err(Absent::Loading)
    }

    /// Fails only with `Loading`.
    pub fn material(
        &mut self,
        source: &Arc<Material>,
        vertices: VertexFormat,
        earlier: Option<&GpuMaterial>,
    ) -> Result<GpuMaterial, Absent> {
        let (gpu, cache, scene) = (self.gpu, self.cache, self.scene.clone());
        let variant = |shading: &Shading| Variation::NONE.variant(source, shading, vertices, &scene);
        let own = variant(&source.shading);
        let all_probes = own.with_probes((0..own.shader.last().probes().len()).collect());
        let start = |variant: &ShaderVariant| cache.start_program(gpu, variant, self.deadline.is_none());
        let mut attempts = vec![start(&own), start(&all_probes)];
        for variation in earlier.map(GpuMaterial::variations_in_every_frame).unwrap_or_default() {
            attempts.push(start(&variation.variant(source, &source.shading, vertices, &scene)));
        }
        if self.deadline.is_some() && !attempts.iter().all(|attempt| attempt.is_done(gpu)) {
            self.linking.extend_from_slice(&attempts);
            return self.wait_for(attempts);
        }

        let compiles = |shading: &Shading| cache.program(gpu, &variant(shading)).program(gpu).is_ok();
        let mut shading = earlier.map(|earlier| earlier.shading.clone()).unwrap_or_default();
        let attempt = if compiles(&source.shading) { Ok(source.shading.clone()) } else { Err(Absent::Failed) };
        let is_own = attempt.is_ok();
        shading.record(attempt, attempts[0].diagnostics(gpu, &own));
        let shown = variant(shading.value().filter(|shading| compiles(shading)).unwrap_or(&Shading::Placeholder));
        let (probes, complaints) = self.working_probes(&shown, &mut attempts);
        if is_own {
            shading.diagnostics.extend(complaints);
        }

        let bindings = Binder { gpu, cache, material: source, vertices, scene: &scene }.bind(shown, Purpose::Picture);
        // Each gets its turn, however far the others are.
        let images = bindings.iter().flat_map(ProgramBindings::textures);
        if images.filter(|image| !image.upload(self.deadline)).count() > 0 {
            return self.wait_for((bindings, attempts));
        }
        let main = bindings.map(|bindings| Rc::new(DrawState::new(Rc::new(bindings), source, &[], &self.scene)));
        Ok(GpuMaterial {
            edited_initialisers: main.as_ref().zip(earlier).map_or(Vec::new(), |(main, earlier)| edited(main, earlier)),
            source: source.clone(),
            scene: self.scene.clone(),
            vertices,
            shading,
            main,
            probes,
            others: RefCell::default(),
            _attempts: attempts,
        })
    }

    /// For a quad or a compute shader. One that never compiled has no program, and is left out of the frame.
    pub fn lone_material(
        &mut self,
        source: &Arc<Material>,
        earlier: Option<&Rc<GpuMaterial>>,
    ) -> Result<Rc<GpuMaterial>, Absent> {
        if let Some(same) = earlier.filter(|old| Arc::ptr_eq(&old.source, source) && old.scene == self.scene) {
            return Ok(same.clone());
        }
        let mut material = self.material(source, VertexFormat::QUAD, earlier.map(Rc::as_ref))?;
        material.main.take_if(|state| state.shader().is_built_in());
        Ok(Rc::new(material))
    }

    /// Returns the calls of `probe` that compile, and a diagnostic for each that does not.
    ///
    /// The picture's program leaves out their arguments, so a mistake in one is found only here. It is an error like any
    /// other, but it costs neither the picture nor the other calls.
    fn working_probes(
        &self,
        variant: &ShaderVariant,
        attempts: &mut Vec<Rc<Compiled>>,
    ) -> (Vec<(usize, Span)>, Vec<Diagnostic>) {
        let calls: Vec<(usize, Span)> = variant.shader.last().probes().into_iter().enumerate().collect();
        if calls.is_empty() {
            return (calls, Vec::new());
        }
        let mut first_error = |numbers: Vec<usize>| {
            let probing = variant.with_probes(numbers);
            attempts.push(self.cache.program(self.gpu, &probing));
            attempts.last()?.diagnostics(self.gpu, &probing).into_iter().find(Diagnostic::is_error)
        };
        let Some(error_with_all_calls) = first_error((0..calls.len()).collect()) else {
            return (calls, Vec::new());
        };
        // No call has this number, so only the probe's own outputs are added. A correct shader may have no room for them.
        if let Some(error) = first_error(vec![calls.len()]) {
            let message = format!(
                "`probe` shows nothing, because it needs output locations 6 and 7 for itself ({})",
                error.message
            );
            return (Vec::new(), vec![calls[0].1.warning(message)]);
        }

        let mut working = Vec::new();
        let mut complaints = Vec::new();
        for (number, span) in calls {
            if number >= MOST_PROBES_TRIED {
                complaints.push(span.warning(format!(
                    "this `probe` shows nothing: while one has a mistake, only the first {MOST_PROBES_TRIED} are tried"
                )));
            } else if let Some(error) = first_error(vec![number]) {
                complaints.push(span.error(explain_probe_error(&error.message)));
            } else {
                working.push((number, span));
            }
        }
        if !complaints.iter().any(Diagnostic::is_error) {
            complaints.insert(0, error_with_all_calls);
        }
        (working, complaints)
    }
}

fn explain_probe_error(driver_message: &str) -> String {
    // A driver names the function when none of its overloads takes the argument.
    if driver_message.contains("probe") {
        "`probe` takes one bool, number, vector or mat2; of a larger matrix, probe one column".to_owned()
    } else {
        format!("this `probe` does not compile: {driver_message}")
    }
}

fn edited(main: &DrawState, earlier: &GpuMaterial) -> Vec<usize> {
    let Some(before) = &earlier.main else { return Vec::new() };
    let (new, old) = (&main.bindings.program, &before.bindings.program);
    if Rc::ptr_eq(new, old) {
        return earlier.edited_initialisers.clone();
    }
    let initial: FxHashMap<&str, &[f64]> = old.uniforms.iter().map(|old| (&old.name[..], &old.initial[..])).collect();
    let differs = |&index: &usize| {
        initial.get(&new.uniforms[index].name[..]).is_some_and(|old| *old != new.uniforms[index].initial)
    };
    (0..new.uniforms.len()).filter(differs).collect()
}

impl GpuMaterial {
    /// Of those that it has been drawn with.
    fn variations_in_every_frame(&self) -> Vec<Variation> {
        let is_wanted = |variation: &Variation| matches!(variation.purpose, Purpose::Picture | Purpose::Depth);
        self.others.borrow().keys().copied().filter(is_wanted).collect()
    }

    pub fn state(&self, gpu: &Gpu, cache: &Cache, purpose: Purpose) -> Option<Rc<DrawState>> {
        self.state_with(gpu, cache, purpose, Lobes::default(), false)
    }

    /// Only if it has been made.
    pub fn made_with(&self, lobes: Lobes) -> Option<Rc<DrawState>> {
        self.others.borrow().get(&Variation { lobes, ..Variation::NONE }).cloned().unwrap_or_else(|| self.main.clone())
    }

    /// With more lobes than its own, which a placement asks for, or a tint for each copy.
    pub fn state_with(
        &self,
        gpu: &Gpu,
        cache: &Cache,
        purpose: Purpose,
        lobes: Lobes,
        is_tinted: bool,
    ) -> Option<Rc<DrawState>> {
        let is_for_picture = purpose == Purpose::Picture || (purpose == Purpose::Probing && self.probes.is_empty());
        let is_tinted = is_tinted && purpose != Purpose::Depth;
        if is_for_picture && lobes == Lobes::default() && !is_tinted {
            return self.main.clone();
        }
        let variation = Variation { purpose, lobes, is_tinted };
        let make = || {
            let shading = self.shading.value().unwrap_or(&Shading::Placeholder);
            let mut variant = variation.variant(&self.source, shading, self.vertices, &self.scene);
            if purpose == Purpose::Probing {
                variant.probes = self.probes.iter().map(|(number, _)| *number).collect();
            }
            let bindings = Binder { gpu, cache, material: &self.source, vertices: self.vertices, scene: &self.scene }
                .bind(variant, purpose)?;
            for image in bindings.textures() {
                image.upload(None);
            }
            Some(Rc::new(DrawState::new(Rc::new(bindings), &self.source, &[], &self.scene)))
        };
        self.others.borrow_mut().entry(variation).or_insert_with(make).clone()
    }

    /// Whether its own shaders compiled.
    pub fn is_sound(&self) -> bool {
        !self.shading.diagnostics.iter().any(Diagnostic::is_error)
    }
}
