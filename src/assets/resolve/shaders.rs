//! From the names of shader files to stages with their includes filled in.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fetch::{Absent, Fetched, Fetcher, all};
use crate::assets::jobs::Kind;
use crate::format::diagnostic::{Diagnostic, Reference, Severity};
use crate::format::glsl::{self, Expanded, Source, Stage, library};
use crate::format::text;
use crate::scene::model::Shader;

type Defines = Vec<(String, String)>;

/// An `#include`, and the file that it led to.
type Included = (Reference, Arc<Source>);

/// The address of the source, which its stage keeps alive, and how it was expanded.
type Key = (usize, Stage, Defines);

/// Expanded stages, kept so that models that share a shader share the work.
#[derive(Default)]
pub struct Stages(FxHashMap<Key, (Arc<Expanded>, Vec<Included>)>);

impl Stages {
    /// Forgets the stages that nothing else holds.
    pub fn sweep(&mut self) {
        self.0.retain(|_, (stage, _)| Arc::strong_count(stage) > 1);
    }

    /// `names` ends in a fragment shader. If that is all, `vertex` names the built-in stage to go with it.
    pub fn shader(
        &mut self,
        fetcher: &mut Fetcher,
        names: &[Reference],
        defines: &Defines,
        vertex: &str,
    ) -> Fetched<Arc<Shader>> {
        let kinds = match names.len() {
            1 => &[Stage::Fragment][..],
            2 => &[Stage::Vertex, Stage::Fragment],
            _ => &[Stage::Vertex, Stage::Geometry, Stage::Fragment],
        };
        let mut stages = all(names.iter().zip(kinds).map(|(name, &stage)| self.stage(fetcher, name, stage, defines)))?;
        stages.iter().flat_map(|stage| stage.warnings()).for_each(|warning| fetcher.say(warning));
        if names.len() == 1 {
            stages.insert(0, library::stage(vertex));
        } else if !stages.iter().any(|stage| stage.uses("gl_Position")) {
            let place = stages[0].find("main").unwrap_or_else(|| stages[0].start());
            fetcher.say(place.warning("this vertex shader never writes `gl_Position`, so nothing is drawn"));
        }
        unwritten_inputs(&stages[stages.len() - 2], &stages[stages.len() - 1])
            .into_iter()
            .for_each(|warning| fetcher.say(warning));
        Ok(Arc::new(Shader { stages }))
    }

    fn stage(
        &mut self,
        fetcher: &mut Fetcher,
        name: &Reference,
        stage: Stage,
        defines: &Defines,
    ) -> Fetched<Arc<Expanded>> {
        let source: Arc<Source> = fetcher.load(Kind::Shader, name, Severity::Error)?;
        let key = (Arc::as_ptr(&source) as usize, stage, defines.clone());
        if let Some((expanded, included)) = self.0.get(&key)
            && included.iter().all(|(name, old)| include(fetcher, name).0.is_ok_and(|new| Arc::ptr_eq(old, &new)))
        {
            return Ok(expanded.clone());
        }

        let mut included: FxHashMap<_, Included> = FxHashMap::default();
        let (mut absent, mut all_found) = (None, true);
        let expanded = glsl::expand(stage, source.clone(), defines, &mut |name| {
            let key = (name.place.file.clone(), name.name.clone());
            if let Some((_, known)) = included.get(&key) {
                return Ok(known.clone());
            }
            let (fetched, missing) = include(fetcher, name);
            all_found &= fetched.is_ok();
            match (fetched, missing) {
                (Ok(found), _) => Ok(included.entry(key).or_insert((name.clone(), found)).1.clone()),
                (Err(_), Some(missing)) => Err(missing),
                // Carrying on with an empty file finds the other includes, which then load side by side.
                (Err(why), None) => {
                    absent = absent.filter(|earlier| *earlier == Absent::Failed).or(Some(why));
                    Ok(Arc::new(Source::empty()))
                }
            }
        });
        if let Some(why) = absent {
            return Err(why);
        }
        let expanded = Arc::new(expanded.or_else(|error| fetcher.fail(error))?);
        if all_found {
            self.0.insert(key, (expanded.clone(), included.into_values().collect()));
        }
        Ok(expanded)
    }
}

/// Some drivers link these without a word, and then read zeros.
fn unwritten_inputs(before: &Expanded, fragment: &Expanded) -> Vec<Diagnostic> {
    let written = before.interface("out");
    let is_offered = |name: &str| if before.is_built_in() { written.contains(&name) } else { before.uses(name) };
    let unwritten = fragment.interface("in").into_iter().filter(|name| !is_offered(name) && fragment.count(name) > 1);
    let warning = |name: &str| {
        let nearest = Some(text::suggestion(name, written.iter().copied())).filter(|nearest| !nearest.is_empty());
        let help = nearest.unwrap_or_else(|| {
            format!("; it writes {}", if written.is_empty() { "nothing".into() } else { written.join(", ") })
        });
        Some(fragment.find(name)?.warning(format!("`{name}` is read, but the stage before does not write it{help}")))
    };
    unwritten.filter_map(warning).collect()
}

/// A file that never was there is an error only if its branch is compiled, so that error is handed back, not said.
fn include(fetcher: &mut Fetcher, name: &Reference) -> (Fetched<Arc<Source>>, Option<Diagnostic>) {
    let (file, remark) = fetcher.follow(&name.place.file, &name.name, true);
    let remark = remark.map(|(severity, message)| Diagnostic { severity, place: name.place.clone(), message });
    let Some(file) = file else { return (Err(Absent::Failed), remark) };
    remark.into_iter().for_each(|remark| fetcher.say(remark));
    (fetcher.read(Kind::Shader, &file), None)
}
