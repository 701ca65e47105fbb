//! The user's camera, and the few cases in which a file may move it.

use hotset_format::mesh::Bounds;
use hotset_format::scene::Camera as Written;
use hotset_scene::Snapshot;
use hotset_scene::camera::{Camera, Viewpoint};

#[derive(Clone)]
pub struct Rig {
    camera: Camera,
    viewpoint: Viewpoint,
    /// The scene's `camera` when it was last seen.
    written: Written,
    /// Until the first load ends or the user takes over, the view follows what arrives.
    is_placed: bool,
    /// It is orthographic only because it was turned to look along an axis.
    pub is_along_axis: bool,
}

impl Rig {
    pub fn new(viewpoint: Viewpoint) -> Self {
        Self {
            camera: Camera::new(&Written::default(), Bounds::EMPTY, 1.0),
            viewpoint,
            written: Written::default(),
            is_placed: false,
            is_along_axis: false,
        }
    }

    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    /// For anything that the user does to it.
    pub fn take_over(&mut self) -> &mut Camera {
        self.is_placed = true;
        &mut self.camera
    }

    pub fn go_to(&mut self, written: &Written, snapshot: &Snapshot, aspect: f32) {
        let Camera { position, orientation, fov, ortho, up, .. } = Camera::new(written, snapshot.bounds, aspect);
        *self.take_over() = Camera { position, orientation, fov, ortho, up, ..self.camera };
        self.is_along_axis = false;
    }

    /// Fails, once, if the command line named a view that the loaded scene lacks.
    pub fn follow(&mut self, snapshot: &Snapshot, is_loaded: bool, aspect: f32) -> Result<(), String> {
        if self.is_placed && !is_loaded {
            return Ok(());
        }
        let (old, new) = (self.written, snapshot.scene().camera);
        self.written = new;
        if !self.is_placed {
            let asked = self.viewpoint.in_scene(snapshot);
            self.camera = Camera::new(asked.as_ref().unwrap_or(&new), snapshot.bounds, aspect);
            self.is_placed = is_loaded
                && (new.position.is_some() || snapshot.placed(|model| !model.is_placeholder()).next().is_some());
            return asked.map(drop).or_else(|error| if self.is_placed { Err(error) } else { Ok(()) });
        }
        if (old.position, old.look_at, old.up) != (new.position, new.look_at, new.up) {
            self.go_to(&new, snapshot, aspect);
        } else if (old.fov, old.ortho) != (new.fov, new.ortho) {
            (self.camera.fov, self.camera.ortho) = (new.fov, new.ortho);
        }
        if old.mode != new.mode {
            self.camera.set_mode(new.mode);
        }
        if (old.speed, old.sensitivity, old.near, old.far) != (new.speed, new.sensitivity, new.near, new.far) {
            self.camera.adopt_settings(&new, snapshot.bounds);
        }
        Ok(())
    }
}
