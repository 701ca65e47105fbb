//! Works out the keys of an exported animation.
//!
//! In hotset each clip and each spin loops at its own pace. A glTF animation has one length, so each motion in it is
//! repeated until all of them end together.

use glam::Vec4;
use hotset_format::mesh::{Channel, Interpolation, Property};

/// The slowest motion is repeated at most this often for the others to end with it.
const MAX_REPEATS_OF_SLOWEST: usize = 12;
/// No motion is repeated more often than this.
pub const MAX_REPEATS: f32 = 256.0;
/// A motion counts as ending at a time if it misses that by less than this fraction of its period.
const PERIOD_TOLERANCE: f32 = 1e-3;

/// The times and values of a glTF sampler. For a cubic spline, each key has an in-tangent, a value and an out-tangent.
#[derive(Debug, Default, PartialEq)]
pub struct Keys {
    pub times: Vec<f32>,
    pub values: Vec<f32>,
}

struct Key {
    time: f32,
    numbers: Vec<f32>,
}

/// Returns the shortest time in which motions with these periods all end together, if they do so soon enough.
pub fn common_period(periods: &[f32]) -> Option<f32> {
    let ends_at = |period: f32, time: f32| {
        let repeats = time / period;
        (repeats - repeats.round()).abs() < PERIOD_TOLERANCE && repeats <= MAX_REPEATS
    };
    let mut candidates = (1..=MAX_REPEATS_OF_SLOWEST).map(|repeats| repeats as f32 * longest(periods));
    candidates.find(|&time| periods.iter().all(|&period| ends_at(period, time)))
}

pub fn longest(periods: &[f32]) -> f32 {
    periods.iter().copied().fold(0.0, f32::max)
}

/// Returns the keys of a channel that loops every `period` seconds, from 0 to `length`.
pub fn repeated_keys(channel: &Channel, period: f32, length: f32) -> Keys {
    let one_period = keys_of_one_period(channel, period);
    let repeats = if period > 0.0 { (length / period - PERIOD_TOLERANCE).ceil().clamp(1.0, MAX_REPEATS) } else { 1.0 };
    let mut keys = Keys::default();
    for repeat in 0..repeats as usize {
        for key in &one_period {
            let time = repeat as f32 * period + key.time;
            if repeat > 0 && time > length * (1.0 + PERIOD_TOLERANCE) {
                return keys;
            }
            // glTF requires times to rise strictly, also where one repeat ends and the next begins.
            keys.times.push(keys.times.last().map_or(0.0, |previous| time.max(previous.next_up())));
            keys.values.extend(&key.numbers);
        }
    }
    keys
}

/// Returns the channel's keys from 0 to `period`, with a key at both ends.
fn keys_of_one_period(channel: &Channel, period: f32) -> Vec<Key> {
    let is_cubic = channel.interpolation == Interpolation::Cubic;
    let numbers_per_key = if is_cubic { 3 * channel.width } else { channel.width };
    let sampled_key = |time: f32| {
        let value = hotset_scene::animation::sample(channel, time);
        let flat_tangent = vec![0.0; channel.width];
        Key { time, numbers: if is_cubic { [flat_tangent.clone(), value, flat_tangent].concat() } else { value } }
    };

    let mut keys = Vec::new();
    for (&time, numbers) in channel.times.iter().zip(channel.values.chunks(numbers_per_key)) {
        if (0.0..=period).contains(&time) {
            keys.push(Key { time, numbers: numbers.to_vec() });
        }
    }
    if keys.first().is_none_or(|first| first.time > 0.0) {
        keys.insert(0, sampled_key(0.0));
    }
    if keys.last().is_some_and(|last| last.time < period) {
        keys.push(sampled_key(period));
    }
    for key in &mut keys {
        make_valid(&mut key.numbers, channel);
    }
    keys
}

/// glTF requires finite numbers, and rotations of unit length. The tangents of a rotation can have any length.
fn make_valid(key: &mut [f32], channel: &Channel) {
    for (index, part) in key.chunks_mut(channel.width).enumerate() {
        let is_tangent = channel.interpolation == Interpolation::Cubic && index != 1;
        if channel.property == Property::Rotation && !is_tangent {
            Vec4::from_slice(part).normalize_or(Vec4::W).write_to_slice(part);
        } else {
            for number in part.iter_mut().filter(|number| !number.is_finite()) {
                *number = 0.0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn motions_end_together_only_if_their_periods_have_a_small_common_multiple() {
        assert_eq!(common_period(&[2.0, 3.0, 1.5]), Some(6.0));
        assert_eq!(common_period(&[1.0, 0.7368]), None);
        assert_eq!(longest(&[1.0, 0.7368]), 1.0);
    }

    #[test]
    fn a_channel_is_cut_to_its_period_and_repeated_with_rising_times() {
        let channel = Channel {
            target: 0,
            property: Property::Weights,
            interpolation: Interpolation::Linear,
            times: vec![-1.0, 1.0, 3.0],
            values: vec![0.0, 2.0, 0.0],
            width: 1,
        };
        let keys = repeated_keys(&channel, 2.0, 4.0);
        assert_eq!(keys.times, [0.0, 1.0, 2.0, 2f32.next_up(), 3.0, 4.0]);
        assert_eq!(keys.values, [1.0, 2.0, 1.0, 1.0, 2.0, 1.0]);
    }
}
