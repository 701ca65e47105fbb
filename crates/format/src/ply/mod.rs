//! Reads PLY, as text or binary. A file is a mesh, Gaussian splats, or a point cloud if it has no faces or edges.
//!
//! The crates for PLY refuse stray lines and comments that are not UTF-8, both of which scanners and exporters write.

mod assemble;
mod body;
mod colours;
mod elements;
mod header;
mod properties;
mod references;
mod splats;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use crate::diagnostic::{Diagnostic, Report};
use crate::mesh::Mesh;
use crate::text;
use body::Body;
use elements::Elements;
pub use references::references;

pub fn parse(bytes: &[u8], report: &mut Report) -> Result<Mesh, Diagnostic> {
    let bytes = without_byte_order_mark(bytes);
    let header = header::read(&bytes, report)?;
    let mut body = Body::new(&bytes, &header, report);
    if splats::has_splats(&header) {
        return splats::read(&header, body, report);
    }
    let mut elements = Elements::default();
    for element in &header.elements {
        elements.read(element, &mut body, report)?;
    }
    body.finish(report);
    assemble::mesh(elements, header.textures, report).map_err(|message| report.failure(message))
}

/// A file in UTF-16, which can only be a text one, is converted to UTF-8.
fn without_byte_order_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => text::decode(bytes).into_owned().into_bytes().into(),
        _ => bytes.strip_prefix(text::UTF8_MARK).unwrap_or(bytes).into(),
    }
}
