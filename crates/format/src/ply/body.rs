//! Reads the records that follow a PLY header, as text or binary.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;

use super::header::{Element, Header, NumberType, Storage};
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::text;

/// The values of one vertex, face or other element. Both fields are indexed by property.
pub struct Record {
    /// The value of each scalar property. For a list property, this is the list's length.
    pub numbers: Vec<f64>,
    /// The items of each list property. For a scalar property, this is empty.
    pub lists: Vec<Vec<f64>>,
}

impl Record {
    pub fn float(&self, property: usize) -> f32 {
        self.numbers[property] as f32
    }

    pub fn vector(&self, [x, y, z]: [usize; 3]) -> Vec3 {
        Vec3::new(self.float(x), self.float(y), self.float(z))
    }
}

pub struct Body<'a> {
    file: Arc<Path>,
    /// Everything after the header.
    bytes: &'a [u8],
    /// The end of `bytes` that has not been read yet.
    rest: &'a [u8],
    storage: Storage,
    header_lines: usize,
    /// The offset at which a line of text first had more numbers than its element has properties.
    first_surplus: Option<usize>,
}

impl<'a> Body<'a> {
    pub fn new(file_bytes: &'a [u8], header: &Header, report: &Report) -> Self {
        let bytes = &file_bytes[header.byte_count..];
        Self {
            file: report.file.clone(),
            bytes,
            rest: bytes,
            storage: header.storage,
            header_lines: header.line_count,
            first_surplus: None,
        }
    }

    /// Refuses a count that the remaining bytes cannot hold, before memory is allocated for it.
    pub fn check_count(&self, element: &Element) -> Result<(), Diagnostic> {
        if element.count.saturating_mul(element.properties.len()) > self.rest.len() {
            return Err(cut_short(element));
        }
        Ok(())
    }

    /// Reads all records of an element, and hands each to `visit`.
    pub fn read(&mut self, element: &Element, mut visit: impl FnMut(&Record)) -> Result<(), Diagnostic> {
        let property_count = element.properties.len();
        if property_count == 0 {
            return Ok(());
        }
        let mut record = Record { numbers: vec![0.0; property_count], lists: vec![Vec::new(); property_count] };
        for _ in 0..element.count {
            self.read_record(element, &mut record).ok_or_else(|| self.explain_missing_number(element))?;
            visit(&record);
        }
        Ok(())
    }

    /// Reads past all records of an element.
    pub fn skip(&mut self, element: &Element) -> Result<(), Diagnostic> {
        self.read(element, |_| {})
    }

    /// Warns about data that the header did not account for.
    pub fn finish(self, report: &mut Report) {
        if let Some(offset) = self.first_surplus {
            let message = "the header lists no property for this value, so it is ignored";
            report.push(self.word_span(offset).warning(message));
        }
        let is_padding = |&byte: &u8| byte.is_ascii_whitespace() || byte == 0 || byte == text::DOS_END_OF_FILE as u8;
        if !self.rest.iter().all(is_padding) {
            let length = self.rest.trim_ascii().len();
            report.warn(format!(
                "{length} bytes follow the last element, and are ignored; is a count in the header too low?"
            ));
        }
    }

    /// Returns `None`, with `rest` at the fault, if a number is missing or wrong.
    #[inline]
    fn read_record(&mut self, element: &Element, record: &mut Record) -> Option<()> {
        self.skip_empty_lines();
        for (index, property) in element.properties.iter().enumerate() {
            let Some(length_type) = property.length_type else {
                record.numbers[index] = self.number(property.number_type)?;
                continue;
            };
            let length = self.number(length_type)?;
            record.numbers[index] = length;
            record.lists[index].clear();
            for _ in 0..length as usize {
                // A long strip may run over many lines.
                self.skip_empty_lines();
                record.lists[index].push(self.number(property.number_type)?);
            }
        }
        self.skip_to_line_end();
        Some(())
    }

    fn skip_empty_lines(&mut self) {
        if self.storage == Storage::Text {
            self.rest = self.rest.trim_ascii_start();
        }
    }

    fn skip_blanks(&mut self) {
        while let [b' ' | b'\t', rest @ ..] = self.rest {
            self.rest = rest;
        }
    }

