//! Geometry and images on the GPU. Large ones get there a piece at a time, so that frames keep coming.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use bytemuck::cast_slice;
use glam::{Vec3, Vec4};

use crate::resources::meshlets::LazyCullingData;
use crate::resources::splat_sorting::SplatOrders;
use hotset_format::image::blocks::Blocks;
use hotset_format::image::{Image, Texels};
use hotset_format::mesh::Geometry;
use hotset_gpu::{Attribute, Buffer, Compression, Format, Gpu, Texture, TextureDesc, TextureKind};
use hotset_scene::animation::Deformed;
use hotset_scene::inputs::Input;

pub const PIECE_BYTES: usize = 1 << 20;

/// When to stop uploading for this frame. `None` is never.
pub type Deadline = Option<Instant>;

/// Sends the pieces from number `sent` on. Up to a piece's worth always goes, so a small edit never waits.
pub fn send_pieces<T>(
    sent: &Cell<Option<usize>>,
    deadline: Deadline,
    pieces: impl Iterator<Item = T>,
    send: impl Fn(T) -> usize,
) -> bool {
    let Some(first) = sent.get() else { return true };
    let mut bytes = 0;
    for (index, piece) in pieces.enumerate().skip(first) {
        if bytes >= PIECE_BYTES && deadline.is_some_and(|deadline| Instant::now() > deadline) {
            sent.set(Some(index));
            return false;
        }
        bytes += send(piece);
    }
    sent.set(None);
    true
}

pub struct GpuGeometry {
    pub source: Arc<Geometry>,
    vertices: Buffer,
    pub indices: Buffer,
    /// Each is made when a shader first asks for it.
    bitangents: OnceCell<Buffer>,
    joints: OnceCell<Buffer>,
    weights: OnceCell<Buffer>,
    quads: OnceCell<(Buffer, usize)>,
    pub splat_orders: SplatOrders,
    pub culling_data: LazyCullingData,
    /// Pieces so far, or `None` once all are.
    sent: Cell<Option<usize>>,
}

/// The inputs in the order in which they lie in the vertex buffer, with their floats a vertex.
fn sections(geometry: &Geometry) -> impl Iterator<Item = (Input, usize, usize, &[u8])> {
    let all: [(Input, usize, &[u8]); 8] = [
        (Input::Position, 3, cast_slice(&geometry.positions)),
        (Input::Normal, 3, cast_slice(&geometry.normals)),
        (Input::Tangent, 4, cast_slice(&geometry.tangents)),
        (Input::Uv, 2, cast_slice(&geometry.uvs[0])),
        (Input::SecondUv, 2, cast_slice(&geometry.uvs[1])),
        (Input::Colour, 4, cast_slice(&geometry.colours)),
        (Input::Covariance(0), 6, cast_slice(&geometry.covariances)),
        (Input::Harmonics(0), 12, cast_slice(&geometry.harmonics)),
    ];
    all.into_iter()
        .scan(0, |end, (input, floats, bytes)| Some((input, floats, std::mem::replace(end, *end + bytes.len()), bytes)))
}

fn bitangents(normals: &[Vec3], tangents: &[Vec4]) -> Vec<Vec3> {
    normals.iter().zip(tangents).map(|(normal, tangent)| normal.cross(tangent.truncate()) * tangent.w).collect()
}

impl GpuGeometry {
    pub fn new(gpu: &Gpu, source: Arc<Geometry>) -> Self {
        let vertices = Buffer::new(gpu, sections(&source).map(|(.., bytes)| bytes.len()).sum());
        Self {
            vertices,
            indices: Buffer::new(gpu, source.indices.len() * 4),
            bitangents: OnceCell::new(),
            joints: OnceCell::new(),
            weights: OnceCell::new(),
            quads: OnceCell::new(),
            splat_orders: SplatOrders::default(),
            culling_data: LazyCullingData::default(),
            sent: Cell::new(Some(0)),
            source,
        }
    }

    /// Whether it is all there.
    pub fn upload(&self, deadline: Deadline) -> bool {
        if deadline.is_some() && !(self.vertices.has_memory() && self.indices.has_memory()) {
            return false;
        }
        if self.is_refused() {
            return true;
        }
        let wholes = sections(&self.source).map(|(_, _, offset, bytes)| (&self.vertices, offset, bytes));
        let pieces =
            wholes.chain([(&self.indices, 0, cast_slice(&self.source.indices))]).flat_map(|(buffer, start, bytes)| {
                bytes
                    .chunks(PIECE_BYTES)
                    .zip((start..).step_by(PIECE_BYTES))
                    .map(move |(piece, offset)| (buffer, offset, piece))
            });
        send_pieces(&self.sent, deadline, pieces, |(buffer, offset, piece)| {
            buffer.write(offset, piece);
            piece.len()
        })
    }

    /// Returns whether the driver would not give it its memory, in which case it must not be drawn.
    pub fn is_refused(&self) -> bool {
        self.vertices.is_refused() || self.indices.is_refused()
    }

    /// Their indices, and how many those are.
    pub fn quads(&self, gpu: &Gpu) -> (&Buffer, usize) {
        let (buffer, count) = self.quads.get_or_init(|| {
            let quads = self.source.quads();
            (Buffer::filled(gpu, &quads), 4 * quads.len())
        });
        (buffer, *count)
    }

