//! Sharing the atlas among the lamps that cast shadows.
//!
//! The atlas has fixed slots in a few sizes, and lamps get them in the order of their importance. A lamp keeps its slot
//! for as long as it stays in that size, so its maps need not be drawn again. Nothing pops when lamps change places:
//! towards the end of a size, a shadow blurs until it looks as it would in the next, and towards the end of the last it
//! fades out. Both follow from the importances alone, so a picture does not depend on how the camera got there.

/// A run of slots of one size.
#[derive(Clone, Copy)]
struct Tier {
    /// The side of one map, in texels. It is half that of the tier before.
    side: usize,
    slots: usize,
}

/// Each of these fills the same atlas. The first that has a slot for every lamp is used, or else the last.
const DIVISIONS: [&[Tier]; 4] = [
    &[Tier { side: 1024, slots: 4 }],
    &[Tier { side: 512, slots: 16 }],
    &[Tier { side: 512, slots: 8 }, Tier { side: 256, slots: 32 }],
    &[Tier { side: 512, slots: 4 }, Tier { side: 256, slots: 16 }, Tier { side: 128, slots: 128 }],
];
/// The slots of the last division.
pub const MOST_LAMPS_WITH_SHADOWS: usize = 148;

/// A lamp that wants shadows.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub lamp: usize,
    pub importance: f32,
}

/// What one lamp gets of the atlas.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    pub lamp: usize,
    /// The side of each of its maps, in texels.
    pub side: usize,
    /// The lowest corner of its slot, if every slot held a single map.
    pub corner: [usize; 2],
    /// The width of the filter, from 1 to 2 texels.
    pub blur: f32,
    /// How dark its shadows are, from 0 to 1.
    pub strength: f32,
}

/// Returns the shares in the order of their slots. `earlier` has the lamp that was in each slot before.
pub fn share_atlas(mut candidates: Vec<Candidate>, earlier: &[usize]) -> Vec<Share> {
    candidates.sort_unstable_by(|a, b| b.importance.total_cmp(&a.importance).then(a.lamp.cmp(&b.lamp)));
    let has_room = |tiers: &&[Tier]| tiers.iter().map(|tier| tier.slots).sum::<usize>() >= candidates.len();
    let tiers = DIVISIONS.into_iter().find(has_room).unwrap_or(DIVISIONS[DIVISIONS.len() - 1]);

    let mut shares = Vec::new();
    let mut texels_taken = 0;
    for (number, tier) in tiers.iter().enumerate() {
        let first = shares.len();
        let end = candidates.len().min(first + tier.slots);
        let members = &candidates[first..end];
        let is_last_tier = number + 1 == tiers.len();
        for member in in_slots(members, earlier.get(first..end).unwrap_or_default()) {
            let decline = candidates.get(end).map_or(0.0, |next| decline(member, members[members.len() / 2], *next));
            shares.push(Share {
                lamp: member.lamp,
                side: tier.side,
                corner: z_order_point(texels_taken),
                blur: if is_last_tier { 1.0 } else { 1.0 + decline },
                strength: if is_last_tier { 1.0 - decline } else { 1.0 },
            });
            texels_taken += tier.side * tier.side;
        }
    }
    shares
}

/// Orders a tier's members so that each that was in one of its slots is there again.
fn in_slots(members: &[Candidate], earlier: &[usize]) -> Vec<Candidate> {
    let mut newcomers = members.iter().filter(|member| !earlier.contains(&member.lamp));
    let mut ordered = Vec::new();
    for slot in 0..members.len() {
        let staying = members.iter().find(|member| earlier.get(slot) == Some(&member.lamp));
        ordered.extend(staying.or_else(|| newcomers.next()));
    }
    ordered
}

/// Returns how near a lamp is to leaving its tier: 0 down to the tier's `middle`, and 1 at the `next` lamp after it.
fn decline(member: Candidate, middle: Candidate, next: Candidate) -> f32 {
    let span = middle.importance - next.importance;
    if span > 0.0 { ((middle.importance - member.importance) / span).clamp(0.0, 1.0) } else { 0.0 }
}

/// Returns a point of the Z-order curve. Squares that follow each other along it, largest first, leave no gaps.
fn z_order_point(index: usize) -> [usize; 2] {
    [index, index >> 1].map(|bits| (0..16).map(|bit| (bits >> (2 * bit) & 1) << bit).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the shares of lamps in a row, one unit apart, for an eye at `eye` along it.
    fn shares_from(eye: f32, count: usize, earlier: &[Share]) -> Vec<Share> {
        let candidate = |lamp: usize| Candidate { lamp, importance: 1.0 / (3.0 + (lamp as f32 - eye).abs()) };
        share_atlas((0..count).map(candidate).collect(), &earlier.iter().map(|share| share.lamp).collect::<Vec<_>>())
    }

    #[test]
    fn slots_do_not_overlap_and_stay_within_the_atlas() {
        for count in [1, 4, 5, 16, 17, 40, 41, 148, 500] {
            let shares = shares_from(0.0, count, &[]);
            assert_eq!(shares.len(), count.min(MOST_LAMPS_WITH_SHADOWS));
            for (index, a) in shares.iter().enumerate() {
                assert!(a.corner.iter().all(|start| start + a.side <= 2048));
                for b in &shares[..index] {
                    let is_apart = |axis: usize| {
                        a.corner[axis] >= b.corner[axis] + b.side || b.corner[axis] >= a.corner[axis] + a.side
                    };
                    assert!(is_apart(0) || is_apart(1), "{a:?} overlaps {b:?}");
                }
            }
        }
    }

    #[test]
    fn a_walk_along_many_lamps_keeps_their_slots_and_changes_no_shadow_at_once() {
        let mut before = shares_from(200.0, 400, &[]);
        for step in 1..300 {
            let after = shares_from(200.0 + step as f32 * 0.01, 400, &before);
            for lamp in 0..400 {
                let [old, new] = [&before, &after].map(|shares| shares.iter().find(|share| share.lamp == lamp));
                let strength = |share: Option<&Share>| share.map_or(0.0, |share| share.strength);
                assert!((strength(old) - strength(new)).abs() < 0.01, "{old:?} became {new:?}");
                if let Some((old, new)) = old.zip(new) {
                    let sharpness = |share: &Share| share.side as f32 / share.blur;
                    assert!((sharpness(old) / sharpness(new) - 1.0).abs() < 0.1, "{old:?} became {new:?}");
                    assert!(old.side != new.side || old.corner == new.corner);
                }
            }
            before = after;
        }
    }
}
