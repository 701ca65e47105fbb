//! What must be known before the first vertex is taken.

use glam::{DVec3, Vec3};

use crate::mesh::origin;

pub const POLYPAINT: &str = "#MRGB ";

#[derive(Default)]
pub struct Preview {
    pub origin: Vec3,
    /// ZBrush's colours, by vertex. They are in comments after the vertices, each as the hex digits MMRRGGBB.
    pub polypaint: Vec<Vec3>,
}

impl Preview {
    pub fn of(source: &str) -> Self {
        let mut polypaint = Vec::new();
        let starts_line = |&at: &usize| at == 0 || source[..at].ends_with('\n');
        for start in memchr::memmem::find_iter(source.as_bytes(), POLYPAINT).filter(starts_line) {
            polypaint.extend(colours(source[start + POLYPAINT.len()..].lines().next().unwrap_or("")));
        }
        Self { origin: origin_of(source).unwrap_or_default(), polypaint }
    }
}

pub fn colours(digits: &str) -> impl Iterator<Item = Vec3> {
    digits.trim().as_bytes().as_chunks().0.iter().map(colour)
}

fn colour(digits: &[u8; 8]) -> Vec3 {
    let bits = str::from_utf8(digits).ok().and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let [_mask, red, green, blue] = bits.unwrap_or(u32::MAX).to_be_bytes().map(f32::from);
    Vec3::new(red, green, blue) / 255.0
}

/// From the first vertex.
pub fn origin_of(source: &str) -> Option<Vec3> {
    let mut lines = source.lines().map(str::split_ascii_whitespace);
    let mut words = lines.find_map(|mut words| (words.next() == Some("v")).then_some(words))?;
    let mut next = || words.next()?.parse().ok();
    Some(origin::near(DVec3::new(next()?, next()?, next()?)))
}
