//! Geometry and images on the GPU. Large ones get there a piece at a time, so that frames keep coming.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use bytemuck::cast_slice;
use glam::{Vec3, Vec4};
use hotset_format::image::blocks::Blocks;
use hotset_format::image::{Image, Texels};
use hotset_format::mesh::Geometry;
use hotset_gpu::{Attribute, Buffer, Compression, Format, Gpu, Texture, TextureDesc, TextureKind};
use hotset_scene::animation::Deformed;
use hotset_scene::inputs::Input;

use crate::resources::meshlets::LazyCullingData;
use crate::resources::splat_sorting::SplatOrders;

pub const PIECE_BYTES: usize = 1 << 20;
/// A compressed image is sent in whole blocks, which have this many rows.
const BLOCK_ROWS: usize = 4;

/// When to stop uploading for this frame. `None` stands for never.
pub type Deadline = Option<Instant>;

/// Sends pieces until the deadline, and returns whether all have been sent. Up to a piece's worth of bytes always goes,
/// so a small edit never waits.
///
/// `pieces_sent` is the number of pieces that earlier calls sent, or `None` once they have sent all. `send` returns the
/// bytes of its piece.
pub fn send_pieces<T>(
    pieces_sent: &Cell<Option<usize>>,
    deadline: Deadline,
    pieces: impl Iterator<Item = T>,
    send: impl Fn(T) -> usize,
) -> bool {
    let Some(first) = pieces_sent.get() else { return true };
    let mut bytes = 0;
    for (index, piece) in pieces.enumerate().skip(first) {
        if bytes >= PIECE_BYTES && deadline.is_some_and(|deadline| Instant::now() > deadline) {
            pieces_sent.set(Some(index));
            return false;
        }
        bytes += send(piece);
    }
    pieces_sent.set(None);
    true
}

/// The values of one vertex input, which lie together in the vertex buffer.
struct Section<'a> {
    input: Input,
    /// How many numbers of four bytes each vertex has.
    numbers_per_vertex: usize,
    /// Where it starts in the buffer.
    offset: usize,
    bytes: &'a [u8],
}

impl Section<'_> {
    fn stride(&self) -> usize {
        self.numbers_per_vertex * size_of::<f32>()
    }
}

/// Returns the sections of a geometry's vertex buffer in order. One that the geometry lacks is empty.
fn sections<'a>(geometry: &'a Geometry) -> [Section<'a>; 8] {
    let mut end = 0;
    let mut section = |input, numbers_per_vertex, bytes: &'a [u8]| {
        let offset = end;
        end += bytes.len();
        Section { input, numbers_per_vertex, offset, bytes }
    };
    [
        section(Input::Position, 3, cast_slice(&geometry.positions)),
        section(Input::Normal, 3, cast_slice(&geometry.normals)),
        section(Input::Tangent, 4, cast_slice(&geometry.tangents)),
        section(Input::Uv, 2, cast_slice(&geometry.uvs[0])),
        section(Input::SecondUv, 2, cast_slice(&geometry.uvs[1])),
        section(Input::Colour, 4, cast_slice(&geometry.colours)),
        section(Input::Covariance(0), 6, cast_slice(&geometry.covariances)),
        section(Input::Harmonics(0), 12, cast_slice(&geometry.harmonics)),
    ]
}

fn bitangents(normals: &[Vec3], tangents: &[Vec4]) -> Vec<Vec3> {
    normals.iter().zip(tangents).map(|(normal, tangent)| normal.cross(tangent.truncate()) * tangent.w).collect()
}

/// Fills a buffer with the vertices of a part after its morphs and its skin. They are laid out like the start of the
/// vertex buffer, with the bitangents in the place of the UVs.
pub fn write_deformed(buffer: &Buffer, deformed: &Deformed) {
    let bitangents = bitangents(&deformed.normals, &deformed.tangents);
    let sections: [&[u8]; 4] = [
        cast_slice(&deformed.positions),
        cast_slice(&deformed.normals),
        cast_slice(&deformed.tangents),
        cast_slice(&bitangents),
    ];
    buffer.replace(&sections.concat());
}

/// Some bytes, and where they go.
struct BufferPiece<'a> {
    buffer: &'a Buffer,
    offset: usize,
    bytes: &'a [u8],
}

impl<'a> BufferPiece<'a> {
    fn split(self) -> impl Iterator<Item = BufferPiece<'a>> {
        let offsets = (self.offset..).step_by(PIECE_BYTES);
        self.bytes.chunks(PIECE_BYTES).zip(offsets).map(move |(bytes, offset)| Self {
            buffer: self.buffer,
            offset,
            bytes,
        })
    }
}

