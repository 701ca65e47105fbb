//! A camera asked for from outside the scene file.

use glam::Vec3;

use crate::Snapshot;
use hotset_format::scene::Camera as Written;
use hotset_format::text;

#[derive(Clone, Debug, Default)]
pub struct Viewpoint {
    pub view: Option<String>,
    pub eye: Option<Vec3>,
    pub look_at: Option<Vec3>,
    pub fov: Option<f32>,
}

impl Viewpoint {
    /// The scene's camera or the named view, with the rest of this on top.
    pub fn in_scene(&self, snapshot: &Snapshot) -> Result<Written, String> {
        let mut camera = match &self.view {
            Some(name) => named(snapshot, name)?,
            None => snapshot.scene().camera,
        };
        let [eye, look_at] = [self.eye, self.look_at].map(|point| Some(point? + snapshot.shift));
        camera.look_at = look_at.or(camera.look_at).or(eye.map(|_| snapshot.bounds.or_unit().centre()));
        camera.position = eye.or(camera.position);
        camera.fov = self.fov.unwrap_or(camera.fov);
        Ok(camera)
    }
}

fn named(snapshot: &Snapshot, name: &str) -> Result<Written, String> {
    let views = snapshot.views();
    views.iter().find(|(other, _)| other == name).map(|&(_, camera)| camera).ok_or_else(|| {
        let names: Vec<&str> = views.iter().map(|(name, _)| &name[..]).collect();
        let listed = if names.is_empty() {
            "the scene has none".to_owned()
        } else {
            format!("the views are {}", names.join(", "))
        };
        format!("there is no view `{name}`; {listed}{}", text::suggestion(name, names))
    })
}
