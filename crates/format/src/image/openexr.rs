//! OpenEXR with any channels. The `image` crate reads only those that are named R, G and B.

use std::io::Cursor;

use exr::meta::MetaData;
use exr::prelude::{ReadChannels, ReadLayers};
use image::{DynamicImage, Rgba32FImage};

use super::undecodable;

/// `check` is given each size before room is made for it.
pub fn read(bytes: &[u8], check: impl Fn([usize; 2]) -> Result<(), String>) -> Result<DynamicImage, String> {
    for header in MetaData::read_from_buffered(bytes, false).map_err(undecodable)?.headers {
        check([header.layer_size.0, header.layer_size.1])?;
        let window = header.shared_attributes.display_window.size;
        check([window.0, window.1])?;
    }
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let file = reader.all_attributes().from_buffered(Cursor::new(bytes)).map_err(undecodable)?;
    let (window, layer) = (file.attributes.display_window, file.layer_data);
    let names: Vec<String> = layer.channel_data.list.iter().map(|channel| channel.name.to_string()).collect();

    let mut picture = Rgba32FImage::from_pixel(window.size.0 as u32, window.size.1 as u32, [0.0, 0.0, 0.0, 1.0].into());
    let corner = layer.attributes.layer_position - window.position;
    for (component, channel) in choose(&names).into_iter().enumerate() {
        let Some(channel) = channel else { continue };
        for (index, value) in layer.channel_data.list[channel].sample_data.values_as_f32().enumerate() {
            let (x, y) = ((index % layer.size.0) as i32 + corner.0, (index / layer.size.0) as i32 + corner.1);
            if let Some(pixel) = picture.get_pixel_mut_checked(x as u32, y as u32) {
                pixel[component] = value;
            }
        }
    }
    Ok(picture.into())
}

/// The channels for red, green, blue and alpha. Renderers put a pass's name before theirs, as in `View.Combined.R`.
fn choose(names: &[String]) -> [Option<usize>; 4] {
    let find =
        |pass: &str, letter: &str| names.iter().position(|name| name.eq_ignore_ascii_case(&format!("{pass}{letter}")));
    let mut passes: Vec<&str> = names.iter().map(|name| &name[..name.rfind('.').map_or(0, |dot| dot + 1)]).collect();
    passes.sort_by_key(|pass| (!pass.is_empty(), !pass.ends_with("Combined.")));
    for pass in &passes {
        for letters in [["R", "G", "B"], ["X", "Y", "Z"]] {
            let [red, green, blue] = letters.map(|letter| find(pass, letter));
            if red.is_some() && green.is_some() {
                return [red, green, blue, find(pass, "A")];
            }
        }
    }
    let alpha = passes.first().and_then(|pass| find(pass, "A")).filter(|_| names.len() > 1);
    let grey = find("", "Y").or((0..names.len()).find(|&channel| Some(channel) != alpha));
    [grey, grey, grey, alpha]
}

#[cfg(test)]
mod tests {
    use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage};

    use super::*;

    #[test]
    fn one_channel_is_grey_whatever_its_name_and_a_pass_may_prefix_the_colours() {
        for (names, expected) in [
            (&["Y"][..], [1.0, 1.0, 1.0, 1.0]),
            (&["R"], [1.0, 1.0, 1.0, 1.0]),
            (&["A", "Y"], [2.0, 2.0, 2.0, 1.0]),
            (&["B", "G", "R", "A"], [3.0, 2.0, 1.0, 4.0]),
            (&["V.AO.R", "V.AO.G", "V.Combined.R", "V.Combined.G", "V.Combined.B"], [3.0, 4.0, 5.0, 1.0]),
        ] {
            let channel =
                |(name, value): (&&str, u8)| AnyChannel::new(*name, FlatSamples::F32(vec![0.0, value.into()]));
            let channels = AnyChannels::sort(names.iter().zip(1..).map(channel).collect());
            let mut bytes = Cursor::new(Vec::new());
            Image::from_channels((2, 1), channels).write().to_buffered(&mut bytes).unwrap();
            assert_eq!(read(bytes.get_ref(), |_| Ok(())).unwrap().into_rgba32f()[(1, 0)].0, expected, "{names:?}");
        }
    }
}
