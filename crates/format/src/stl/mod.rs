//! Reads STL, as text or binary. Its facet normals are often zero or wrong, so normals are computed from the winding.

mod ascii;
mod binary;
#[cfg(test)]
mod tests;

use glam::{DVec3, Vec3, Vec4};

use crate::diagnostic::{Diagnostic, Report};
use crate::image::srgb_to_linear;
use crate::mesh::material::PbrMaterial;
use crate::mesh::normals::{self, Smoothing};
use crate::mesh::parameters::Parameter;
use crate::mesh::{Geometry, Mesh, origin};
use crate::text;

/// This angle smooths a tessellated curve, and leaves a chamfer sharp.
const SMOOTHING: Smoothing = Smoothing::Within(25);

pub fn parse(bytes: &[u8], report: &mut Report) -> Result<Mesh, Diagnostic> {
    let facets = if is_text(bytes) { ascii::read(&text::decode(bytes), report)? } else { binary::read(bytes, report)? };
    facets.into_mesh().map_err(|message| report.failure(message))
}

/// Binary files may start with `solid` too, so only the length and what follows that word tell the two apart.
fn is_text(bytes: &[u8]) -> bool {
    let start = text::decode(&bytes[..bytes.len().min(512)]).to_ascii_lowercase();
    let has_keyword = start.trim_start().starts_with("solid") || start.contains("facet");
    has_keyword && !start.contains('\0') && !binary::has_claimed_length(bytes)
}

/// The triangles of a file.
#[derive(Default)]
struct Facets {
    /// Three positions for each facet, relative to `origin`.
    corners: Vec<Vec3>,
    origin: Vec3,
    /// A colour for each corner, or none at all.
    corner_colours: Vec<Vec4>,
    /// The sRGB colour of the whole object, if the file has one and no facet has its own.
    object_colour: Option<Vec3>,
}

impl Facets {
    fn push_corner(&mut self, position: DVec3) {
        if self.corners.is_empty() {
            self.origin = origin::near(position);
        }
        self.corners.push(origin::relative(position, self.origin));
    }

    fn into_mesh(mut self) -> Result<Mesh, String> {
        if self.corners.is_empty() {
            return Err("there are no triangles in this file".to_owned());
        }
        let origin = origin::settle(&mut self.corners, self.origin);
        let indices = (0..self.corners.len() as u32).collect();
        let mut geometry =
            Geometry { positions: self.corners, colours: self.corner_colours, indices, ..Geometry::default() }
                .checked()?;
        normals::complete(&mut geometry, |_| SMOOTHING);
        // STL cannot have vertex normals, so their absence is no fault to report.
        geometry.made_normals = false;

        let mut material = PbrMaterial::plain();
        if let Some(colour) = self.object_colour {
            material[Parameter::BaseColour] = srgb_to_linear(colour).extend(1.0);
            material.colourless = false;
        }
        Ok(Mesh::single(geometry, material).placed_at(origin))
    }
}
