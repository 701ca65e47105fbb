//! The URIs by which a glTF file names its buffers and images.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::container::{BYTES_BEFORE_JSON, Chunks, is_glb, split_glb};
use crate::references::{Container, FileReference, FileRole, References, TextEdit};
use crate::text;

/// The characters of a file's name that mean something else in a URI or in a JSON string.
const RESERVED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'?').add(b'\\');
const EMPTY_BUFFER: &str = "\"data:application/octet-stream;base64,\"";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources<'a> {
    #[serde(borrow)]
    buffers: Option<Vec<Resource<'a>>>,
    #[serde(borrow)]
    images: Option<Vec<Resource<'a>>>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    #[serde(borrow)]
    uri: Option<&'a RawValue>,
}

/// Returns the name of the file that a URI means.
pub(super) fn file_name_in(uri: &str) -> String {
    let path = uri.strip_prefix("file://").unwrap_or(uri);
    percent_decode_str(path).decode_utf8_lossy().into()
}

pub fn references(bytes: &[u8]) -> References<'_> {
    if !is_glb(bytes) {
        return References::in_text(text::decode(bytes), in_json);
    }
    let Ok(Chunks { json, .. }) = split_glb(bytes) else { return References::none() };
    let later_chunks = &bytes[BYTES_BEFORE_JSON + json.len()..];
    References::in_container(text::decode(json), in_json, Container::Glb { later_chunks })
}

pub(super) fn in_json(json: &str) -> Vec<FileReference> {
    let resources: Resources = serde_json::from_str(json.trim_end_matches('\0')).unwrap_or_default();
    let mut references = Vec::new();
    for (resources, role) in [(resources.buffers, FileRole::Buffer), (resources.images, FileRole::Image)] {
        for uri in resources.into_iter().flatten().filter_map(|resource| resource.uri) {
            if !uri.get().starts_with("\"data:") {
                references.extend(reference(json, uri, role));
            }
        }
    }
    references
}

fn reference(json: &str, uri: &RawValue, role: FileRole) -> Option<FileReference> {
    let mut reference = FileReference::in_json(json, uri, role)?;
    let quoted = reference.replaced.clone();
    reference.name = file_name_in(&reference.name);
    if role == FileRole::Buffer {
        // Buffers are known by their indices, so one that is not needed is emptied and keeps its place.
        reference.removal = Some(TextEdit { range: quoted.clone(), text: EMPTY_BUFFER.to_owned() });
    }
    Some(reference.spelled(quoted, |name| format!("\"{}\"", utf8_percent_encode(name, RESERVED))))
}
