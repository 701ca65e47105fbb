//! The textures that the header of a PLY file names.

use super::header::{self, Storage};
use crate::diagnostic::Report;
use crate::references::{Container, FileReference, FileRole, References};
use crate::text;

pub fn references(bytes: &[u8]) -> References<'_> {
    match header::read(bytes, &mut Report::new(std::path::Path::new(""))) {
        Ok(header) if !matches!(header.storage, Storage::Text) => {
            let (header, body) = bytes.split_at(header.byte_count);
            References::in_container(text::decode_exported(header), in_header, Container::Header { body })
        }
        _ => References::in_text(text::decode_exported(bytes), in_header),
    }
}

fn in_header(source: &str) -> Vec<FileReference> {
    let lines = source.split(['\n', '\r']).take_while(|line| !line.trim().eq_ignore_ascii_case("end_header"));
    let names = lines.filter_map(header::texture_in).map(|written| written.trim_matches('"'));
    names.map(|name| FileReference::new(name, FileRole::Image, text::range_in(source, name))).collect()
}
