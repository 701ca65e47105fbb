//! What the tests of several crates share.

mod manual;

use proptest::test_runner::{Config, RngSeed};

pub use manual::assert_manual_table;

/// Settings for a property test that tries the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
