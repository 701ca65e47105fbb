//! Turns a scene that only stands for what was opened into files that can be edited.

use hotset_format::scene::edit::{self, Change, Edit};
use hotset_format::scene::{Named, Step, entry_of, literal};
use hotset_format::texture::OPTIONS;
use hotset_scene::Snapshot;
use hotset_scene::model::Material;

/// The scene's text, with `textures`, each a sampler and the name of an image, bound in the passes that have them, and
/// with further `edits`.
pub fn scene_text(snapshot: &Snapshot, textures: &[(String, String)], mut edits: Vec<Edit>) -> Result<String, String> {
    let root = &snapshot.root;
    let mut bind = |address: &[Step], material: &Material, written: &Named<String>| {
        for (name, image) in
            textures.iter().filter(|(name, _)| material.shader().is_some_and(|shader| shader.mentions(name)))
        {
            let options =
                written.get(name).into_iter().flat_map(|text| text.split(' ')).filter(|word| OPTIONS.contains(word));
            let text = Vec::from_iter([&image[..]].into_iter().chain(options)).join(" ");
            edits.push(Edit {
                address: entry_of(address, "textures", name),
                change: Change::Text(literal::string(&text)),
            });
        }
    };
    for (pass, material) in snapshot.plan().passes.iter().zip(&snapshot.passes.materials) {
        bind(&pass.address, material, &pass.spec.textures);
    }
    for (index, (post, material)) in root.scene.post.iter().zip(&snapshot.posts).enumerate() {
        material.iter().for_each(|material| bind(&[Step::Field("post"), Step::Index(index)], material, &post.textures));
    }
    Ok(if edits.is_empty() { root.text.clone() } else { edit::apply_all(root, &edits)?.text })
}
