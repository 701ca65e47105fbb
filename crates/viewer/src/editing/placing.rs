//! Putting things on surfaces: new ones where the cursor points, and selected ones on what is below them.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use crate::app::App;
use crate::app::workspace::Switch;
use crate::document::selection::Found;
use crate::editing::arranging::{Arrangement, Names, element_of};
use crate::editing::gizmo::snapped;
use crate::editing::motion::{Motion, Movable};
use hotset_assets::paths;
use hotset_format::mesh::{Bounds, shapes};
use hotset_format::scene::edit::{Change, Edit};
use hotset_format::scene::{Step, literal};
use hotset_render::{Frame, Moment};
use hotset_scene::camera::Camera;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Asset {
    Shape(&'static str),
    PointLight,
    SpotLight,
    /// A mesh, model or scene.
    File(Arc<Path>),
}

impl Asset {
    pub fn built_in() -> impl Iterator<Item = Self> {
        shapes::NAMES.into_iter().map(Self::Shape).chain([Self::PointLight, Self::SpotLight])
    }

    pub fn name(&self) -> String {
        match self {
            Self::Shape(name) => (*name).to_owned(),
            Self::PointLight => "point light".to_owned(),
            Self::SpotLight => "spot light".to_owned(),
            Self::File(path) => path.file_stem().unwrap_or_default().to_string_lossy().into(),
        }
    }
}

impl App {
    /// On the surface at a pixel, or else on the ground, or else as far away as the scene is.
    fn spot_at(&mut self, pixel: Vec2) -> Vec3 {
        let surface = self.document.picture.pick(&mut self.renderer, pixel).and_then(|hit| hit.point);
        let (snapshot, camera) = (self.document.snapshot(), self.view.rig.camera());
        let (projection, target) = (self.view.projection(snapshot), camera.target(snapshot.bounds));
        let is_near = |point: &Vec3| point.distance(camera.position) < 20.0 * target.distance(camera.position);
        let ground = projection.on_plane(pixel, Vec3::ZERO, Vec3::Y).filter(is_near);
        let in_the_air = projection.on_plane(pixel, target, camera.forward()).unwrap_or(target);
        // An empty scene is seen from ground level, where no ray meets the ground.
        let otherwise = if snapshot.bounds.is_empty() { in_the_air.with_y(0.0) } else { in_the_air };
        surface.map(|(point, _)| point).or(ground).unwrap_or(otherwise)
    }

    /// Into the opened scene, standing on what is at a pixel.
    pub fn addition(&mut self, asset: &Asset, pixel: Vec2) -> Arrangement {
        let (spot, above) = (self.spot_at(pixel), self.spot_at(pixel - Vec2::Y * 3.0));
        let is_wall = (above - spot).normalize_or_zero().y > 0.7;
        let outward = if is_wall { -self.view.rig.camera().forward() } else { Vec3::Y };
        let (file, projection) =
            (self.document.snapshot().root.clone(), self.view.projection(self.document.snapshot()));
        let (resolution, snaps) = (2.0 * projection.units_a_pixel(spot), self.workspace.is_on(Switch::Snapping));
        let across = |value: f32| {
            if snaps { snapped(value, self.workspace.snap.distance) } else { literal::rounded(value, resolution) }
        };
        let position = |at: Vec3| {
            literal::position_field(Vec3::new(across(at.x), literal::rounded(at.y, resolution / 10.0), across(at.z)))
        };
        let mut fields = vec![format!("name: {}", literal::string(&Names::of(&file.scene).fresh(&asset.name())))];
        let (list, count, kind) = match asset {
            Asset::PointLight | Asset::SpotLight => {
                let height = projection.lens.height_at(spot) / 6.0;
                let (height, strength) = (literal::rounded(height, height / 2.0), 2.0 * height * height);
                fields.extend(position(spot + outward * height));
                fields.push(format!("intensity: {}", literal::numbers(&[literal::rounded(strength, strength / 2.0)])));
                ("lights", file.scene.lights.len(), if *asset == Asset::PointLight { "Point" } else { "Spot" })
            }
            Asset::Shape(name) => {
                fields.push(format!("model: \"{}{name}\"", shapes::PREFIX));
                fields.extend(position(spot - foot(shapes::geometry(name).map(|shape| shape.bounds))));
                ("models", file.scene.models.len(), "")
            }
            Asset::File(path) => {
                fields.push(format!("model: {}", literal::string(&paths::name_in(&file.path, path))));
                fields.extend(position(spot - foot(self.document.library.bounds_of(asset))));
                ("models", file.scene.models.len(), "")
            }
        };
        let (address, code) = (vec![Step::Field(list)], format!("{kind}({})", fields.join(", ")));
        let added = element_of(&address, count);
        Arrangement::new(file, vec![Edit { address, change: Change::Append(vec![code.into()]) }]).selecting(vec![added])
    }

    /// Each selected placement comes to rest on what is under its middle, or else on the ground.
    pub fn drop_to_surface(&mut self) -> Result<Arrangement, String> {
        /// Each takes a draw of the scene.
        const MOST: usize = 1000;
        let (scene, selected) = (self.document.live.scene.clone(), self.document.selected());
        let (snapshot, first) = (&scene.snapshot, selected.placements().next().ok_or("Select a placement to drop")?);
        if selected.all.len() > MOST {
            return Err(format!("No more than {MOST} placements can be dropped at once"));
        }
        let mut visibility = self.document.visibility.clone();
        let falling = selected.outline.iter().flat_map(|outline| outline.indices());
        Rc::make_mut(&mut visibility)
            .tick(falling.filter_map(|index| Found::Placement(index).item(snapshot).piece()), false);

        let mut edits = Vec::new();
        for index in selected.placements() {
            let bounds = snapshot.summarise(snapshot.layout.subtree(index), None).rough_bounds();
            let Some((bounds, movable)) = bounds.zip(Movable::new(Found::Placement(index), snapshot, 0.0)) else {
                continue;
            };
            // From a little higher up, so that something flat finds the floor that it lies on.
            let position = bounds.centre() + Vec3::Y * bounds.radius() / 100.0;
            let mut camera = Camera {
                position,
                ortho: Some(bounds.radius().max(1e-6)),
                ..Camera::new(&Default::default(), snapshot.bounds, 1.0)
            };
            camera.face(Vec3::NEG_Y);
            let frame =
                Frame { visibility: visibility.clone(), ..Frame::new(camera, [1, 1], 1, Moment::at(0.0, 0.0, 0)) };
            let floor = self.renderer.distance_ahead(&scene, &frame).map_or(0.0, |distance| position.y - distance);
            edits.extend(movable.edits(Motion::Translate(Vec3::Y * (floor - bounds.min.y)), bounds.radius() / 500.0));
        }
        Ok(Arrangement::new(snapshot.layout.source(first).0.clone(), edits))
    }
}

/// The point of a thing that goes on the spot: under its origin, unless that lies well beside it.
fn foot(bounds: Option<Bounds>) -> Vec3 {
    let Some(bounds) = bounds else { return Vec3::ZERO };
    let under = |point: Vec3| point.with_y(bounds.min.y);
    under(if bounds.distance_to(under(Vec3::ZERO)) > bounds.radius() { bounds.centre() } else { Vec3::ZERO })
}
