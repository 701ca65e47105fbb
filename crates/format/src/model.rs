//! The `.model` file: a mesh, and how to draw it.

use super::diagnostic::{Diagnostic, Reference, Report, Span};
use super::glsl::ShaderStage;
use super::references::{FileReference, FileRole, TextEdit, apply_edits};
use super::statements::{self, Statement};
use super::text;
use super::texture::{self, OPTIONS, TextureStatement};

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Blend {
    #[default]
    Off,
    Alpha,
    Add,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cull {
    #[default]
    Back,
    Front,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Depth {
    #[default]
    On,
    Read,
    Off,
}

#[derive(Clone, Debug, PartialEq)]
pub enum UniformValue {
    Numbers(Vec<f64>),
    /// The name of a built-in uniform to follow.
    Tie(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct UniformStatement {
    pub name: String,
    pub span: Span,
    pub value: UniformValue,
}

/// The statements that can differ between the materials of a mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Section {
    pub shaders: Vec<(ShaderStage, Reference)>,
    pub textures: Vec<TextureStatement>,
    pub uniforms: Vec<UniformStatement>,
    pub defines: Vec<(String, String)>,
    pub blend: Option<Blend>,
    pub cull: Option<Cull>,
    pub depth: Option<Depth>,
}

impl Section {
    /// This section, with what it leaves open taken from `base`.
    pub fn over(&self, base: &Self) -> Self {
        let inherited = base.textures.iter().filter(|texture| self.textures.iter().all(|own| own.name != texture.name));
        Self {
            shaders: if self.shaders.is_empty() { &base.shaders } else { &self.shaders }.clone(),
            textures: self.textures.iter().chain(inherited).cloned().collect(),
            uniforms: [&base.uniforms[..], &self.uniforms].concat(),
            defines: [&base.defines[..], &self.defines].concat(),
            blend: self.blend.or(base.blend),
            cull: self.cull.or(base.cull),
            depth: self.depth.or(base.depth),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModelFile {
    pub mesh: Reference,
    pub node: Option<Reference>,
    pub z_up: bool,
    pub scale: f32,
    pub base: Section,
    pub materials: Vec<(Reference, Section)>,
}

impl ModelFile {
    /// A mesh with nothing said about it.
    pub fn bare(mesh: Reference) -> Self {
        Self { mesh, node: None, z_up: false, scale: 1.0, base: Section::default(), materials: Vec::new() }
    }
}

pub fn parse(source: &str, report: &mut Report) -> Result<ModelFile, Diagnostic> {
    let mut model = ModelFile::bare(Reference { name: String::new(), span: Span::whole(&report.file) });
    statements::each(source, report, |statement, report| take(&mut model, statement, report));
    if model.mesh.name.is_empty() && !report.diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Span::at_offset(&report.file, source, 0).error("no mesh is named; add a line `m MESH`"));
    }
    Ok(model)
}

/// Returns what the word at a position of a statement names, if that is a file. The keyword has position 0.
pub fn file_role(keyword: &str, position: usize, word: &str) -> Option<FileRole> {
    match (keyword, position) {
        ("m", 1) => Some(FileRole::Mesh),
        ("s", 1..) => Some(FileRole::Shader),
        ("t", 2) if texture::target_in(word).is_none() => Some(FileRole::Image),
        // The further faces of a cube stand among the options, none of which has a dot.
        ("t", 3..) if word.contains('.') => Some(FileRole::Image),
        _ => None,
    }
}

pub fn references(source: &str) -> Vec<FileReference> {
    statements::references(source, file_role)
}

/// Returns the text of a model file that names only a mesh, or `None` if the name has a quote.
pub fn text_for_mesh(mesh: &str) -> Option<String> {
    (!mesh.contains('"')).then(|| format!("m {}\n", statements::spell_word(mesh)))
}

/// Returns the text with an image bound to a sampler in every material, as `--texture` binds it. Returns `None` if the
/// image's name has a quote.
pub fn with_texture(source: &str, sampler: &str, image: &str) -> Option<String> {
    if image.contains('"') {
        return None;
    }
    let statement = format!("t {} {}", statements::spell_word(sampler), statements::spell_word(image));
    let mut edits = Vec::new();
    let mut first_material = None;
    let mut is_bound_in_base = false;
    for line in source.lines() {
        let words = statements::words(line);
        match &words[..] {
            [keyword, ..] if keyword.text == "material" => {
                first_material.get_or_insert(text::offset_in(source, line));
            }
            [keyword, name, rest @ ..] if keyword.text == "t" && name.text == sampler => {
                let mut text = statement.clone();
                if texture::keeps_options_under_flag(rest.iter().map(|word| word.text)) {
                    text.extend(
                        rest.iter().filter(|word| OPTIONS.contains(&word.text)).map(|word| format!(" {}", word.text)),
                    );
                }
                let end = text::range_in(source, rest.last().unwrap_or(name).token).end;
                edits.push(TextEdit { range: text::offset_in(source, keyword.token)..end, text });
                is_bound_in_base |= first_material.is_none();
            }
            _ => {}
        }
    }
    if !is_bound_in_base {
        let end_of_base = first_material.unwrap_or(source.len());
        let line_end = if source.contains("\r\n") { "\r\n" } else { "\n" };
        let is_at_line_start = end_of_base == 0 || source[..end_of_base].ends_with('\n');
        let text = format!("{}{statement}{line_end}", if is_at_line_start { "" } else { line_end });
        edits.push(TextEdit { range: end_of_base..end_of_base, text });
    }
    Some(apply_edits(source, &edits))
}

fn take(model: &mut ModelFile, statement: &Statement, report: &mut Report) -> Result<(), Diagnostic> {
    let words = &statement.words;
    let section = model.materials.last_mut().map_or(&mut model.base, |(_, section)| section);
    match words[0] {
        "m" => {
            statement.expect(1..=2, "m MESH [NODE]")?;
            model.mesh = statement.reference(1);
            model.node = (words.len() > 2).then(|| statement.reference(2));
        }
        "s" => {
            let has_tessellation =
                words.iter().any(|word| ShaderStage::of(word).is_some_and(|stage| stage.is_tessellation()));
            statement.expect(1..=if has_tessellation { 5 } else { 3 }, "s [VERT [GEOM]] FRAG")?;
            if words.len() > 2 && words[1].ends_with(".frag") {
                return Err(statement.span(1).error("the vertex shader comes first: `s VERT FRAG`"));
            }
            let names = (1..words.len()).map(|word| statement.reference(word)).collect();
            section.shaders =
                if has_tessellation { ShaderStage::assign(names)? } else { ShaderStage::by_position(names) };
        }
        "t" => {
            let texture = texture(statement)?;
            if section.textures.iter().any(|earlier| earlier.name == texture.name) {
                report.push(texture.span.warning(format!("`{}` already has a texture; the first is used", words[1])));
            } else {
                section.textures.push(texture);
            }
        }
        "u" => section.uniforms.push(uniform(statement)?),
        "blend" => {
            section.blend =
                Some(choice(statement, &[("off", Blend::Off), ("alpha", Blend::Alpha), ("add", Blend::Add)])?)
        }
        "cull" => {
            section.cull = Some(choice(statement, &[("back", Cull::Back), ("front", Cull::Front), ("off", Cull::Off)])?)
        }
        "depth" => {
            section.depth = Some(choice(statement, &[("on", Depth::On), ("read", Depth::Read), ("off", Depth::Off)])?)
        }
        "define" => {
            statement.expect(1..=usize::MAX, "define NAME [VALUE]")?;
            if !super::glsl::is_identifier(words[1]) {
                return Err(statement.span(1).error("expected `define NAME [VALUE]`, with a GLSL name"));
            }
            section
                .defines
                .push((words[1].to_owned(), if words.len() > 2 { words[2..].join(" ") } else { "1".into() }));
        }
        "up" => model.z_up = choice(statement, &[("y", false), ("z", true)])?,
        "scale" => {
            statement.expect(1..=1, "scale FACTOR")?;
            model.scale = statement.number(1)? as f32;
            if model.scale == 0.0 {
                report.push(statement.span(1).warning("a scale of zero leaves nothing to see"));
            }
        }
        "material" => {
            statement.expect(1..=usize::MAX, "material NAME")?;
            let name = Reference { name: words[1..].join(" "), span: statement.span(1) };
            let earlier = model.materials.iter().position(|(other, _)| other.name == name.name);
            let entry = earlier.map_or((name, Section::default()), |index| model.materials.remove(index));
            model.materials.push(entry);
        }
        _ => report.push(statement.unknown(&STATEMENTS.map(|usage| usage.keyword))),
    }
    Ok(())
}

fn choice<T: Copy>(statement: &Statement, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
    let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
    let usage = format!("{} {}", statement.words[0], names.join("|"));
    statement.expect(1..=1, &usage)?;
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(statement.words[1]));
    chosen.map(|&(_, value)| value).ok_or_else(|| statement.span(1).error(format!("expected `{usage}`")))
}

fn texture(statement: &Statement) -> Result<TextureStatement, Diagnostic> {
    statement.expect(2..=usize::MAX, "t NAME IMAGE [srgb] [flip] [clamp|mirror] [nearest]")?;
    let mut texture = TextureStatement::new(statement.words[1], statement.span(1), statement.reference(2));
    for (index, &word) in statement.words.iter().enumerate().skip(3) {
        match word {
            _ if texture.take_option(word) => {}
            _ if file_role("t", index, word).is_some() && texture.images.len() < 6 => {
                texture.images.push(statement.reference(index))
            }
            _ => {
                let message = format!("unknown option `{}`{}", text::shorten(word), text::suggestion(word, OPTIONS));
                return Err(statement.span(index).error(message));
            }
        }
    }
    match texture.images.len() {
        1 | 6 => Ok(texture),
        count => Err(texture.images[1].span.error(format!(
            "a texture takes one image, or six for a cube, not {count}; a name with spaces goes in double quotes"
        ))),
    }
}

fn uniform(statement: &Statement) -> Result<UniformStatement, Diagnostic> {
    statement.expect(2..=usize::MAX, "u NAME VALUE...")?;
    let number = |index| match statement.words[index] {
        "true" => Ok(1.0),
        "false" => Ok(0.0),
        _ => statement.number(index),
    };
    let value = match statement.words[2].strip_prefix('@') {
        Some(built_in) => {
            statement.expect(2..=2, "u NAME @BUILTIN")?;
            UniformValue::Tie(built_in.to_owned())
        }
        None => UniformValue::Numbers((2..statement.words.len()).map(number).collect::<Result<_, _>>()?),
    };
    Ok(UniformStatement { name: statement.words[1].to_owned(), span: statement.span(1), value })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Wrap;

    fn read(source: &str) -> (Option<ModelFile>, Vec<String>) {
        let mut report = Report::for_test("a.model");
        let model = parse(source, &mut report).map_err(|error| report.push(error)).ok();
        let describe =
            |d: &Diagnostic| format!("{}:{} {}", d.span.line().unwrap(), d.span.column().unwrap(), d.message);
        (model, report.diagnostics.iter().map(describe).collect())
    }

    #[test]
    fn the_last_mesh_and_shaders_and_the_first_texture_win() {
        let (model, said) = read("m a.obj\nm \"b c.obj\" Lid # why\ns x y\ns z\nt A 1.png srgb clamp\nt A 2.png");
        let model = model.unwrap();
        assert_eq!((&model.mesh.name[..], &model.node.unwrap().name[..]), ("b c.obj", "Lid"));
        assert_eq!(model.base.shaders.len(), 1);
        let texture = &model.base.textures[0];
        assert_eq!(
            (&texture.images[0].name[..], texture.srgb, texture.sampling.over(Default::default()).wrap),
            ("1.png", true, [Wrap::Clamp; 2])
        );
        assert_eq!(said, ["6:3 `A` already has a texture; the first is used"]);
    }

    #[test]
    fn a_material_section_lies_over_the_base() {
        let model = read("m a.obj\nu A 1\ncull off\nt T a.png\nmaterial Red Paint\nu A 2 true\nt T b.png").0.unwrap();
        let (name, section) = &model.materials[0];
        let merged = section.over(&model.base);
        assert_eq!(name.name, "Red Paint");
        assert_eq!(merged.cull, Some(Cull::Off));
        assert_eq!(merged.uniforms.last().unwrap().value, UniformValue::Numbers(vec![2.0, 1.0]));
        assert_eq!(merged.textures.iter().map(|t| &t.images[0].name[..]).collect::<Vec<_>>(), ["b.png"]);
    }

    #[test]
    fn every_bad_line_is_reported_with_its_cause() {
        let said = read("m a.obj\nu A 0,5\nblnd add\nt A \u{201c}a.png\u{201d}\ncull up\ns \"open").1;
        assert_eq!(
            said,
            [
                "2:5 `0,5` is not a number: numbers take a decimal point, not a decimal comma",
                "3:1 unknown statement `blnd`; did you mean `blend`?",
                "4:5 curly quotes are not quotes here; use straight ones",
                "5:6 expected `cull back|front|off`",
                "6:3 this quote is never closed",
            ]
        );
    }

    #[test]
    fn a_texture_is_bound_in_the_base_and_replaces_that_of_each_material() {
        let bound = |source| with_texture(source, "A", "my art/n.png").unwrap();
        assert_eq!(bound("m a.obj"), "m a.obj\nt A \"my art/n.png\"\n");
        assert_eq!(
            bound("m a.obj\r\nmaterial Lid\r\n  t A old.png flip # why\r\nt B b.png\r\n"),
            "m a.obj\r\nt A \"my art/n.png\"\r\nmaterial Lid\r\n  t A \"my art/n.png\" # why\r\nt B b.png\r\n"
        );
        assert_eq!(bound("t A builtin:noise nearest\nm a.obj"), "t A \"my art/n.png\" nearest\nm a.obj");
    }

    #[test]
    fn the_manual_lists_every_statement() {
        let rows = STATEMENTS.map(|usage| [format!("`{} {}`", usage.keyword, usage.arguments), usage.help.to_owned()]);
        hotset_testing::assert_manual_table("model statements", ["Statement", "Meaning"], &rows);
    }

    #[test]
    fn every_listed_statement_and_choice_is_read() {
        for Usage { keyword, .. } in STATEMENTS {
            let messages = read(&format!("m a.obj\n{keyword}")).1;
            assert!(matches!(&messages[..], [only] if only.contains("expected")), "{keyword}: {messages:?}");
            for choice in Usage::of(keyword).unwrap().choices() {
                assert_eq!(read(&format!("m a.obj\n{keyword} {choice}")).1, [""; 0]);
            }
        }
    }

    #[test]
    fn a_model_needs_a_mesh() {
        assert_eq!(read("# nothing").1, ["1:1 no mesh is named; add a line `m MESH`"]);
    }
}
