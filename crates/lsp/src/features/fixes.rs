//! Quick fixes for diagnostics that end in "did you mean ...?".

use std::ops::Range;

use crate::processes::diagnostics::Problem;
use crate::text::{Edit, Lines};

pub struct Fix<'a> {
    pub title: String,
    pub problem: &'a Problem,
    pub edit: Edit,
}

/// Returns the fixes for the problems on the lines that a selection touches.
pub fn near<'a>(lines: &Lines, problems: &'a [Problem], selection: &Range<usize>) -> Vec<Fix<'a>> {
    let start = lines.line_around(selection.start).start;
    let end = lines.line_around(selection.end).end;
    let mut fixes = Vec::new();
    for problem in problems {
        let underlined = lines.offsets(&problem.range);
        if underlined.start <= end
            && start <= underlined.end
            && let Some(fix) = fix_for(lines, problem, underlined)
        {
            fixes.push(fix);
        }
    }
    fixes
}

fn fix_for<'a>(lines: &Lines, problem: &'a Problem, underlined: Range<usize>) -> Option<Fix<'a>> {
    let (complaint, rest) = problem.message.split_once("did you mean `")?;
    let suggestion = rest.split('`').next()?;

    // The misspelt name is in backticks in the complaint. It is in the underlined text, or earlier on that line.
    let from_line_start = lines.line_around(underlined.start).start..underlined.end;
    let quoted_names = complaint.split('`').skip(1).step_by(2).map(last_component);
    for name in quoted_names.filter(|name| !name.is_empty()) {
        for searched in [&underlined, &from_line_start] {
            if let Some(found) = lines.text[searched.clone()].rfind(name) {
                let start = searched.start + found;
                let edit = Edit { range: start..start + name.len(), text: last_component(suggestion).to_owned() };
                return Some(Fix { title: format!("Change to `{suggestion}`"), problem, edit });
            }
        }
    }
    None
}

/// Only a path's last component is replaced, since the message may spell its folder in another way than the text.
fn last_component(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}
