//! Decodes text files and the numbers in them, and explains the usual mistakes in words that all parsers share.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

pub const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";
/// DOS programs end a text file with this character, Ctrl+Z.
pub(crate) const DOS_END_OF_FILE: char = '\u{1a}';

// These explain mistakes that several kinds of file can have.
pub const BACKSLASH: &str = "in a scene a backslash starts an escape, so write `/` in paths";
pub const CARRIAGE_RETURNS: &str = "the lines end in CR alone; save the file with LF or CRLF line ends";
pub const BYTE_COLOUR: &str = "colours run from 0 to 1, not to 255";
pub const DECIMAL_COMMA: &str = "numbers take a decimal point, not a decimal comma";
pub(crate) const NUL_BYTES: &str =
    "NUL bytes mean a binary file or UTF-16 without a byte order mark; save the file as UTF-8";

/// A colour up to this may be meant as a bright one. Above it, the author has probably counted to 255.
pub const BRIGHTEST_COLOUR: f32 = 16.0;

/// The most bytes of a word that a message quotes.
const MAX_QUOTED_BYTES: usize = 80;
/// The most candidates that a misspelt name is compared with, so that many wrong names in a large file stay cheap.
const MAX_NAMES_COMPARED: usize = 1000;

/// Decodes UTF-8, or what a byte order mark says. Invalid bytes become U+FFFD, which is harmless in a comment.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _encoding, _has_invalid_bytes) = encoding_rs::UTF_8.decode(bytes);
    text
}

/// Decodes a file that an exporter may have written in its system's code page. Bytes that are not valid UTF-8 are read
/// as Windows-1252, so that names which differ stay different.
pub fn decode_exported(bytes: &[u8]) -> Cow<'_, str> {
    let (text, encoding, has_invalid_bytes) = encoding_rs::UTF_8.decode(bytes);
    if !has_invalid_bytes || encoding != encoding_rs::UTF_8 {
        return text;
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.strip_prefix(UTF8_MARK).unwrap_or(bytes).utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&encoding_rs::WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    text.into()
}

/// Explains what a file really is, if it is one of the things that a download often gives in place of an asset.
pub fn impostor(bytes: &[u8]) -> Option<&'static str> {
    let head = decode(&bytes[..bytes.len().min(64)]).trim_start().to_ascii_lowercase();
    if head.starts_with("version https://git-lfs") {
        Some("this is a Git LFS pointer, not the file itself; run `git lfs pull`")
    } else if head.starts_with("<!doctype html") || head.starts_with("<html") {
        Some("this is an HTML page, not the file itself; download the raw file")
    } else {
        None
    }
}

/// Whether the lines end in CR alone. Such a file would read as one line, or as nothing if it starts with a comment.
pub fn has_only_carriage_returns(bytes: &[u8]) -> bool {
    memchr::memchr(b'\n', bytes).is_none() && memchr::memchr(b'\r', bytes.trim_ascii_end()).is_some()
}

/// Explains the first character that a word processor or a wrong encoding has left in the text, if there is one.
pub fn stray_character(text: &str) -> Option<&'static str> {
    text.chars().find_map(|character| match character {
        '\u{201c}'..='\u{201f}' | '\u{2018}'..='\u{201b}' => {
            Some("curly quotes are not quotes here; use straight ones")
        }
        '\u{2212}' | '\u{2013}' | '\u{2014}' => Some("a typographic dash is not a minus sign; use `-`"),
        '\u{a0}' => Some("a no-break space is not white space here; use an ordinary space"),
        '\u{fffd}' => Some("the text is not valid UTF-8 here; save the file as UTF-8"),
        '\0' => Some(NUL_BYTES),
        _ => None,
    })
}

pub fn has_decimal_comma(text: &str) -> bool {
    text.as_bytes().array_windows().any(|bytes| matches!(bytes, [b'0'..=b'9', b',', b'0'..=b'9']))
}

/// Whether a word is NaN or infinity as C libraries print them: `nan`, `-nan(ind)`, `inf`, or on old Windows
/// `-1.#IND00` and `1.#QNAN`.
pub fn is_non_finite(word: &str) -> bool {
    let unsigned = word.trim_start_matches(['-', '+']);
    let Some(start) = unsigned.get(..3) else { return false };
    ["nan", "inf", "1.#"].iter().any(|prefix| start.eq_ignore_ascii_case(prefix))
}

