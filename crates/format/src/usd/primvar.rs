//! Primvars, which are USD's vertex attributes. Each has values for the whole mesh, its faces, points or corners.

use super::stage::{Attribute, Data, Prim};
use super::traversal::PlacedPrim;

/// A corner of a face, by each of the indices that a primvar can be looked up with.
#[derive(Clone, Copy, Default)]
pub struct Corner {
    pub face: u32,
    /// The corner's position in `faceVertexIndices`.
    pub face_vertex: u32,
    pub point: u32,
}

#[derive(Clone, Copy)]
pub struct Primvar<'a> {
    pub attribute: &'a Attribute,
    /// The indices into the values. They are empty if the primvar is not indexed.
    indices: &'a [i64],
    interpolation: &'a str,
}

impl<'a> Primvar<'a> {
    /// Finds the prim's own primvar, or else a constant one of the nearest ancestor. No other kind is inherited.
    pub fn find(placed: &PlacedPrim<'a, '_>, name: &str) -> Option<Self> {
        let full_name = format!("primvars:{name}");
        for (levels_up, prim) in placed.with_ancestors().enumerate() {
            let Some(attribute) = authored(prim, &full_name) else { continue };
            let interpolation = attribute.interpolation.as_deref().unwrap_or("constant");
            if levels_up == 0 || interpolation == "constant" {
                return Some(Self {
                    attribute,
                    indices: prim.integers(&format!("{full_name}:indices")),
                    interpolation,
                });
            }
        }
        None
    }

    /// Finds `primvars:normals`, or else the older attribute `normals`.
    pub fn find_normals(placed: &PlacedPrim<'a, '_>) -> Option<Self> {
        Self::find(placed, "normals").or_else(|| {
            let attribute = authored(placed.prim, "normals")?;
            Some(Self {
                attribute,
                indices: &[],
                interpolation: attribute.interpolation.as_deref().unwrap_or("vertex"),
            })
        })
    }

    pub fn doubles(&self) -> Vec<f64> {
        self.attribute.value.as_ref().map_or(Vec::new(), Data::doubles)
    }

    /// Returns the index of the element that a corner has. In a faulty file it can be out of range.
    pub fn element_at(&self, corner: Corner) -> usize {
        let index = match self.interpolation {
            "uniform" => corner.face,
            "vertex" | "varying" => corner.point,
            "faceVarying" => corner.face_vertex,
            _ => 0,
        } as usize;
        if self.indices.is_empty() {
            index
        } else {
            self.indices.get(index).map_or(usize::MAX, |&index| index as usize)
        }
    }

    /// Returns the value at each corner, or `None` if there are too few values. USD ignores such a primvar.
    pub fn values_at<const N: usize, T: From<[f32; N]> + Copy>(&self, corners: &[Corner]) -> Option<Vec<T>> {
        let values = self.attribute.value.as_ref()?.vectors();
        corners.iter().map(|&corner| values.get(self.element_at(corner)).copied()).collect()
    }
}

fn authored<'a>(prim: &'a Prim, name: &str) -> Option<&'a Attribute> {
    prim.attributes.get(name).filter(|attribute| attribute.value.is_some())
}
