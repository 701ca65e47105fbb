//! glTF 2.0 and GLB.
//!
//! The `gltf` crate gives the JSON's shape. Its validation and readers are not used: they refuse quantised and
//! compressed data, and panic on some indices that are out of range.

mod accessors;
mod animation;
mod compression;
mod materials;
mod nodes;
mod pointers;
mod primitives;
mod references;
mod repair;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use gltf::json::{self, Index, Root, root::Get};
pub use materials::SPECULAR_GLOSSINESS;
pub(crate) use references::join_glb;
pub use references::{BYTES_BEFORE_JSON, json_length, references};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::diagnostic::{Diagnostic, Reference, Report, Span};
use super::mesh::{Bounds, Mesh, Property};
use super::scene::staging::Staging;
use super::skipped::Skipped;
use super::text;

const SUPPORTED: [&str; 25] = [
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_animation_pointer",
    "KHR_texture_transform",
    "KHR_materials_unlit",
    "KHR_materials_emissive_strength",
    "KHR_lights_punctual",
    "KHR_mesh_quantization",
    "KHR_draco_mesh_compression",
    "KHR_meshopt_compression",
    "EXT_meshopt_compression",
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_texture_basisu",
    "MSFT_texture_dds",
];

/// A file whose JSON is read, and which may still need other files.
pub struct Document {
    root: Root,
    buffers: Vec<BufferSource>,
    /// The buffers that are files of their own, in the order in which `assemble` wants them.
    pub files: Vec<Reference>,
    /// The JSON, kept to say where a URI is written.
    text: String,
    /// Where the JSON first names each file. It is empty for a GLB, which has no lines to point at.
    uris: FxHashMap<String, Range<usize>>,
    pointers: Vec<pointers::PointerChannel>,
    skipped: Skipped,
    /// By mesh.
    morph_names: Vec<Vec<String>>,
    staging: Option<Staging>,
}

enum BufferSource {
    Here(Vec<u8>),
    File(usize),
}

pub fn parse(bytes: &[u8], report: &mut Report) -> Result<Document, Diagnostic> {
    let is_binary = bytes.starts_with(b"glTF");
    let (json, mut chunk) =
        if is_binary { split_glb(bytes).map_err(|message| report.failure(message))? } else { (bytes, None) };
    let source = text::decode(json);
    let mut value: Value = serde_json::from_str(source.trim_end_matches('\0')).map_err(|error| {
        let cause =
            if error.is_eof() { "the file is cut short".to_owned() } else { format!("not valid JSON: {error}") };
        Span::at_position(&report.file, &source, error.line(), error.column()).error(cause)
    })?;
    check_version_and_extensions(&value, report)?;
    // The specification suggests this place for them, and exporters follow it.
    let names_in = |mesh: &Value| serde_json::from_value(mesh["extras"]["targetNames"].clone()).unwrap_or_default();
    let morph_names = value["meshes"].as_array().into_iter().flatten().map(names_in).collect();
    let staging = staging(&value["scenes"][0]["extras"]["hotset"]);
    let (skipped, pointers) = repair::repair(&mut value, report);
    let root: Root =
        serde_json::from_value(value).map_err(|error| report.failure(format!("not valid glTF: {error}")))?;

    let text = if is_binary { String::new() } else { source.into_owned() };
    let uris = references::in_json(&text).into_iter().rev().map(|reference| (reference.name, reference.replaced));
    let mut document = Document {
        root,
        buffers: Vec::new(),
        files: Vec::new(),
        uris: uris.collect(),
        text,
        pointers,
        skipped,
        morph_names,
        staging,
    };
    for index in 0..document.root.buffers.len() {
        let source = match document.root.buffers[index].uri.take() {
            // A buffer with neither a URI nor the binary chunk only reserves room for decompressed data.
            None => BufferSource::Here(chunk.take().unwrap_or_default().to_vec()),
            Some(uri) if uri.starts_with("data:") => {
                BufferSource::Here(decode_data_uri(&uri).map_err(|m| report.failure(m))?)
            }
            Some(uri) => {
                document.files.push(document.reference(&uri, report));
                BufferSource::File(document.files.len() - 1)
            }
        };
        document.buffers.push(source);
    }
    Ok(document)
}

/// A document's mesh, and which of its files it took.
pub struct Assembled {
    pub mesh: Arc<Mesh>,
    /// For each of `Document::files`, whether anything in the mesh was read from it.
    pub files_used: Vec<bool>,
}

