//! The statements of a model file, as the editor's help and the manual describe them.

/// How one statement is written and what it does, for the editor's help and for the manual.
#[derive(Debug)]
pub struct Usage {
    pub keyword: &'static str,
    /// What follows the keyword. Capitals stand for something to fill in, and `a|b` is a choice of words.
    pub arguments: &'static str,
    pub help: &'static str,
}

pub const STATEMENTS: [Usage; 11] = [
    Usage { keyword: "m", arguments: "MESH [NODE]", help: "Names the mesh, or one node or object of it." },
    Usage { keyword: "s", arguments: "[VERT [GEOM]] FRAG", help: "Names the shaders that draw the mesh." },
    Usage { keyword: "t", arguments: "NAME IMAGE [OPTION...]", help: "Binds a sampler to an image or an `@target`." },
    Usage { keyword: "u", arguments: "NAME VALUE...", help: "Sets a uniform to numbers, or ties it to an `@BuiltIn`." },
    Usage {
        keyword: "blend",
        arguments: "off|alpha|add",
        help: "Makes the colour replace what is behind it, mix with that by its alpha, or add to that.",
    },
    Usage { keyword: "cull", arguments: "back|front|off", help: "Says which side of each triangle is left out." },
    Usage {
        keyword: "depth",
        arguments: "on|read|off",
        help: "Tests and writes depth, only tests it, or does neither.",
    },
    Usage { keyword: "define", arguments: "NAME [VALUE]", help: "Defines a macro for the shaders." },
    Usage { keyword: "up", arguments: "y|z", help: "Says which axis is up in the mesh's file." },
    Usage { keyword: "scale", arguments: "FACTOR", help: "Scales the mesh, to correct the unit of its file." },
    Usage {
        keyword: "material",
        arguments: "NAME",
        help: "Makes the lines after it apply only to this material of the mesh.",
    },
];

impl Usage {
    pub fn of(keyword: &str) -> Option<&'static Self> {
        STATEMENTS.iter().find(|usage| usage.keyword == keyword)
    }

    /// Returns the words among which the statement chooses, if it is such a statement.
    pub fn choices(&self) -> impl Iterator<Item = &'static str> {
        self.arguments.split('|').filter(|word| word.starts_with(char::is_lowercase))
    }

    /// Returns the Markdown that an editor shows for the statement.
    pub fn describe(&self) -> String {
        format!("`{} {}`\n\n{}", self.keyword, self.arguments, self.help)
    }
}
