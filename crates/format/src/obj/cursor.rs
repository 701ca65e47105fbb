//! The numbers and corners of a plain OBJ line. Nearly all the time that a large file takes is spent here.

use super::NONE;

const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

pub struct Cursor<'a>(pub &'a [u8]);

/// The value of the digits that these bytes start with, and how many they are: eight at most, and all at once.
#[inline(always)]
fn digits(bytes: &[u8]) -> (u64, usize) {
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    let values = u64::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(padded)) ^ 0x3030_3030_3030_3030;
    let above_nine = (values.wrapping_add(0x7676_7676_7676_7676) | values) & 0x8080_8080_8080_8080;
    let count = above_nine.trailing_zeros() / 8;
    // Zeros go in front, and neighbours are joined into pairs, fours and the whole.
    let eight = values.unbounded_shl(64 - 8 * count);
    let pairs = (eight * 10 + (eight >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    ((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff, count as usize)
}

impl Cursor<'_> {
    #[inline(always)]
    pub fn skip(&mut self, bytes: usize) -> &mut Self {
        self.0 = &self.0[bytes..];
        self
    }

    /// Skips blanks first.
    #[inline(always)]
    pub fn at_line_end(&mut self) -> bool {
        while let [b' ' | b'\t' | b'\r', rest @ ..] = self.0 {
            self.0 = rest;
        }
        matches!(self.0, [] | [b'\n', ..])
    }

    #[inline(always)]
    fn at_word_end(&self) -> bool {
        matches!(self.0, [] | [b' ' | b'\t' | b'\r' | b'\n', ..])
    }

    /// Such as `-12.345678`. With 15 digits or fewer both parts of the division are exact, so it rounds correctly.
    #[inline(always)]
    fn short_decimal(&mut self) -> Option<f64> {
        let is_negative = self.0.first() == Some(&b'-');
        let mut ahead = Cursor(&self.0[usize::from(is_negative)..]);
        let (whole, length) = digits(ahead.0);
        let [b'.', after_point @ ..] = ahead.skip(length).0 else { return None };
        let (fraction, spans) = digits(after_point);
        ((1..8).contains(&length) && ahead.skip(1 + spans).at_word_end()).then_some(())?;
        self.0 = ahead.0;
        let size = (whole * POWERS_OF_TEN[spans] + fraction) as i64 as f64 / POWERS_OF_TEN[spans] as i64 as f64;
        Some(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))
    }

    fn any_number(&mut self) -> Option<f64> {
        let (number, length) = fast_float2::parse_partial::<f64, _>(self.0).ok()?;
        (self.skip(length).at_word_end() && (number as f32).is_finite()).then_some(number)
    }

    #[inline(always)]
    pub fn numbers<const N: usize>(&mut self) -> Option<[f64; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            self.at_line_end();
            *value = self.short_decimal().or_else(|| self.any_number())?;
        }
        Some(values)
    }

    /// Of eight digits at most. The rest of a longer one is no word's end.
    #[inline(always)]
    fn index(&mut self) -> Option<u32> {
        let (value, length) = digits(self.0);
        self.skip(length);
        (value as u32).checked_sub(1)
    }

    #[inline(always)]
    pub fn corner(&mut self) -> Option<[u32; 3]> {
        let mut corner = [self.index()?, NONE, NONE];
        if let [b'/', b'0'..=b'9', ..] = self.0 {
            corner[1] = self.skip(1).index()?;
        } else if let [b'/', b'/', ..] = self.0 {
            self.skip(1);
        }
        if let [b'/', ..] = self.0 {
            corner[2] = self.skip(1).index()?;
        }
        self.at_word_end().then_some(corner)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(hotset_testing::seeded(2000))]

        #[test]
        fn a_number_has_the_bits_that_the_standard_library_gives(word in "-?[0-9]{0,10}\\.?[0-9]{0,10}(e-?[0-9]|[:/é])?", end in "( 1|\r\n)?") {
            let found = Cursor(format!("{word}{end}").as_bytes()).numbers::<1>();
            prop_assert_eq!(found.map(|[number]| number.to_bits()), word.parse().ok().map(f64::to_bits));
        }

        #[test]
        fn an_index_is_read_right_or_refused(word in "[0-9]{1,10}", end in "( 1|\n)?") {
            let expected = word.parse::<u32>().ok().and_then(|index| index.checked_sub(1)).filter(|_| word.len() <= 8);
            prop_assert_eq!(Cursor(format!("{word}{end}").as_bytes()).corner(), expected.map(|index| [index, NONE, NONE]));
        }
    }
}
