//! A glTF primitive as geometry.

use glam::{Vec2, Vec3, Vec4};
use gltf::json::mesh::{self, Mode, Semantic};
use gltf::json::validation::Checked;

use super::accessors::Data;
use super::compression::Draco;
use super::valid;
use crate::mesh::material::PbrMaterial;
use crate::mesh::normals::{self, Smoothing};
use crate::mesh::parameters::Role;
use crate::mesh::{Geometry, Morph, Topology, tangents};

struct Attributes<'a> {
    data: &'a Data<'a>,
    primitive: &'a mesh::Primitive,
    draco: Option<Draco>,
}

impl Attributes<'_> {
    /// Components that the file leaves out, such as a colour's alpha, are 1.
    fn read<const N: usize, T>(&self, semantic: Semantic, convert: impl Fn([f32; N]) -> T) -> Result<Vec<T>, String> {
        let name = semantic.to_string();
        let Some(&index) = self.primitive.attributes.get(&Checked::Valid(semantic)) else { return Ok(Vec::new()) };
        let width = self.data.width(index)?;
        let values = match self.draco.as_ref().and_then(|draco| draco.attribute(&name, width)) {
            Some(mut values) => self.data.normalise(index, &mut values).map(|()| values)?,
            None => self.data.floats(index)?,
        };
        if width < N.min(3) {
            return Err(format!("{name} has {width} components where {N} are needed"));
        }
        let element = |values: &[f32]| convert(std::array::from_fn(|at| values.get(at).copied().unwrap_or(1.0)));
        Ok(values.chunks_exact(width).map(element).collect())
    }
}

pub fn read(primitive: &mesh::Primitive, data: &Data, material: &PbrMaterial) -> Result<Geometry, String> {
    let attributes = Attributes { data, primitive, draco: Draco::decode(primitive, data)? };
    let positions = attributes.read(Semantic::Positions, Vec3::from_array)?;
    if positions.is_empty() {
        return Ok(Geometry::default());
    }
    let listed = match (&attributes.draco, primitive.indices) {
        (Some(draco), _) => draco.indices(),
        (None, Some(indices)) => data.integers(indices)?,
        (None, None) => (0..positions.len() as u32).collect(),
    };
    let mode = if attributes.draco.is_some() { Mode::Triangles } else { valid(&primitive.mode, "a primitive's mode")? };
    let (topology, indices) = to_list(mode, listed);
    let uvs = |set| attributes.read(Semantic::TexCoords(set), |[u, v]| Vec2::new(u, 1.0 - v));
    let mut geometry = Geometry {
        topology,
        indices,
        positions,
        normals: attributes.read(Semantic::Normals, Vec3::from_array)?,
        tangents: attributes.read(Semantic::Tangents, Vec4::from_array)?,
        uvs: [uvs(0)?, uvs(1)?],
        colours: attributes.read(Semantic::Colors(0), Vec4::from_array)?,
        linear_colours: true,
        ..Geometry::default()
    };
    for set in 0.. {
        let joints = attributes.read(Semantic::Joints(set), |joints: [f32; 4]| joints.map(|joint| joint as u16))?;
        let weights = attributes.read(Semantic::Weights(set), Vec4::from_array)?;
        if joints.is_empty() || weights.is_empty() {
            break;
        }
        geometry.influences.push(joints.into_iter().zip(weights).collect());
    }
    for target in primitive.targets.iter().flatten() {
        let offsets =
            |index: Option<_>| index.map_or(Ok(Vec::new()), |index| data.vectors::<3>(index).map(bytemuck::cast_vec));
        geometry.morphs.push(Morph {
            positions: offsets(target.positions)?,
            normals: offsets(target.normals)?,
            tangents: offsets(target.tangents)?,
        });
    }
    // The specification says to ignore tangents that come without normals.
    if geometry.normals.is_empty() {
        geometry.tangents.clear();
    }
    let mut geometry = geometry.checked()?;
    // By section 3.7.2.2, flat normals follow the morph targets. Faces that are level at rest may then part.
    if geometry.normals.is_empty() && !geometry.morphs.is_empty() && topology == Topology::Triangles {
        let indices = (0..geometry.indices.len() as u32).collect();
        geometry = Geometry { indices, is_faceted: true, ..geometry.with_vertices(&geometry.indices) };
    }
    normals::complete(&mut geometry, |_| Smoothing::Flat);
    if let Some(map) =
        [Role::Normal, Role::ClearcoatNormal, Role::Anisotropy].iter().find_map(|&role| material.map(role))
    {
        tangents::complete(&mut geometry, map.uv_set);
    }
    Ok(geometry)
}

fn to_list(mode: Mode, listed: Vec<u32>) -> (Topology, Vec<u32>) {
    let strip = || listed.windows(2).flatten().copied();
    let corners = 2..listed.len();
    match mode {
        Mode::Points => (Topology::Points, listed),
        Mode::Lines => (Topology::Lines, listed),
        Mode::LineStrip => (Topology::Lines, strip().collect()),
        Mode::LineLoop => {
            (Topology::Lines, strip().chain(listed.last().copied()).chain(listed.first().copied()).collect())
        }
        Mode::Triangles => (Topology::Triangles, listed),
        Mode::TriangleFan => {
            (Topology::Triangles, corners.flat_map(|at| [at - 1, at, 0]).map(|at| listed[at]).collect())
        }
        Mode::TriangleStrip => {
            let triangle = |at: usize| [at - 2, at - 1 + at % 2, at - at % 2];
            (Topology::Triangles, corners.flat_map(triangle).map(|at| listed[at]).collect())
        }
    }
}
