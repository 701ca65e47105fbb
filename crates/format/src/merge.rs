//! Joining two changes to one text, so that an undo can be made in a file that was saved since.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

/// Past this, a comparison settles for coarser changes, which clash more readily.
const PATIENCE: Duration = Duration::from_secs(2);

/// A range of the old text, and what takes its place.
type Hunk<'a> = (Range<usize>, &'a str);

/// `base` with what `ours` and `theirs` each changed in it, or `None` if both changed the same bytes.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    if base == theirs {
        return Some(ours.to_owned());
    }
    let deadline = Instant::now() + PATIENCE;
    let (own, mut all) = (hunks(base, ours, deadline), hunks(base, theirs, deadline));
    // New indentation is no reason to keep a line that is to go.
    all.retain(|(range, new)| {
        let around = own[..own.partition_point(|(other, _)| other.start <= range.start)].last();
        let is_space = base[range.clone()].trim().is_empty() && new.trim().is_empty();
        !(is_space && around.is_some_and(|(other, _)| range.start < other.end && range.end <= other.end))
    });
    all.extend(own);
    all.sort_by_key(|(range, _)| (range.start, range.end));
    all.dedup();
    let (mut merged, mut done) = (String::new(), 0);
    for (range, new) in all {
        merged.extend([base.get(done..range.start)?, new]);
        done = range.end;
    }
    Some(merged + &base[done..])
}

/// By lines first, since placements look alike word by word. Then by words, within the lines that differ.
fn hunks<'a>(old: &str, new: &'a str, deadline: Instant) -> Vec<Hunk<'a>> {
    let lines = |text| Vec::from_iter(str::split_inclusive(text, '\n'));
    let mut hunks = Vec::new();
    for (old_lines, new_lines) in differences(&lines(old), &lines(new), deadline) {
        let (old_words, new_words) = (words(&old[old_lines.clone()]), words(&new[new_lines.clone()]));
        let found = match in_place(&old_words, &new_words) {
            Some(found) => found,
            None => differences(&old_words, &new_words, deadline),
        };
        for (from, to) in found {
            let range = old_lines.start + from.start..old_lines.start + from.end;
            hunks.push((range, &new[new_lines.clone()][to]));
        }
    }
    hunks
}

/// Ranges of bytes, in the old pieces and in the new.
type Differences = Vec<(Range<usize>, Range<usize>)>;

/// Where each piece starts, and where the last ends.
fn offsets(pieces: &[&str]) -> Vec<usize> {
    let mut offsets = vec![0];
    for piece in pieces {
        offsets.push(offsets[offsets.len() - 1] + piece.len());
    }
    offsets
}

fn differences(old: &[&str], new: &[&str], deadline: Instant) -> Differences {
    let (from, to) = (offsets(old), offsets(new));
    let steps = similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, Some(deadline));
    let changed = steps.iter().map(|step| step.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    changed.map(|(_, old, new)| (from[old.start]..from[old.end], to[new.start]..to[new.end])).collect()
}

/// If only values and white space changed. A comparison could take `(1, 0, 0)` to `(0, 0, 1)` for a shift.
fn in_place(old: &[&str], new: &[&str]) -> Option<Differences> {
    let (from, to) = (offsets(old), offsets(new));
    let differing = Vec::from_iter((0..old.len().min(new.len())).filter(|&at| old[at] != new[at]));
    let are_alike = |&at: &usize| class(old[at]) == class(new[at]) && class(old[at]) != Class::Sign;
    (old.len() == new.len() && differing.iter().all(are_alike))
        .then(|| differing.into_iter().map(|at| (from[at]..from[at + 1], to[at]..to[at + 1])).collect())
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Space,
    LineBreak,
    Sign,
    Word,
}

fn class(text: &str) -> Class {
    match text.as_bytes()[0] {
        b' ' | b'\t' => Class::Space,
        b'\r' | b'\n' => Class::LineBreak,
        b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b':' | b'"' => Class::Sign,
        _ => Class::Word,
    }
}

fn words(text: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let ends_it = |&(at, _): &(usize, char)| class(rest) == Class::Sign || class(&rest[at..]) != class(rest);
        let (word, after) = rest.split_at(rest.char_indices().skip(1).find(ends_it).map_or(rest.len(), |(at, _)| at));
        words.push(word);
        rest = after;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str =
        "[\n    (name: \"a\", position: (1, 0, 0)),\n    (name: \"b\", position: (1, 0, 0)), // far\n]\n";

    #[test]
    fn changes_to_other_bytes_are_both_kept() {
        let ours = |text: &str| text.replace("\"a\", position: (1,", "\"a\", position: (0,");
        let others: [fn(&str) -> String; 6] = [
            |text| text.replace("far", "n\u{e4}her"),
            |text| text.replacen("0, 0)", "0, 1)", 1),
            |text| text.replacen("0)),", "0), scale: 2),", 1),
            |text| text.replace("[\n", "[\n    (name: \"c\", position: (1, 0, 0)),\n"),
            |text| text.replace('\n', "\r\n"),
            |text| text.replace("    ", "\t"),
        ];
        for theirs in others {
            assert_eq!(merge(BASE, &ours(BASE), &theirs(BASE)), Some(theirs(&ours(BASE))));
        }
    }

    #[test]
    fn a_line_goes_though_its_indentation_changed_but_not_if_it_was_edited() {
        let without_a = BASE.replace("    (name: \"a\", position: (1, 0, 0)),\n", "");
        assert_eq!(merge(BASE, &without_a, &BASE.replace("    ", "\t")), Some(without_a.replace("    ", "\t")));
        assert_eq!(merge(BASE, &without_a, &BASE.replacen("(1,", "(2,", 1)), None);
        assert_eq!(merge(BASE, &BASE.replacen("(1,", "(3,", 1), &BASE.replacen("(1,", "(2,", 1)), None);
    }
}
