//! Reads a map statement, which is a file name with options before or after it.

use glam::Vec2;

use super::entry::Entry;
use crate::diagnostic::{Reference, Span};
use crate::image::Wrap;
use crate::mesh::material::{ImageSource, Map, UvTransform};
use crate::mesh::parameters::Role;
use crate::text;

/// The options that take up to three numbers.
const NUMBER_OPTIONS: [&str; 7] = ["-s", "-o", "-t", "-mm", "-bm", "-boost", "-texres"];
/// The options that take one word.
const WORD_OPTIONS: [&str; 7] = ["-clamp", "-blendu", "-blendv", "-cc", "-imfchan", "-type", "-colorspace"];

struct MapOption<'a> {
    name: &'a str,
    arguments: Vec<&'a str>,
}

impl MapOption<'_> {
    fn number(&self, index: usize) -> Option<f32> {
        let number = text::number(self.arguments.get(index)?).ok()?;
        Some(number as f32)
    }

    /// Returns the first two numbers, with `default` for any that is missing.
    fn pair_or(&self, default: f32) -> Vec2 {
        Vec2::new(self.number(0).unwrap_or(default), self.number(1).unwrap_or(default))
    }

    /// Whether the picture is right without this option.
    fn is_harmless(&self) -> bool {
        match self.name {
            "-mm" => self.pair_or(1.0) == Vec2::new(0.0, 1.0),
            "-t" => self.pair_or(0.0) == Vec2::ZERO,
            "-imfchan" => matches!(self.arguments[..], ["l" | "m"]),
            "-clamp" | "-blendu" | "-blendv" | "-cc" | "-boost" | "-texres" | "-colorspace" => true,
            _ => false,
        }
    }
}

fn is_known_option(word: &str) -> bool {
    NUMBER_OPTIONS.contains(&word) || WORD_OPTIONS.contains(&word)
}

/// Reads the options that `words` start with, and returns how many words they take.
fn read_options<'a>(words: &[&'a str], options: &mut Vec<MapOption<'a>>) -> usize {
    let mut rest = words;
    while let [name, following @ ..] = rest
        && name.starts_with('-')
        && name.len() > 1
    {
        let argument_count = if NUMBER_OPTIONS.contains(name) {
            following.iter().take(3).take_while(|word| text::number(word).is_ok()).count()
        } else if WORD_OPTIONS.contains(name) {
            following.len().min(1)
        } else {
            following.iter().take_while(|word| !word.starts_with('-')).count()
        };
        options.push(MapOption { name, arguments: following[..argument_count].to_vec() });
        rest = &following[argument_count..];
    }
    words.len() - rest.len()
}

/// What follows the keyword of a map statement.
pub struct MapStatement<'a> {
    /// The file's name as it is written, which may be in quotes.
    written_name: &'a str,
    options: Vec<MapOption<'a>>,
}

impl<'a> MapStatement<'a> {
    /// Returns `None` if no file is named.
    pub fn parse(arguments: &'a str) -> Option<Self> {
        let words: Vec<&str> = arguments.split_whitespace().collect();
        // The last word is never taken by the options in front, since something must be left for the name.
        let (_, all_but_last) = words.split_last()?;
        let mut options = Vec::new();
        let name_start = read_options(all_but_last, &mut options);
        // The name may have spaces and dashes in it, so only a known option ends it.
        let name_end =
            (name_start + 1..words.len()).find(|&index| is_known_option(words[index])).unwrap_or(words.len());
        read_options(&words[name_end..], &mut options);

        let first_byte = text::offset_in(arguments, words[name_start]);
        let end_byte = text::range_in(arguments, words[name_end - 1]).end;
        Some(Self { written_name: &arguments[first_byte..end_byte], options })
    }

    pub fn file_name(&self) -> &'a str {
        self.written_name.trim_matches('"')
    }
}

impl Entry {
    /// Sets the map for a role. Returns the options that would change the picture, but are not supported.
    pub fn add_map<'a>(&mut self, role: Role, arguments: &'a str, span: impl Fn(&str) -> Span) -> Vec<&'a str> {
        let Some(statement) = MapStatement::parse(arguments) else { return Vec::new() };
        let file = Reference { name: statement.file_name().to_owned(), span: span(statement.written_name) };

        let mut map = Map::new(role, ImageSource::File(file));
        let mut scale = Vec2::ONE;
        let mut offset = Vec2::ZERO;
        let mut unsupported = Vec::new();
        for option in statement.options {
            match option.name {
                "-s" => scale = option.pair_or(1.0),
                "-o" => offset = option.pair_or(0.0),
                "-bm" => self.bump_scale = option.number(0),
                "-clamp" if option.arguments == ["on"] => map.sampling.wrap = [Wrap::Clamp; 2],
                _ if option.is_harmless() => {}
                name => unsupported.push(name),
            }
        }
        map.transform = UvTransform::upwards(scale, offset);
        self.maps.retain(|earlier| earlier.role != role);
        self.maps.push(map);
        unsupported
    }
}
