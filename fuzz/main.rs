//! One libFuzzer program for every target; `scripts/fuzz` chooses which.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names a target"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    hotset::fuzz::run(&TARGET, bytes);
});
