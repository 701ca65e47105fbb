//! Takes GLB files apart, and puts them together.
//!
//! A GLB has a header of three little-endian words: its signature, version and length. A chunk of JSON follows, and
//! then usually a binary one. Each chunk starts with two words: its length and its type.

pub const CUT_SHORT: &str = "the file is cut short";

const SIGNATURE: [u8; 4] = *b"glTF";
const VERSION: u32 = 2;
const JSON_CHUNK: [u8; 4] = *b"JSON";
const BINARY_CHUNK: [u8; 4] = *b"BIN\0";
const WORD_BYTES: usize = 4;
const HEADER_BYTES: usize = 3 * WORD_BYTES;
const CHUNK_HEADER_BYTES: usize = 2 * WORD_BYTES;
pub const BYTES_BEFORE_JSON: usize = HEADER_BYTES + CHUNK_HEADER_BYTES;

pub struct Chunks<'a> {
    pub json: &'a [u8],
    pub binary: Option<&'a [u8]>,
}

pub fn is_glb(bytes: &[u8]) -> bool {
    bytes.starts_with(&SIGNATURE)
}

/// Returns the length of the JSON, from the start of a GLB.
pub fn json_length(start: &[u8; BYTES_BEFORE_JSON]) -> u32 {
    word_at(start, HEADER_BYTES).expect("the start includes the JSON chunk's header")
}

fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

/// Returns the content of the chunk whose header is at `offset`.
fn chunk_at(bytes: &[u8], offset: usize) -> Option<&[u8]> {
    bytes.get(offset + CHUNK_HEADER_BYTES..)?.get(..word_at(bytes, offset)? as usize)
}

pub fn split_glb(bytes: &[u8]) -> Result<Chunks<'_>, String> {
    let version = word_at(bytes, WORD_BYTES).ok_or(CUT_SHORT)?;
    let length = word_at(bytes, 2 * WORD_BYTES).ok_or(CUT_SHORT)?;
    if version != VERSION {
        return Err(format!("this is GLB version {version}; only version {VERSION} is supported"));
    }
    if bytes.len() < length as usize {
        return Err(format!("{CUT_SHORT}: it has {} of {length} bytes", bytes.len()));
    }
    let json = chunk_at(bytes, HEADER_BYTES).ok_or(CUT_SHORT)?;
    let next_chunk = BYTES_BEFORE_JSON + json.len();
    let has_binary = word_at(bytes, next_chunk + WORD_BYTES) == Some(u32::from_le_bytes(BINARY_CHUNK));
    let binary = if has_binary { Some(chunk_at(bytes, next_chunk).ok_or(CUT_SHORT)?) } else { None };
    Ok(Chunks { json, binary })
}

/// Returns a GLB's header and JSON chunk, for a file in which `later_bytes` of further chunks follow.
fn start_of_glb(json: &str, later_bytes: usize) -> Vec<u8> {
    let json = json.trim_end_matches(['\0', ' ']);
    let json_length = json.len().next_multiple_of(WORD_BYTES);
    let length = BYTES_BEFORE_JSON + json_length + later_bytes;
    let word = |number: usize| (number as u32).to_le_bytes();
    let mut bytes = [SIGNATURE, VERSION.to_le_bytes(), word(length), word(json_length), JSON_CHUNK].concat();
    bytes.extend_from_slice(json.as_bytes());
    bytes.resize(BYTES_BEFORE_JSON + json_length, b' ');
    bytes
}

/// Returns a GLB file of this JSON and the chunks that follow it.
pub fn join_glb(json: &str, later_chunks: &[u8]) -> Vec<u8> {
    let mut bytes = start_of_glb(json, later_chunks.len());
    bytes.extend_from_slice(later_chunks);
    bytes
}

/// Returns a GLB file in pieces, which spares a copy of the buffer. Returns `None` past the 4 GiB that a GLB can hold.
pub fn glb_pieces(json: &str, mut buffer: Vec<u8>) -> Option<Vec<Vec<u8>>> {
    buffer.resize(buffer.len().next_multiple_of(WORD_BYTES), 0);
    let pieces = if buffer.is_empty() {
        vec![start_of_glb(json, 0)]
    } else {
        let chunk_header = [(buffer.len() as u32).to_le_bytes(), BINARY_CHUNK].concat();
        vec![start_of_glb(json, CHUNK_HEADER_BYTES + buffer.len()), chunk_header, buffer]
    };
    let length: usize = pieces.iter().map(Vec::len).sum();
    u32::try_from(length).is_ok().then_some(pieces)
}
