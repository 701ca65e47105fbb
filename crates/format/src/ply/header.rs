//! A PLY header: which elements follow, and which properties each has.

use crate::diagnostic::{Diagnostic, Reference, Report, Span};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NumberType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl NumberType {
    fn named(name: &str) -> Option<Self> {
        Some(match &name.to_ascii_lowercase()[..] {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "int64" => Self::I64,
            "uint64" => Self::U64,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return None,
        })
    }
}

pub struct Property {
    pub name: String,
    pub number_type: NumberType,
    /// That of its length, if it is a list.
    pub length_type: Option<NumberType>,
    pub span: Span,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
    pub span: Span,
}

pub struct Header {
    pub storage: Storage,
    pub elements: Vec<Element>,
    /// From `comment TextureFile`, in the order that `texnumber` counts them.
    pub textures: Vec<Reference>,
    /// Its length in bytes, and in lines.
    pub bytes: usize,
    pub lines: usize,
}

/// Exporters have some tens.
const MOST_LINES: usize = 100_000;

pub fn read(bytes: &[u8], report: &mut Report) -> Result<Header, Diagnostic> {
    let start = bytes.len() - bytes.trim_ascii_start().len();
    if !bytes[start..].get(..3).is_some_and(|magic| magic.eq_ignore_ascii_case(b"ply")) {
        return Err(report.failure("not a PLY file: it does not start with `ply`"));
    }
    // Binary data may start with the byte of a line feed, so one counts only where the first line has it too.
    let ends_in_return = matches!(bytes[start + 3..], [b'\r', next, ..] if next != b'\n' && next != b'\r');
    let lines = bytes.split_inclusive(|&byte| byte == if ends_in_return { b'\r' } else { b'\n' });
    let mut header = Header { storage: Storage::Text, elements: Vec::new(), textures: Vec::new(), bytes: 0, lines: 0 };
    let file = report.file.clone();
    for raw in lines.take(MOST_LINES) {
        (header.bytes, header.lines) = (header.bytes + raw.len(), header.lines + 1);
        let (line, number) = (text::decode_exported(raw), header.lines);
        let span = |word: &str| Span::in_line(&file, number, &line, text::range_in(&line, word));
        let words: Vec<&str> = line.split_whitespace().take(6).collect();
        let Some(&keyword) = words.first() else { continue };
        match &keyword.to_ascii_lowercase()[..] {
            "end_header" => return Ok(header),
            "format" => header.storage = storage(&words).map_err(|message| span(line.trim()).error(message))?,
            "element" => header.elements.push(element(&words, span)?),
            "property" => match header.elements.last_mut() {
                Some(element) => element.properties.push(property(&words, span)?),
                None => return Err(span(keyword).error("a property comes before any element")),
            },
            "comment" | "obj_info" => {
                if let Some(written) = texture_in(&line) {
                    // MeshLab's way to name a texture after the mesh.
                    let own_name = file.file_stem().unwrap_or_default().to_string_lossy();
                    let name = written.trim_matches('"').replace("<this>", &own_name);
                    header.textures.push(Reference { name, span: span(written) });
                }
            }
            "ply" => {}
            _ if line.contains('\0') || keyword.parse::<f64>().is_ok() => break,
            _ => report.push(span(line.trim()).warning("this line of the header is not PLY, and is ignored")),
        }
    }
    Err(report.failure("the header has no `end_header`; the file may be cut short"))
}

/// Returns the name in a line such as `comment TextureFile wood.png`, with its quotes if it has any.
pub fn texture_in(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    let keyword = words.next()?.to_ascii_lowercase();
    if !matches!(&keyword[..], "comment" | "obj_info") || !words.next()?.eq_ignore_ascii_case("TextureFile") {
        return None;
    }
    Some(line[text::offset_in(line, words.next()?)..].trim_end())
}

fn storage(words: &[&str]) -> Result<Storage, &'static str> {
    match &words.get(1).unwrap_or(&"").to_ascii_lowercase()[..] {
        "ascii" => Ok(Storage::Text),
        "binary_little_endian" => Ok(Storage::LittleEndian),
        "binary_big_endian" => Ok(Storage::BigEndian),
        _ => Err("the format must be ascii, binary_little_endian or binary_big_endian"),
    }
}

fn element(words: &[&str], span: impl Fn(&str) -> Span) -> Result<Element, Diagnostic> {
    let [_, name, count, ..] = *words else { return Err(span(words[0]).error("expected `element NAME COUNT`")) };
    let count = count.parse().map_err(|_| span(count).error(format!("`{}` is not a count", text::shorten(count))))?;
    Ok(Element { name: name.to_ascii_lowercase(), count, properties: Vec::new(), span: span(name) })
}

fn property(words: &[&str], span: impl Fn(&str) -> Span) -> Result<Property, Diagnostic> {
    let number_type = |word: &str| {
        NumberType::named(word).ok_or_else(|| span(word).error(format!("`{}` is not a type", text::shorten(word))))
    };
    let (length_type, written_type, name) = match *words {
        [_, "list", length, item, name, ..] => (Some(number_type(length)?), item, name),
        [_, number, name, ..] if number != "list" => (None, number, name),
        _ => return Err(span(words[0]).error("expected `property TYPE NAME` or `property list TYPE TYPE NAME`")),
    };
    Ok(Property { name: name.to_owned(), number_type: number_type(written_type)?, length_type, span: span(name) })
}
