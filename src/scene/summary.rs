//! Counts and exact bounds, worked out only when someone asks.

use std::sync::Arc;

use glam::{Affine3A, DVec3, Mat3A, Vec3};
use rustc_hash::FxHashMap;

use super::model::Model;
use super::{Snapshot, animation};
use crate::format::mesh::{Bounds, Faults};

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub placements: usize,
    pub triangles: usize,
    pub vertices: usize,
    pub faults: Faults,
    /// In world space, at rest, exact to the vertex: the least and the greatest corner.
    pub bounds: Option<[DVec3; 2]>,
}

impl Summary {
    pub fn size(&self) -> Option<Vec3> {
        self.bounds.map(|[min, max]| (max - min).as_vec3())
    }
}

impl Snapshot {
    /// Of those among `placements` that are visible and have a model.
    pub fn summarise(&self, placements: impl Iterator<Item = usize>) -> Summary {
        let mut summary = Summary::default();
        let mut counted = FxHashMap::default();
        // Copies that differ only in position have the same box, moved.
        let mut measured = FxHashMap::default();
        for index in placements {
            let placement = &self.layout.placements[index];
            let Some(model) = self.model_of(index).filter(|model| placement.visible && !model.is_placeholder()) else {
                continue;
            };
            let own = counted.entry(Arc::as_ptr(model)).or_insert_with(|| count(model));
            summary.placements += 1;
            summary.triangles += own.triangles;
            summary.vertices += own.vertices;
            add(&mut summary.faults, own.faults);
            if !placement.fixed {
                let Affine3A { matrix3, translation } = placement.world;
                let key = (Arc::as_ptr(model), matrix3.to_cols_array().map(f32::to_bits));
                let own = *measured.entry(key).or_insert_with(|| exact_bounds(model, matrix3));
                let moved = own.map(|corners| corners.map(|corner| corner + translation.as_dvec3()));
                summary.bounds = summary.bounds.into_iter().chain(moved).reduce(union);
            }
        }
        summary
    }
}

fn count(model: &Model) -> Summary {
    let mut summary = Summary { triangles: model.triangles(), ..Summary::default() };
    let mut known = FxHashMap::default();
    for geometry in model.parts.iter().map(|part| &part.geometry) {
        summary.vertices += geometry.positions.len();
        add(&mut summary.faults, *known.entry(Arc::as_ptr(geometry)).or_insert_with(|| geometry.faults()));
    }
    summary
}

fn add(sum: &mut Faults, more: Faults) {
    sum.degenerate_triangles += more.degenerate_triangles;
    sum.triangles_without_uvs += more.triangles_without_uvs;
    sum.triangles_without_normals += more.triangles_without_normals;
}

fn union(a: [DVec3; 2], b: [DVec3; 2]) -> [DVec3; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

fn exact_bounds(model: &Model, matrix3: Mat3A) -> Option<[DVec3; 2]> {
    let of_part = |part: &super::model::Part| {
        let matrix = Affine3A { matrix3, ..Affine3A::IDENTITY } * model.rest.matrix(part);
        let deformed = part.deforms.then(|| animation::deform(&model.mesh, part, &model.rest).positions);
        let positions = deformed.as_ref().unwrap_or(&part.geometry.positions);
        let turned = part.geometry.indices.iter().map(|&index| matrix.transform_vector3(positions[index as usize]));
        let bounds = Some(Bounds::around(turned)).filter(|bounds| !bounds.is_empty() && matrix.is_finite())?;
        Some([bounds.min, bounds.max].map(|corner| corner.as_dvec3() + matrix.translation.as_dvec3()))
    };
    model.parts.iter().filter_map(of_part).reduce(union)
}
