//! Text as people save it, and the words for what is wrong with it.

use std::borrow::Cow;

/// So that many wrong names among many right ones do not cost their product.
const MOST_NAMES_COMPARED: usize = 1000;

pub const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// UTF-8, or what a byte order mark says. Stray bytes become U+FFFD, which is harmless in a comment.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// For files that exporters write in their system's code page. Each stray byte is read as in Windows-1252, so that
/// names which differ stay different.
pub fn decode_exported(bytes: &[u8]) -> Cow<'_, str> {
    let (text, encoding, has_strays) = encoding_rs::UTF_8.decode(bytes);
    if !has_strays || encoding != encoding_rs::UTF_8 {
        return text;
    }
    let chunks = bytes.strip_prefix(UTF8_MARK).unwrap_or(bytes).utf8_chunks();
    let stray = |bytes| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0;
    chunks.flat_map(|chunk| [chunk.valid().into(), stray(chunk.invalid())]).collect::<String>().into()
}

/// Names what a file really holds, if it is one of the things that often arrive in place of an asset.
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

/// Such a file would read as one line, and as nothing at all if that starts with a comment.
pub fn has_only_carriage_returns(bytes: &[u8]) -> bool {
    memchr::memchr(b'\n', bytes).is_none() && memchr::memchr(b'\r', bytes.trim_ascii_end()).is_some()
}

/// Names a character that a word processor or a wrong encoding leaves behind.
pub fn stray_character(text: &str) -> Option<&'static str> {
    text.chars().find_map(|character| match character {
        '\u{201c}'..='\u{201f}' | '\u{2018}'..='\u{201b}' => {
            Some("curly quotes are not quotes here; use straight ones")
        }
        '\u{2212}' | '\u{2013}' | '\u{2014}' => Some("a typographic dash is not a minus sign; use `-`"),
        '\u{a0}' => Some("a no-break space is not white space here; use an ordinary space"),
        '\u{fffd}' => Some("the text is not valid UTF-8 here; save the file as UTF-8"),
        '\0' => Some("NUL bytes mean a binary file or UTF-16 without a byte order mark; save the file as UTF-8"),
        _ => None,
    })
}

pub const BACKSLASH: &str = "in a scene a backslash starts an escape, so write `/` in paths";
pub const CARRIAGE_RETURNS: &str = "the lines end in CR alone; save the file with LF or CRLF line ends";
pub const BYTE_COLOUR: &str = "colours run from 0 to 1, not to 255";
/// A colour a little past 1 may be meant as a bright one.
pub const BRIGHTEST_COLOUR: f32 = 16.0;
pub const DECIMAL_COMMA: &str = "numbers take a decimal point, not a decimal comma";

pub fn has_decimal_comma(text: &str) -> bool {
    text.as_bytes().windows(3).any(|three| three[0].is_ascii_digit() && three[1] == b',' && three[2].is_ascii_digit())
}

/// NaN or infinity as C libraries print them: `nan`, `-nan(ind)`, `inf`, and on old Windows `-1.#IND00` or `1.#QNAN`.
pub fn is_non_finite(word: &str) -> bool {
    let unsigned = word.trim_start_matches(['-', '+']).as_bytes();
    unsigned.get(..3).is_some_and(|start| [b"nan", b"inf", b"1.#"].iter().any(|mark| start.eq_ignore_ascii_case(*mark)))
}

/// A finite number, or why the word is not one.
pub fn number(word: &str) -> Result<f64, String> {
    match word.parse::<f64>() {
        Ok(value) if (value as f32).is_finite() => Ok(value),
        Err(_) if !is_non_finite(word) => {
            let commas =
                if word.matches(',').count() > 1 { "spaces go between numbers, not commas" } else { DECIMAL_COMMA };
            let cause = has_decimal_comma(word).then_some(commas).or_else(|| stray_character(word));
            Err(with_cause(format!("`{}` is not a number", shorten(word)), cause))
        }
        _ => Err(format!("`{}` is not a finite number", shorten(word))),
    }
}

pub fn with_cause(message: String, cause: Option<&str>) -> String {
    match cause {
        Some(cause) => format!("{message}: {cause}"),
        None => message,
    }
}

/// `SheenColor` as `sheen-color`.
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

pub fn file_name(path: &std::path::Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

/// Where a slice of `line` starts in it.
pub fn offset_in(line: &str, part: &str) -> usize {
    part.as_ptr() as usize - line.as_ptr() as usize
}

pub fn range_in(line: &str, part: &str) -> std::ops::Range<usize> {
    offset_in(line, part)..offset_in(line, part) + part.len()
}

/// The start of a word, for quoting in a message.
pub fn shorten(word: &str) -> &str {
    &word[..word.floor_char_boundary(80)]
}

/// `; did you mean ...?` with the nearest candidate, or nothing if none is near.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let word = shorten(word).to_lowercase();
    let length = word.chars().count();
    let near = length.div_ceil(3).max(2);
    candidates
        .into_iter()
        .filter(|candidate| shorten(candidate).chars().count().abs_diff(length) <= near)
        .take(MOST_NAMES_COMPARED)
        .map(|candidate| (strsim::osa_distance(&word, &shorten(candidate).to_lowercase()), candidate))
        .filter(|&(distance, candidate)| distance <= near && distance < candidate.len())
        .min()
        .map_or_else(String::new, |(_, candidate)| format!("; did you mean `{candidate}`?"))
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
