//! Swatches beside the numbers that are colours.

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::mentions::{self, Language};
use super::text::Lines;
use super::workspace::{Source, Workspace};
use hotset_format::scene::literal;
use hotset_format::scene::walk::{Event, Walk};
use hotset_format::text::{self, range_in};

fn is_colour(name: &str) -> bool {
    let name = name.to_lowercase();
    ["color", "colour", "tint", "albedo"].iter().any(|word| name.contains(word))
        || ["emissive", "background", "clear"].contains(&&name[..])
}

/// The one that a line declares with the comment `// color`.
fn marked_uniform(line: &str) -> Option<&str> {
    let (code, _) = line.split_once("//").filter(|(_, comment)| comment.trim_start().starts_with("colo"))?;
    code.split(['=', ';']).next()?.split_whitespace().last()
}

/// Each run of words that may be one.
fn candidates<'a>(workspace: &Workspace, source: &'a Source) -> Vec<Vec<&'a str>> {
    let (text, shaders) = (&source.text, workspace.below([source.path.clone()]));
    let lines =
        shaders.iter().filter(|shader| shader.language == Language::Glsl).flat_map(|shader| shader.text.lines());
    let marked = FxHashSet::from_iter(lines.filter_map(marked_uniform));
    let is_colour = |name: &str| is_colour(name) || marked.contains(name);
    match source.language {
        Language::Scene => {
            let (mut all, mut run) = (Vec::new(), Vec::new());
            for event in Walk::new(text) {
                match event {
                    Event::Word(word)
                        if !word.spot.is_key && word.spot.key.or(word.spot.field).is_some_and(is_colour) =>
                    {
                        run.push(word.text)
                    }
                    Event::Closed(..) if !run.is_empty() => all.push(std::mem::take(&mut run)),
                    _ => run.clear(),
                }
            }
            all
        }
        Language::Model => {
            let statements = text.lines().map(mentions::words_of);
            statements
                .filter(|words| words.len() > 2 && words[0] == "u" && is_colour(words[1]))
                .map(|words| words[2..].to_vec())
                .collect()
        }
        Language::Glsl => {
            let is_marked = |line: &&str| {
                marked_uniform(line).is_some() || line.split_once('=').is_some_and(|(before, _)| is_colour(before))
            };
            let calls = text.lines().filter(is_marked).flat_map(|line| line.split("vec").skip(1));
            calls
                .filter_map(|call| {
                    Some(
                        call.strip_prefix(['3', '4'])?
                            .strip_prefix('(')?
                            .split_once(')')?
                            .0
                            .split(',')
                            .map(str::trim)
                            .collect(),
                    )
                })
                .collect()
        }
    }
}

pub fn of(workspace: &Workspace, source: &Source, lines: &Lines) -> Value {
    let swatch = |words: Vec<&str>| {
        let numbers =
            words.iter().map(|word| Some(text::number(word).ok()?.clamp(0.0, 1.0))).collect::<Option<Vec<_>>>()?;
        let ([red, green, blue], alpha) =
            (*numbers.first_chunk().filter(|_| numbers.len() <= 4)?, numbers.get(3).unwrap_or(&1.0));
        let range: Range<usize> = range_in(&source.text, words[0]).start..range_in(&source.text, words.last()?).end;
        Some(json!({"range": lines.range(&range), "color": {"red": red, "green": green, "blue": blue, "alpha": alpha}}))
    };
    candidates(workspace, source).into_iter().filter_map(swatch).collect()
}

/// As many numbers as are there, and set apart as those are.
pub fn presentations(lines: &Lines, params: &Value) -> Value {
    let range = lines.offsets(&params["range"]);
    let old = &lines.text[range.clone()];
    let count = old.split([',', ' ', '\t', '\n', '\r']).filter(|word| !word.is_empty()).count().clamp(3, 4);
    let number = |channel: &&str| {
        format!("{:?}", literal::rounded(params["color"][channel].as_f64().unwrap_or(1.0) as f32, 0.001))
    };
    let text = Vec::from_iter(["red", "green", "blue", "alpha"][..count].iter().map(number))
        .join(if old.contains(',') { ", " } else { " " });
    json!([{"label": text, "textEdit": lines.edit(&range, &text)}])
}
