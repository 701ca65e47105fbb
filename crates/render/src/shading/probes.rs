//! Finding out which of a shader's calls of `probe` compile.
//!
//! The picture's program leaves out their arguments, so a mistake in one is found only here. It is an error like any
//! other, but it costs neither the picture nor the other calls.

use std::rc::Rc;

use hotset_format::diagnostic::{Diagnostic, Span};
use hotset_gpu::Gpu;

use crate::resources::cache::Cache;
use crate::resources::compiled::Compiled;
use crate::shading::variant::ShaderVariant;

/// The most calls that are tried one by one. Each takes a compilation of its own.
const MOST_CALLS_TRIED: usize = 64;

/// The outcome of compiling a shader with its calls of `probe` switched on.
#[derive(Default)]
pub struct ProbeCheck {
    /// The calls that compile, each after its number.
    pub working_calls: Vec<(usize, Span)>,
    pub diagnostics: Vec<Diagnostic>,
    /// The programs that were tried. They stay in the cache for as long as they are held.
    pub programs: Vec<Rc<Compiled>>,
}

impl ProbeCheck {
    pub fn run(gpu: &Gpu, cache: &Cache, variant: &ShaderVariant) -> Self {
        let mut check = Self::default();
        let calls: Vec<(usize, Span)> = variant.shader.last_stage().probes().into_iter().enumerate().collect();
        if calls.is_empty() {
            return check;
        }
        let mut first_error_with = |numbers: Vec<usize>| {
            let probing = variant.with_probes(numbers);
            let program = cache.program(gpu, &probing);
            check.programs.push(program.clone());
            program.diagnostics(gpu, &probing).into_iter().find(Diagnostic::is_error)
        };
        let Some(error_with_all_calls) = first_error_with((0..calls.len()).collect()) else {
            return Self { working_calls: calls, ..check };
        };
        // No call has this number, so only the probe's own outputs are added. A correct shader may have no room for them.
        if let Some(error) = first_error_with(vec![calls.len()]) {
            let message = format!(
                "`probe` shows nothing, because it needs output locations 6 and 7 for itself ({})",
                error.message
            );
            return Self { diagnostics: vec![calls[0].1.warning(message)], ..check };
        }

        for (number, span) in calls {
            if number >= MOST_CALLS_TRIED {
                check.diagnostics.push(span.warning(format!(
                    "this `probe` shows nothing: while one has a mistake, only the first {MOST_CALLS_TRIED} are tried"
                )));
            } else if let Some(error) = first_error_with(vec![number]) {
                check.diagnostics.push(span.error(explain_error(&error.message)));
            } else {
                check.working_calls.push((number, span));
            }
        }
        if !check.diagnostics.iter().any(Diagnostic::is_error) {
            check.diagnostics.insert(0, error_with_all_calls);
        }
        check
    }
}

fn explain_error(driver_message: &str) -> String {
    // A driver names the function when none of its overloads takes the argument.
    if driver_message.contains("probe") {
        "`probe` takes one bool, number, vector or mat2; of a larger matrix, probe one column".to_owned()
    } else {
        format!("this `probe` does not compile: {driver_message}")
    }
}
