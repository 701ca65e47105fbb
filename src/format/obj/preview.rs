//! What both readers need to know before they take the first vertex.

use glam::{DVec3, Vec3};

use crate::format::mesh::origin;

#[derive(Default)]
pub struct Preview {
    pub origin: Vec3,
    /// ZBrush's colours, by vertex. They are in comments after the vertices, each as the hex digits MMRRGGBB.
    pub polypaint: Vec<Vec3>,
}

impl Preview {
    pub fn of(source: &str) -> Self {
        let mut polypaint = Vec::new();
        for start in memchr::memmem::find_iter(source.as_bytes(), "\n#MRGB ") {
            let digits = source[start + 7..].lines().next().unwrap_or("").trim();
            polypaint.extend(digits.as_bytes().as_chunks().0.iter().map(colour));
        }
        Self { origin: first_position(source).map_or(Vec3::ZERO, origin::near), polypaint }
    }
}

fn colour(digits: &[u8; 8]) -> Vec3 {
    let bits = str::from_utf8(digits).ok().and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let [_mask, red, green, blue] = bits.unwrap_or(u32::MAX).to_be_bytes().map(f32::from);
    Vec3::new(red, green, blue) / 255.0
}

fn first_position(source: &str) -> Option<DVec3> {
    let mut lines = source.lines().map(str::split_ascii_whitespace);
    let mut words = lines.find_map(|mut words| (words.next() == Some("v")).then_some(words))?;
    let mut next = || words.next()?.parse().ok();
    Some(DVec3::new(next()?, next()?, next()?))
}
