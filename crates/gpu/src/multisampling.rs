//! Finding the sample counts that a driver really gives.
//!
//! A driver may give a texture more samples than it was asked for, and may round differently for each format. Shaders
//! that read every sample must know the true count, and a colour and its depth must have the same.

use crate::{Format, Gpu, Texture, TextureDesc, errors};

/// The formats that are drawn to with several samples.
const FORMATS: [Format; 4] = [Format::Bytes, Format::Half, Format::Float, Format::Depth];

impl Gpu {
    /// Returns the count that stands for `wanted` samples a pixel: the next higher that all formats have, or else the
    /// next lower.
    pub fn sample_count(&self, wanted: usize) -> usize {
        let wanted = wanted.min(self.most_samples);
        if wanted <= 1 {
            return 1;
        }
        let mut candidates = (wanted..=self.most_samples).chain((2..wanted).rev());
        let find = || candidates.find(|&count| self.gives_exactly(count)).unwrap_or(1);
        *self.sample_counts.borrow_mut().entry(wanted).or_insert_with(find)
    }

    fn gives_exactly(&self, count: usize) -> bool {
        let mut is_exact = true;
        let is_refused = errors::caused_by(|| {
            for format in FORMATS {
                let texture = Texture::for_image(self, TextureDesc::flat(format, [1, 1]).with_samples(count));
                is_exact &= texture.real_sample_count() == count;
            }
        });
        is_exact && !is_refused
    }
}