pub struct GpuGeometry {
    pub source: Arc<Geometry>,
    vertices: Buffer,
    pub indices: Buffer,
    /// Each of these four is made when a shader first asks for it.
    bitangents: OnceCell<Buffer>,
    joints: OnceCell<Buffer>,
    weights: OnceCell<Buffer>,
    quads: OnceCell<(Buffer, usize)>,
    pub splat_orders: SplatOrders,
    pub culling_data: LazyCullingData,
    pieces_sent: Cell<Option<usize>>,
}

impl GpuGeometry {
    pub fn new(gpu: &Gpu, source: Arc<Geometry>) -> Self {
        let vertex_bytes = sections(&source).iter().map(|section| section.bytes.len()).sum();
        Self {
            vertices: Buffer::new(gpu, vertex_bytes),
            indices: Buffer::new(gpu, size_of_val(&source.indices[..])),
            bitangents: OnceCell::new(),
            joints: OnceCell::new(),
            weights: OnceCell::new(),
            quads: OnceCell::new(),
            splat_orders: SplatOrders::default(),
            culling_data: LazyCullingData::default(),
            pieces_sent: Cell::new(Some(0)),
            source,
        }
    }

    /// Carries the upload on, and returns whether there is nothing left to do. The geometry may then have been refused.
    pub fn upload(&self, deadline: Deadline) -> bool {
        if deadline.is_some() && !(self.vertices.has_memory() && self.indices.has_memory()) {
            return false;
        }
        if self.is_refused() {
            return true;
        }
        let vertices = sections(&self.source).map(|section| BufferPiece {
            buffer: &self.vertices,
            offset: section.offset,
            bytes: section.bytes,
        });
        let indices = BufferPiece { buffer: &self.indices, offset: 0, bytes: cast_slice(&self.source.indices) };
        let pieces = vertices.into_iter().chain([indices]).flat_map(BufferPiece::split);
        send_pieces(&self.pieces_sent, deadline, pieces, |piece| {
            piece.buffer.write(piece.offset, piece.bytes);
            piece.bytes.len()
        })
    }

    /// Returns whether the driver would not give it its memory, in which case it must not be drawn.
    pub fn is_refused(&self) -> bool {
        self.vertices.is_refused() || self.indices.is_refused()
    }

    /// Returns the indices of its faces as quads, for tessellation, and the number of those indices.
    pub fn quads(&self, gpu: &Gpu) -> (&Buffer, usize) {
        let (buffer, count) = self.quads.get_or_init(|| {
            let quads = self.source.quads();
            (Buffer::filled(gpu, &quads), 4 * quads.len())
        });
        (buffer, *count)
    }

    /// Returns where a vertex input comes from. `deformed` was filled by `write_deformed`, and `are_integers` says how
    /// the shader takes joints.
    pub fn attribute<'a>(
        &'a self,
        gpu: &Gpu,
        input: Input,
        deformed: Option<&'a Buffer>,
        are_integers: bool,
    ) -> Attribute<'a> {
        let source = &self.source;
        if !input.is_in(source) {
            return Attribute::Constant(input.fallback());
        }
        match (input, deformed) {
            (Input::Bitangent, Some(deformed)) => Attribute::by_vertex(deformed, self.section(Input::Uv).offset, 3),
            (Input::Bitangent, None) => {
                let make = || Buffer::filled(gpu, &bitangents(&source.normals, &source.tangents));
                Attribute::by_vertex(self.bitangents.get_or_init(make), 0, 3)
            }
            (Input::Joints, _) => {
                let joints = || source.influences[0].iter().map(|(joints, _)| *joints).collect::<Vec<_>>();
                Attribute::Shorts { buffer: self.joints.get_or_init(|| Buffer::filled(gpu, &joints())), are_integers }
            }
            (Input::Weights, _) => {
                let weights = || source.influences[0].iter().map(|(_, weights)| *weights).collect::<Vec<_>>();
                Attribute::by_vertex(self.weights.get_or_init(|| Buffer::filled(gpu, &weights())), 0, 4)
            }
            // A splat's covariance and harmonics each take several inputs.
            (Input::Covariance(part), _) => {
                let section = self.section(Input::Covariance(0));
                let offset = section.offset + part * size_of::<[f32; 3]>();
                Attribute::Floats { buffer: &self.vertices, offset, count: 3, stride: section.stride(), divisor: 0 }
            }
            (Input::Harmonics(part), _) => {
                let section = self.section(Input::Harmonics(0));
                let offset = section.offset + part * size_of::<[u32; 4]>();
                Attribute::Words { buffer: &self.vertices, offset, stride: section.stride() }
            }
            _ => {
                let deformed = deformed.filter(|_| matches!(input, Input::Position | Input::Normal | Input::Tangent));
                let section = self.section(input);
                Attribute::by_vertex(deformed.unwrap_or(&self.vertices), section.offset, section.numbers_per_vertex)
            }
        }
    }

    fn section(&self, input: Input) -> Section<'_> {
        sections(&self.source).into_iter().find(|section| section.input == input).expect("the input has a section")
    }
}

