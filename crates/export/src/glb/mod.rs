//! A snapshot as a GLB. What glTF cannot hold is named in a warning.

mod animation;
mod document;
mod geometry;
mod images;
mod materials;
mod nodes;
mod transform;

use document::Document;
use serde_json::json;

use super::Progress;
use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_format::scene::{Step, staging};
use hotset_scene::Snapshot;

struct Writer<'a> {
    snapshot: &'a Snapshot,
    document: Document,
    meshes: geometry::Meshes,
    materials: materials::Materials,
    images: images::Images,
    motion: animation::Motion<'a>,
    warnings: Vec<Diagnostic>,
}

/// The file's bytes in pieces, and the warnings.
pub fn write(snapshot: &Snapshot, progress: Progress) -> Result<(Vec<Vec<u8>>, Vec<Diagnostic>), String> {
    let (document, meshes, materials, images, motion, warnings) = Default::default();
    let mut writer = Writer { snapshot, document, meshes, materials, images, motion, warnings };
    writer.warn_of_settings();
    let roots = writer.add_scene(progress)?;
    writer.add_animations();
    let name = snapshot.root.path.file_stem().unwrap_or_default().to_string_lossy();
    let mut scene = json!({"name": name, "extras": writer.staging()});
    if !roots.is_empty() {
        scene["nodes"] = roots.into();
    }
    writer.document.add("/scenes", scene);
    Ok((writer.document.finish()?, writer.warnings))
}

impl Writer<'_> {
    fn leave_out(&mut self, span: Span, what: &str) {
        let warning = span.warning(format!("glTF cannot hold {what}"));
        if self.warnings.last() != Some(&warning) {
            self.warnings.push(warning);
        }
    }

    fn warn_of_settings(&mut self) {
        let (root, scene) = (&self.snapshot.root, self.snapshot.scene());
        let has_image = scene.environment.as_ref().is_some_and(|environment| environment.image.is_some());
        for (field, is_used, what) in [
            ("passes", scene.passes.is_some(), "`passes`, so the models are drawn in the usual way"),
            ("post", !scene.post.is_empty(), "`post` passes, so they are left out"),
            ("environment", has_image, "an `environment` image, so it is left out"),
            ("ordered", scene.ordered, "an order of drawing, so `ordered` is left out"),
            ("lights", self.snapshot.has_lamp_shadows(), "the `shadows` of a light, so it casts none"),
        ] {
            if is_used {
                self.leave_out(root.span(&[Step::Field(field)]), what);
            }
        }
    }

    /// What makes hotset show the file as it showed the scene. Other programs pass over it.
    fn staging(&self) -> serde_json::Value {
        let (bounds, settings) = (self.snapshot.bounds.or_unit(), staging::fields(self.snapshot.scene()));
        let corners = [bounds.min, bounds.max].map(|corner| (corner - self.snapshot.shift).to_array());
        json!({"hotset": {"scene": format!("({settings})"), "bounds": corners}})
    }
}
