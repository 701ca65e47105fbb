//! MTL material libraries, mapped onto the metallic-roughness model.
//!
//! tobj's MTL reader keeps no lines, leaves options in file names and panics on `Kd 0.5`, so it is not used.

use glam::{Mat3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::diagnostic::{Diagnostic, Place, Reference, Report};
use super::image::{Wrap, srgb_to_linear};
use super::mesh::material::{Alpha, ImageSource, Map, PbrMaterial};
use super::mesh::parameters::{MAPS, Parameter, Role};
use super::obj::{keyword_and_rest, logical_lines};
use super::text::{self, offset_in, range_in};

pub type Library = FxHashMap<String, PbrMaterial>;

/// A material's statements, kept until all are known, since they can come in any order.
#[derive(Default)]
struct Entry {
    values: FxHashMap<String, Vec3>,
    maps: Vec<Map>,
    bump_scale: Option<f32>,
}

pub fn parse(source: &str, report: &mut Report) -> Result<Library, Diagnostic> {
    let mut entries: Vec<(String, Entry)> = Vec::new();
    for (number, line) in logical_lines(source) {
        let place = |word: &str| Place::in_line(&report.file, number, &line, range_in(&line, word));
        let (written, rest) = keyword_and_rest(&line);
        let keyword = written.to_ascii_lowercase();
        if keyword.contains('\0') {
            return Err(place(written).error(text::stray_character("\0").unwrap_or_default()));
        } else if keyword == "newmtl" {
            entries.push((rest.to_owned(), Entry::default()));
        }
        let Some((_, entry)) = entries.last_mut() else { continue };
        if let Some(row) = MAPS.iter().find(|row| row.mtl.contains(&&keyword[..])) {
            entry.map(row.role, rest, place);
        } else if ["kd", "ks", "ke", "ns", "d", "tr", "pr", "pm"].contains(&&keyword[..])
            && !rest.starts_with("spectral")
        {
            let words = rest.split_whitespace().filter(|word| !matches!(*word, "xyz" | "-halo")).take(3);
            let numbers = words.map(|word| text::number(word).map_err(|message| place(word).error(message)));
            let value = match numbers.collect::<Result<Vec<_>, _>>()?[..] {
                [red, green, blue] => glam::DVec3::new(red, green, blue).as_vec3(),
                [grey, ..] => Vec3::splat(grey as f32),
                [] => return Err(place(rest).error(format!("expected a number after `{written}`"))),
            };
            entry.values.insert(keyword, value);
        }
    }
    // Reversed, so that the first of a name wins.
    Ok(entries.into_iter().rev().map(|(name, entry)| (name.clone(), entry.into_material(name))).collect())
}

impl Entry {
    fn map(&mut self, role: Role, rest: &str, place: impl Fn(&str) -> Place) {
        let words: Vec<&str> = rest.split_whitespace().collect();
        let (mut scale, mut offset, mut clamp) = (Vec2::ONE, Vec2::ZERO, false);
        let mut at = 0;
        // The last word always belongs to the file's name.
        while at + 1 < words.len() && words[at].starts_with('-') {
            let following = &words[at + 1..words.len() - 1];
            let numbers: Vec<f32> =
                following.iter().take(3).map_while(|word| text::number(word).ok()).map(|n| n as f32).collect();
            let pair =
                |default: f32| Vec2::from_array([0, 1].map(|axis| numbers.get(axis).copied().unwrap_or(default)));
            match words[at] {
                "-s" => scale = pair(1.0),
                "-o" => offset = pair(0.0),
                "-bm" => self.bump_scale = numbers.first().copied(),
                "-clamp" => clamp = following.first() == Some(&"on"),
                _ => {}
            }
            at += 1 + match words[at] {
                "-s" | "-o" | "-t" | "-mm" | "-bm" | "-boost" | "-texres" => numbers.len(),
                "-clamp" | "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" | "-colorspace" => {
                    following.len().min(1)
                }
                _ => following.iter().take_while(|word| !word.starts_with('-')).count(),
            };
        }
        let Some(first) = words.get(at) else { return };
        let name = rest[offset_in(rest, first)..].trim_matches('"').to_owned();
        let mut map =
            Map::new(role, ImageSource::File(Reference { name, place: place(&rest[offset_in(rest, first)..]) }));
        map.transform = Mat3::from_scale_angle_translation(scale, 0.0, offset);
        if clamp {
            map.sampling.wrap = [Wrap::Clamp; 2];
        }
        self.maps.retain(|earlier| earlier.role != role);
        self.maps.push(map);
    }

    fn into_material(self, name: String) -> PbrMaterial {
        let value = |key: &str| self.values.get(key).copied();
        let number = |key: &str| value(key).map(|value| value.x);
        let mapped = |role| self.maps.iter().any(|map| map.role == role);
        // Exporters write a grey or black `Kd` beside a map, and their own programs show the map undimmed.
        let diffuse = value("kd").filter(|kd| !mapped(Role::BaseColour) || kd.min_element() != kd.max_element());
        // MeshLab and others write `Tr 1` for opaque, and nobody means a material to be invisible.
        let transparency = number("tr").filter(|transparency| *transparency < 1.0);
        let opacity =
            number("d").or(transparency.map(|transparency| 1.0 - transparency)).unwrap_or(1.0).clamp(0.0, 1.0);
        // The GGX lobe that is as wide as a Blinn-Phong one; without a specular colour there is no highlight.
        let from_phong = number("ns").map(|exponent| (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25));
        let from_phong = if value("ks") == Some(Vec3::ZERO) { Some(1.0) } else { from_phong };
        let factor = |role, written: Option<f32>| if mapped(role) { Some(1.0) } else { written };
        let emissive = value("ke").filter(|ke| *ke != Vec3::ZERO).map(srgb_to_linear);
        let mut material = PbrMaterial {
            name,
            colourless: diffuse.is_none(),
            alpha: if opacity < 1.0 || mapped(Role::Opacity) { Alpha::Blend } else { Alpha::Opaque },
            ..PbrMaterial::plain()
        };
        let base = diffuse.map_or(material[Parameter::BaseColour].truncate(), srgb_to_linear);
        material[Parameter::BaseColour] = base.extend(opacity);
        if let Some(emissive) = emissive.or(mapped(Role::Emissive).then_some(Vec3::ONE)) {
            material[Parameter::Emissive] = emissive.extend(0.0);
        }
        for (parameter, written) in [
            (Parameter::Metallic, factor(Role::Metallic, number("pm"))),
            (Parameter::Roughness, factor(Role::Roughness, number("pr").or(from_phong))),
            (Parameter::NormalScale, self.bump_scale),
        ] {
            material[parameter].x = written.unwrap_or(material[parameter].x);
        }
        PbrMaterial { maps: self.maps, ..material }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn material(body: &str) -> PbrMaterial {
        parse(&format!("newmtl a b\n{body}"), &mut Report::for_test("a.mtl")).unwrap().remove("a b").unwrap()
    }

    #[test]
    fn phong_values_map_onto_the_material() {
        let grey = material("Kd 0.5\nNs 30\nTr 0.9\nd 0.25");
        assert!(grey[Parameter::BaseColour].abs_diff_eq(glam::Vec4::new(0.214, 0.214, 0.214, 0.25), 1e-3));
        assert_eq!((grey[Parameter::Roughness].x, grey.alpha), (0.5, Alpha::Blend));
        assert_eq!(["Tr 0.25", "Tr 1"].map(|body| material(body)[Parameter::BaseColour].w), [0.75, 1.0]);
        assert_eq!(material("Ns 30\nPr 0.1\nPm 1")[Parameter::Roughness].x, 0.1);
    }

    #[test]
    fn options_are_applied_or_skipped_and_the_name_keeps_its_spaces() {
        let read =
            material("map_Kd -blendu off -s 2 3 1 -odd x y -o 0.5 \\\n -clamp on my\\1 2.png\nbump -bm 0.5 7.png");
        let map = read.map(Role::BaseColour).unwrap();
        assert!(matches!(&map.image, ImageSource::File(file) if file.name == "my\\1 2.png"));
        assert_eq!(map.transform.transform_point2(Vec2::ONE), Vec2::new(2.5, 3.0));
        assert_eq!((map.sampling.wrap, read[Parameter::NormalScale].x), ([Wrap::Clamp; 2], 0.5));
    }

    #[test]
    fn a_decimal_comma_is_named() {
        let error = parse("newmtl a\nKd 0,5 0 0", &mut Report::for_test("a.mtl")).unwrap_err();
        assert_eq!((error.place.line(), error.place.column()), (Some(2), Some(4)));
        assert!(error.message.contains("decimal comma"));
    }
}
