//! As much of the preprocessor as it takes to know which includes can be skipped.
//!
//! Only whether a macro is defined is followed. Every other condition is left to the driver, and is `None` here.

use rustc_hash::FxHashMap;

use super::is_identifier;

#[derive(Default)]
pub struct Macros {
    defined: FxHashMap<String, Option<bool>>,
    /// What each change replaced, so that a branch that may not be compiled can be taken back.
    history: Vec<(String, Option<bool>)>,
}

impl Macros {
    pub fn is_defined(&self, name: &str) -> Option<bool> {
        let from_outside = [
            "GL_",
            "__",
            "HOTSET_",
            "HW_PERFORMANCE",
            "MODEL_VERTEX_",
            "PLATFORM_LINUX",
            "PLATFORM_WIN",
            "PLATFORM_OSX",
        ]
        .iter()
        .any(|prefix| name.starts_with(prefix))
            && name != "GL_ES";
        self.defined.get(name).copied().unwrap_or(if from_outside { None } else { Some(false) })
    }

    pub fn set(&mut self, name: &str, defined: Option<bool>) {
        self.history.push((name.to_owned(), self.is_defined(name)));
        self.defined.insert(name.to_owned(), defined);
    }

    pub fn mark(&self) -> usize {
        self.history.len()
    }

    /// Makes every macro that changed since `mark` uncertain.
    pub fn doubt_since(&mut self, mark: usize) {
        for (name, _) in &self.history[mark..] {
            self.defined.insert(name.clone(), None);
        }
    }

    pub fn evaluate(&self, directive: &str, condition: &str) -> Option<bool> {
        match directive {
            "else" => Some(true),
            "ifdef" | "ifndef" if is_identifier(condition) => {
                Some(self.is_defined(condition)? == (directive == "ifdef"))
            }
            "ifdef" | "ifndef" => None,
            _ => {
                let any: Vec<Vec<Term>> =
                    condition.split("||").map(|all| all.split("&&").map(term).collect()).collect::<Option<_>>()?;
                let value = |&(negated, name): &Term| match name {
                    "0" | "1" => Some((name == "1") != negated),
                    _ => Some(self.is_defined(name)? != negated),
                };
                decide(any.iter().map(|all| decide(all.iter().map(value), false)), true)
            }
        }
    }
}

/// Whether it is negated, and a macro's name, `0` or `1`.
type Term<'a> = (bool, &'a str);

fn term(text: &str) -> Option<Term<'_>> {
    let text = text.trim();
    let (negated, text) = text.strip_prefix('!').map_or((false, text), |rest| (true, rest.trim_start()));
    if matches!(text, "0" | "1") {
        return Some((negated, text));
    }
    let operand = text.strip_prefix("defined").filter(|rest| rest.starts_with([' ', '\t', '(']))?.trim();
    let name = operand.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(operand).trim();
    is_identifier(name).then_some((negated, name))
}

/// "Or" when `decisive` is true and "and" when it is false, over values that may be unknown.
fn decide(values: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut result = Some(!decisive);
    for value in values {
        if value == Some(decisive) {
            return value;
        }
        result = result.and(value);
    }
    result
}