    fn skip_to_line_end(&mut self) {
        if self.storage == Storage::Text {
            self.skip_blanks();
            let length = self.rest.iter().position(|byte| matches!(byte, b'\n' | b'\r' | 0)).unwrap_or(self.rest.len());
            if length > 0 && self.first_surplus.is_none() {
                self.first_surplus = Some(self.offset());
            }
            self.rest = &self.rest[length..];
        }
    }

    fn offset(&self) -> usize {
        self.bytes.len() - self.rest.len()
    }

    fn number(&mut self, number_type: NumberType) -> Option<f64> {
        if self.storage == Storage::Text {
            return self.text_number();
        }
        Some(match number_type {
            NumberType::I8 => i8::from_le_bytes(self.little_endian_bytes()?).into(),
            NumberType::U8 => u8::from_le_bytes(self.little_endian_bytes()?).into(),
            NumberType::I16 => i16::from_le_bytes(self.little_endian_bytes()?).into(),
            NumberType::U16 => u16::from_le_bytes(self.little_endian_bytes()?).into(),
            NumberType::I32 => i32::from_le_bytes(self.little_endian_bytes()?).into(),
            NumberType::U32 => u32::from_le_bytes(self.little_endian_bytes()?).into(),
            NumberType::I64 => i64::from_le_bytes(self.little_endian_bytes()?) as f64,
            NumberType::U64 => u64::from_le_bytes(self.little_endian_bytes()?) as f64,
            NumberType::F32 => f32::from_le_bytes(self.little_endian_bytes()?).into(),
            NumberType::F64 => f64::from_le_bytes(self.little_endian_bytes()?),
        })
    }

    /// Takes the bytes of one binary number, and reverses them if the file is big-endian.
    fn little_endian_bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        let mut bytes = *bytes;
        if self.storage == Storage::BigEndian {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn text_number(&mut self) -> Option<f64> {
        let is_separator = |byte: &u8| *byte <= b' ';
        self.skip_blanks();
        if let Ok((number, length)) = fast_float2::parse_partial(self.rest)
            && self.rest.get(length).is_none_or(is_separator)
        {
            self.rest = &self.rest[length..];
            return Some(number);
        }
        let length = self.rest.iter().position(is_separator).unwrap_or(self.rest.len());
        if !text::is_non_finite(&text::decode(&self.rest[..length])) {
            return None;
        }
        self.rest = &self.rest[length..];
        Some(f64::NAN)
    }

    /// Says why no number can be read at the start of `rest`.
    fn explain_missing_number(&self, element: &Element) -> Diagnostic {
        if self.storage != Storage::Text || self.rest.trim_ascii().is_empty() {
            return cut_short(element);
        }
        let span = self.word_span(self.offset());
        let rest_of_line = self.rest_of_line(self.offset());
        let word = first_word(&rest_of_line);
        match text::number(word) {
            Err(message) if !word.is_empty() => span.error(message),
            _ => span.error(format!(
                "this line has too few numbers for a `{}`; is a count in the header wrong?",
                element.name
            )),
        }
    }

    /// Returns the byte that ends the lines of a text body.
    fn line_end(&self) -> u8 {
        if self.bytes.contains(&b'\n') { b'\n' } else { b'\r' }
    }

    fn rest_of_line(&self, offset: usize) -> String {
        let rest = &self.bytes[offset..];
        let length = memchr::memchr(self.line_end(), rest).unwrap_or(rest.len());
        text::decode(&rest[..length]).into_owned()
    }

    /// Returns the span of the word at an offset into a text body.
    fn word_span(&self, offset: usize) -> Span {
        let line_end = self.line_end();
        let line_start = memchr::memrchr(line_end, &self.bytes[..offset]).map_or(0, |previous_end| previous_end + 1);
        let line_number = self.header_lines + memchr::memchr_iter(line_end, &self.bytes[..line_start]).count() + 1;
        let before = text::decode(&self.bytes[line_start..offset]);
        let after = self.rest_of_line(offset);
        let word = before.len()..before.len() + first_word(&after).len();
        Span::in_line(&self.file, line_number, &format!("{before}{after}"), word)
    }
}

/// The word is empty if the text starts with a blank.
fn first_word(text: &str) -> &str {
    text.split([' ', '\t', '\r']).next().unwrap_or("")
}

fn cut_short(element: &Element) -> Diagnostic {
    let Element { count, name, span, .. } = element;
    span.error(format!("the header claims {count} of `{name}`, but the file is cut short"))
}
