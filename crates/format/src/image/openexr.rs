//! Reads OpenEXR images with any channels. The `image` crate reads only channels that are named R, G and B.

use std::io::Cursor;

use exr::meta::MetaData;
use exr::prelude::{ReadChannels, ReadLayers};
use image::{DynamicImage, Rgba, Rgba32FImage};

use super::decoding::cannot_decode;

/// Reads the first layer. `check_size` is given every size in the headers before memory is allocated.
pub fn read(bytes: &[u8], check_size: impl Fn([usize; 2]) -> Result<(), String>) -> Result<DynamicImage, String> {
    for header in MetaData::read_from_buffered(bytes, false).map_err(cannot_decode)?.headers {
        let window_size = header.shared_attributes.display_window.size;
        check_size([header.layer_size.width(), header.layer_size.height()])?;
        check_size([window_size.width(), window_size.height()])?;
    }
    let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer();
    let file = reader.all_attributes().from_buffered(Cursor::new(bytes)).map_err(cannot_decode)?;
    let window = file.attributes.display_window;
    let layer = file.layer_data;
    let channels = &layer.channel_data.list;
    let names: Vec<String> = channels.iter().map(|channel| channel.name.to_string()).collect();

    // The picture is the display window. The layer may cover only a part of it, or reach beyond it.
    let black = Rgba([0.0, 0.0, 0.0, 1.0]);
    let mut picture = Rgba32FImage::from_pixel(window.size.width() as u32, window.size.height() as u32, black);
    let layer_offset = layer.attributes.layer_position - window.position;
    for (component, channel) in choose_rgba_channels(&names).into_iter().enumerate() {
        let Some(channel) = channel else { continue };
        for (index, value) in channels[channel].sample_data.values_as_f32().enumerate() {
            let x = (index % layer.size.width()) as i32 + layer_offset.x();
            let y = (index / layer.size.width()) as i32 + layer_offset.y();
            if let Some(pixel) = picture.get_pixel_mut_checked(x as u32, y as u32) {
                pixel[component] = value;
            }
        }
    }
    Ok(picture.into())
}

/// Returns the indices of the channels to show as red, green, blue and alpha.
fn choose_rgba_channels(names: &[String]) -> [Option<usize>; 4] {
    let find = |prefix: &str, letter: &str| {
        let wanted = format!("{prefix}{letter}");
        names.iter().position(|name| name.eq_ignore_ascii_case(&wanted))
    };
    // Channels without a prefix are preferred, and then those of the final picture, which Blender calls `Combined`.
    let mut prefixes: Vec<&str> = names.iter().map(|name| pass_prefix(name)).collect();
    prefixes.sort_by_key(|prefix| (!prefix.is_empty(), !prefix.ends_with("Combined.")));
    for prefix in &prefixes {
        for letters in [["R", "G", "B"], ["X", "Y", "Z"]] {
            let [red, green, blue] = letters.map(|letter| find(prefix, letter));
            if red.is_some() && green.is_some() {
                return [red, green, blue, find(prefix, "A")];
            }
        }
    }
    // There are no colours, so one channel is shown as grey. That may be alpha if there is no other.
    let alpha = if names.len() > 1 { find(prefixes[0], "A") } else { None };
    let grey = find("", "Y").or((0..names.len()).find(|&channel| Some(channel) != alpha));
    [grey, grey, grey, alpha]
}

/// Returns the name of the render pass before a channel's letter, such as `View.Combined.` in `View.Combined.R`.
fn pass_prefix(channel_name: &str) -> &str {
    channel_name.rfind('.').map_or("", |dot| &channel_name[..=dot])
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
            // The channels hold 1, 2, 3 and so on, in the order of `names`.
            let channel =
                |(name, value): (&&str, u8)| AnyChannel::new(*name, FlatSamples::F32(vec![0.0, value.into()]));
            let channels = AnyChannels::sort(names.iter().zip(1..).map(channel).collect());
            let mut bytes = Cursor::new(Vec::new());
            Image::from_channels((2, 1), channels).write().to_buffered(&mut bytes).unwrap();
            assert_eq!(read(bytes.get_ref(), |_| Ok(())).unwrap().into_rgba32f()[(1, 0)].0, expected, "{names:?}");
        }
    }
}