    /// `moved` was filled by `write_deformed`.
    pub fn attribute<'a>(
        &'a self,
        gpu: &Gpu,
        input: Input,
        moved: Option<&'a Buffer>,
        are_integers: bool,
    ) -> Attribute<'a> {
        if !input.is_in(&self.source) {
            return Attribute::Constant(input.fallback());
        }
        let section = |wanted| {
            sections(&self.source).find(|section| section.0 == wanted).expect("every other input has a section")
        };
        match (input, moved) {
            (Input::Bitangent, Some(buffer)) => Attribute::by_vertex(buffer, section(Input::Uv).2, 3),
            (Input::Bitangent, None) => {
                let make = || Buffer::filled(gpu, &bitangents(&self.source.normals, &self.source.tangents));
                Attribute::by_vertex(self.bitangents.get_or_init(make), 0, 3)
            }
            (Input::Joints, _) => {
                let make = || {
                    Buffer::filled(gpu, &Vec::from_iter(self.source.influences[0].iter().map(|(joints, _)| *joints)))
                };
                Attribute::Shorts { buffer: self.joints.get_or_init(make), are_integers }
            }
            (Input::Weights, _) => {
                let make = || {
                    Buffer::filled(gpu, &Vec::from_iter(self.source.influences[0].iter().map(|(_, weights)| *weights)))
                };
                Attribute::by_vertex(self.weights.get_or_init(make), 0, 4)
            }
            (Input::Covariance(part), _) => {
                let offset = section(Input::Covariance(0)).2 + 12 * part;
                Attribute::Floats { buffer: &self.vertices, offset, count: 3, stride: 24, divisor: 0 }
            }
            (Input::Harmonics(part), _) => Attribute::Words {
                buffer: &self.vertices,
                offset: section(Input::Harmonics(0)).2 + 16 * part,
                stride: 48,
            },
            _ => {
                let moved = moved.filter(|_| matches!(input, Input::Position | Input::Normal | Input::Tangent));
                let (_, floats, offset, _) = section(input);
                Attribute::by_vertex(moved.unwrap_or(&self.vertices), offset, floats)
            }
        }
    }
}

/// Laid out like the start of the vertex buffer, with bitangents after.
pub fn write_deformed(buffer: &Buffer, moved: &Deformed) {
    let bitangents = bitangents(&moved.normals, &moved.tangents);
    let parts: [&[u8]; 4] = [
        cast_slice(&moved.positions),
        cast_slice(&moved.normals),
        cast_slice(&moved.tangents),
        cast_slice(&bitangents),
    ];
    buffer.replace(&parts.concat());
}

/// How a shader takes an image.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Reading {
    pub srgb: bool,
    pub upside_down: bool,
}

/// Its compressed form, if the driver can read that.
pub fn usable_blocks(image: &Image, srgb: bool, compression: Compression) -> Option<&Blocks> {
    let fits = image.size().iter().all(|&side| side <= compression.largest_side);
    image.blocks.as_ref().filter(|blocks| fits && compression.has(blocks.format, srgb))
}

pub struct GpuImage {
    source: Arc<Image>,
    pub texture: Texture,
    /// Differs from that of every other.
    pub serial: u64,
    /// How many of the largest levels the driver has no room for.
    pub skipped: usize,
    sent: Cell<Option<usize>>,
}

impl GpuImage {
    pub fn new(gpu: &Gpu, source: Arc<Image>, Reading { srgb, upside_down }: Reading) -> Self {
        let skipped = source.levels.iter().take_while(|level| level.width.max(level.height) > gpu.largest_side).count();
        // A compressed file shows with just its own mips, also where it has to be decoded.
        let own_levels = source.blocks.as_ref().map(|blocks| blocks.levels.len()).filter(|levels| *levels > skipped);
        let blocks =
            usable_blocks(&source, srgb, gpu.compression).filter(|blocks| blocks.is_upside_down == upside_down);
        let first = &source.levels[skipped];
        let format = match (blocks, &first.texels) {
            (Some(blocks), _) => Format::Compressed { format: blocks.format, srgb },
            (None, Texels::U8(_)) if srgb => Format::Srgb,
            (None, Texels::U8(_)) => Format::Bytes,
            (None, Texels::U16(_)) => Format::Shorts,
            (None, Texels::F32(_)) => Format::Float,
        };
        let kind = if source.faces == 6 { TextureKind::Cube } else { TextureKind::Flat };
        let (flat, levels) = (
            TextureDesc::flat(format, [first.width, first.height]),
            own_levels.unwrap_or(source.levels.len()) - skipped,
        );
        let texture = Texture::for_image(gpu, TextureDesc { kind, slices: source.faces, levels, ..flat });
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self { source, texture, serial: MADE.fetch_add(1, Ordering::Relaxed), skipped, sent: Cell::new(Some(0)) }
    }

    /// Whether it is all there.
    pub fn upload(&self, deadline: Deadline) -> bool {
        if deadline.is_some() && !self.texture.has_memory() {
            return false;
        }
        if self.texture.is_refused() {
            return true;
        }
        let desc = self.texture.desc;
        let pieces = (0..desc.levels).flat_map(|level| {
            let bytes = match (&self.source.blocks, desc.format) {
                (Some(blocks), Format::Compressed { .. }) => &blocks.levels[self.skipped + level],
                _ => self.source.levels[self.skipped + level].texels.bytes(),
            };
            let [width, _] = desc.size_of(level);
            // Whole blocks of four rows.
            let rows = 4 * PIECE_BYTES.div_ceil(desc.format.bytes([width, 4]));
            bytes.chunks(bytes.len() / desc.slices).enumerate().flat_map(move |(face, bytes)| {
                let pieces = bytes.chunks(desc.format.bytes([width, rows]));
                pieces.enumerate().map(move |(index, piece)| (level, face, index * rows, piece))
            })
        });
        send_pieces(&self.sent, deadline, pieces, |(level, face, row, piece)| {
            self.texture.write_rows(level, face, row, piece);
            piece.len()
        })
    }
}
