//! Reads the statements of a model file.

use super::{Blend, Cull, Depth, ModelFile, STATEMENTS, Section, UniformStatement, UniformValue, file_role};
use crate::diagnostic::{Diagnostic, Reference, Report, Span};
use crate::glsl::{self, ShaderStage};
use crate::statements::{self, Statement};
use crate::text;
use crate::texture::{OPTIONS, TextureStatement};

const CUBE_FACES: usize = 6;

const BLEND_WORDS: [(&str, Blend); 3] = [("off", Blend::Off), ("alpha", Blend::Alpha), ("add", Blend::Add)];
const CULL_WORDS: [(&str, Cull); 3] = [("back", Cull::Back), ("front", Cull::Front), ("off", Cull::Off)];
const DEPTH_WORDS: [(&str, Depth); 3] = [("on", Depth::On), ("read", Depth::Read), ("off", Depth::Off)];

pub fn parse(source: &str, report: &mut Report) -> Result<ModelFile, Diagnostic> {
    let mut model = ModelFile::bare(Reference { name: String::new(), span: Span::whole(&report.file) });
    statements::each(source, report, |statement, report| apply(&mut model, statement, report));
    if model.mesh.name.is_empty() && !report.diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Span::at_offset(&report.file, source, 0).error("no mesh is named; add a line `m MESH`"));
    }
    Ok(model)
}

fn apply(model: &mut ModelFile, statement: &Statement, report: &mut Report) -> Result<(), Diagnostic> {
    let words = &statement.words;
    let section = model.materials.last_mut().map_or(&mut model.base, |(_, section)| section);
    match words[0] {
        "m" => {
            statement.expect(1..=2, "m MESH [NODE]")?;
            model.mesh = statement.reference(1);
            model.node = (words.len() > 2).then(|| statement.reference(2));
        }
        "s" => section.shaders = shaders(statement)?,
        "t" => {
            let texture = texture(statement)?;
            if section.textures.iter().any(|earlier| earlier.name == texture.name) {
                report.push(texture.span.warning(format!("`{}` already has a texture; the first is used", words[1])));
            } else {
                section.textures.push(texture);
            }
        }
        "u" => section.uniforms.push(uniform(statement)?),
        "blend" => section.blend = Some(choice(statement, &BLEND_WORDS)?),
        "cull" => section.cull = Some(choice(statement, &CULL_WORDS)?),
        "depth" => section.depth = Some(choice(statement, &DEPTH_WORDS)?),
        "define" => section.defines.push(define(statement)?),
        "up" => model.z_up = choice(statement, &[("y", false), ("z", true)])?,
        "scale" => {
            statement.expect(1..=1, "scale FACTOR")?;
            model.scale = statement.number(1)? as f32;
            if model.scale == 0.0 {
                report.push(statement.span(1).warning("a scale of zero leaves nothing to see"));
            }
        }
        "material" => start_material(model, statement)?,
        _ => report.push(statement.unknown(&STATEMENTS.map(|usage| usage.keyword))),
    }
    Ok(())
}

/// Statements go to the last section, so a material that is named again has its section moved to the end.
fn start_material(model: &mut ModelFile, statement: &Statement) -> Result<(), Diagnostic> {
    statement.expect(1..=usize::MAX, "material NAME")?;
    let name = Reference { name: statement.words[1..].join(" "), span: statement.span(1) };
    let material = match model.materials.iter().position(|(earlier, _)| earlier.name == name.name) {
        Some(index) => model.materials.remove(index),
        None => (name, Section::default()),
    };
    model.materials.push(material);
    Ok(())
}

/// Stages go by their position in the line. With tessellation, or for a vertex shader alone, they go by extension.
fn shaders(statement: &Statement) -> Result<Vec<(ShaderStage, Reference)>, Diagnostic> {
    let words = &statement.words;
    let has_tessellation = words.iter().any(|word| ShaderStage::of(word).is_some_and(|stage| stage.is_tessellation()));
    let most_stages = if has_tessellation { 5 } else { 3 };
    statement.expect(1..=most_stages, "s [VERT [GEOM]] FRAG")?;
    if words.len() > 2 && words[1].ends_with(".frag") {
        return Err(statement.span(1).error("the vertex shader comes first: `s VERT FRAG`"));
    }
    let names = (1..words.len()).map(|word| statement.reference(word)).collect();
    let is_vertex_shader_alone = words.len() == 2 && ShaderStage::of(words[1]) == Some(ShaderStage::Vertex);
    if has_tessellation || is_vertex_shader_alone {
        ShaderStage::assign(names)
    } else {
        Ok(ShaderStage::by_position(names))
    }
}

/// Returns the macro's name and its value, which is 1 if none is given.
fn define(statement: &Statement) -> Result<(String, String), Diagnostic> {
    statement.expect(1..=usize::MAX, "define NAME [VALUE]")?;
    let words = &statement.words;
    if !glsl::is_identifier(words[1]) {
        return Err(statement.span(1).error("expected `define NAME [VALUE]`, with a GLSL name"));
    }
    let value = if words.len() > 2 { words[2..].join(" ") } else { "1".to_owned() };
    Ok((words[1].to_owned(), value))
}

/// Reads a statement whose one argument is one of several words.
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
            _ if file_role("t", index, word).is_some() && texture.images.len() < CUBE_FACES => {
                texture.images.push(statement.reference(index))
            }
            _ => {
                let message = format!("unknown option `{}`{}", text::shorten(word), text::suggestion(word, OPTIONS));
                return Err(statement.span(index).error(message));
            }
        }
    }
    match texture.images.len() {
        1 | CUBE_FACES => Ok(texture),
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
