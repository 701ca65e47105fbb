//! `probe(value)`, which shows a value from inside a fragment shader.

use super::tokens::Tokens;
use super::{Expanded, ShaderStage};
use crate::diagnostic::Span;

/// A call that is not asked for is an empty statement, and its argument is not even compiled.
pub(super) const IDLE_SUPPORT: &str = "#define hotset_idle_probe(value)\n";

/// Of the first of the two outputs below, which are the last that OpenGL promises.
pub const PROBE_LOCATION: usize = 6;

/// The call whose number is `hotset_ProbeNumber` leaves its value and size in two more outputs.
pub(super) const SUPPORT: &str = "\
uniform int hotset_ProbeNumber;
layout(location = 6) out vec4 hotset_ProbeValue;
layout(location = 7) out vec4 hotset_ProbeSize;
void hotset_keep(int call, vec4 value, float size) {
    if (call == hotset_ProbeNumber) { hotset_ProbeValue = value; hotset_ProbeSize = vec4(size); }
}
void hotset_probe(int call, bool value) { hotset_keep(call, vec4(value), 1.0); }
void hotset_probe(int call, int value) { hotset_keep(call, vec4(value), 1.0); }
void hotset_probe(int call, uint value) { hotset_keep(call, vec4(value), 1.0); }
void hotset_probe(int call, float value) { hotset_keep(call, vec4(value), 1.0); }
void hotset_probe(int call, vec2 value) { hotset_keep(call, value.xyxy, 2.0); }
void hotset_probe(int call, vec3 value) { hotset_keep(call, value.xyzx, 3.0); }
void hotset_probe(int call, vec4 value) { hotset_keep(call, value, 4.0); }
void hotset_probe(int call, bvec2 value) { hotset_probe(call, vec2(value)); }
void hotset_probe(int call, bvec3 value) { hotset_probe(call, vec3(value)); }
void hotset_probe(int call, bvec4 value) { hotset_probe(call, vec4(value)); }
void hotset_probe(int call, mat2 value) { hotset_keep(call, vec4(value[0], value[1]), 4.0); }
";

pub(super) const RESET: &str = "hotset_ProbeValue = hotset_ProbeSize = vec4(0.0);";

pub(super) fn is_call(tokens: &Tokens, index: usize) -> bool {
    tokens.text(index) == "probe" && tokens.text(index + 1) == "(" && tokens.before(index) != "."
}

impl Expanded {
    /// A shader that has a `probe` of its own keeps it.
    pub(super) fn has_probes(&self) -> bool {
        self.stage == ShaderStage::Fragment && self.symbols.uses("probe") && !self.symbols.declares("probe")
    }

    /// The calls. Each one's number is its position here.
    pub fn probes(&self) -> Vec<Span> {
        if !self.has_probes() {
            return Vec::new();
        }
        let tokens = Tokens::new(self.tokens().collect());
        let calls = (0..tokens.all.len()).filter(|&index| is_call(&tokens, index));
        calls.map(|index| self.span(&tokens.token_range(index..tokens.skip(index + 1)))).collect()
    }
}
