//! DirectDraw Surface, with Direct3D 9's header or 10's.

use ddsfile::{Caps2, DxgiFormat, Header, Header10, MiscFlag, PixelFormat, PixelFormatFlags};

use super::blocks::BlockFormat::*;
use super::stored::{Shape, Storage, Stored};
use super::undecodable;

pub const SIGNATURE: &[u8] = b"DDS ";
const CUT_SHORT: &str = "the file is cut short";

pub fn read(bytes: &[u8]) -> Result<Stored, String> {
    let explain =
        |error| if matches!(error, ddsfile::Error::Io(_)) { CUT_SHORT.to_owned() } else { undecodable(error) };
    let mut rest = &bytes[SIGNATURE.len()..];
    let header = Header::read(&mut rest).map_err(explain)?;
    let code = header.spf.fourcc.as_ref().map(|code| code.0.to_le_bytes());
    let newer = (code == Some(*b"DX10")).then(|| Header10::read(&mut rest)).transpose().map_err(explain)?;
    let storage = match (&newer, code) {
        (Some(newer), _) => of_dxgi(newer.dxgi_format)?,
        (None, Some(code)) => of_code(code)?,
        (None, None) => of_masks(&header.spf)?,
    };
    let faces = match &newer {
        Some(newer) if newer.misc_flag.contains(MiscFlag::TEXTURECUBE) => 6,
        _ if header.caps2.contains(Caps2::CUBEMAP) => (header.caps2 & Caps2::CUBEMAP_ALLFACES).bits().count_ones(),
        _ => 1,
    };
    let (size, layers) =
        ([header.width, header.height, header.depth.unwrap_or(1)], newer.map(|newer| newer.array_size));
    let written_levels = header.mip_map_count.unwrap_or(1);
    // Some writers count a cube's faces as its layers.
    let shape = Shape::checked(size, faces, layers.filter(|&layers| layers != faces).unwrap_or(1), written_levels)?;
    shape.check_room(storage)?;

    let mut levels = vec![Vec::new(); shape.levels];
    for _ in 0..shape.faces {
        for (index, level) in levels.iter_mut().enumerate() {
            level.extend_from_slice(rest.split_off(..storage.bytes(shape.size_of(index))).ok_or(CUT_SHORT)?);
        }
    }
    Ok(Stored { shape, storage, levels, is_top_first: true })
}

fn of_dxgi(format: DxgiFormat) -> Result<Storage, String> {
    use DxgiFormat::*;
    Ok(match format {
        BC1_Typeless | BC1_UNorm | BC1_UNorm_sRGB => Storage::unsigned(Bc1),
        BC2_Typeless | BC2_UNorm | BC2_UNorm_sRGB => Storage::unsigned(Bc2),
        BC3_Typeless | BC3_UNorm | BC3_UNorm_sRGB => Storage::unsigned(Bc3),
        BC4_Typeless | BC4_UNorm => Storage::unsigned(Bc4),
        BC4_SNorm => Storage::signed(Bc4),
        BC5_Typeless | BC5_UNorm => Storage::unsigned(Bc5),
        BC5_SNorm => Storage::signed(Bc5),
        BC6H_Typeless | BC6H_UF16 => Storage::unsigned(Bc6h),
        BC6H_SF16 => Storage::signed(Bc6h),
        BC7_Typeless | BC7_UNorm | BC7_UNorm_sRGB => Storage::unsigned(Bc7),
        R8_UNorm | A8_UNorm => Storage::GREY,
        R8G8_UNorm => Storage::RG,
        R8G8B8A8_Typeless | R8G8B8A8_UNorm | R8G8B8A8_UNorm_sRGB => Storage::RGBA,
        B8G8R8A8_Typeless | B8G8R8A8_UNorm | B8G8R8A8_UNorm_sRGB => Storage::BGRA,
        B8G8R8X8_Typeless | B8G8R8X8_UNorm | B8G8R8X8_UNorm_sRGB => Storage::Masked(4, [0xff_0000, 0xff00, 0xff, 0]),
        B5G6R5_UNorm => Storage::R5G6B5,
        R10G10B10A2_UNorm => Storage::RGB10A2,
        R16_UNorm => Storage::Shorts(1),
        R16G16_UNorm => Storage::Shorts(2),
        R16G16B16A16_UNorm => Storage::Shorts(4),
        R16_Float => Storage::Halves(1),
        R16G16_Float => Storage::Halves(2),
        R16G16B16A16_Float => Storage::Halves(4),
        R32_Float => Storage::Floats(1),
        R32G32_Float => Storage::Floats(2),
        R32G32B32_Float => Storage::Floats(3),
        R32G32B32A32_Float => Storage::Floats(4),
        R11G11B10_Float => Storage::SmallFloats,
        R9G9B9E5_SharedExp => Storage::SharedExponent,
        other => return Err(format!("the format {other:?} is not supported")),
    })
}

/// Four letters, or the number of a `D3DFORMAT`.
fn of_code(code: [u8; 4]) -> Result<Storage, String> {
    Ok(match &code {
        b"DXT1" => Storage::unsigned(Bc1),
        b"DXT2" | b"DXT3" => Storage::unsigned(Bc2),
        b"DXT4" | b"DXT5" => Storage::unsigned(Bc3),
        b"ATI1" | b"BC4U" => Storage::unsigned(Bc4),
        b"BC4S" => Storage::signed(Bc4),
        b"ATI2" | b"BC5U" => Storage::unsigned(Bc5),
        b"BC5S" => Storage::signed(Bc5),
        [36, 0, 0, 0] => Storage::Shorts(4),
        [number @ 111..=113, 0, 0, 0] => Storage::Halves(1 << (number - 111)),
        [number @ 114..=116, 0, 0, 0] => Storage::Floats(1 << (number - 114)),
        _ => return Err(format!("the format `{}` is not supported", code.escape_ascii())),
    })
}

/// The crate does not give the mask of a grey, which is whatever alpha leaves.
fn of_masks(format: &PixelFormat) -> Result<Storage, String> {
    let alpha = format.a_bit_mask.unwrap_or(0);
    match (format.rgb_bit_count, format.r_bit_mask.zip(format.g_bit_mask).zip(format.b_bit_mask)) {
        (Some(bits @ (8 | 16 | 24 | 32)), Some(((red, green), blue))) => {
            Ok(Storage::Masked(bits as usize / 8, [red, green, blue, alpha]))
        }
        (Some(16), None) if alpha == 0 => Ok(Storage::Shorts(1)),
        (Some(bits @ (8 | 16)), None) => {
            let grey = ((1 << bits) - 1) & !alpha;
            Ok(Storage::Masked(bits as usize / 8, [grey, grey, grey, alpha]))
        }
        (None, _) if format.flags.contains(PixelFormatFlags::ALPHA) && alpha == 0xff => Ok(Storage::GREY),
        _ => Err("its pixel format is not supported".to_owned()),
    }
}
