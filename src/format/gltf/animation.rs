//! glTF skins and animations.

use glam::{Affine3A, Mat4};
use gltf::json::{self, animation};

use super::accessors::Data;
use super::nodes::Tree;
use super::valid;
use crate::format::mesh::{Channel, Clip, Interpolation, Property, Skin};

pub fn skins(data: &Data, tree: &Tree) -> Result<Vec<Skin>, String> {
    let skin = |skin: &json::Skin| {
        let matrices = skin.inverse_bind_matrices.map_or(Ok(Vec::new()), |index| data.vectors::<16>(index))?;
        let inverse_bind =
            |at: usize| matrices.get(at).map_or(Affine3A::IDENTITY, |m| Affine3A::from_mat4(Mat4::from_cols_array(m)));
        let joints = skin.joints.iter().enumerate().map(|(at, &node)| Ok((tree.position(node)?, inverse_bind(at))));
        Ok(Skin { joints: joints.collect::<Result<_, String>>()? })
    };
    data.root.skins.iter().map(skin).collect()
}

pub fn clips(data: &Data, tree: &Tree) -> Result<Vec<Clip>, String> {
    let clip = |(index, animation): (usize, &json::Animation)| {
        let channels =
            animation.channels.iter().filter_map(|written| channel(written, animation, data, tree).transpose());
        let channels: Vec<Channel> =
            channels.collect::<Result<_, _>>().map_err(|cause| format!("animation {index}: {cause}"))?;
        Ok(Clip {
            name: animation
                .name
                .clone()
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| format!("animation {index}")),
            duration: channels.iter().flat_map(|channel| channel.times.last()).fold(0.0, |most, &time| time.max(most)),
            channels,
        })
    };
    data.root.animations.iter().enumerate().map(clip).collect()
}

fn channel(
    written: &animation::Channel,
    animation: &json::Animation,
    data: &Data,
    tree: &Tree,
) -> Result<Option<Channel>, String> {
    let node = tree.position(written.target.node)?;
    let (property, width) = match valid(&written.target.path, "") {
        Ok(animation::Property::Translation) => (Property::Translation, 3),
        Ok(animation::Property::Rotation) => (Property::Rotation, 4),
        Ok(animation::Property::Scale) => (Property::Scale, 3),
        Ok(animation::Property::MorphTargetWeights) => (Property::Weights, tree.nodes[node].pose.weights.len()),
        Err(_) => return Ok(None),
    };
    let sampler = animation.samplers.get(written.sampler.value()).ok_or("a sampler index is out of range")?;
    let (interpolation, values_a_key) = match valid(&sampler.interpolation, "an interpolation")? {
        animation::Interpolation::Step => (Interpolation::Step, 1),
        animation::Interpolation::Linear => (Interpolation::Linear, 1),
        animation::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
    };
    let (times, values) = (data.vectors::<1>(sampler.input)?.into_flattened(), data.floats(sampler.output)?);
    if times.is_empty() || width == 0 {
        return Ok(None);
    } else if values.len() != times.len() * width * values_a_key {
        return Err(format!("a sampler has {} numbers for {} keys", values.len(), times.len()));
    } else if !times.is_sorted() || values.iter().any(|value| !value.is_finite()) {
        return Err("a sampler's times are out of order, or its values are NaN or infinite".to_owned());
    }
    Ok(Some(Channel { node, property, interpolation, times, values, width }))
}
