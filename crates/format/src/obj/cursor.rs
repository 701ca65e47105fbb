//! Parses the numbers and corners of a line for the parallel reader, which spends nearly all of its time here.

use super::vertices::Corner;

const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// A run of up to eight decimal digits.
struct Digits {
    value: u64,
    count: usize,
}

impl Digits {
    /// Reads the digits that `bytes` start with. All eight bytes are worked on at once, as the lanes of one integer.
    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        const EACH_LANE: u64 = 0x0101_0101_0101_0101;
        const ASCII_ZEROS: u64 = EACH_LANE * b'0' as u64;
        const TOP_BITS: u64 = EACH_LANE * 0x80;
        /// Adding this to a lane sets its top bit if the lane is above 9.
        const OVERFLOW_ABOVE_NINE: u64 = EACH_LANE * (0x80 - 10);

        let padded = || std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
        let lanes = u64::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(padded)) ^ ASCII_ZEROS;
        let non_digits = (lanes.wrapping_add(OVERFLOW_ABOVE_NINE) | lanes) & TOP_BITS;
        let count = non_digits.trailing_zeros() / 8;
        // The shift drops what follows the digits, and puts zeros in front of them. Neighbouring lanes are then joined
        // into numbers of two, four and eight digits.
        let singles = lanes.unbounded_shl(64 - 8 * count);
        let pairs = (singles * 10 + (singles >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        let value = (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff;
        Self { value, count: count as usize }
    }
}

pub struct Cursor<'a> {
    /// The bytes that have not been read yet.
    pub rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    #[inline(always)]
    pub fn skip(&mut self, byte_count: usize) -> &mut Self {
        self.rest = &self.rest[byte_count..];
        self
    }

    /// Skips blanks, and returns whether the line has another word.
    #[inline(always)]
    pub fn skip_to_next_word(&mut self) -> bool {
        while let [b' ' | b'\t' | b'\r', rest @ ..] = self.rest {
            self.rest = rest;
        }
        !matches!(self.rest, [] | [b'\n', ..])
    }

    /// Moves to the start of the next line. Returns `None` if this one has words left.
    #[inline(always)]
    pub fn finish_line(&mut self) -> Option<()> {
        if self.skip_to_next_word() {
            return None;
        }
        self.rest = self.rest.strip_prefix(b"\n").unwrap_or(self.rest);
        Some(())
    }

    #[inline(always)]
    fn is_at_word_end(&self) -> bool {
        matches!(self.rest, [] | [b' ' | b'\t' | b'\r' | b'\n', ..])
    }

    /// Reads the next `N` words as finite numbers.
    #[inline(always)]
    pub fn numbers<const N: usize>(&mut self) -> Option<[f64; N]> {
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            self.skip_to_next_word();
            *number = self.short_decimal().or_else(|| self.any_number())?;
        }
        Some(numbers)
    }

    /// Reads the usual kind of number, such as `-12.345678`. The cursor stays where it is for any other kind.
    #[inline(always)]
    fn short_decimal(&mut self) -> Option<f64> {
        let is_negative = self.rest.first() == Some(&b'-');
        let mut ahead = Cursor::new(&self.rest[usize::from(is_negative)..]);
        let whole = Digits::read(ahead.rest);
        let [b'.', after_point @ ..] = ahead.skip(whole.count).rest else { return None };
        let fraction = Digits::read(after_point);
        if !(1..8).contains(&whole.count) || !ahead.skip(1 + fraction.count).is_at_word_end() {
            return None;
        }
        self.rest = ahead.rest;
        // With at most 15 digits, both sides of the division are exact, so it rounds correctly. The casts go through
        // `i64`, which converts in one instruction, and the sign is set without a branch.
        let denominator = POWERS_OF_TEN[fraction.count];
        let magnitude = (whole.value * denominator + fraction.value) as i64 as f64 / denominator as i64 as f64;
        Some(f64::from_bits(magnitude.to_bits() | (u64::from(is_negative) << 63)))
    }

    fn any_number(&mut self) -> Option<f64> {
        let (number, length) = fast_float2::parse_partial::<f64, _>(self.rest).ok()?;
        self.skip(length);
        (self.is_at_word_end() && (number as f32).is_finite()).then_some(number)
    }

    /// Reads a corner such as `1`, `1/2`, `1//3` or `1/2/3`.
    #[inline(always)]
    pub fn corner(&mut self) -> Option<Corner> {
        let mut corner = Corner::at_position(self.index()?);
        if let [b'/', b'0'..=b'9', ..] = self.rest {
            corner.uv = self.skip(1).index()?;
        } else if let [b'/', b'/', ..] = self.rest {
            self.skip(1);
        }
        if let [b'/', ..] = self.rest {
            corner.normal = self.skip(1).index()?;
        }
        self.is_at_word_end().then_some(corner)
    }

    /// Reads a positive index, and returns it counted from 0. A ninth digit is left unread, so its corner is refused.
    #[inline(always)]
    fn index(&mut self) -> Option<u32> {
        let digits = Digits::read(self.rest);
        self.skip(digits.count);
        (digits.value as u32).checked_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(hotset_testing::seeded(2000))]

        #[test]
        fn a_number_has_the_bits_that_the_standard_library_gives(
            word in "-?[0-9]{0,10}\\.?[0-9]{0,10}(e-?[0-9]|[:/é])?",
            end in "( 1|\r\n)?",
        ) {
            let found = Cursor::new(format!("{word}{end}").as_bytes()).numbers::<1>();
            prop_assert_eq!(found.map(|[number]| number.to_bits()), word.parse().ok().map(f64::to_bits));
        }

        #[test]
        fn an_index_is_read_right_or_refused(word in "[0-9]{1,10}", end in "( 1|\n)?") {
            let expected = word.parse::<u32>().ok().and_then(|index| index.checked_sub(1)).filter(|_| word.len() <= 8);
            let found = Cursor::new(format!("{word}{end}").as_bytes()).corner();
            prop_assert_eq!(found, expected.map(Corner::at_position));
        }
    }
}
