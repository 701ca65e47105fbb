//! The manual's tables, which also serve as help in the editor.

pub const SCENE: &str = include_str!("../../../docs/scene.md");
pub const PASSES: &str = include_str!("../../../docs/passes.md");
pub const MODEL: &str = include_str!("../../../docs/model.md");
pub const MATERIAL: &str = include_str!("../../../docs/material.md");
pub const SHADERS: &str = include_str!("../../../docs/shaders.md");

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub subject: &'static str,
    pub meaning: &'static str,
    pub default: &'static str,
}

/// The words within backticks.
pub fn code_words(text: &'static str) -> impl Iterator<Item = &'static str> {
    text.split('`').skip(1).step_by(2).flat_map(super::glsl::words).map(|(_, word)| word)
}

impl Row {
    /// The first word of each piece of code in its first cell.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.subject.split('`').skip(1).step_by(2).filter_map(|code| code.split(' ').next())
    }

    /// As Markdown, without its links.
    pub fn describe(&self) -> String {
        let link = regex_lite::Regex::new(r"\[([^\]]*)\]\([a-z-]*(\.md)?(#[a-z-]*)?\)").expect("the pattern is valid");
        let default = if self.default.is_empty() { String::new() } else { format!("\n\nDefault: {}", self.default) };
        format!("{}: {}{default}", self.subject, link.replace_all(self.meaning, "$1")).replace("\\|", "|")
    }
}

/// Of the tables under a heading.
pub fn rows(page: &'static str, heading: &'static str) -> impl Iterator<Item = Row> {
    let heading = if heading == "The model file" { "Statements" } else { heading };
    let from_heading = page.lines().skip_while(move |line| line.trim_start_matches(['#', ' ']) != heading).skip(1);
    from_heading.take_while(|line| !line.starts_with("## ")).filter_map(|line| {
        let mut cells = line.strip_prefix("| ")?.split(" |").map(str::trim);
        Some(Row { subject: cells.next()?, meaning: cells.next()?, default: cells.next().unwrap_or("") })
    })
}
