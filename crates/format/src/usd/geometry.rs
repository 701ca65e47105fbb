//! Meshes and point clouds, with their primvars. Each is made once, however many instances it has.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::convert::{Converter, Lineage};
use super::materials::Reads;
use super::shapes;
use super::skeleton::Deformation;
use super::stage::{Attribute, Prim};
use crate::mesh::normals::{self, Smoothing};
use crate::mesh::{Geometry, Primitive, Topology, polygon};

/// What exporters call a mesh's first set of UVs.
const USUAL_UVS: [&str; 5] = ["st", "st0", "st_0", "UVMap", "uv"];

/// An attribute, with the indices into it if it has any.
#[derive(Clone, Copy)]
pub struct Primvar<'a> {
    pub attribute: &'a Attribute,
    indices: &'a [i64],
    interpolation: &'a str,
}

/// By its face, its number among all corners, and its point.
#[derive(Clone, Copy)]
pub struct Corner(pub u32, pub u32, pub u32);

impl<'a> Primvar<'a> {
    pub fn find(lineage: &Lineage<'a, '_>, name: &str) -> Option<Self> {
        let (prim, attribute) = lineage.primvar(name)?;
        Some(Self::new(attribute, prim.integers(&format!("primvars:{name}:indices")), "constant"))
    }

    fn new(attribute: &'a Attribute, indices: &'a [i64], usual: &'a str) -> Self {
        Self { attribute, indices, interpolation: attribute.interpolation.as_deref().unwrap_or(usual) }
    }

    /// Which of its elements a corner has.
    pub fn element(&self, Corner(face, corner, point): Corner) -> usize {
        let at = match self.interpolation {
            "uniform" => face,
            "vertex" | "varying" => point,
            "faceVarying" => corner,
            _ => 0,
        } as usize;
        if self.indices.is_empty() { at } else { self.indices.get(at).map_or(usize::MAX, |&index| index as usize) }
    }

    /// `None` if it has too few values, which makes USD ignore it.
    fn by_corner<const N: usize, T: From<[f32; N]> + Copy>(&self, corners: &[Corner]) -> Option<Vec<T>> {
        let values = self.attribute.value.as_ref()?.vectors();
        corners.iter().map(|&corner| values.get(self.element(corner)).copied()).collect()
    }
}

/// One part of a prim, as its material needs it.
pub struct Wanted<'a> {
    prim: &'a Prim,
    /// Without one, it has the faces that are in none of `others`.
    subset: Option<&'a Prim>,
    others: Vec<&'a Prim>,
    normals: Option<Primvar<'a>>,
    uvs: [Option<Primvar<'a>>; 2],
    colours: Option<Primvar<'a>>,
    opacities: Option<Primvar<'a>>,
    deformation: Deformation<'a>,
}

impl<'a> Wanted<'a> {
    pub fn new(
        lineage: &Lineage<'a, '_>,
        subset: Option<&'a Prim>,
        others: Vec<&'a Prim>,
        reads: &Reads,
        deformation: Deformation<'a>,
    ) -> Self {
        let (prim, find) = (lineage.prim, |name: &str| Primvar::find(lineage, name));
        let pairs =
            prim.attributes.iter().filter(|(_, own)| own.value.as_ref().is_some_and(|value| value.width() == 2));
        let mut any_uvs = USUAL_UVS.into_iter().chain(pairs.filter_map(|(name, _)| name.strip_prefix("primvars:")));
        let plain_normals = prim.attributes.get("normals").filter(|own| own.value.is_some());
        let [first, second] = [0, 1].map(|set| reads.uvs.get(set).and_then(|name| find(name)));
        Self {
            prim,
            subset,
            others,
            normals: find("normals").or(plain_normals.map(|attribute| Primvar::new(attribute, &[], "vertex"))),
            uvs: [first.or_else(|| any_uvs.find_map(find)), second],
            colours: reads.colour.and_then(find),
            opacities: reads.opacity.and_then(find),
            deformation,
        }
    }

    /// The same for all that come out the same.
    fn key(&self) -> [usize; 6] {
        let [first, second, colours, opacities] = [self.uvs[0], self.uvs[1], self.colours, self.opacities]
            .map(|primvar| primvar.map_or(0, |primvar| std::ptr::from_ref(primvar.attribute).addr()));
        let part = std::ptr::from_ref(self.subset.unwrap_or(self.prim)).addr();
        [part, first, second, colours, opacities, self.deformation.is_skinned().into()]
    }

