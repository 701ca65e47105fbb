//! From the names of shader files to stages with their includes filled in.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fetch::{Fetched, Fetcher, all};
use hotset_format::diagnostic::{Diagnostic, Reference, Severity};
use hotset_format::glsl::{self, Expanded, Shader, ShaderFile, ShaderStage, library};
use hotset_format::scene::Embedded;
use hotset_format::table::FileKind;
use hotset_scene::last_good::Absent;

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

    /// `vertex` names the built-in stage for where `names` has none. `embedded` are looked in before the disk.
    pub fn shader(
        &mut self,
        fetcher: &mut Fetcher,
        names: &[(ShaderStage, Reference)],
        defines: &Defines,
        vertex: &str,
        embedded: &[Embedded],
    ) -> Fetched<Arc<Shader>> {
        let mut stages = all(names.iter().map(|(stage, name)| {
            let own = embedded.iter().find(|embedded| embedded.name == name.name);
            let source =
                own.map_or_else(|| fetcher.load(FileKind::Shader, name, Severity::Error), |own| Ok(own.file.clone()))?;
            self.stage(fetcher, source, *stage, defines, embedded)
        }))?;
        let lacks = |wanted| names.iter().all(|(stage, _)| ![wanted, ShaderStage::Compute].contains(stage));
        stages.extend(lacks(ShaderStage::Vertex).then(|| library::stage(vertex)));
        stages.extend(lacks(ShaderStage::Fragment).then(|| library::stage("empty.frag")));
        Ok(checked(fetcher, Shader::new(stages)))
    }

    /// The same files under further macros.
    pub fn redefined(&mut self, fetcher: &mut Fetcher, shader: &Shader, more: &Defines) -> Fetched<Arc<Shader>> {
        let stages = all(shader.stages().map(|stage| {
            if stage.is_built_in() {
                return Ok(stage.clone());
            }
            self.stage(fetcher, stage.files[0].clone(), stage.stage, &[&stage.defines[..], more].concat(), &[])
        }))?;
        Ok(checked(fetcher, Shader::new(stages)))
    }

    fn stage(
        &mut self,
        fetcher: &mut Fetcher,
        source: Arc<ShaderFile>,
        stage: ShaderStage,
        defines: &Defines,
        embedded: &[Embedded],
    ) -> Fetched<Arc<Expanded>> {
        let key = (Arc::as_ptr(&source) as usize, stage, defines.clone());
        if let Some((expanded, included)) = self.0.get(&key)
            && included
                .iter()
                .all(|(name, old)| include(fetcher, name, embedded).0.is_ok_and(|new| Arc::ptr_eq(old, &new)))
        {
            return Ok(expanded.clone());
        }

        let mut included: FxHashMap<_, Included> = FxHashMap::default();
        let (mut absent, mut all_found) = (None, true);
        let expanded = glsl::expand(stage, source.clone(), defines, &mut |name| {
            let key = (name.span.file.clone(), name.name.clone());
            if let Some((_, known)) = included.get(&key) {
                return Ok(known.clone());
            }
            let (fetched, missing) = include(fetcher, name, embedded);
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

fn checked(fetcher: &mut Fetcher, shader: Shader) -> Arc<Shader> {
    for warning in shader.warnings() {
        fetcher.say(warning);
    }
    Arc::new(shader)
}

/// A file that never was there is an error only if its branch is compiled, so that error is handed back, not said.
fn include(
    fetcher: &mut Fetcher,
    name: &Reference,
    embedded: &[Embedded],
) -> (Fetched<Arc<ShaderFile>>, Option<Diagnostic>) {
    if let Some(own) = embedded.iter().find(|embedded| embedded.name == name.name) {
        return (Ok(own.file.clone()), None);
    }
    let (file, remark) = fetcher.follow(&name.span.file, &name.name, true);
    let remark = remark.map(|(severity, message)| Diagnostic { severity, span: name.span.clone(), message });
    let Some(file) = file else { return (Err(Absent::Failed), remark) };
    remark.into_iter().for_each(|remark| fetcher.say(remark));
    (fetcher.read(FileKind::Shader, &file), None)
}
