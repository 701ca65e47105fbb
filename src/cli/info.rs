//! `hotset info`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Outcome;
use super::arguments::Info;
use super::headless::{finish_loading, report, start_loading};
use hotset_format::scene::literal;
use hotset_platform::terminal::{self, short_path};

const MOST_NODES: usize = 20;

pub fn run(arguments: &Info) -> Outcome {
    let loader = start_loading(super::open(&arguments.files)?.0, &arguments.loading);
    let snapshot = finish_loading(&loader);
    let outcome = report(&snapshot.diagnostics);

    let summary = snapshot.summarise(0..snapshot.layout.placements.len(), None);
    let bounds = summary.bounds.map(|corners| corners.map(|corner| terminal::point_json(corner, snapshot.shift)));
    let files: Vec<String> = loader.files().iter().map(|path| short_path(path)).collect();
    let views: Vec<String> = snapshot.views().into_iter().map(|(name, _)| name).collect();
    let models = || snapshot.models.iter().flatten().filter(|model| !model.is_placeholder());
    let drawn = || models().flat_map(|model| &model.materials);
    let materials: BTreeSet<&str> =
        drawn().map(|material| &material.pbr.name[..]).filter(|name| !name.is_empty()).collect();
    let clips = in_order(models().flat_map(|model| &model.mesh.clips).map(|clip| &clip.name[..]));
    let morphs = in_order(models().flat_map(|model| model.morph_targets(&model.rest)).map(|(name, _)| name));
    let variants = in_order(models().flat_map(|model| &model.mesh.variants).map(String::as_str));
    let nodes = in_order(models().flat_map(|model| model.nodes.iter().map(|&node| &model.mesh.nodes[node].name[..])));
    let of_meshes = models().flat_map(|model| model.mesh.skipped.iter());
    let skipped = in_order(of_meshes.chain(drawn().flat_map(|material| material.pbr.skipped.iter())));
    let plan = snapshot.plan();
    let passes = Vec::from_iter(plan.passes.iter().filter(|_| plan.is_written()).map(|pass| pass.label.to_string()));
    let targets = Vec::from_iter(plan.file.scene.targets.names().map(str::to_owned));
    let mut seen = BTreeSet::new();
    let textures: Vec<_> = drawn()
        .flat_map(|material| material.all_textures())
        .filter(|texture| seen.insert(std::sync::Arc::as_ptr(&texture.image)))
        .collect();

    if arguments.json {
        let texture = |texture: &&hotset_scene::model::TextureBinding| json!({"name": texture.name, "size": texture.image.size(), "bytes": texture.image.memory()});
        terminal::json_line(&json!({
            "triangles": summary.triangles,
            "vertices": summary.vertices,
            "placements": summary.placements,
            "bounds": bounds.map(|[min, max]| json!({"min": min, "max": max})),
            "faults": summary.faults(),
            "materials": materials,
            "textures": textures.iter().map(texture).collect::<Vec<_>>(),
            "nodes": nodes,
            "animations": clips,
            "morphs": morphs,
            "variants": variants,
            "views": views,
            "passes": passes,
            "targets": targets,
            "skipped": skipped,
            "files": files,
        }));
        return outcome;
    }
    let point = |point: &Value| {
        let numbers = point.as_array().into_iter().flatten().filter_map(Value::as_f64);
        format!("({})", Vec::from_iter(numbers.map(|number| (number + 0.0).to_string())).join(", "))
    };
    let more = (nodes.len() > MOST_NODES).then(|| format!("and {} more, in --json", nodes.len() - MOST_NODES));
    let rows: [(&str, Vec<String>); 17] = [
        ("placements", vec![summary.placements.to_string()]),
        ("triangles", vec![summary.triangles.to_string()]),
        ("vertices", vec![summary.vertices.to_string()]),
        ("bounds", bounds.iter().map(|[min, max]| format!("{} to {}", point(min), point(max))).collect()),
        ("size", summary.size().iter().map(|size| literal::numbers(&size.to_array())).collect()),
        ("faults", summary.faults().found().map(|(fault, count)| fault.describe(count)).collect()),
        ("materials", materials.into_iter().map(str::to_owned).collect()),
        (
            "textures",
            textures.iter().map(|texture| format!("{}, {}", texture.name, texture.image.describe())).collect(),
        ),
        ("nodes", nodes.into_iter().take(MOST_NODES).map(str::to_owned).chain(more).collect()),
        ("animations", clips.into_iter().map(str::to_owned).collect()),
        ("morphs", morphs.into_iter().map(str::to_owned).collect()),
        ("variants", variants.into_iter().map(str::to_owned).collect()),
        ("views", views),
        ("passes", passes),
        ("targets", targets),
        ("skipped", skipped.into_iter().map(str::to_owned).collect()),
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
