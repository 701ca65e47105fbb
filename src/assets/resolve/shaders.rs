//! From the names of shader files to stages with their includes filled in.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fetch::{Fetched, Fetcher};
use crate::format::diagnostic::{Diagnostic, Reference, Severity};
use crate::format::glsl::{self, Expanded, Shader, ShaderFile, ShaderStage, library};
use crate::format::table::FileKind;
use crate::scene::last_good::Absent;

type Defines = Vec<(String, String)>;

/// An `#include`, and the file that it led to.
type Included = (Reference, Arc<ShaderFile>);

/// The address of the source, which its stage keeps alive, and how it was expanded.
type Key = (usize, ShaderStage, Defines);

/// Expanded stages, kept so that models that share a shader share the work.
#[derive(Default)]
pub struct StageCache(FxHashMap<Key, (Arc<Expanded>, Vec<Included>)>);

impl StageCache {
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
        let mut load = |name, stage| self.stage(fetcher, name, stage, defines);
        // Each is asked for before any is given up on, so that they load side by side.
        let (vertex, geometry, fragment) = match names {
            [] => return Err(Absent::Failed),
            [fragment] => (Ok(library::stage(vertex)), None, load(fragment, ShaderStage::Fragment)),
            [vertex, between @ .., fragment] => (
                load(vertex, ShaderStage::Vertex),
                between.first().map(|geometry| load(geometry, ShaderStage::Geometry)),
                load(fragment, ShaderStage::Fragment),
            ),
        };
        let shader = Shader { vertex: vertex?, geometry: geometry.transpose()?, fragment: fragment? };
        for warning in shader.warnings() {
            fetcher.say(warning);
        }
        Ok(Arc::new(shader))
    }

    fn stage(
        &mut self,
        fetcher: &mut Fetcher,
        name: &Reference,
        stage: ShaderStage,
        defines: &Defines,
    ) -> Fetched<Arc<Expanded>> {
        let source: Arc<ShaderFile> = fetcher.load(FileKind::Shader, name, Severity::Error)?;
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
                    Ok(Arc::new(ShaderFile::empty()))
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

/// A file that never was there is an error only if its branch is compiled, so that error is handed back, not said.
fn include(fetcher: &mut Fetcher, name: &Reference) -> (Fetched<Arc<ShaderFile>>, Option<Diagnostic>) {
    let (file, remark) = fetcher.follow(&name.place.file, &name.name, true);
    let remark = remark.map(|(severity, message)| Diagnostic { severity, place: name.place.clone(), message });
    let Some(file) = file else { return (Err(Absent::Failed), remark) };
    remark.into_iter().for_each(|remark| fetcher.say(remark));
    (fetcher.read(FileKind::Shader, &file), None)
}
