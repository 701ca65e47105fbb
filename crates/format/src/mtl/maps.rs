//! A map statement: a file's name, with options before or after it.

use glam::Vec2;

use super::entry::Entry;
use crate::diagnostic::{Reference, Span};
use crate::image::Wrap;
use crate::mesh::material::{ImageSource, Map, UvTransform};
use crate::mesh::parameters::Role;
use crate::text::{self, offset_in};

const TAKE_NUMBERS: [&str; 7] = ["-s", "-o", "-t", "-mm", "-bm", "-boost", "-texres"];
const TAKE_A_WORD: [&str; 7] = ["-clamp", "-blendu", "-blendv", "-cc", "-imfchan", "-type", "-colorspace"];

fn is_option(word: &str) -> bool {
    TAKE_NUMBERS.contains(&word) || TAKE_A_WORD.contains(&word)
}

/// Takes options off the front of `words`, and leaves at least `kept` of them.
fn take_options<'a, 'b>(words: &mut &'a [&'b str], kept: usize) -> Vec<(&'b str, &'a [&'b str])> {
    let mut options = Vec::new();
    while words.len() > kept && words[0].starts_with('-') && words[0].len() > 1 {
        let following = &words[1..words.len() - kept];
        let count = match words[0] {
            option if TAKE_NUMBERS.contains(&option) => {
                following.iter().take(3).take_while(|word| text::number(word).is_ok()).count()
            }
            option if TAKE_A_WORD.contains(&option) => following.len().min(1),
            _ => following.iter().take_while(|word| !word.starts_with('-')).count(),
        };
        options.push((words[0], &following[..count]));
        *words = &words[1 + count..];
    }
    options
}

/// What follows the keyword of a map statement.
pub struct MapStatement<'a> {
    /// The file's name as it is written, which may be in quotes.
    written: &'a str,
    /// Each option with its arguments.
    options: Vec<(&'a str, Vec<&'a str>)>,
}

impl<'a> MapStatement<'a> {
    /// Returns `None` if no file is named.
    pub fn parse(rest: &'a str) -> Option<Self> {
        let all: Vec<&str> = rest.split_whitespace().collect();
        let mut words = &all[..];
        let mut options = take_options(&mut words, 1);
        let length = words.iter().skip(1).position(|word| is_option(word)).map_or(words.len(), |at| at + 1);
        let (name, mut after) = words.split_at(length);
        options.extend(take_options(&mut after, 0));
        Some(Self {
            written: &rest[offset_in(rest, name.first()?)..text::range_in(rest, name.last()?).end],
            options: options.into_iter().map(|(option, arguments)| (option, arguments.to_vec())).collect(),
        })
    }

    pub fn file_name(&self) -> &'a str {
        self.written.trim_matches('"')
    }
}

impl Entry {
    /// Returns the options that would change the picture, and are not applied.
    pub fn add_map<'a>(&mut self, role: Role, rest: &'a str, span: impl Fn(&str) -> Span) -> Vec<&'a str> {
        let Some(statement) = MapStatement::parse(rest) else { return Vec::new() };
        let file = Reference { name: statement.file_name().to_owned(), span: span(statement.written) };

        let mut map = Map::new(role, ImageSource::File(file));
        let (mut scale, mut offset, mut ignored) = (Vec2::ONE, Vec2::ZERO, Vec::new());
        for (option, arguments) in statement.options {
            let number = |at: usize| Some(text::number(arguments.get(at)?).ok()? as f32);
            let pair = |default: f32| Vec2::from([0, 1].map(|at| number(at).unwrap_or(default)));
            match (option, &arguments[..]) {
                ("-s", _) => scale = pair(1.0),
                ("-o", _) => offset = pair(0.0),
                ("-bm", _) => self.bump_scale = number(0),
                ("-clamp", ["on"]) => map.sampling.wrap = [Wrap::Clamp; 2],
                ("-mm", _) if pair(1.0) == Vec2::Y => {}
                ("-t", _) if pair(0.0) == Vec2::ZERO => {}
                ("-imfchan", ["l" | "m"]) => {}
                ("-clamp" | "-blendu" | "-blendv" | "-cc" | "-boost" | "-texres" | "-colorspace", _) => {}
                _ => ignored.push(option),
            }
        }
        map.transform = UvTransform::upwards(scale, offset);
        self.maps.retain(|earlier| earlier.role != role);
        self.maps.push(map);
        ignored
    }
}
