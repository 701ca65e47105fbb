//! PLY, as text or binary: a mesh, Gaussian splats, or a point cloud if it has no faces or edges.
//!
//! The crates for it refuse stray lines and comments that are not UTF-8, which scanners and exporters both write.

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

pub use references::references;

use super::diagnostic::{Diagnostic, Report};
use super::mesh::Mesh;
use super::text;

pub fn parse(bytes: &[u8], report: &mut Report) -> Result<Mesh, Diagnostic> {
    let as_utf8;
    let bytes = match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => {
            as_utf8 = text::decode(bytes);
            as_utf8.as_bytes()
        }
        _ => bytes.strip_prefix(text::UTF8_MARK).unwrap_or(bytes),
    };
    let header = header::read(bytes, report)?;
    let (mut body, mut elements) = (body::Body::new(bytes, &header, report), elements::Elements::default());
    if splats::has_splats(&header) {
        return splats::read(&header, body, report);
    }
    for element in &header.elements {
        elements.read(element, &mut body, report)?;
    }
    body.finish(report);
    assemble::mesh(elements, header.textures, report).map_err(|message| report.failure(message))
}
