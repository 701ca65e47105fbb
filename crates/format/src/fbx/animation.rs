//! An FBX file's takes as clips. `ufbx` bakes their curves, layers and pivots into keys with straight lines between.

use rustc_hash::FxHashMap;

use super::{Tree, explain, geometry, memory_limit, quaternion, vector};
use crate::limits;
use crate::mesh::{Channel, Clip, Interpolation, Property};

pub fn clips(scene: &ufbx::Scene, tree: &Tree) -> Result<Vec<Clip>, String> {
    let (mut clips, mut room) = (Vec::new(), limits::ASSET_BYTES as usize / 4);
    for (index, take) in scene.anim_stacks.iter().enumerate() {
        let options = ufbx::BakeOpts {
            temp_allocator: memory_limit(),
            result_allocator: memory_limit(),
            trim_start_time: true,
            ..Default::default()
        };
        let baked = ufbx::bake_anim(scene, &take.anim, options).map_err(|error| explain(&error))?;
        let mut channels = Vec::from_iter(baked.nodes.iter().flat_map(|node| of_node(node, tree)));
        channels.extend(of_blend_shapes(&baked, tree, room)?);
        channels.retain(|channel| {
            !channel.times.is_empty() && channel.values.iter().chain(&channel.times).all(|value| value.is_finite())
        });
        room = room
            .checked_sub(channels.iter().map(|channel| channel.values.len()).sum())
            .ok_or_else(limits::unpacks_too_far)?;

        let name =
            Some(take.element.name.to_string()).filter(|name| !name.is_empty()).unwrap_or(format!("take {index}"));
        let duration = if baked.playback_duration > 0.0 { baked.playback_duration } else { baked.key_time_max } as f32;
        if !channels.is_empty() {
            clips.push(Clip { name, duration: if duration.is_finite() { duration.max(0.0) } else { 0.0 }, channels });
        }
    }
    // Exporters write one take even for a prop, which would then be drawn anew all the time.
    let stands_still =
        |channel: &Channel| channel.values.chunks(channel.width).all(|value| *value == channel.values[..channel.width]);
    if matches!(&clips[..], [only] if only.channels.iter().all(stands_still)) {
        clips.clear();
    }
    Ok(clips)
}

fn channel<const N: usize>(target: usize, property: Property, keys: impl Iterator<Item = (f64, [f32; N])>) -> Channel {
    let (times, values): (Vec<f32>, Vec<[f32; N]>) = keys.map(|(time, value)| (time as f32, value)).unzip();
    Channel { target, property, interpolation: Interpolation::Linear, times, values: values.into_flattened(), width: N }
}

fn of_node(node: &ufbx::BakedNode, tree: &Tree) -> [Channel; 3] {
    let target = tree.positions[node.typed_id as usize];
    let of_vectors = |property, keys: &[ufbx::BakedVec3]| {
        channel(target, property, keys.iter().map(|key| (key.time, vector(key.value).to_array())))
    };
    [
        of_vectors(Property::Translation, &node.translation_keys),
        channel(
            target,
            Property::Rotation,
            node.rotation_keys.iter().map(|key| (key.time, quaternion(key.value).to_array())),
        ),
        of_vectors(Property::Scale, &node.scale_keys),
    ]
}

/// Each shape has keys of its own, and our channel has all of a node's weights at each time. `room` counts numbers.
fn of_blend_shapes(baked: &ufbx::BakedAnim, tree: &Tree, mut room: usize) -> Result<Vec<Channel>, String> {
    let percentages = FxHashMap::from_iter(baked.elements.iter().filter_map(|element| {
        let percent =
            element.props.iter().find(|property| property.name == "DeformPercent" && !property.keys.is_empty())?;
        Some((element.element_id, percent.keys.as_ref()))
    }));
    let mut channels = Vec::new();
    for (target, (node, _)) in
        tree.order.iter().enumerate().filter(|(_, (_, is_shown))| *is_shown && !percentages.is_empty())
    {
        let shapes = Vec::from_iter(node.mesh.iter().flat_map(|mesh| geometry::blend_channels(mesh)));
        let keys_of = |shape: &ufbx::BlendChannel| percentages.get(&shape.element.element_id).copied();
        let mut times = Vec::from_iter(shapes.iter().filter_map(|shape| keys_of(shape)).flatten().map(|key| key.time));
        times.sort_by(f64::total_cmp);
        times.dedup();
        room = room.checked_sub(times.len().saturating_mul(shapes.len())).ok_or_else(limits::unpacks_too_far)?;
        let weight = |shape: &ufbx::BlendChannel, time: f64| {
            keys_of(shape).map_or(shape.weight, |keys| ufbx::evaluate_baked_vec3(keys, time).x / 100.0) as f32
        };
        let values = times.iter().flat_map(|&time| shapes.iter().map(move |shape| weight(shape, time))).collect();
        let (times, width) = (times.iter().map(|&time| time as f32).collect(), shapes.len());
        channels.push(Channel {
            target,
            property: Property::Weights,
            interpolation: Interpolation::Linear,
            times,
            values,
            width,
        });
    }
    Ok(channels)
}
