//! Writing down what is only on the command line, or only in a scene that was made up for the opened file.

use hotset_format::mesh::parameters::Role;
use hotset_format::scene::edit::{self, Change, Edit};
use hotset_format::scene::{Named, Step, entry_of, literal};
use hotset_format::texture::{self, OPTIONS};
use hotset_scene::Snapshot;
use hotset_scene::model::{Material, Model};

/// A `--texture` flag, with the name by which a file can refer to its image.
pub struct TextureFlag {
    pub sampler: String,
    pub image: String,
}

/// Whether `--texture` for this sampler changes how the model looks.
pub fn is_changed_by_texture(model: &Model, sampler: &str) -> bool {
    let is_material_map = !Role::suggested_by(sampler).is_empty();
    is_material_map || model.materials.iter().any(|material| has_sampler(material, sampler))
}

/// Whether `--texture` for this sampler changes anything in the picture.
pub fn is_texture_used(snapshot: &Snapshot, sampler: &str) -> bool {
    let mut pass_materials = snapshot.passes.materials.iter().chain(snapshot.posts.iter().flatten());
    snapshot.models.iter().flatten().any(|model| is_changed_by_texture(model, sampler))
        || pass_materials.any(|material| has_sampler(material, sampler))
}

fn has_sampler(material: &Material, sampler: &str) -> bool {
    material.shader().is_some_and(|shader| shader.mentions(sampler))
}

/// Returns the text of the opened scene after `edits`, with each texture bound in the passes that sample it.
pub fn scene_text(snapshot: &Snapshot, textures: &[TextureFlag], mut edits: Vec<Edit>) -> Result<String, String> {
    let root = &snapshot.root;
    for (pass, material) in snapshot.plan().passes.iter().zip(&snapshot.passes.materials) {
        edits.extend(bindings(&pass.address, material, &pass.spec.textures, textures));
    }
    for (index, (post, material)) in root.scene.post.iter().zip(&snapshot.posts).enumerate() {
        if let Some(material) = material {
            edits.extend(bindings(&[Step::Field("post"), Step::Index(index)], material, &post.textures, textures));
        }
    }
    Ok(if edits.is_empty() { root.text.clone() } else { edit::apply_all(root, &edits)?.text })
}

/// Returns the edits that bind the flags' textures in the pass at an address.
fn bindings(pass: &[Step], material: &Material, written: &Named<String>, flags: &[TextureFlag]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for flag in flags.iter().filter(|flag| has_sampler(material, &flag.sampler)) {
        let mut words = vec![flag.image.as_str()];
        if let Some(replaced) = written.get(&flag.sampler) {
            let (images, options) = texture::split_text(replaced);
            if texture::keeps_options_under_flag(images.iter().chain(&options).copied()) {
                words.extend(options.into_iter().rev().filter(|option| OPTIONS.contains(option)));
            }
        }
        edits.push(Edit {
            address: entry_of(pass, "textures", &flag.sampler),
            change: Change::Text(literal::string(&words.join(" "))),
        });
    }
    edits
}