/// `files` holds the content of each of `document.files`.
pub fn assemble(document: &Document, files: &[Arc<Vec<u8>>], report: &mut Report) -> Result<Assembled, Diagnostic> {
    let buffers = document.buffers.iter().map(|source| match source {
        BufferSource::Here(bytes) => &bytes[..],
        BufferSource::File(index) => &files[*index][..],
    });
    let build = |report: &mut Report| {
        let data = accessors::Data::new(&document.root, buffers.collect());
        let mut materials = materials::read(document, &data, report)?;
        let tree = nodes::read(&data, &materials, &document.morph_names)?;
        let (skins, clips) = (animation::skins(&data, &tree)?, animation::clips(&data, &tree, &document.pointers)?);
        for channel in clips.iter().flat_map(|clip| &clip.channels) {
            if let Property::Parameter(parameter) = channel.property {
                materials[channel.target].animated.push(parameter);
            }
        }
        let (variants, skipped) = (nodes::variant_names(data.root)?, document.skipped.clone());
        let (libraries, staging) = (Vec::new(), document.staging.clone());
        let mesh = Mesh { nodes: tree.nodes, materials, libraries, skins, clips, variants, staging, skipped };
        let file_buffers =
            document.buffers.iter().enumerate().filter(|(_, source)| matches!(source, BufferSource::File(_)));
        let files_used = file_buffers.map(|(buffer, _)| data.has_read_from(buffer)).collect();
        Ok::<_, String>(Assembled { mesh: Arc::new(mesh), files_used })
    };
    build(report).map_err(|message| report.failure(message))
}

impl Document {
    fn reference(&self, uri: &str, report: &Report) -> Reference {
        let name = references::file_name_in(uri);
        let span = match self.uris.get(&name) {
            Some(range) => Span::in_text(&report.file, &self.text, range.clone()),
            None => Span::whole(&report.file),
        };
        Reference { name, span }
    }
}

fn staging(written: &Value) -> Option<Staging> {
    let [min, max] = serde_json::from_value::<[[f32; 3]; 2]>(written["bounds"].clone()).ok()?.map(Into::into);
    Staging::read(written["scene"].as_str()?, Bounds { min, max })
}

fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), String> {
    const CUT_SHORT: &str = "the file is cut short";
    let word = |at: usize| bytes.get(at..at + 4).map(|word| u32::from_le(bytemuck::pod_read_unaligned(word)) as usize);
    let chunk = |at: usize| bytes.get(at + 8..at + 8 + word(at)?);
    match (word(4), word(8)) {
        (Some(2), Some(length)) if length <= bytes.len() => {
            let json = chunk(12).ok_or(CUT_SHORT)?;
            let next = 20 + json.len();
            let has_binary = bytes.get(next + 4..next + 8) == Some(b"BIN\0");
            Ok((json, has_binary.then(|| chunk(next).ok_or(CUT_SHORT)).transpose()?))
        }
        (Some(2), Some(length)) => Err(format!("{CUT_SHORT}: it has {} of {length} bytes", bytes.len())),
        (Some(version), Some(_)) => Err(format!("this is GLB version {version}; only version 2 is supported")),
        _ => Err(CUT_SHORT.to_owned()),
    }
}

fn check_version_and_extensions(value: &Value, report: &Report) -> Result<(), Diagnostic> {
    match value["asset"]["version"].as_str() {
        Some(version) if version.starts_with('2') => {}
        Some(version) => return Err(report.failure(format!("this is glTF {version}; only glTF 2 is supported"))),
        None => return Err(report.failure("not a glTF file: `asset.version` is missing")),
    }
    let required = value["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match &Vec::from_iter(required.filter(|name| !SUPPORTED.contains(name)))[..] {
        [] => Ok(()),
        lacking => Err(report.failure(format!("a required extension is not supported: {}", lacking.join(", ")))),
    }
}

fn decode_data_uri(uri: &str) -> Result<Vec<u8>, String> {
    let url = data_url::DataUrl::process(uri).map_err(|error| format!("a data URI is malformed: {error}"))?;
    Ok(url.decode_to_vec().map_err(|error| format!("a data URI is malformed: {error}"))?.0)
}

fn get<'a, T>(root: &'a Root, index: Index<T>, what: &str) -> Result<&'a T, String>
where
    Root: Get<T>,
{
    root.get(index).ok_or_else(|| format!("{what} {index} is out of range"))
}

fn valid<T: Clone>(checked: &json::validation::Checked<T>, what: &str) -> Result<T, String> {
    match checked {
        json::validation::Checked::Valid(value) => Ok(value.clone()),
        json::validation::Checked::Invalid => Err(format!("{what} is not one that glTF has")),
    }
}

/// Reads an extension's object from among `others`.
fn extension<T: DeserializeOwned>(
    others: Option<&serde_json::Map<String, Value>>,
    name: &str,
) -> Result<Option<T>, String> {
    let read = |value| T::deserialize(value).map_err(|error| format!("{name} is malformed: {error}"));
    others.and_then(|others| others.get(name)).map(read).transpose()
}