/// How a shader takes an image.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ImageUse {
    pub srgb: bool,
    pub upside_down: bool,
}

/// Returns an image's compressed form, if it has one that the driver can read.
pub fn usable_blocks(image: &Image, srgb: bool, compression: Compression) -> Option<&Blocks> {
    let fits = image.size().iter().all(|&side| side <= compression.largest_side);
    image.blocks.as_ref().filter(|blocks| fits && compression.has(blocks.format, srgb))
}

/// Some whole rows of an image, and where they go.
struct ImagePiece<'a> {
    level: usize,
    face: usize,
    first_row: usize,
    bytes: &'a [u8],
}

pub struct GpuImage {
    source: Arc<Image>,
    pub texture: Texture,
    /// A number that no other image has.
    pub serial: u64,
    /// How many of the source's largest mip levels are past the driver's limit, and so are left out.
    pub skipped: usize,
    pieces_sent: Cell<Option<usize>>,
}

impl GpuImage {
    pub fn new(gpu: &Gpu, source: Arc<Image>, ImageUse { srgb, upside_down }: ImageUse) -> Self {
        static IMAGES_MADE: AtomicU64 = AtomicU64::new(0);

        let skipped = source.levels.iter().take_while(|level| level.width.max(level.height) > gpu.largest_side).count();
        // A compressed file shows with just its own mips, also where it has to be decoded.
        let file_levels = source.blocks.as_ref().map(|blocks| blocks.levels.len()).filter(|levels| *levels > skipped);
        let blocks =
            usable_blocks(&source, srgb, gpu.compression).filter(|blocks| blocks.is_upside_down == upside_down);
        let first = &source.levels[skipped];
        let desc = TextureDesc {
            kind: if source.faces == 6 { TextureKind::Cube } else { TextureKind::Flat },
            format: match (blocks, &first.texels) {
                (Some(blocks), _) => Format::Compressed { format: blocks.format, srgb },
                (None, Texels::U8(_)) if srgb => Format::Srgb,
                (None, Texels::U8(_)) => Format::Bytes,
                (None, Texels::U16(_)) => Format::Shorts,
                (None, Texels::F32(_)) => Format::Float,
            },
            size: [first.width, first.height],
            slices: source.faces,
            levels: file_levels.unwrap_or(source.levels.len()) - skipped,
            samples: 1,
        };
        Self {
            source,
            texture: Texture::for_image(gpu, desc),
            serial: IMAGES_MADE.fetch_add(1, Ordering::Relaxed),
            skipped,
            pieces_sent: Cell::new(Some(0)),
        }
    }

    /// Carries the upload on, and returns whether there is nothing left to do. The texture may then have been refused.
    pub fn upload(&self, deadline: Deadline) -> bool {
        if deadline.is_some() && !self.texture.has_memory() {
            return false;
        }
        if self.texture.is_refused() {
            return true;
        }
        let pieces = (0..self.texture.desc.levels).flat_map(|level| self.pieces_of(level));
        send_pieces(&self.pieces_sent, deadline, pieces, |piece| {
            self.texture.write_rows(piece.level, piece.face, piece.first_row, piece.bytes);
            piece.bytes.len()
        })
    }

    fn pieces_of(&self, level: usize) -> Vec<ImagePiece<'_>> {
        let desc = self.texture.desc;
        let level_bytes = match (&self.source.blocks, desc.format) {
            (Some(blocks), Format::Compressed { .. }) => &blocks.levels[self.skipped + level],
            _ => self.source.levels[self.skipped + level].texels.bytes(),
        };
        let [width, _] = desc.size_of(level);
        let rows_per_piece = BLOCK_ROWS * PIECE_BYTES.div_ceil(desc.format.bytes([width, BLOCK_ROWS]));
        let mut pieces = Vec::new();
        for (face, face_bytes) in level_bytes.chunks(level_bytes.len() / desc.slices).enumerate() {
            for (index, bytes) in face_bytes.chunks(desc.format.bytes([width, rows_per_piece])).enumerate() {
                pieces.push(ImagePiece { level, face, first_row: index * rows_per_piece, bytes });
            }
        }
        pieces
    }
}
