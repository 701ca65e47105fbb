//! The user's camera, and the few cases in which a file may move it.

use hotset_format::mesh::Bounds;
use hotset_format::scene::Camera as WrittenCamera;
use hotset_scene::Snapshot;
use hotset_scene::camera::{Camera, Viewpoint};

#[derive(Clone)]
pub struct Rig {
    camera: Camera,
    /// Where the command line asks the camera to start.
    viewpoint: Viewpoint,
    /// The scene's `camera` when it was last seen.
    written: WrittenCamera,
    /// Whether the first load has ended or the user has taken over. Until then the camera frames whatever arrives.
    is_placed: bool,
    /// Whether the camera is orthographic only because it was turned to look along an axis.
    pub is_along_axis: bool,
}

impl Rig {
    pub fn new(viewpoint: Viewpoint) -> Self {
        Self {
            camera: Camera::new(&WrittenCamera::default(), Bounds::EMPTY, 1.0),
            viewpoint,
            written: WrittenCamera::default(),
            is_placed: false,
            is_along_axis: false,
        }
    }

    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    /// Returns the camera for the user to move, after which loading no longer moves it.
    pub fn take_over(&mut self) -> &mut Camera {
        self.is_placed = true;
        &mut self.camera
    }

    /// Takes a view's pose, projection and focus, and keeps the mode and the speed.
    pub fn go_to(&mut self, written: &WrittenCamera, snapshot: &Snapshot, aspect: f32) {
        let Camera { position, orientation, fov, ortho, aperture, focus, up, .. } =
            Camera::new(written, snapshot.bounds, aspect);
        *self.take_over() = Camera { position, orientation, fov, ortho, aperture, focus, up, ..self.camera };
        self.is_along_axis = false;
    }

    /// Follows a new snapshot. Fails, once, if the command line named a view that the loaded scene lacks.
    pub fn follow(&mut self, snapshot: &Snapshot, is_loaded: bool, aspect: f32) -> Result<(), String> {
        if !self.is_placed {
            return self.place(snapshot, is_loaded, aspect);
        }
        if is_loaded {
            self.follow_changes(snapshot, aspect);
        }
        Ok(())
    }

    fn place(&mut self, snapshot: &Snapshot, is_loaded: bool, aspect: f32) -> Result<(), String> {
        self.written = snapshot.scene().camera;
        let requested = self.viewpoint.in_scene(snapshot);
        self.camera = Camera::new(requested.as_ref().unwrap_or(&self.written), snapshot.bounds, aspect);
        let has_model = || snapshot.placed(|model| !model.is_placeholder()).next().is_some();
        self.is_placed = is_loaded && (self.written.position.is_some() || has_model());
        match requested {
            Err(error) if self.is_placed => Err(error),
            _ => Ok(()),
        }
    }

    /// Takes over only those parts of the scene's `camera` that a save has changed.
    fn follow_changes(&mut self, snapshot: &Snapshot, aspect: f32) {
        let new = snapshot.scene().camera;
        let old = std::mem::replace(&mut self.written, new);
        if (old.position, old.look_at, old.up) != (new.position, new.look_at, new.up) {
            self.go_to(&new, snapshot, aspect);
        } else if (old.fov, old.ortho) != (new.fov, new.ortho) {
            self.camera.fov = new.fov;
            self.camera.ortho = new.ortho;
        }
        if (old.aperture, old.focus) != (new.aperture, new.focus) {
            self.camera.adopt_focus(&new, snapshot.bounds);
        }
        if old.mode != new.mode {
            self.camera.set_mode(new.mode);
        }
        if (old.speed, old.sensitivity, old.near, old.far) != (new.speed, new.sensitivity, new.near, new.far) {
            self.camera.adopt_settings(&new, snapshot.bounds);
        }
    }
}
