//! Decodes buffer views that are compressed with meshopt, and primitives that are compressed with Draco.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gltf::json::{Index, buffer, mesh};
use serde::Deserialize;

use super::accessors::{BufferData, View, buffer_range};
use super::extensions::{Extensible, Extension};

/// meshopt compresses by about a thousand to one at best, so a view that claims more than this is damaged.
const MAX_MESHOPT_RATIO: usize = 2048;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MeshoptView {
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

impl Extension for MeshoptView {
    const NAME: &'static str = "EXT_meshopt_compression";
}

/// The later form of the extension, which has the same members.
#[derive(Deserialize)]
struct KhrMeshoptView(MeshoptView);

impl Extension for KhrMeshoptView {
    const NAME: &'static str = "KHR_meshopt_compression";
}

/// Returns `None` if the view is not compressed.
pub fn decode_meshopt(view: &buffer::View, buffers: &[&[u8]]) -> Result<Option<View<'static>>, String> {
    let later_form = view.extension::<KhrMeshoptView>()?.map(|KhrMeshoptView(compressed)| compressed);
    let Some(compressed) = view.extension::<MeshoptView>()?.or(later_form) else { return Ok(None) };
    let MeshoptView { buffer, count, byte_stride: stride, .. } = compressed;
    let bytes = buffer_range(buffers, buffer, compressed.byte_offset, compressed.byte_length)?;
    if count.saturating_mul(stride.max(1)) > bytes.len().saturating_mul(MAX_MESHOPT_RATIO) {
        return Err(format!("a meshopt view claims {count} elements, more than its {} bytes can hold", bytes.len()));
    }
    // The library aborts on sizes that the specification forbids, so they must not reach it.
    let decoded = match (compressed.mode.as_str(), stride) {
        ("TRIANGLES", 2) if count.is_multiple_of(3) => to_bytes(meshopt::decode_index_buffer::<u16>(bytes, count))?,
        ("TRIANGLES", 4) if count.is_multiple_of(3) => to_bytes(meshopt::decode_index_buffer::<u32>(bytes, count))?,
        ("INDICES", 2) => to_bytes(meshopt::decode_index_sequence::<u16>(bytes, count))?,
        ("INDICES", 4) => to_bytes(meshopt::decode_index_sequence::<u32>(bytes, count))?,
        ("ATTRIBUTES", _) => {
            let mut words = decode_vertices(bytes, count, stride)?;
            undo_filter(&mut words, &compressed.filter, stride)?;
            cast_slice(&words).to_vec()
        }
        (mode, _) => return Err(format!("the meshopt mode {mode} cannot have {count} elements of {stride} bytes")),
    };
    Ok(Some(View { bytes: Cow::Owned(decoded), buffer }))
}

fn corrupt(_: meshopt::Error) -> String {
    "meshopt data is corrupt".to_owned()
}

fn to_bytes<T: Pod>(decoded: meshopt::Result<Vec<T>>) -> Result<Vec<u8>, String> {
    Ok(cast_slice(&decoded.map_err(corrupt)?).to_vec())
}

fn decode_vertices(bytes: &[u8], count: usize, stride: usize) -> Result<Vec<u32>, String> {
    // The crate takes the stride from the type of a vertex, so there is one call for each number of words.
    macro_rules! decode_by_words {
        ($($words:literal)*) => {
            match (stride / 4, stride % 4) {
                $(($words, 0) => meshopt::decode_vertex_buffer::<[u32; $words]>(bytes, count).map(Vec::into_flattened),)*
                _ => return Err(format!("a meshopt stride of {stride} bytes is not supported")),
            }
        };
    }
    let words =
        decode_by_words!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
    words.map_err(corrupt)
}

fn undo_filter(words: &mut [u32], filter: &str, stride: usize) -> Result<(), String> {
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
struct DracoPrimitive {
    buffer_view: Index<buffer::View>,
    attributes: BTreeMap<String, u32>,
}

impl Extension for DracoPrimitive {
    const NAME: &'static str = "KHR_draco_mesh_compression";
}

/// A primitive that was decoded from Draco's format.
pub struct DracoMesh {
    mesh: draco_core::Mesh,
    /// Draco's id for each of glTF's attribute names.
    attribute_ids: BTreeMap<String, u32>,
}

impl DracoMesh {
    /// Returns `None` if the primitive is not compressed.
    pub fn decode(primitive: &mesh::Primitive, data: &BufferData) -> Result<Option<Self>, String> {
        let Some(compressed) = primitive.extension::<DracoPrimitive>()? else { return Ok(None) };
        let mut buffer = draco_core::DecoderBuffer::new(data.view(compressed.buffer_view)?);
        let mut mesh = draco_core::Mesh::new();
        let outcome = draco_core::MeshDecoder::new().decode(&mut buffer, &mut mesh);
        outcome.map_err(|error| format!("Draco data is corrupt: {error}"))?;
        Ok(Some(Self { mesh, attribute_ids: compressed.attributes }))
    }

    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// Returns an attribute's components, not yet normalised, or `None` if it is not among the compressed ones.
    pub fn attribute(&self, name: &str, width: usize) -> Option<Vec<f32>> {
        let attribute = self.mesh.attribute_by_unique_id(*self.attribute_ids.get(name)?)?;
        Some(attribute.read_f32s(self.mesh.num_points(), width))
    }
}
