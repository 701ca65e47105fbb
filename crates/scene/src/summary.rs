//! The counts and exact bounds of some placements, for `hotset info` and the inspector.

use std::sync::Arc;

use glam::{Affine3A, DVec3, Mat3A, Vec3};
use hotset_format::mesh::Bounds;
use hotset_format::mesh::faults::Faults;
use rustc_hash::FxHashMap;

use crate::model::Model;
use crate::{Snapshot, animation};

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub placements: usize,
    pub triangles: usize,
    pub vertices: usize,
    /// The least and the greatest corner of the box around every vertex, in world space and in the rest pose.
    pub bounds: Option<[DVec3; 2]>,
    /// Each model, with the number of its placements.
    pub models: Vec<(Arc<Model>, usize)>,
    /// The node that the summary is limited to, with its descendants.
    node: Option<usize>,
}

impl Summary {
    pub fn size(&self) -> Option<Vec3> {
        self.bounds.map(|[min, max]| (max - min).as_vec3())
    }

    /// Returns the bounds in single precision.
    pub fn rough_bounds(&self) -> Option<Bounds> {
        self.bounds.map(|[min, max]| Bounds { min: min.as_vec3(), max: max.as_vec3() })
    }

    /// Returns the faults of all the meshes, counted for each placement. This is slow until every model `is_examined`.
    pub fn faults(&self) -> Faults {
        self.models.iter().flat_map(|(model, copies)| std::iter::repeat_n(model.faults(self.node), *copies)).sum()
    }
}

impl Snapshot {
    /// Sums up those of the placements that are visible and have a model. With a `node`, only that node of each mesh
    /// and its descendants count.
    pub fn summarise(&self, placements: impl Iterator<Item = usize>, node: Option<usize>) -> Summary {
        let mut summary = Summary { node, ..Summary::default() };
        let mut model_numbers = FxHashMap::default();
        // Placements that differ only in position have the same box, moved, so it is measured once.
        let mut measured = FxHashMap::default();
        for index in placements {
            let placement = &self.layout.placements[index];
            let Some(model) = self.model_of(index).filter(|model| placement.visible && !model.is_placeholder()) else {
                continue;
            };
            let number = *model_numbers.entry(Arc::as_ptr(model)).or_insert_with(|| {
                summary.models.push((model.clone(), 0));
                summary.models.len() - 1
            });
            summary.models[number].1 += 1;
            if !placement.fixed {
                let Affine3A { matrix3, translation } = placement.world;
                let key = (number, matrix3.to_cols_array().map(f32::to_bits));
                if let Some(corners) = *measured.entry(key).or_insert_with(|| exact_bounds(model, node, matrix3)) {
                    include(&mut summary.bounds, corners.map(|corner| corner + translation.as_dvec3()));
                }
            }
        }
        for (model, copies) in &summary.models {
            summary.placements += copies;
            for (_, part) in model.parts_under(node) {
                summary.triangles += copies * part.geometry.triangles().len();
                summary.vertices += copies * part.geometry.positions.len();
            }
        }
        summary
    }
}

/// Grows `bounds` to hold the box from `min` to `max`.
fn include(bounds: &mut Option<[DVec3; 2]>, [min, max]: [DVec3; 2]) {
    let [old_min, old_max] = bounds.unwrap_or([min, max]);
    *bounds = Some([old_min.min(min), old_max.max(max)]);
}

/// Returns the box around a model's vertices after `matrix3` has turned and scaled them.
fn exact_bounds(model: &Model, node: Option<usize>, matrix3: Mat3A) -> Option<[DVec3; 2]> {
    let mut bounds = None;
    for (_, part) in model.parts_under(node) {
        let matrix = Affine3A { matrix3, ..Affine3A::IDENTITY } * model.rest.matrix(part);
        let deformed = part.deforms.then(|| animation::deform(&model.mesh, part, &model.rest).positions);
        let positions = deformed.as_ref().unwrap_or(&part.geometry.positions);
        // The translation is added last and in double precision, so that a part far from the origin keeps its size.
        let turned = part.geometry.indices.iter().map(|&index| matrix.transform_vector3(positions[index as usize]));
        let part_bounds = Bounds::around(turned);
        if !part_bounds.is_empty() && matrix.is_finite() {
            let corners = [part_bounds.min, part_bounds.max];
            include(&mut bounds, corners.map(|corner| corner.as_dvec3() + matrix.translation.as_dvec3()));
        }
    }
    bounds
}
