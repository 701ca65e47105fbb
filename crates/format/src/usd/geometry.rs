//! Builds the geometry of USD meshes, point clouds and simple shapes.
//!
//! The walk over the stage only lists the parts that it needs. They are built afterwards, in parallel, and each only
//! once however many instances it has.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::materials::PrimvarNames;
use super::output::Output;
use super::primvar::{Corner, Primvar};
use super::shapes;
use super::skeleton::Deformation;
use super::stage::{Attribute, Prim};
use super::traversal::PlacedPrim;
use crate::mesh::normals::{self, Smoothing};
use crate::mesh::{Geometry, Primitive, Topology, polygon};

/// The names that exporters give to a mesh's first UV set.
const USUAL_UV_NAMES: [&str; 5] = ["st", "st0", "st_0", "UVMap", "uv"];

/// The faces of a mesh that make one part, in terms of its `GeomSubset` prims.
pub enum Faces<'a> {
    In(&'a Prim),
    Outside(Vec<&'a Prim>),
}

impl<'a> Faces<'a> {
    pub fn subset(&self) -> Option<&'a Prim> {
        match self {
            Self::In(subset) => Some(subset),
            Self::Outside(_) => None,
        }
    }

    fn is_whole_mesh(&self) -> bool {
        matches!(self, Self::Outside(subsets) if subsets.is_empty())
    }
}

/// The faces of a prim that share a material, with the primvars that this material reads.
pub struct Part<'a> {
    prim: &'a Prim,
    faces: Faces<'a>,
    normals: Option<Primvar<'a>>,
    uvs: [Option<Primvar<'a>>; 2],
    colours: Option<Primvar<'a>>,
    opacities: Option<Primvar<'a>>,
    deformation: Deformation<'a>,
}

/// Parts with equal keys have equal geometry. The prims and attributes are compared by address.
#[derive(PartialEq, Eq, Hash)]
struct PartKey {
    prim_or_subset: *const Prim,
    primvars: [Option<*const Attribute>; 4],
    is_skinned: bool,
}

struct BuiltPart {
    geometry: Geometry,
    /// Whether a primvar was ignored because it has too few values.
    has_short_primvar: bool,
}

impl<'a> Part<'a> {
    pub fn new(
        placed: &PlacedPrim<'a, '_>,
        faces: Faces<'a>,
        names: &PrimvarNames,
        deformation: Deformation<'a>,
    ) -> Self {
        let find = |name: &str| Primvar::find(placed, name);
        let named_uvs = |set: usize| find(names.uvs.get(set)?);
        Self {
            prim: placed.prim,
            faces,
            normals: Primvar::find_normals(placed),
            uvs: [named_uvs(0).or_else(|| guess_uvs(placed)), named_uvs(1)],
            colours: names.colour.and_then(find),
            opacities: names.opacity.and_then(find),
            deformation,
        }
    }

    fn key(&self) -> PartKey {
        let primvars = [self.uvs[0], self.uvs[1], self.colours, self.opacities];
        PartKey {
            prim_or_subset: self.faces.subset().unwrap_or(self.prim),
            primvars: primvars.map(|primvar| Some(std::ptr::from_ref(primvar?.attribute))),
            is_skinned: self.deformation.is_skinned(),
        }
    }

    fn build(&self) -> Result<BuiltPart, String> {
        let (mut geometry, corners) = self.bare_geometry()?;
        self.deformation.apply(&mut geometry);
        if !self.faces.is_whole_mesh() {
            geometry = geometry.part(&geometry.indices);
        }
        let has_short_primvar = self.apply_primvars(&mut geometry, &corners);
        geometry.linear_colours = true;
        let mut geometry = geometry.checked()?;

        // A subdivision surface is drawn as its control mesh, with smooth normals.
        let is_polygonal = matches!(self.prim.token("subdivisionScheme"), Some("none" | "bilinear"));
        normals::complete(&mut geometry, |_| if is_polygonal { Smoothing::Flat } else { Smoothing::GUESS });
        Ok(BuiltPart { geometry, has_short_primvar })
    }

    /// Returns a geometry whose vertices are the prim's points, and the corner that each of its indices stands for.
    fn bare_geometry(&self) -> Result<(Geometry, Vec<Corner>), String> {
        let positions: Vec<Vec3> = self.prim.vectors("points");
        let (topology, corners) = match self.prim.type_name.as_str() {
            "Mesh" => (Topology::Triangles, self.triangulate(&positions)?),
            "Points" => {
                let corners = (0..positions.len() as u32).map(|point| Corner { face: 0, face_vertex: point, point });
                (Topology::Points, corners.collect())
            }
            _ => {
                let shape = shapes::geometry(self.prim);
                let corners = vec![Corner::default(); shape.indices.len()];
                return Ok((shape, corners));
            }
        };
        let indices = corners.iter().map(|corner| corner.point).collect();
        Ok((Geometry { topology, positions, indices, ..Geometry::default() }, corners))
    }

