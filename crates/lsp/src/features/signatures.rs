//! The signatures of the GLSL function whose arguments are being typed.

use hotset_format::glsl;

use crate::mentions::{Language, without_comments};
use crate::workspace::{Source, Workspace};
use crate::{functions, shader};

pub struct Signature {
    /// The declaration, such as `float dot(T a, T b)`.
    pub label: String,
    pub help: String,
}

impl Signature {
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        let in_brackets = self.label.split(['(', ')']).nth(1).unwrap_or("");
        in_brackets.split(',').map(str::trim).filter(|parameter| !matches!(*parameter, "" | "void"))
    }
}

pub struct SignatureHelp {
    pub overloads: Vec<Signature>,
    /// The index of the first overload that has enough parameters.
    pub active_overload: usize,
    pub active_parameter: usize,
}

pub fn at(workspace: &Workspace, source: &Source, offset: usize) -> Option<SignatureHelp> {
    if source.language != Language::Glsl {
        return None;
    }
    let code = without_comments(&source.text[..offset]);
    let call = unfinished_call(&code)?;

    let mut overloads = Vec::new();
    for symbol in shader::in_scope(workspace, source, offset) {
        if symbol.declaration.name == call.function && symbol.signature.contains('(') {
            overloads.push(Signature { label: symbol.signature, help: symbol.help });
        }
    }
    for signature in functions::overloads_of(call.function) {
        overloads.push(Signature { label: signature.to_owned(), help: String::new() });
    }
    if overloads.is_empty() {
        return None;
    }
    let active_overload = overloads.iter().position(|overload| overload.parameters().count() > call.argument_index);
    Some(SignatureHelp {
        overloads,
        active_overload: active_overload.unwrap_or(0),
        active_parameter: call.argument_index,
    })
}

struct Call<'a> {
    function: &'a str,
    argument_index: usize,
}

/// Returns the innermost call whose brackets are still open at the end of the code.
fn unfinished_call(code: &str) -> Option<Call<'_>> {
    let mut depth = 0;
    let mut argument_index = 0;
    for (offset, character) in code.char_indices().rev() {
        match character {
            ';' | '{' => break,
            ',' if depth == 0 => argument_index += 1,
            ')' => depth += 1,
            '(' if depth > 0 => depth -= 1,
            '(' => {
                let before = code[..offset].trim_end();
                let (start, function) = glsl::words(before).last()?;
                if start + function.len() == before.len() {
                    return Some(Call { function, argument_index });
                }
                // This bracket only groups an expression, so the call lies further out.
                argument_index = 0;
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bracket_that_only_groups_is_no_call() {
        let call = unfinished_call("x = smoothstep(0.0, a, (").unwrap();
        assert_eq!((call.function, call.argument_index), ("smoothstep", 2));
        assert!(unfinished_call("x = a * (b + ").is_none());
    }
}
