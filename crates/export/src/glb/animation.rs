//! Clips and spins. A viewer plays one animation at a time, so the first has all that moves in the scene.

use std::sync::Arc;

use glam::Vec4;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::Writer;
use super::document::slot;
use super::materials::{self, Written};
use super::nodes::{Copy, LIGHTS};
use hotset_format::diagnostic::Span;
use hotset_format::mesh::{Channel, Interpolation, Property};
use hotset_format::scene::Placement;
use hotset_scene::layout::rotation;
use hotset_scene::model::Model;

/// How often the slowest motion is repeated, at most, for the others to end with it.
const MOST_LOOPS: usize = 12;
/// Of the fastest.
const MOST_REPEATS: f32 = 256.0;
const DEGREES_A_KEY: f32 = 10.0;

/// A placement whose mesh has clips.
pub struct Placed<'a> {
    pub placement: usize,
    pub model: &'a Arc<Model>,
    /// By the mesh's nodes, and by its materials.
    pub copies: Vec<Option<Copy>>,
    pub materials: Vec<Option<[Written; 2]>>,
}

#[derive(Default)]
pub struct Motion<'a> {
    pub placed: Vec<Placed<'a>>,
    /// Each with its node.
    pub spinning: Vec<(usize, &'a Placement)>,
    /// By their numbers' bits and width.
    accessors: FxHashMap<(u128, usize, bool), usize>,
}

#[derive(Default)]
struct Animation {
    channels: Vec<Value>,
    samplers: Vec<Value>,
    targets: FxHashSet<String>,
}

/// The time in which all end together, or else the longest, and whether they do.
fn common_period(periods: &[f32]) -> (f32, bool) {
    let longest = periods.iter().copied().fold(0.0, f32::max);
    let ends_all = |time: &f32| {
        periods
            .iter()
            .all(|period| (time / period - (time / period).round()).abs() < 1e-3 && time / period <= MOST_REPEATS)
    };
    (1..=MOST_LOOPS).map(|loops| loops as f32 * longest).find(ends_all).map_or((longest, false), |time| (time, true))
}

/// A channel's keys from 0 to the end of its clip, again and again until `length`, with times that only rise.
fn keys(channel: &Channel, duration: f32, length: f32) -> (Vec<f32>, Vec<f32>) {
    let is_cubic = channel.interpolation == Interpolation::Cubic;
    let key_width = channel.width * if is_cubic { 3 } else { 1 };
    let at = |time: f32| {
        let (value, tangent) = (hotset_scene::animation::sample(channel, time), vec![0.0; key_width / 3]);
        (time, if is_cubic { [&tangent[..], &value, &tangent].concat() } else { value })
    };
    let own = channel.times.iter().copied().zip(channel.values.chunks(key_width).map(<[f32]>::to_vec));
    let mut once = Vec::from_iter(own.filter(|(time, _)| (0.0..=duration).contains(time)));
    if once.first().is_none_or(|(time, _)| *time > 0.0) {
        once.insert(0, at(0.0));
    }
    if once.last().is_some_and(|(time, _)| *time < duration) {
        once.push(at(duration));
    }
    let repeats = if duration > 0.0 { (length / duration - 1e-3).ceil().clamp(1.0, MOST_REPEATS) as usize } else { 1 };
    let (mut times, mut values) = (Vec::<f32>::new(), Vec::new());
    for (start, (time, value)) in
        (0..repeats).flat_map(|repeat| once.iter().map(move |key| (repeat as f32 * duration, key)))
    {
        if start > 0.0 && start + time > length * 1.001 {
            break;
        }
        times.push(times.last().map_or(0.0, |last| (start + time).max(last.next_up())));
        let is_rotation = channel.property == Property::Rotation;
        for (part, numbers) in value.chunks(channel.width).enumerate() {
            match is_rotation && (!is_cubic || part == 1) {
                true => values.extend(Vec4::from_slice(numbers).normalize_or(Vec4::W).to_array()),
                false => values.extend(numbers.iter().map(|number| if number.is_finite() { *number } else { 0.0 })),
            }
        }
    }
    (times, values)
}

fn spin(spec: &Placement, length: f32) -> Channel {
    let count = (spec.spin.abs().element_sum() * length / DEGREES_A_KEY).ceil().clamp(1.0, 36.0 * MOST_REPEATS);
    let times = Vec::from_iter((0..=count as usize).map(|key| length * (key as f32 / count)));
    let values = times
        .iter()
        .flat_map(|&time| (rotation(spec.rotation) * rotation(spec.spin * time % 360.0)).to_array())
        .collect();
    Channel { target: 0, property: Property::Rotation, interpolation: Interpolation::Linear, times, values, width: 4 }
}

