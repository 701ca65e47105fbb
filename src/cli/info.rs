//! `hotset info`.

use std::collections::BTreeSet;

use serde_json::json;

use super::Outcome;
use super::arguments::Info;
use super::headless::{finish_loading, report, start_loading};
use crate::format::scene::literal;
use crate::terminal::{self, numbers_json, short_path};

const MOST_NODES: usize = 20;

pub fn run(arguments: &Info) -> Outcome {
    let loader = start_loading(super::open(Some(&arguments.file))?.0, &arguments.loading);
    let snapshot = finish_loading(&loader);
    let outcome = report(&snapshot.diagnostics);

    let summary = snapshot.summarise(0..snapshot.layout.placements.len());
    let bounds = Some(summary.bounds).filter(|bounds| !bounds.is_empty());
    let files: Vec<String> = loader.files().iter().map(|path| short_path(path)).collect();
    let views: Vec<String> = snapshot.views().into_iter().map(|(name, _)| name).collect();
    let models = || snapshot.models.iter().flatten().filter(|model| !model.is_placeholder());
    let drawn = || models().flat_map(|model| &model.materials);
    let materials: BTreeSet<&str> =
        drawn().map(|material| &material.pbr.name[..]).filter(|name| !name.is_empty()).collect();
    let clips = in_order(models().flat_map(|model| &model.mesh.clips).map(|clip| &clip.name[..]));
    let nodes = in_order(models().flat_map(|model| model.nodes.iter().map(|&node| &model.mesh.nodes[node].name[..])));
    let mut seen = BTreeSet::new();
    let textures: Vec<_> = drawn()
        .flat_map(|material| material.all_textures())
        .filter(|texture| seen.insert(std::sync::Arc::as_ptr(&texture.image)))
        .collect();

    if arguments.json {
        let texture = |texture: &&crate::scene::model::TextureBinding| json!({"name": texture.name, "size": texture.image.size(), "bytes": texture.image.memory()});
        terminal::json_line(&json!({
            "triangles": summary.triangles,
            "vertices": summary.vertices,
            "placements": summary.placements,
            "bounds": bounds.map(|bounds| json!({"min": numbers_json(&bounds.min.to_array()), "max": numbers_json(&bounds.max.to_array())})),
            "faults": summary.faults,
            "materials": materials,
            "textures": textures.iter().map(texture).collect::<Vec<_>>(),
            "nodes": nodes,
            "animations": clips,
            "views": views,
            "files": files,
        }));
        return outcome;
    }
    let point = |point: glam::Vec3| literal::numbers(&point.to_array());
    let more = (nodes.len() > MOST_NODES).then(|| format!("and {} more, in --json", nodes.len() - MOST_NODES));
    let rows: [(&str, Vec<String>); 12] = [
        ("placements", vec![summary.placements.to_string()]),
        ("triangles", vec![summary.triangles.to_string()]),
        ("vertices", vec![summary.vertices.to_string()]),
        ("bounds", bounds.iter().map(|bounds| format!("{} to {}", point(bounds.min), point(bounds.max))).collect()),
        ("size", bounds.iter().map(|bounds| point(bounds.size())).collect()),
        ("faults", summary.faults.describe().collect()),
        ("materials", materials.into_iter().map(str::to_owned).collect()),
        (
            "textures",
            textures.iter().map(|texture| format!("{}, {}", texture.name, texture.image.describe())).collect(),
        ),
        ("nodes", nodes.into_iter().take(MOST_NODES).map(str::to_owned).chain(more).collect()),
        ("animations", clips.into_iter().map(str::to_owned).collect()),
        ("views", views),
        ("files", files),
    ];
    for (label, values) in rows {
        for (index, value) in values.iter().enumerate() {
            terminal::result(&format!("{:12}{}", if index == 0 { label } else { "" }, terminal::printable(value)));
        }
    }
    outcome
}

/// Each name once, as the files have them.
fn in_order<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = BTreeSet::from([""]);
    names.filter(|name| seen.insert(name)).collect()
}
