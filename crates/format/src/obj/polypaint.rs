//! ZBrush's vertex colours. They follow the vertices in comments, each colour as the hex digits MMRRGGBB.

use glam::Vec3;

pub const PREFIX: &str = "#MRGB ";

/// Returns the colours of a whole file, in the order of its vertices.
pub fn colours_in_file(source: &str) -> Vec<Vec3> {
    let mut colours = Vec::new();
    for start in memchr::memmem::find_iter(source.as_bytes(), PREFIX) {
        if start == 0 || source[..start].ends_with('\n') {
            let digits = source[start + PREFIX.len()..].lines().next().unwrap_or("");
            colours.extend(colours_in_line(digits));
        }
    }
    colours
}

/// Decodes what follows `PREFIX` in one line.
pub fn colours_in_line(digits: &str) -> impl Iterator<Item = Vec3> {
    digits.trim().as_bytes().as_chunks().0.iter().map(decode_colour)
}

/// Digits that are not hexadecimal give white.
fn decode_colour(digits: &[u8; 8]) -> Vec3 {
    let bits = str::from_utf8(digits).ok().and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let [_mask, red, green, blue] = bits.unwrap_or(u32::MAX).to_be_bytes().map(f32::from);
    Vec3::new(red, green, blue) / 255.0
}
