//! The GLSL under `shaders/hotset`, which is built into the program.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::{Expanded, ShaderFile, ShaderStage, expand};
use crate::diagnostic::{Diagnostic, Reference, Report};
use crate::mesh::parameters;
use crate::text;

static SOURCES: LazyLock<FxHashMap<String, Arc<ShaderFile>>> = LazyLock::new(|| {
    let scan = |name: &str, text: &str| {
        let name = format!("hotset/{name}");
        let file = ShaderFile::scan(text, &Report::new(Path::new(&format!("<{name}>"))));
        (name, Arc::new(file.expect("the built-in shaders are well formed")))
    };
    let written = hotset_shaders::files().map(|(name, text)| scan(name, text));
    let made = [("parameters.glsl", parameters::glsl::parameters()), ("surface.glsl", parameters::glsl::surface())];
    written.chain(made.map(|(name, text)| scan(name, &text))).collect()
});

/// As they are written between angle brackets.
pub fn includes() -> impl Iterator<Item = &'static str> {
    SOURCES.keys().map(String::as_str).filter(|name| name.ends_with(".glsl"))
}

/// `None` if the name is not ours. In quotes, a name that we lack may still be the user's own file.
pub(super) fn include(reference: &Reference, angled: bool) -> Option<Result<Arc<ShaderFile>, Diagnostic>> {
    let name = &reference.name;
    SOURCES.get(name).cloned().map(Ok).or_else(|| {
        let nearest = || text::suggestion(name, SOURCES.keys().map(String::as_str));
        (angled && name.starts_with("hotset/"))
            .then(|| Err(reference.span.error(format!("there is no `<{name}>`{}", nearest()))))
    })
}

/// One of our own stages, such as `mesh.vert`.
pub fn stage(name: &str) -> Arc<Expanded> {
    static STAGES: LazyLock<FxHashMap<&str, Arc<Expanded>>> = LazyLock::new(|| {
        let stages = SOURCES.iter().filter(|(name, _)| !name.ends_with(".glsl")).map(|(name, source)| {
            let stage = ShaderStage::of(name).expect("the built-in shaders have their stages' extensions");
            let expanded = expand(stage, source.clone(), &[], &mut |missing| Err(missing.span.error("not built in")));
            (
                name.trim_start_matches("hotset/"),
                Arc::new(expanded.expect("the built-in shaders include only each other")),
            )
        });
        stages.collect()
    });
    STAGES[name].clone()
}