    /// Those of its triangles.
    fn corners(&self, points: &[Vec3]) -> Result<Vec<Corner>, String> {
        let (prim, faces_of) = (self.prim, |subset: &'a Prim| subset.integers("indices"));
        let (counts, indices) = (prim.integers("faceVertexCounts"), prim.integers("faceVertexIndices"));
        if let Some(index) = indices.iter().find(|&&index| index as usize >= points.len()) {
            return Err(format!("index {index} is out of range for {} points", points.len()));
        }
        let chosen = self.subset.map(|subset| FxHashSet::from_iter(faces_of(subset)));
        let left_out =
            FxHashSet::from_iter(self.others.iter().copied().flat_map(faces_of).chain(prim.integers("holeIndices")));
        let is_left_handed = prim.word("orientation") == Some("leftHanded");
        let (mut corners, mut rest) = (Vec::new(), indices);
        for (face, &count) in (0i64..).zip(counts) {
            let first = indices.len() - rest.len();
            let own = rest
                .split_off(..count as usize)
                .ok_or("`faceVertexCounts` adds up to more than `faceVertexIndices` has")?;
            if !left_out.contains(&face) && chosen.as_ref().is_none_or(|chosen| chosen.contains(&face)) {
                polygon::triangulate(
                    own.len(),
                    |at| points[own[at] as usize],
                    |[a, b, c]| {
                        let triangle = if is_left_handed { [a, c, b] } else { [a, b, c] };
                        corners.extend(triangle.map(|at| Corner(face as u32, (first + at) as u32, own[at] as u32)));
                    },
                );
            }
        }
        Ok(corners)
    }

    /// With whether a primvar had too few values.
    fn make(&self) -> Result<(Geometry, bool), String> {
        let positions: Vec<Vec3> = self.prim.vectors("points");
        let (mut geometry, corners) = match &self.prim.kind[..] {
            "Mesh" => {
                let corners = self.corners(&positions)?;
                (
                    Geometry {
                        positions,
                        indices: corners.iter().map(|corner| corner.2).collect(),
                        ..Geometry::default()
                    },
                    corners,
                )
            }
            "Points" => {
                let indices = Vec::from_iter(0..positions.len() as u32);
                let corners = indices.iter().map(|&point| Corner(0, point, point)).collect();
                (Geometry { topology: Topology::Points, positions, indices, ..Geometry::default() }, corners)
            }
            _ => {
                let shape = shapes::geometry(self.prim);
                let corners = vec![Corner(0, 0, 0); shape.indices.len()];
                (shape, corners)
            }
        };
        self.deformation.apply(&mut geometry);
        if self.subset.is_some() || !self.others.is_empty() {
            geometry = geometry.part(&geometry.indices);
        }
        let normals = self.normals.map(|own| own.by_corner::<3, Vec3>(&corners));
        let uvs = self.uvs.map(|set| set.map(|own| own.by_corner::<2, Vec2>(&corners)));
        let colours = self.colours.map(|own| own.by_corner::<3, Vec3>(&corners));
        let is_short = normals == Some(None) || uvs.contains(&Some(None)) || colours == Some(None);
        if let Some(normals) = normals.flatten() {
            geometry.normals = geometry.split_by(|corner, _| normals[corner]);
        }
        for (set, uvs) in uvs.into_iter().enumerate().filter_map(|(set, uvs)| Some((set, uvs??))) {
            geometry.uvs[set] = geometry.split_by(|corner, _| uvs[corner]);
        }
        let (colours, opacities) =
            (colours.flatten(), self.opacities.and_then(|own| own.by_corner::<1, [f32; 1]>(&corners)));
        if colours.is_some() || opacities.is_some() {
            let colour = |at: usize| {
                colours
                    .as_ref()
                    .map_or(Vec3::ONE, |all| all[at])
                    .extend(opacities.as_ref().map_or(1.0, |all| all[at][0]))
            };
            geometry.colours = geometry.split_by(|corner, _| colour(corner));
        }
        let mut geometry = Geometry { linear_colours: true, ..geometry }.checked()?;
        // A subdivision surface shows as its control mesh.
        let is_polygonal = matches!(self.prim.word("subdivisionScheme"), Some("none" | "bilinear"));
        normals::complete(&mut geometry, |_| if is_polygonal { Smoothing::Flat } else { Smoothing::GUESS });
        Ok((geometry, is_short))
    }
}

#[derive(Default)]
pub struct Shapes<'a> {
    wanted: Vec<Wanted<'a>>,
    numbers: FxHashMap<[usize; 6], usize>,
    /// Each a node, the number of a shape, and a material. In the order of the nodes.
    uses: Vec<(usize, usize, usize)>,
}

impl<'a> Shapes<'a> {
    pub fn want(&mut self, wanted: Wanted<'a>, node: usize, material: usize) {
        let number = *self.numbers.entry(wanted.key()).or_insert_with(|| {
            self.wanted.push(wanted);
            self.wanted.len() - 1
        });
        self.uses.push((node, number, material));
    }

    pub fn are_on(&self, node: usize) -> bool {
        self.uses.binary_search_by_key(&node, |(own, ..)| *own).is_ok()
    }
}

impl Converter<'_> {
    /// One mesh that is amiss does not cost the rest of the stage, as in USD's own viewer.
    pub fn finish_shapes(&mut self) {
        let mut geometries = Vec::new();
        for (wanted, made) in
            self.shapes.wanted.iter().zip(self.shapes.wanted.par_iter().map(Wanted::make).collect::<Vec<_>>())
        {
            match &made {
                Err(cause) => self.report.warn(format!("`{}` is left out: {cause}", wanted.prim.path)),
                Ok((_, true)) => {
                    self.report.warn(format!("a primvar of `{}` has too few values, and is ignored", wanted.prim.path))
                }
                Ok(_) => {}
            }
            geometries.push(
                made.ok().map(|(geometry, _)| Arc::new(geometry)).filter(|geometry| !geometry.indices.is_empty()),
            );
        }
        for &(node, shape, material) in &self.shapes.uses {
            self.mesh.nodes[node]
                .primitives
                .extend(geometries[shape].clone().map(|geometry| Primitive::new(geometry, material)));
        }
    }
}
