//! Counts and exact bounds, worked out only when someone asks.

use std::sync::Arc;

use glam::{Affine3A, Mat3A};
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
    /// In world space, at rest, exact to the vertex.
    pub bounds: Bounds,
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
                let Bounds { min, max } = *measured.entry(key).or_insert_with(|| exact_bounds(model, matrix3));
                let shift = glam::Vec3::from(translation);
                summary.bounds = summary.bounds.union(Bounds { min: min + shift, max: max + shift });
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

fn exact_bounds(model: &Model, matrix3: Mat3A) -> Bounds {
    let of_part = |part: &super::model::Part| {
        let matrix = Affine3A { matrix3, ..Affine3A::IDENTITY } * model.rest.matrix(part);
        let deformed = part.deforms.then(|| animation::deform(&model.mesh, part, &model.rest).positions);
        let positions = deformed.as_ref().unwrap_or(&part.geometry.positions);
        Bounds::around(part.geometry.indices.iter().map(|&index| matrix.transform_point3(positions[index as usize])))
    };
    model.parts.iter().map(of_part).collect()
}
