//! The records after a PLY header, as text or binary.

use std::path::Path;
use std::sync::Arc;

use super::header::{Element, Header, NumberType, Storage};
use crate::diagnostic::{Diagnostic, Report, Span};
use crate::text;

/// One of an element, by property. A number's list is empty, and a list's number is its length.
pub struct Record {
    pub numbers: Vec<f64>,
    pub lists: Vec<Vec<f64>>,
}

pub struct Body<'a> {
    file: Arc<Path>,
    all: &'a [u8],
    rest: &'a [u8],
    storage: Storage,
    header_lines: usize,
    /// Where a line of text first had more numbers than its element has properties.
    surplus: Option<usize>,
}

impl<'a> Body<'a> {
    pub fn new(bytes: &'a [u8], header: &Header, report: &Report) -> Self {
        let all = &bytes[header.bytes..];
        let (storage, header_lines) = (header.storage, header.lines);
        Self { file: report.file.clone(), all, rest: all, storage, header_lines, surplus: None }
    }

    /// Refuses a count that the bytes cannot hold, before room is made for it.
    pub fn check_count(&self, element: &Element) -> Result<(), Diagnostic> {
        if element.count.saturating_mul(element.properties.len()) > self.rest.len() {
            return Err(cut_short(element));
        }
        Ok(())
    }

    pub fn read(&mut self, element: &Element, mut take: impl FnMut(&Record)) -> Result<(), Diagnostic> {
        let size = element.properties.len();
        let mut record = Record { numbers: vec![0.0; size], lists: vec![Vec::new(); size] };
        for _ in 0..if size == 0 { 0 } else { element.count } {
            self.skip_empty_lines();
            for (index, property) in element.properties.iter().enumerate() {
                let first_type = property.length_type.unwrap_or(property.number_type);
                record.numbers[index] = self.number(first_type).ok_or_else(|| self.fault(element))?;
                if property.length_type.is_some() {
                    record.lists[index].clear();
                    for _ in 0..record.numbers[index] as usize {
                        // Long strips run over many lines.
                        self.skip_empty_lines();
                        record.lists[index].push(self.number(property.number_type).ok_or_else(|| self.fault(element))?);
                    }
                }
            }
            self.end_line();
            take(&record);
        }
        Ok(())
    }

    /// Says what the header did not account for.
    pub fn finish(self, report: &mut Report) {
        if let Some(offset) = self.surplus {
            report.push(self.span(offset).0.warning("the header has no property for this, so it is ignored"));
        }
        if self.rest.iter().any(|byte| !byte.is_ascii_whitespace() && !matches!(byte, 0 | 0x1a)) {
            let left = self.rest.trim_ascii().len();
            report.warn(format!(
                "{left} bytes follow the last element, and are ignored; is a count in the header too low?"
            ));
        }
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

    fn end_line(&mut self) {
        if self.storage == Storage::Text {
            self.skip_blanks();
            let length = self.rest.iter().position(|byte| matches!(byte, b'\n' | b'\r' | 0)).unwrap_or(self.rest.len());
            if length > 0 {
                self.surplus.get_or_insert(self.offset());
            }
            self.rest = &self.rest[length..];
        }
    }

    fn offset(&self) -> usize {
        self.all.len() - self.rest.len()
    }

    fn number(&mut self, number_type: NumberType) -> Option<f64> {
        if self.storage == Storage::Text {
            return self.written_number();
        }
        Some(match number_type {
            NumberType::I8 => i8::from_le_bytes(self.bytes()?).into(),
            NumberType::U8 => u8::from_le_bytes(self.bytes()?).into(),
            NumberType::I16 => i16::from_le_bytes(self.bytes()?).into(),
            NumberType::U16 => u16::from_le_bytes(self.bytes()?).into(),
            NumberType::I32 => i32::from_le_bytes(self.bytes()?).into(),
            NumberType::U32 => u32::from_le_bytes(self.bytes()?).into(),
            NumberType::I64 => i64::from_le_bytes(self.bytes()?) as f64,
            NumberType::U64 => u64::from_le_bytes(self.bytes()?) as f64,
            NumberType::F32 => f32::from_le_bytes(self.bytes()?).into(),
            NumberType::F64 => f64::from_le_bytes(self.bytes()?),
        })
    }

    /// The least significant first.
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        if self.storage == Storage::BigEndian {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn written_number(&mut self) -> Option<f64> {
        self.skip_blanks();
        if let Ok((number, length)) = fast_float2::parse_partial(self.rest)
            && self.rest.get(length).is_none_or(|byte| *byte <= b' ')
        {
            self.rest = &self.rest[length..];
            return Some(number);
        }
        let length = self.rest.iter().position(|byte| *byte <= b' ').unwrap_or(self.rest.len());
        text::is_non_finite(&text::decode(&self.rest[..length])).then(|| {
            self.rest = &self.rest[length..];
            f64::NAN
        })
    }

    /// Why there is no number here.
    fn fault(&self, element: &Element) -> Diagnostic {
        if self.storage != Storage::Text || self.rest.trim_ascii().is_empty() {
            return cut_short(element);
        }
        let (span, word) = self.span(self.offset());
        match text::number(&word) {
            Err(cause) if !word.is_empty() => span.error(cause),
            _ => span.error(format!(
                "this line has too few numbers for a `{}`; is a count in the header wrong?",
                element.name
            )),
        }
    }

    /// Of the word at an offset into the text.
    fn span(&self, offset: usize) -> (Span, String) {
        let line_end = if self.all.contains(&b'\n') { b'\n' } else { b'\r' };
        let start = memchr::memrchr(line_end, &self.all[..offset]).map_or(0, |at| at + 1);
        let end = memchr::memchr(line_end, &self.all[offset..]).map_or(self.all.len(), |at| offset + at);
        let number = self.header_lines + memchr::memchr_iter(line_end, &self.all[..start]).count() + 1;
        let (before, after) = (text::decode(&self.all[start..offset]), text::decode(&self.all[offset..end]));
        let word = after.split([' ', '\t', '\r']).next().unwrap_or("");
        let marked = before.len()..before.len() + word.len();
        (Span::in_line(&self.file, number, &format!("{before}{after}"), marked), word.to_owned())
    }
}

fn cut_short(element: &Element) -> Diagnostic {
    let Element { count, name, span, .. } = element;
    span.error(format!("the header claims {count} of `{name}`, but the file is cut short"))
}
