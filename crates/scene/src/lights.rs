//! The lights of a scene and of the scenes and meshes in it, in world space.

use glam::{Affine3A, Vec3};

use super::Snapshot;
use hotset_format::diagnostic::Diagnostic;
use hotset_format::image::srgb_to_linear;
use hotset_format::limits;
use hotset_format::mesh::{Beam, Light};
use hotset_format::scene::Light as Written;

/// The part of a spot's cone that is at full strength.
const SPOT_CORE: f32 = 0.8;

#[derive(Clone, Copy, Debug)]
pub struct PlacedLight {
    pub position: Vec3,
    pub direction: Vec3,
    pub light: Light,
    /// `None` for one in a mesh, which has no say.
    pub shadows: Option<bool>,
}

impl From<&Written> for PlacedLight {
    fn from(written: &Written) -> Self {
        let (Written::Point { position, color, intensity, range, shadows, .. }
        | Written::Spot { position, color, intensity, range, shadows, .. }) = *written;
        let (beam, direction) = match *written {
            Written::Point { .. } => (Beam::Point, Vec3::NEG_Y),
            Written::Spot { direction, angle, .. } => {
                (Beam::Spot { inner: angle.to_radians() * SPOT_CORE, outer: angle.to_radians() }, direction.normalize())
            }
        };
        Self {
            position,
            direction,
            light: Light { beam, colour: srgb_to_linear(color), intensity, range },
            shadows: Some(shadows),
        }
    }
}

impl Snapshot {
    /// The scene's own and then those of the scenes in it, each with the placement of that scene and its number there.
    pub fn written_lights(&self) -> impl Iterator<Item = (Option<usize>, usize, &Written)> {
        let hosts = self.layout.roster.lit_scenes.iter().map(|&host| host as usize);
        let nested = hosts.filter_map(|host| Some((Some(host), self.layout.nested(host)?)));
        let files = [(None, &self.root)].into_iter().chain(nested);
        files.flat_map(|(host, file)| {
            file.scene.lights.iter().enumerate().map(move |(index, light)| (host, index, light))
        })
    }

    /// `None` if its scene is scaled to nothing.
    pub fn place_light(&self, host: Option<usize>, written: &Written, time: f64) -> Option<PlacedLight> {
        let (world, own) =
            (host.map_or(Affine3A::IDENTITY, |host| self.layout.world_at(host, time)), PlacedLight::from(written));
        let direction = world.transform_vector3(own.direction).try_normalize()?;
        Some(PlacedLight { position: world.transform_point3(own.position), direction, ..own })
    }

    /// At any time, since a clip may scale a light up from nothing.
    pub fn has_lights(&self) -> bool {
        self.written_lights().next().is_some() || self.placed(|model| !model.lights.is_empty()).next().is_some()
    }

    pub fn has_lamp_shadows(&self) -> bool {
        self.written_lights().take(limits::LIGHTS).any(|(.., light)| PlacedLight::from(light).shadows == Some(true))
    }

    /// At the first placement whose scene or mesh brings a light past the limit.
    pub fn too_many_lights(&self) -> Option<Diagnostic> {
        let of_meshes = self.placed(|model| !model.lights.is_empty());
        let of_meshes = of_meshes.flat_map(|(index, model)| model.lights.iter().map(move |_| (Some(index), "mesh")));
        let mut owners = self.written_lights().map(|(host, ..)| (host, "scene")).chain(of_meshes);
        let (Some(index), kind) = owners.nth(limits::LIGHTS)? else { return None };
        let message =
            format!("the lights in this {kind} go past the limit of {}, and the rest stay dark", limits::LIGHTS);
        Some(self.layout.span_of(index, "model").warning(message))
    }

    pub fn lights(&self, time: f64, previewed: Option<&str>) -> impl Iterator<Item = PlacedLight> {
        let in_meshes = self.placed(|model| !model.lights.is_empty()).flat_map(move |(index, model)| {
            let clip = self.clip_of(index, previewed);
            let (placed, posed) =
                (self.layout.world_at(index, time), clip.map(|clip| model.pose(Some(clip), time, &[])));
            model.lights.iter().filter_map(move |&node| {
                let posed = posed.as_ref().unwrap_or(&model.rest);
                let world: Affine3A = placed * posed.worlds[node];
                // What is scaled to nothing gives no light.
                let direction = world.transform_vector3(Vec3::NEG_Z).try_normalize()?;
                Some(PlacedLight {
                    position: world.translation.into(),
                    direction,
                    light: posed.light(&model.mesh, node)?,
                    shadows: None,
                })
            })
        });
        let written = self.written_lights().filter_map(move |(host, _, light)| self.place_light(host, light, time));
        written.chain(in_meshes).take(limits::LIGHTS)
    }
}
