//! The comments after uniforms that choose their widgets, such as `// range 0 1`.

use std::sync::Arc;

use crate::text;

/// The widget that a comment asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Hint {
    /// `// range LOW HIGH` gives a slider.
    Range(f32, f32),
    /// `// color` gives a colour picker.
    Colour,
    /// `// choice 0 = Off, 1 = On` gives a list of values with their labels.
    Choice(Arc<[(i32, String)]>),
}

impl Hint {
    /// Reads the text after `//`. Returns `None` for an ordinary comment.
    pub(super) fn parse(comment: &str) -> Option<Self> {
        let mut words = comment.split([' ', '\t', ',', ':']).filter(|word| !word.is_empty());
        match words.next()?.to_ascii_lowercase().as_str() {
            "color" | "colour" => Some(Self::Colour),
            "choice" => {
                let options = comment.trim_start().get("choice".len()..)?;
                options.split(',').map(parse_option).collect::<Option<_>>().map(Self::Choice)
            }
            "range" => {
                let low = text::number(words.next()?).ok()? as f32;
                let high = text::number(words.next()?).ok()? as f32;
                (low < high).then_some(Self::Range(low, high))
            }
            _ => None,
        }
    }
}

/// Reads one option of a choice, such as `1 = On`.
fn parse_option(option: &str) -> Option<(i32, String)> {
    let (value, label) = option.split_once('=')?;
    Some((value.trim().parse().ok()?, label.trim().to_owned()))
}
