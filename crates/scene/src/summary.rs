//! Counts and exact bounds, worked out only when someone asks.

use std::sync::Arc;

use glam::{Affine3A, DVec3, Mat3A, Vec3};
use rustc_hash::FxHashMap;

use super::model::{Model, Part};
use super::{Snapshot, animation};
use hotset_format::mesh::Bounds;
use hotset_format::mesh::faults::Faults;

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub placements: usize,
    pub triangles: usize,
    pub vertices: usize,
    /// In world space, at rest, exact to the vertex: the least and the greatest corner.
    pub bounds: Option<[DVec3; 2]>,
    /// Each with how often it is placed.
    pub models: Vec<(Arc<Model>, usize)>,
    node: Option<usize>,
}

impl Summary {
    pub fn size(&self) -> Option<Vec3> {
        self.bounds.map(|[min, max]| (max - min).as_vec3())
    }

    pub fn rough_bounds(&self) -> Option<Bounds> {
        self.bounds.map(|[min, max]| Bounds { min: min.as_vec3(), max: max.as_vec3() })
    }

    /// This is slow unless every model `is_examined`.
    pub fn faults(&self) -> Faults {
        self.models.iter().flat_map(|(model, copies)| std::iter::repeat_n(model.faults(self.node), *copies)).sum()
    }
}

impl Snapshot {
    /// Of those among `placements` that are visible and have a model; with a `node`, of just that and those below it.
    pub fn summarise(&self, placements: impl Iterator<Item = usize>, node: Option<usize>) -> Summary {
        let (mut summary, mut numbers) = (Summary { node, ..Summary::default() }, FxHashMap::default());
        // Copies that differ only in position have the same box, moved.
        let mut measured = FxHashMap::default();
        for index in placements {
            let placement = &self.layout.placements[index];
            let Some(model) = self.model_of(index).filter(|model| placement.visible && !model.is_placeholder()) else {
                continue;
            };
            let number = *numbers.entry(Arc::as_ptr(model)).or_insert_with(|| {
                summary.models.push((model.clone(), 0));
                summary.models.len() - 1
            });
            summary.models[number].1 += 1;
            if !placement.fixed {
                let Affine3A { matrix3, translation } = placement.world;
                let key = (number, matrix3.to_cols_array().map(f32::to_bits));
                let own = *measured.entry(key).or_insert_with(|| exact_bounds(model, node, matrix3));
                let moved = own.map(|corners| corners.map(|corner| corner + translation.as_dvec3()));
                summary.bounds = summary.bounds.into_iter().chain(moved).reduce(union);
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

fn union(a: [DVec3; 2], b: [DVec3; 2]) -> [DVec3; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

fn exact_bounds(model: &Model, node: Option<usize>, matrix3: Mat3A) -> Option<[DVec3; 2]> {
    let of_part = |(_, part): (usize, &Part)| {
        let matrix = Affine3A { matrix3, ..Affine3A::IDENTITY } * model.rest.matrix(part);
        let deformed = part.deforms.then(|| animation::deform(&model.mesh, part, &model.rest).positions);
        let positions = deformed.as_ref().unwrap_or(&part.geometry.positions);
        let turned = part.geometry.indices.iter().map(|&index| matrix.transform_vector3(positions[index as usize]));
        let bounds = Some(Bounds::around(turned)).filter(|bounds| !bounds.is_empty() && matrix.is_finite())?;
        Some([bounds.min, bounds.max].map(|corner| corner.as_dvec3() + matrix.translation.as_dvec3()))
    };
    model.parts_under(node).filter_map(of_part).reduce(union)
}
