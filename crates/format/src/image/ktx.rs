//! KTX2. What is in Basis Universal's formats, or in ASTC, is transcoded to blocks that desktop GPUs read.

use std::io::Read;

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};
use ktx2::{ColorModel, Format, SupercompressionScheme};
use rayon::prelude::*;

use super::blocks::BlockFormat::*;
use super::stored::{Shape, Storage, Stored};
use super::{Encoding, Image, Texels, undecodable};
use crate::limits;

pub const SIGNATURE: &[u8] = b"\xabKTX 20";
const CUT_SHORT: &str = "the file is cut short";

type Reader<'a> = ktx2::Reader<&'a [u8]>;

pub fn decode(bytes: &[u8], encoding: Encoding) -> Result<Image, String> {
    let reader = Reader::new(bytes).map_err(|error| match error {
        ktx2::ParseError::UnexpectedEnd => CUT_SHORT.to_owned(),
        other => undecodable(other),
    })?;
    let header = reader.header();
    let size = [header.pixel_width, header.pixel_height, header.pixel_depth];
    let shape = Shape::checked(size, header.face_count, header.layer_count, header.level_count)?;
    limits::check_unpacked(reader.levels().fold(0, |sum, level| level.uncompressed_byte_length.saturating_add(sum)))?;
    let (storage, levels) = match header.format.and_then(storage_of) {
        Some(storage) => (storage, unpack(&reader, shape, storage)?),
        None => transcode(&reader, shape)?,
    };
    let is_top_first = entry(&reader, "KTXorientation").get(1) != Some(&b'u');
    let mut image = Stored { shape, storage, levels, is_top_first }.into_image(encoding);
    // This is how a file asks for mips to be made.
    image.blocks.take_if(|_| header.level_count == 0);
    let usual = if has_green_in_alpha(&reader) { b"ra01" } else { b"rgba" };
    swizzle(&mut image, *entry(&reader, "KTXswizzle").first_chunk().unwrap_or(usual));
    Ok(image)
}

/// Whether `KHR_texture_basisu` allows the file.
pub fn suits_gltf(bytes: &[u8]) -> bool {
    Reader::new(bytes).is_ok_and(|reader| {
        let is_plain = |key, usual: &[u8]| entry(&reader, key).is_empty() || entry(&reader, key).starts_with(usual);
        matches!(reader.color_model(), Some(ColorModel::ETC1S | ColorModel::UASTC))
            && (reader.header().pixel_width | reader.header().pixel_height) % 4 == 0
            && is_plain("KTXorientation", b"rd")
            && is_plain("KTXswizzle", b"rgba")
    })
}

fn entry<'a>(reader: &'a Reader, wanted: &str) -> &'a [u8] {
    reader.key_value_data().find(|(key, _)| *key == wanted).map_or(&[], |(_, value)| value)
}

/// Basis Universal keeps two channels so. The numbers are those of the Khronos Data Format Specification.
fn has_green_in_alpha(reader: &Reader) -> bool {
    let samples = reader.basic_dfd().into_iter().flat_map(|basic| &basic.sample_information);
    let channels = Vec::from_iter(samples.map(|sample| sample.channel_type));
    matches!((reader.color_model(), &channels[..]), (Some(ColorModel::ETC1S), [3, 4]) | (Some(ColorModel::UASTC), [5]))
}

fn swizzle(image: &mut Image, letters: [u8; 4]) {
    fn apply<T: Copy + Default>(texels: &mut [[T; 4]], sources: [usize; 4], one: T) {
        for texel in texels {
            *texel = sources.map(|source| [texel[0], texel[1], texel[2], texel[3], T::default(), one][source]);
        }
    }
    let sources = letters.map(|letter| b"rgba01".iter().position(|&other| other == letter).unwrap_or(4));
    if sources == [0, 1, 2, 3] || (sources == [0, 1, 2, 5] && !image.has_alpha) {
        return;
    }
    for level in &mut image.levels {
        match &mut level.texels {
            Texels::U8(texels) => apply(texels, sources, u8::MAX),
            Texels::U16(texels) => apply(texels, sources, u16::MAX),
            Texels::F32(texels) => apply(texels, sources, 1.0),
        }
    }
    (image.has_alpha, image.blocks) = (image.levels[0].texels.uses_alpha(), None);
}

fn unpack(reader: &Reader, shape: Shape, storage: Storage) -> Result<Vec<Vec<u8>>, String> {
    shape.check_room(storage)?;
    let one = |(index, level): (usize, ktx2::Level)| {
        let stream: Box<dyn Read> = match reader.header().supercompression_scheme {
            None => Box::new(level.data),
            Some(SupercompressionScheme::Zstandard) => {
                Box::new(ruzstd::StreamingDecoder::new(level.data).map_err(undecodable)?)
            }
            Some(SupercompressionScheme::ZLIB) => Box::new(flate2::read::ZlibDecoder::new(level.data)),
            Some(other) => return Err(format!("the supercompression {other:?} is not supported")),
        };
        let (mut bytes, wanted) = (Vec::new(), shape.faces * storage.bytes(shape.size_of(index)));
        stream.take(wanted as u64).read_to_end(&mut bytes).map_err(undecodable)?;
        if bytes.len() < wanted { Err(CUT_SHORT.to_owned()) } else { Ok(bytes) }
    };
    reader.levels().take(shape.levels).enumerate().map(one).collect()
}

