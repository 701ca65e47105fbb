//! Each layer in `src/` uses only the layers below it, and the crates that are its own business.

use std::path::{Path, PathBuf};

/// A layer, the other layers that it may use, and those of `KEPT_APART` that it may name.
const WALLS: [(&str, &[&str], &[&str]); 13] = [
    ("platform", &[], &["fs"]),
    ("format", &[], &[]),
    ("scene", &["format"], &[]),
    ("camera", &["format", "scene"], &[]),
    ("terminal", &["format"], &[]),
    ("assets", &["platform", "format", "scene", "camera"], &["fs", "notify"]),
    ("export", &["platform", "format", "scene", "camera", "assets"], &["fs"]),
    ("gpu", &["platform", "format"], &["unsafe", "gl", "glow", "khronos_egl"]),
    ("render", &["format", "scene", "camera", "gpu"], &[]),
    (
        "viewer",
        &["platform", "format", "scene", "camera", "terminal", "assets", "export", "gpu", "render"],
        &["fs", "glfw", "egui", "egui_glow"],
    ),
    (
        "cli",
        &["platform", "format", "scene", "camera", "terminal", "assets", "export", "gpu", "render", "viewer", "lsp"],
        &["fs", "clap"],
    ),
    ("lsp", &["format", "scene", "terminal", "assets", "render"], &["fs", "lsp_server"]),
    ("fuzz", &["format", "scene"], &["fs"]),
];
const KEPT_APART: [&str; 11] =
    ["unsafe", "fs", "gl", "glow", "khronos_egl", "glfw", "egui", "egui_glow", "clap", "notify", "lsp_server"];

fn source_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { source_files(&path) } else { vec![path] }).collect()
}

/// Words and punctuation, without comments and strings.
fn tokens(stream: proc_macro2::TokenStream) -> Vec<String> {
    let spell = |tree| match tree {
        proc_macro2::TokenTree::Group(group) => [vec!["{".into()], tokens(group.stream()), vec!["}".into()]].concat(),
        proc_macro2::TokenTree::Literal(_) => Vec::new(),
        other => vec![other.to_string()],
    };
    stream.into_iter().flat_map(spell).collect()
}

/// The first name of a path, or of each path in braces.
fn heads(path: &[String]) -> Vec<&str> {
    let (mut depth, mut found) = (0, Vec::new());
    for (index, token) in path.iter().enumerate() {
        depth += i32::from(token == "{") - i32::from(token == "}");
        if index == 0 || (depth == 1 && ["{", ","].contains(&&path[index - 1][..])) {
            found.push(&token[..]);
        }
        if depth == 0 {
            break;
        }
    }
    found
}

/// What code in this layer names and may not.
fn breaches(layer: &str, code: &str) -> Vec<String> {
    let (_, layers, crates) = WALLS.iter().find(|(name, ..)| *name == layer).expect("every layer is in `WALLS`");
    let (tokens, mut found) = (tokens(code.parse().unwrap()), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let path = tokens[index + 1..].strip_prefix(&[":".to_owned(), ":".to_owned()]);
        if KEPT_APART.contains(&&token[..]) && (path.is_some() || token == "unsafe") && !crates.contains(&&token[..]) {
            found.push(token.clone());
        }
        if let Some(path) = path.filter(|_| token == "crate" || token == "super") {
            let is_other_layer = |head: &&str| *head != layer && WALLS.iter().any(|(name, ..)| name == head);
            // `super` counts only where it leaves the layer, which a file of the same name inside it would hide.
            let leaves = |head: &&str| token == "crate" || !has_module(layer, head);
            let used = heads(path).into_iter().filter(is_other_layer).filter(leaves);
            found.extend(used.filter(|head| !layers.contains(head)).map(str::to_owned));
        }
    }
    found
}

fn has_module(layer: &str, name: &str) -> bool {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer);
    folder.is_dir()
        && source_files(&folder).iter().any(|file| {
            file.strip_prefix(&folder).unwrap().with_extension("").iter().any(|component| component == name)
        })
}

#[test]
fn no_layer_reaches_through_a_wall() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for file in source_files(&root) {
        let module = file.strip_prefix(&root).unwrap().with_extension("");
        let layer = module.iter().next().unwrap().to_str().unwrap();
        if !["lib", "main"].contains(&layer) && !module.ends_with("tests") {
            let named = breaches(layer, &std::fs::read_to_string(&file).unwrap());
            found.extend(named.iter().map(|name| format!("{} uses `{name}`", module.display())));
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_breach_is_found_however_it_is_spelt() {
    assert_eq!(
        breaches("render", "use crate::assets::paths; fn f() { unsafe { gl::Flush() } }"),
        ["assets", "unsafe", "gl"]
    );
    assert_eq!(breaches("render", "use crate::{gpu::{assets, b}, viewer}; use super::cli;"), ["viewer", "cli"]);
    assert_eq!(breaches("format", "fn f() { std::fs::read(\"egui::\") } // clap::"), ["fs"]);
}
