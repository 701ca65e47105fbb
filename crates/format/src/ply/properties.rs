//! Finding an element's properties by the names that exporters give them, and what they mean by a colour.

use glam::{Vec3, Vec4};

use super::body::Record;
use super::header::{Element, NumberType};
use crate::diagnostic::Report;
use crate::skipped::Skipped;
use crate::splats::base_colour;

const NAMED_IN_A_WARNING: usize = 8;

/// Keeps track of which properties are read.
pub struct Properties<'a> {
    element: &'a Element,
    is_read: Vec<bool>,
}

impl<'a> Properties<'a> {
    pub fn of(element: &'a Element) -> Self {
        Self { element, is_read: vec![false; element.properties.len()] }
    }

    fn position(&self, name: &str, is_list: bool) -> Option<usize> {
        let mut properties = self.element.properties.iter();
        properties.position(|found| found.name.eq_ignore_ascii_case(name) && found.length_type.is_some() == is_list)
    }

    pub fn list(&mut self, names: &[&str]) -> Option<usize> {
        let found = names.iter().find_map(|name| self.position(name, true))?;
        self.is_read[found] = true;
        Some(found)
    }

    /// The first set of names that are all there.
    pub fn numbers<const N: usize>(&mut self, sets: &[[&str; N]]) -> Option<[usize; N]> {
        let whole = |names: &[&str; N]| names.iter().map(|name| self.position(name, false)).collect::<Option<Vec<_>>>();
        let found: [usize; N] = sets.iter().find_map(whole)?.try_into().ok()?;
        for index in found {
            self.is_read[index] = true;
        }
        Some(found)
    }

    pub fn colours(&mut self) -> Option<Colours> {
        let plain = self.numbers(&[
            ["red", "green", "blue"],
            ["r", "g", "b"],
            ["diffuse_red", "diffuse_green", "diffuse_blue"],
        ]);
        let channels = plain.or_else(|| self.numbers(&[["f_dc_0", "f_dc_1", "f_dc_2"]]))?;
        let alpha = self.numbers(&[["alpha"], ["a"], ["diffuse_alpha"]]).map(|[alpha]| alpha);
        let types = [channels[0], alpha.unwrap_or(channels[0])].map(|index| self.element.properties[index].number_type);
        Some(Colours { channels, alpha, types, are_of_splats: plain.is_none(), written: Vec::new() })
    }

    /// Names those that are not read, in one warning.
    pub fn skip_the_rest(self, skipped: &mut Skipped, report: &mut Report) {
        let Element { name: element, properties, .. } = self.element;
        let unread = properties.iter().zip(self.is_read).filter(|(_, is_read)| !is_read);
        let unread: Vec<_> = unread.map(|(property, _)| property).collect();
        for property in &unread {
            skipped.note(&format!("{element} property"), &property.name);
        }
        let Some(first) = unread.first() else { return };
        let named = unread.iter().take(NAMED_IN_A_WARNING).map(|property| format!("`{}`", property.name));
        let mut list = Vec::from_iter(named).join(", ");
        if unread.len() > NAMED_IN_A_WARNING {
            list += &format!(" and {} more", unread.len() - NAMED_IN_A_WARNING);
        }
        report.push(first.span.warning(match unread.len() {
            1 => format!("the {element} property {list} is not supported, and is ignored"),
            _ => format!("the {element} properties {list} are not supported, and are ignored"),
        }));
    }
}

/// Gathers colours as they are written, since only all of them together tell their range.
pub struct Colours {
    channels: [usize; 3],
    alpha: Option<usize>,
    /// Of the colour, and of the alpha.
    types: [NumberType; 2],
    pub are_of_splats: bool,
    written: Vec<Vec4>,
}

impl Colours {
    pub fn push(&mut self, record: &Record) {
        let colour = Vec3::from(self.channels.map(|index| record.numbers[index] as f32));
        let colour = colour.extend(self.alpha.map_or(0.0, |index| record.numbers[index] as f32));
        self.written.push(if colour.is_finite() { colour } else { Vec4::ZERO });
    }

    /// From 0 to 1, in sRGB.
    pub fn finish(self) -> Vec<Vec4> {
        let mut colours = self.written;
        if self.are_of_splats {
            let of_splat = |written: Vec4| base_colour(written.truncate()).clamp(Vec3::ZERO, Vec3::ONE).extend(1.0);
            return colours.into_iter().map(of_splat).collect();
        }
        if self.types[0] == NumberType::I8 {
            for colour in &mut colours {
                *colour = colour.rem_euclid(Vec4::splat(256.0));
            }
        }
        let most = colours.iter().copied().fold(Vec4::ZERO, Vec4::max);
        let has_fractions = || colours.iter().any(|colour| colour.fract() != Vec4::ZERO);
        let white = full_value(self.types[0], most.truncate().max_element(), has_fractions);
        let full = Vec3::splat(white).extend(full_value(self.types[1], most.w, || true));
        for colour in &mut colours {
            *colour /= full;
            // Some exporters leave alpha at zero throughout.
            colour.w = if most.w == 0.0 { 1.0 } else { colour.w };
        }
        colours
    }
}

/// Exporters put bytes into floats and shorts, and in text even fractions into bytes.
fn full_value(number_type: NumberType, most: f32, has_fractions: impl Fn() -> bool) -> f32 {
    let is_float = matches!(number_type, NumberType::F32 | NumberType::F64);
    if most > 256.0 {
        65535.0
    } else if (is_float && most <= 2.0) || (most <= 1.0 && has_fractions()) {
        1.0
    } else {
        255.0
    }
}
