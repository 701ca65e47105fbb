//! A camera that is asked for from outside the scene file, as on the command line.

use glam::Vec3;
use hotset_format::scene::Camera as WrittenCamera;
use hotset_format::text;

use crate::Snapshot;

#[derive(Clone, Debug, Default)]
pub struct Viewpoint {
    /// The name of the view to start from, in place of the scene's camera.
    pub view: Option<String>,
    pub eye: Option<Vec3>,
    pub look_at: Option<Vec3>,
    pub fov: Option<f32>,
}

impl Viewpoint {
    /// Returns the scene's camera or the named view, changed by the other fields.
    pub fn in_scene(&self, snapshot: &Snapshot) -> Result<WrittenCamera, String> {
        let mut camera = match &self.view {
            Some(name) => named_view(snapshot, name)?,
            None => snapshot.scene().camera,
        };
        if let Some(look_at) = self.look_at {
            camera.look_at = Some(look_at + snapshot.shift);
        }
        if let Some(eye) = self.eye {
            camera.position = Some(eye + snapshot.shift);
            camera.look_at.get_or_insert(snapshot.bounds.or_unit().centre());
        }
        if let Some(fov) = self.fov {
            camera.fov = fov;
        }
        Ok(camera)
    }
}

fn named_view(snapshot: &Snapshot, name: &str) -> Result<WrittenCamera, String> {
    let views = snapshot.views();
    if let Some((_, camera)) = views.iter().find(|(other, _)| other == name) {
        return Ok(*camera);
    }
    let names: Vec<&str> = views.iter().map(|(name, _)| name.as_str()).collect();
    let available =
        if names.is_empty() { "the scene has none".to_owned() } else { format!("the views are {}", names.join(", ")) };
    Err(format!("there is no view `{name}`; {available}{}", text::suggestion(name, names)))
}
