//! glTF skins and animations.

use glam::{Affine3A, Mat4};
use gltf::json::{self, animation};

use super::accessors::Data;
use super::nodes::Tree;
use super::pointers::{Owner, PointerChannel};
use super::valid;
use crate::mesh::{Channel, Clip, Interpolation, Property, Skin};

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

pub fn clips(data: &Data, tree: &Tree, by_pointer: &[PointerChannel]) -> Result<Vec<Clip>, String> {
    let clip = |(index, animation): (usize, &json::Animation)| {
        // They are in order of animation.
        let [first, end] = [index, index + 1].map(|at| by_pointer.partition_point(|channel| channel.animation < at));
        let channels = channels(animation, &by_pointer[first..end], data, tree)
            .map_err(|cause| format!("animation {index}: {cause}"))?;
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

fn channels(
    animation: &json::Animation,
    by_pointer: &[PointerChannel],
    data: &Data,
    tree: &Tree,
) -> Result<Vec<Channel>, String> {
    let mut wanted =
        Vec::from_iter(by_pointer.iter().map(|channel| (channel.sampler, channel.owner, channel.property)));
    for written in &animation.channels {
        let property = match valid(&written.target.path, "") {
            Ok(animation::Property::Translation) => Property::Translation,
            Ok(animation::Property::Rotation) => Property::Rotation,
            Ok(animation::Property::Scale) => Property::Scale,
            Ok(animation::Property::MorphTargetWeights) => Property::Weights,
            Err(_) => continue,
        };
        wanted.push((written.sampler.value(), Owner::Node(written.target.node.value()), property));
    }
    let mut channels = Vec::new();
    for (sampler, owner, property) in wanted {
        let sampler = animation.samplers.get(sampler).ok_or("a sampler index is out of range")?;
        let targets = match owner {
            Owner::Node(node) => vec![*tree.positions.get(node).ok_or_else(|| format!("node {node} is out of range"))?],
            Owner::Material(material) if material < data.root.materials.len() => vec![material],
            Owner::Material(material) => return Err(format!("material {material} is out of range")),
            Owner::Light(light) => tree.users_of_lights.get(&light).cloned().unwrap_or_default(),
        };
        for target in targets {
            channels.extend(channel(sampler, target, property, data, tree)?);
        }
    }
    Ok(channels)
}

fn channel(
    sampler: &animation::Sampler,
    target: usize,
    property: Property,
    data: &Data,
    tree: &Tree,
) -> Result<Option<Channel>, String> {
    let width = match property {
        Property::Translation | Property::Scale | Property::LightColour => 3,
        Property::Rotation => 4,
        Property::Weights => tree.nodes[target].pose.weights.len(),
        Property::Parameter(parameter) => parameter.size(),
        Property::MapOffset(_) | Property::MapScale(_) => 2,
        _ => 1,
    };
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
    Ok(Some(Channel { target, property, interpolation, times, values, width }))
}
