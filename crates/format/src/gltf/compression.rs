//! The meshopt and Draco extensions, decoded by their crates.

use std::collections::BTreeMap;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gltf::json::{buffer, mesh};
use serde::Deserialize;

use super::accessors::{Data, slice};
use super::extension;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meshopt {
    buffer: usize,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
    byte_stride: usize,
    count: usize,
    mode: String,
    #[serde(default)]
    filter: String,
}

/// If the view is compressed, returns its bytes and the index of the buffer that they were decoded from.
pub fn meshopt(view: &buffer::View, buffers: &[&[u8]]) -> Result<Option<(Vec<u8>, usize)>, String> {
    let others = view.extensions.as_ref().map(|extensions| &extensions.others);
    let found =
        extension::<Meshopt>(others, "EXT_meshopt_compression")?.or(extension(others, "KHR_meshopt_compression")?);
    let Some(packed) = found else { return Ok(None) };
    let bytes = slice(buffers.get(packed.buffer).copied(), packed.byte_offset, packed.byte_length)?;
    let (count, stride) = (packed.count, packed.byte_stride);
    // The codec cannot pack more than about a thousand to one.
    if count.saturating_mul(stride.max(1)) > bytes.len().saturating_mul(2048) {
        return Err(format!("a meshopt view claims {count} elements, more than its {} bytes can hold", bytes.len()));
    }
    fn raw<T: Pod>(decoded: meshopt::Result<Vec<T>>) -> meshopt::Result<Vec<u8>> {
        decoded.map(|values| cast_slice(&values).to_vec())
    }
    // The library aborts on sizes that the specification forbids, so they must not reach it.
    let decoded = match (&packed.mode[..], stride) {
        ("TRIANGLES", 2) if count.is_multiple_of(3) => raw(meshopt::decode_index_buffer::<u16>(bytes, count)),
        ("TRIANGLES", 4) if count.is_multiple_of(3) => raw(meshopt::decode_index_buffer::<u32>(bytes, count)),
        ("INDICES", 2) => raw(meshopt::decode_index_sequence::<u16>(bytes, count)),
        ("INDICES", 4) => raw(meshopt::decode_index_sequence::<u32>(bytes, count)),
        ("ATTRIBUTES", _) => match vertices(bytes, count, stride) {
            Some(Ok(mut words)) => {
                unfilter(&mut words, &packed.filter, stride)?;
                raw(Ok(words))
            }
            Some(Err(error)) => Err(error),
            None => return Err(format!("a meshopt stride of {stride} bytes is not supported")),
        },
        (mode, _) => return Err(format!("the meshopt mode {mode} cannot have {count} elements of {stride} bytes")),
    };
    decoded.map(|bytes| Some((bytes, packed.buffer))).map_err(|_| "meshopt data is corrupt".to_owned())
}

/// The crate takes the stride from a type, so there is one for each size.
fn vertices(bytes: &[u8], count: usize, stride: usize) -> Option<meshopt::Result<Vec<u32>>> {
    macro_rules! by_words {
        ($($words:literal)*) => {
            match (stride / 4, stride % 4) {
                $(($words, 0) => Some(meshopt::decode_vertex_buffer::<[u32; $words]>(bytes, count).map(Vec::into_flattened)),)*
                _ => None,
            }
        };
    }
    by_words!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32)
}

fn unfilter(words: &mut [u32], filter: &str, stride: usize) -> Result<(), String> {
    match (filter, stride) {
        ("" | "NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<i8>(cast_slice_mut(words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<i16>(cast_slice_mut(words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
        _ => return Err(format!("the meshopt filter {filter} cannot have a stride of {stride} bytes")),
    }
    Ok(())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DracoExtension {
    buffer_view: usize,
    attributes: BTreeMap<String, u32>,
}

pub struct Draco {
    mesh: draco_core::Mesh,
    attributes: BTreeMap<String, u32>,
}

impl Draco {
    pub fn decode(primitive: &mesh::Primitive, data: &Data) -> Result<Option<Self>, String> {
        let others = primitive.extensions.as_ref().map(|extensions| &extensions.others);
        let Some(packed) = extension::<DracoExtension>(others, "KHR_draco_mesh_compression")? else { return Ok(None) };
        let mut mesh = draco_core::Mesh::new();
        let mut buffer = draco_core::DecoderBuffer::new(data.view(packed.buffer_view)?);
        let decoded = draco_core::MeshDecoder::new().decode(&mut buffer, &mut mesh);
        decoded.map_err(|error| format!("Draco data is corrupt: {error}"))?;
        Ok(Some(Self { mesh, attributes: packed.attributes }))
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// An attribute's components as stored, if it is one of the compressed ones.
    pub fn attribute(&self, name: &str, width: usize) -> Option<Vec<f32>> {
        let attribute = self.mesh.attribute_by_unique_id(*self.attributes.get(name)?)?;
        Some(attribute.read_f32s(self.mesh.num_points(), width))
    }
}