/// Parses a number that is finite as a 32-bit float, or says why the word is not one.
pub fn number(word: &str) -> Result<f64, String> {
    match word.parse::<f64>() {
        Ok(value) if (value as f32).is_finite() => Ok(value),
        Err(_) if !is_non_finite(word) => {
            Err(with_cause(format!("`{}` is not a number", shorten(word)), cause_of_bad_number(word)))
        }
        _ => Err(format!("`{}` is not a finite number", shorten(word))),
    }
}

fn cause_of_bad_number(word: &str) -> Option<&'static str> {
    if !has_decimal_comma(word) {
        stray_character(word)
    } else if word.matches(',').count() > 1 {
        Some("spaces go between numbers, not commas")
    } else {
        Some(DECIMAL_COMMA)
    }
}

/// Appends the likely cause to a message, if one is known.
pub fn with_cause(message: String, cause: Option<&str>) -> String {
    match cause {
        Some(cause) => format!("{message}: {cause}"),
        None => message,
    }
}

/// Turns a name such as `SheenColor` into `sheen-color`.
pub fn hyphenated(name: &str) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && !words.is_empty() {
            words.push('-');
        }
        words.extend(letter.to_lowercase());
    }
    words
}

/// Returns the last component of a path, or the whole of a name such as `builtin:grid/8`, for showing to the user.
pub fn file_name(path: &Path) -> String {
    if let Some(built_in) = path.to_str().filter(|name| name.starts_with(crate::mesh::shapes::PREFIX)) {
        return built_in.to_owned();
    }
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

/// Returns where `part` starts in `line`. It must be a slice of `line`, and not merely equal to one.
pub fn offset_in(line: &str, part: &str) -> usize {
    part.as_ptr() as usize - line.as_ptr() as usize
}

/// Returns the bytes that `part`, a slice of `line`, takes up in it.
pub fn range_in(line: &str, part: &str) -> Range<usize> {
    let start = offset_in(line, part);
    start..start + part.len()
}

/// Cuts a long word short, for quoting in a message.
pub fn shorten(word: &str) -> &str {
    &word[..word.floor_char_boundary(MAX_QUOTED_BYTES)]
}

/// Returns `; did you mean ...?` with the most similar candidate, or an empty string if none is similar enough.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let word = shorten(word).to_lowercase();
    let length = word.chars().count();
    let max_distance = length.div_ceil(3).max(2);
    let has_similar_length = |candidate: &&str| shorten(candidate).chars().count().abs_diff(length) <= max_distance;

    let mut similar = Vec::new();
    for candidate in candidates.into_iter().filter(has_similar_length).take(MAX_NAMES_COMPARED) {
        let distance = strsim::osa_distance(&word, &shorten(candidate).to_lowercase());
        // A candidate is no match if all of its letters would have to change.
        if distance <= max_distance && distance < candidate.len() {
            similar.push((distance, candidate));
        }
    }
    match similar.into_iter().min() {
        Some((_, candidate)) => format!("; did you mean `{candidate}`?"),
        None => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_choose_the_encoding() {
        assert_eq!(decode(b"\xef\xbb\xbfv 1"), "v 1");
        assert_eq!(decode(b"\xff\xfev\0 \0"), "v ");
        assert_eq!(decode(b"\xfe\xff\0v\0 "), "v ");
    }

    #[test]
    fn exported_names_keep_both_utf8_and_code_page_letters() {
        assert_eq!(decode_exported(b"Gr\xfcn Gr\xc3\xbcn \x80"), "Gr\u{fc}n Gr\u{fc}n \u{20ac}");
        assert_ne!(decode_exported(b"\xc4\xf3\xe1"), decode_exported(b"\xcb\xe0\xea"));
    }

    #[test]
    fn bad_numbers_name_their_cause() {
        assert!(number("0,5").unwrap_err().contains("decimal comma"));
        assert!(number("\u{2212}1").unwrap_err().contains("minus"));
        assert!(number("nan").unwrap_err().contains("finite"));
        assert!(number("-1.#IND00").unwrap_err().contains("finite"));
        assert!(number("1e39").unwrap_err().contains("finite"));
        assert_eq!(number("-.5e1"), Ok(-5.0));
    }

    #[test]
    fn only_near_names_are_suggested() {
        assert_eq!(suggestion("postion", ["scale", "position"]), "; did you mean `position`?");
        assert_eq!(suggestion("banana", ["scale", "position"]), "");
    }
}