    /// Returns three corners for each triangle of the part's faces, counter-clockwise.
    fn triangulate(&self, points: &[Vec3]) -> Result<Vec<Corner>, String> {
        let point_indices = self.prim.integers("faceVertexIndices");
        if let Some(index) = point_indices.iter().find(|&&index| index as usize >= points.len()) {
            return Err(format!("index {index} is out of range for {} points", points.len()));
        }
        let has_face = self.face_filter();
        let is_left_handed = self.prim.token("orientation") == Some("leftHanded");

        let mut corners = Vec::new();
        let mut first_corner = 0;
        for (face, &count) in self.prim.integers("faceVertexCounts").iter().enumerate() {
            let Some(outline) = point_indices[first_corner..].get(..count as usize) else {
                return Err("`faceVertexCounts` adds up to more than the length of `faceVertexIndices`".to_owned());
            };
            if has_face(face as i64) {
                let position = |corner: usize| points[outline[corner] as usize];
                polygon::triangulate(outline.len(), position, |[a, b, c]| {
                    for corner in if is_left_handed { [a, c, b] } else { [a, b, c] } {
                        let face_vertex = (first_corner + corner) as u32;
                        corners.push(Corner { face: face as u32, face_vertex, point: outline[corner] as u32 });
                    }
                });
            }
            first_corner += outline.len();
        }
        Ok(corners)
    }

    /// Returns a function that says whether a face belongs to the part.
    fn face_filter(&self) -> impl Fn(i64) -> bool {
        let mut included: Option<FxHashSet<&i64>> = None;
        let mut excluded: FxHashSet<&i64> = self.prim.integers("holeIndices").iter().collect();
        match &self.faces {
            Faces::In(subset) => included = Some(subset.integers("indices").iter().collect()),
            Faces::Outside(subsets) => excluded.extend(subsets.iter().flat_map(|subset| subset.integers("indices"))),
        }
        move |face| !excluded.contains(&face) && included.as_ref().is_none_or(|included| included.contains(&face))
    }

    /// Gives the geometry its normals, UVs and colours. Returns whether one of those had too few values.
    fn apply_primvars(&self, geometry: &mut Geometry, corners: &[Corner]) -> bool {
        let mut has_short_primvar = false;
        if let Some(primvar) = self.normals {
            match primvar.values_at::<3, Vec3>(corners) {
                Some(normals) => geometry.normals = geometry.split_by(|corner, _| normals[corner]),
                None => has_short_primvar = true,
            }
        }
        for (set, primvar) in self.uvs.iter().enumerate() {
            let Some(primvar) = primvar else { continue };
            match primvar.values_at::<2, Vec2>(corners) {
                Some(uvs) => geometry.uvs[set] = geometry.split_by(|corner, _| uvs[corner]),
                None => has_short_primvar = true,
            }
        }
        let colours = self.colours.and_then(|primvar| primvar.values_at::<3, Vec3>(corners));
        let opacities = self.opacities.and_then(|primvar| primvar.values_at::<1, [f32; 1]>(corners));
        has_short_primvar |= self.colours.is_some() && colours.is_none();
        has_short_primvar |= self.opacities.is_some() && opacities.is_none();
        if colours.is_some() || opacities.is_some() {
            geometry.colours = geometry.split_by(|corner, _| {
                let colour = colours.as_ref().map_or(Vec3::ONE, |colours| colours[corner]);
                colour.extend(opacities.as_ref().map_or(1.0, |opacities| opacities[corner][0]))
            });
        }
        has_short_primvar
    }
}

/// Finds UVs for a part whose material names none, since a user's shader or texture may still want them.
fn guess_uvs<'a>(placed: &PlacedPrim<'a, '_>) -> Option<Primvar<'a>> {
    let names_of_pairs = placed.prim.attributes.iter().filter_map(|(name, attribute)| {
        if attribute.value.as_ref()?.width() == 2 { name.strip_prefix("primvars:") } else { None }
    });
    USUAL_UV_NAMES.into_iter().chain(names_of_pairs).find_map(|name| Primvar::find(placed, name))
}

/// The distinct parts of a stage, and the nodes that draw them.
#[derive(Default)]
pub struct Parts<'a> {
    distinct: Vec<Part<'a>>,
    indices: FxHashMap<PartKey, usize>,
    /// The uses are sorted by their node.
    uses: Vec<PartUse>,
}

struct PartUse {
    node: usize,
    part: usize,
    material: usize,
}

impl<'a> Parts<'a> {
    /// Notes that a node draws a part. Nodes must come in rising order.
    pub fn add(&mut self, part: Part<'a>, node: usize, material: usize) {
        let part = *self.indices.entry(part.key()).or_insert_with(|| {
            self.distinct.push(part);
            self.distinct.len() - 1
        });
        self.uses.push(PartUse { node, part, material });
    }

    pub fn any_on_node(&self, node: usize) -> bool {
        self.uses.binary_search_by_key(&node, |part_use| part_use.node).is_ok()
    }

    /// Gives the nodes their primitives. As in USD's own viewer, a faulty mesh does not cost the rest of the stage.
    pub fn build_all(self, output: &mut Output) {
        let results: Vec<_> = self.distinct.par_iter().map(Part::build).collect();
        let mut geometries = Vec::new();
        for (part, result) in self.distinct.iter().zip(results) {
            let path = &part.prim.path;
            let geometry = match result {
                Ok(BuiltPart { geometry, has_short_primvar }) => {
                    if has_short_primvar {
                        output.report.warn(format!("a primvar of `{path}` has too few values, and is ignored"));
                    }
                    (!geometry.indices.is_empty()).then(|| Arc::new(geometry))
                }
                Err(cause) => {
                    output.report.warn(format!("`{path}` is left out: {cause}"));
                    None
                }
            };
            geometries.push(geometry);
        }
        for PartUse { node, part, material } in self.uses {
            if let Some(geometry) = &geometries[part] {
                output.mesh.nodes[node].primitives.push(Primitive::new(Arc::clone(geometry), material));
            }
        }
    }
}