fn transcode(reader: &Reader, shape: Shape) -> Result<(Storage, Vec<Vec<u8>>), String> {
    const DAMAGED: &str = "its Basis Universal data is damaged, or of a version that is not supported";
    let unreadable = |_| match reader.header().format {
        Some(format) => format!("the format {format:?} is not supported"),
        None => DAMAGED.to_owned(),
    };
    let transcoder = Transcoder::new(reader.data()).map_err(unreadable)?;
    let (format, target) = match transcoder.source_format() {
        // It has no more detail than these, which every desktop driver reads.
        SourceFormat::Etc1s if transcoder.has_alpha() => (Bc3, TargetFormat::Bc3Rgba),
        SourceFormat::Etc1s => (Bc1Opaque, TargetFormat::Bc1Rgb),
        _ if transcoder.supports(TargetFormat::Bc6h) => (Bc6h, TargetFormat::Bc6h),
        _ => (Bc7, TargetFormat::Bc7Rgba),
    };
    shape.check_room(Storage::unsigned(format))?;
    let level = |level: usize| {
        let face = |face| {
            let blocks = transcoder.transcode_image(level as u32, 0, face, target, DecodeFlags::HIGH_QUALITY);
            blocks.ok().filter(|blocks| blocks.len() == format.bytes(shape.size_of(level)))
        };
        Some((0..shape.faces as u32).map(face).collect::<Option<Vec<_>>>()?.concat())
    };
    let levels: Option<_> = (0..shape.levels).into_par_iter().map(level).collect();
    Ok((Storage::unsigned(format), levels.ok_or(DAMAGED)?))
}

fn storage_of(format: Format) -> Option<Storage> {
    Some(match format {
        Format::BC1_RGB_UNORM_BLOCK | Format::BC1_RGB_SRGB_BLOCK => Storage::unsigned(Bc1Opaque),
        Format::BC1_RGBA_UNORM_BLOCK | Format::BC1_RGBA_SRGB_BLOCK => Storage::unsigned(Bc1),
        Format::BC2_UNORM_BLOCK | Format::BC2_SRGB_BLOCK => Storage::unsigned(Bc2),
        Format::BC3_UNORM_BLOCK | Format::BC3_SRGB_BLOCK => Storage::unsigned(Bc3),
        Format::BC4_UNORM_BLOCK => Storage::unsigned(Bc4),
        Format::BC4_SNORM_BLOCK => Storage::signed(Bc4),
        Format::BC5_UNORM_BLOCK => Storage::unsigned(Bc5),
        Format::BC5_SNORM_BLOCK => Storage::signed(Bc5),
        Format::BC6H_UFLOAT_BLOCK => Storage::unsigned(Bc6h),
        Format::BC6H_SFLOAT_BLOCK => Storage::signed(Bc6h),
        Format::BC7_UNORM_BLOCK | Format::BC7_SRGB_BLOCK => Storage::unsigned(Bc7),
        Format::R8_UNORM | Format::R8_SRGB => Storage::GREY,
        Format::R8G8_UNORM | Format::R8G8_SRGB => Storage::RG,
        Format::R8G8B8_UNORM | Format::R8G8B8_SRGB => Storage::Masked(3, [0xff, 0xff00, 0xff_0000, 0]),
        Format::B8G8R8_UNORM | Format::B8G8R8_SRGB => Storage::Masked(3, [0xff_0000, 0xff00, 0xff, 0]),
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => Storage::RGBA,
        Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => Storage::BGRA,
        Format::R5G6B5_UNORM_PACK16 => Storage::R5G6B5,
        Format::A2B10G10R10_UNORM_PACK32 => Storage::RGB10A2,
        Format::R16_UNORM => Storage::Shorts(1),
        Format::R16G16_UNORM => Storage::Shorts(2),
        Format::R16G16B16_UNORM => Storage::Shorts(3),
        Format::R16G16B16A16_UNORM => Storage::Shorts(4),
        Format::R16_SFLOAT => Storage::Halves(1),
        Format::R16G16_SFLOAT => Storage::Halves(2),
        Format::R16G16B16_SFLOAT => Storage::Halves(3),
        Format::R16G16B16A16_SFLOAT => Storage::Halves(4),
        Format::R32_SFLOAT => Storage::Floats(1),
        Format::R32G32_SFLOAT => Storage::Floats(2),
        Format::R32G32B32_SFLOAT => Storage::Floats(3),
        Format::R32G32B32A32_SFLOAT => Storage::Floats(4),
        Format::B10G11R11_UFLOAT_PACK32 => Storage::SmallFloats,
        Format::E5B9G9R9_UFLOAT_PACK32 => Storage::SharedExponent,
        _ => return None,
    })
}