impl Writer<'_> {
    pub fn add_animations(&mut self) {
        let (snapshot, placed) = (self.snapshot, std::mem::take(&mut self.motion.placed));
        let playing =
            Vec::from_iter(placed.iter().filter_map(|own| Some((own, snapshot.clip_of(own.placement, None)?))));
        let mut by_name = Vec::<(&str, Vec<(&Placed, usize)>)>::new();
        let mut numbers = FxHashMap::default();
        for own in &placed {
            let mut namesakes = FxHashMap::<&str, usize>::default();
            for (number, clip) in own.model.mesh.clips.iter().enumerate() {
                let key = (&clip.name[..], *namesakes.entry(&clip.name).and_modify(|count| *count += 1).or_default());
                let at = *numbers.entry(key).or_insert_with(|| {
                    by_name.push((&clip.name, Vec::new()));
                    by_name.len() - 1
                });
                by_name[at].1.push((own, number));
            }
        }
        let spinning = std::mem::take(&mut self.motion.spinning);
        let same = |clips: &[(&Placed, usize)]| {
            clips
                .iter()
                .map(|(own, clip)| (own.placement, *clip))
                .eq(playing.iter().map(|(own, clip)| (own.placement, *clip)))
        };
        match by_name.iter().position(|(_, clips)| same(clips)).filter(|_| spinning.is_empty()) {
            Some(at) => by_name[..=at].rotate_right(1),
            None if by_name.is_empty() && spinning.is_empty() => {}
            None => self.add_animation("scene", &playing, &spinning),
        }
        by_name.iter().for_each(|(name, clips)| self.add_animation(name, clips, &[]));
    }

    fn add_animation(&mut self, name: &str, clips: &[(&Placed, usize)], spinning: &[(usize, &Placement)]) {
        let turns = spinning.iter().flat_map(|(_, spec)| (360.0 / spec.spin.abs()).to_array());
        let durations = clips.iter().map(|(own, clip)| own.model.mesh.clips[*clip].duration);
        let (length, loops) =
            common_period(&Vec::from_iter(turns.chain(durations).filter(|period| period.is_normal())));
        if !loops {
            let what = format!(
                "motions that never end together, so those of `{name}` all start again after {length:.1} seconds"
            );
            self.leave_out(Span::whole(&self.snapshot.root.path), &what);
        }
        let mut animation = Animation::default();
        for &(node, spec) in spinning {
            self.add_channel(
                &mut animation,
                &spin(spec, length),
                [length; 2],
                vec![json!({"node": node, "path": "rotation"})],
            );
        }
        for &(own, clip) in clips {
            let (clip, given) =
                (&own.model.mesh.clips[clip], &self.snapshot.layout.placements[own.placement].spec.morphs);
            for channel in &clip.channels {
                let (mut channel, targets) = (channel.clone(), self.targets(own, channel));
                if channel.property == Property::Weights {
                    let names = own.model.mesh.nodes[channel.target].morph_names.iter().cycle();
                    let is_value =
                        |at: usize| channel.interpolation != Interpolation::Cubic || at / channel.width % 3 == 1;
                    for (at, (value, name)) in channel.values.iter_mut().zip(names).enumerate() {
                        *value = given.get(name).map_or(*value, |weight| if is_value(at) { weight.0 } else { 0.0 });
                    }
                }
                self.add_channel(&mut animation, &channel, [clip.duration, length], targets);
            }
        }
        // A scene that stands still needs an animation that says so, and none can be empty.
        if animation.channels.is_empty() {
            let node = self.add_node(Some(0), json!({"name": "still"}));
            self.add_channel(
                &mut animation,
                &spin(&Placement::default(), 0.0),
                [0.0; 2],
                vec![json!({"node": node, "path": "rotation"})],
            );
        }
        self.document
            .add("/animations", json!({"name": name, "channels": animation.channels, "samplers": animation.samplers}));
    }

    fn targets(&mut self, own: &Placed, channel: &Channel) -> Vec<Value> {
        let by_pointer =
            |pointer: String| json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        let (copy, node) =
            (own.copies.get(channel.target).and_then(Option::as_ref), own.model.mesh.nodes.get(channel.target));
        let of_node = |path: &str| {
            Vec::from_iter(
                copy.filter(|_| node.is_some_and(|node| node.matrix.is_none()))
                    .map(|copy| json!({"node": copy.node, "path": path})),
            )
        };
        let of_light = |path: &str| {
            Vec::from_iter(copy.and_then(|copy| copy.light).map(|light| by_pointer(format!("{LIGHTS}/{light}/{path}"))))
        };
        let (role, member) = match channel.property {
            Property::Translation => return of_node("translation"),
            Property::Rotation => return of_node("rotation"),
            Property::Scale => return of_node("scale"),
            Property::Weights => {
                let holders = copy
                    .filter(|_| node.is_some_and(|node| node.morph_names.len() == channel.width))
                    .into_iter()
                    .flat_map(|copy| &copy.holders);
                return holders.map(|holder| json!({"node": holder, "path": "weights"})).collect();
            }
            Property::LightColour => return of_light("color"),
            Property::LightIntensity => return of_light("intensity"),
            Property::LightRange => return of_light("range"),
            Property::InnerCone => return of_light("spot/innerConeAngle"),
            Property::OuterCone => return of_light("spot/outerConeAngle"),
            Property::Parameter(parameter) => (Some(parameter.row().gltf), None),
            Property::MapOffset(role) => (role.row().gltf, Some("offset")),
            Property::MapRotation(role) => (role.row().gltf, Some("rotation")),
            Property::MapScale(role) => (role.row().gltf, Some("scale")),
        };
        let in_material = |Written { number, is_overridden, .. }: &Written| {
            if matches!(channel.property, Property::Parameter(parameter) if is_overridden[parameter as usize]) {
                return None;
            }
            let material = self.document.get("/materials", *number);
            let mut pointer =
                materials::pointer(material, role?).filter(|pointer| material.pointer(pointer).is_some())?;
            if let Some(member) = member {
                pointer += "/extensions/KHR_texture_transform";
                let transform = slot(material, &pointer);
                *transform = json!(transform.as_object().cloned().unwrap_or_default());
                pointer += &format!("/{member}");
            }
            Some(by_pointer(format!("/materials/{number}{pointer}")))
        };
        own.materials[channel.target].iter().flatten().filter_map(in_material).collect()
    }

    fn add_channel(
        &mut self,
        animation: &mut Animation,
        channel: &Channel,
        [duration, length]: [f32; 2],
        mut targets: Vec<Value>,
    ) {
        targets.retain(|target| animation.targets.insert(target.to_string()));
        if targets.is_empty() {
            return;
        }
        let (times, values) = keys(channel, duration, length);
        let mut accessor = |numbers: &[f32], width: usize, are_times: bool| {
            let key = (xxhash_rust::xxh3::xxh3_128(bytemuck::cast_slice(numbers)), width, are_times);
            *self.motion.accessors.entry(key).or_insert_with(|| match are_times {
                true => self.document.add_bounded(numbers, width, None),
                false => self.document.add_accessor(numbers, width, None),
            })
        };
        let (interpolation, values) = match channel.interpolation {
            Interpolation::Cubic if times.len() > 1 => ("CUBICSPLINE", &values[..]),
            Interpolation::Cubic => ("STEP", &values[channel.width..2 * channel.width]),
            Interpolation::Step => ("STEP", &values[..]),
            Interpolation::Linear => ("LINEAR", &values[..]),
        };
        let width = if channel.property == Property::Weights { 1 } else { channel.width };
        let sampler = json!({"input": accessor(&times, 1, true), "output": accessor(values, width, false), "interpolation": interpolation});
        animation
            .channels
            .extend(targets.into_iter().map(|target| json!({"sampler": animation.samplers.len(), "target": target})));
        animation.samplers.push(sampler);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn motions_are_repeated_until_they_end_together() {
        assert_eq!(common_period(&[2.0, 3.0, 1.5]), (6.0, true));
        assert_eq!(common_period(&[1.0, 0.7368]), (1.0, false));
        let (times, values, interpolation) = (vec![-1.0, 1.0, 3.0], vec![0.0, 2.0, 0.0], Interpolation::Linear);
        let channel = Channel { target: 0, property: Property::Weights, interpolation, times, values, width: 1 };
        assert_eq!(
            keys(&channel, 2.0, 4.0),
            (vec![0.0, 1.0, 2.0, 2f32.next_up(), 3.0, 4.0], [1.0, 2.0, 1.0].repeat(2))
        );
    }
}
