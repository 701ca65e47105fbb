//! Ties to something that has a name, such as `@lamp.Position`: the properties that there are, and their values.
//!
//! A name is looked for among the views and mirrors, then the lights, and then the placements. The first thing of that
//! name which has the property gives the value.

use glam::Mat4;
use hotset_scene::Snapshot;
use hotset_scene::camera::Lens;
use hotset_scene::layout::NameKey;

use crate::shading::builtins::{PassContext, padded};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Property {
    Position,
    View,
    Projection,
    ViewProjection,
    Near,
    Far,
    /// The view and projection of one face of a cube.
    Face(usize),
    Direction,
    Colour,
    WorldMatrix,
}

/// The name of each property, and its number of components.
const PROPERTIES: [(&str, Property, usize); 10] = [
    ("Position", Property::Position, 3),
    ("View", Property::View, 16),
    ("Projection", Property::Projection, 16),
    ("ViewProjection", Property::ViewProjection, 16),
    ("Near", Property::Near, 1),
    ("Far", Property::Far, 1),
    ("Faces", Property::Face(0), 16),
    ("Direction", Property::Direction, 3),
    ("Color", Property::Colour, 3),
    ("WorldMatrix", Property::WorldMatrix, 16),
];

/// The kinds of thing that a uniform can be tied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TieSubject {
    View,
    Light,
    Placement,
}

impl TieSubject {
    /// Returns the names that can follow its name and a dot.
    pub fn properties(self) -> &'static [&'static str] {
        match self {
            Self::View => &["Position", "View", "Projection", "ViewProjection", "Near", "Far", "Faces"],
            Self::Light => &["Position", "Direction", "Color"],
            Self::Placement => &["Position", "WorldMatrix"],
        }
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::View => "view",
            Self::Light => "light",
            Self::Placement => "placement",
        }
    }

    /// Counts the things of this kind that have a name.
    pub(crate) fn count_named(self, snapshot: &Snapshot, name: &str) -> usize {
        let scene = snapshot.scene();
        match self {
            Self::View => usize::from(scene.views.get(name).is_some() || scene.mirrors.get(name).is_some()),
            Self::Light => snapshot.written_lights().filter(|(.., light)| light.name() == Some(name)).count(),
            Self::Placement => snapshot.layout.with_name(NameKey::of(name)).len(),
        }
    }
}

impl Property {
    /// Returns the property of that name, and its number of components.
    pub fn named(name: &str) -> Option<(Self, usize)> {
        PROPERTIES.iter().find(|(other, ..)| *other == name).map(|&(_, property, count)| (property, count))
    }

    /// Returns zeros if nothing of that name has this property.
    pub fn value(self, name: NameKey, context: &PassContext) -> [f32; 16] {
        let view = context.list.views.iter().find(|(other, _)| *other == name);
        view.and_then(|(_, lens)| self.of_view(lens))
            .or_else(|| self.of_light(name, context))
            .or_else(|| self.of_placement(name, context))
            .unwrap_or_default()
    }

    fn of_view(self, lens: &Lens) -> Option<[f32; 16]> {
        Some(match self {
            Self::Position => padded(lens.position.into()),
            Self::View => lens.view().to_cols_array(),
            Self::Projection => lens.projection.to_cols_array(),
            Self::ViewProjection => (lens.projection * lens.view()).to_cols_array(),
            Self::Near => padded([lens.near]),
            Self::Far => padded([lens.far]),
            Self::Face(face) => return Self::ViewProjection.of_view(&lens.cube_face(face)),
            Self::Direction | Self::Colour | Self::WorldMatrix => return None,
        })
    }

    fn of_light(self, name: NameKey, PassContext { snapshot, frame, .. }: &PassContext) -> Option<[f32; 16]> {
        let (host, _, written) =
            snapshot.written_lights().find(|(.., light)| light.name().map(NameKey::of) == Some(name))?;
        let placed = snapshot.place_light(host, written, frame.moment.time)?;
        match self {
            Self::Position => Some(padded(placed.position.into())),
            Self::Direction => Some(padded(placed.direction.into())),
            Self::Colour => Some(padded((written.color * written.intensity).into())),
            _ => None,
        }
    }

    fn of_placement(self, name: NameKey, PassContext { snapshot, frame, .. }: &PassContext) -> Option<[f32; 16]> {
        let &placement = snapshot.layout.with_name(name).first()?;
        let world = snapshot.layout.world_at(placement as usize, frame.moment.time);
        match self {
            Self::Position => Some(padded(world.translation.into())),
            Self::WorldMatrix => Some(Mat4::from(world).to_cols_array()),
            _ => None,
        }
    }
}
