use super::*;
use crate::diagnostic::{Diagnostic, Report};
use crate::image::Wrap;

fn read(source: &str) -> (Option<ModelFile>, Vec<String>) {
    let mut report = Report::for_test("a.model");
    let model = parse(source, &mut report).map_err(|error| report.push(error)).ok();
    let describe = |diagnostic: &Diagnostic| {
        format!("{}:{} {}", diagnostic.span.line().unwrap(), diagnostic.span.column().unwrap(), diagnostic.message)
    };
    (model, report.diagnostics.iter().map(describe).collect())
}

#[test]
fn the_last_mesh_and_shaders_and_the_first_texture_win() {
    let (model, messages) = read("m a.obj\nm \"b c.obj\" Lid # why\ns x y\ns z\nt A 1.png srgb clamp\nt A 2.png");
    let model = model.unwrap();
    assert_eq!((&model.mesh.name[..], &model.node.unwrap().name[..]), ("b c.obj", "Lid"));
    assert_eq!(model.base.shaders.len(), 1);
    let texture = &model.base.textures[0];
    assert_eq!(
        (&texture.images[0].name[..], texture.srgb, texture.sampling.over(Default::default()).wrap),
        ("1.png", true, [Wrap::Clamp; 2])
    );
    assert_eq!(messages, ["6:3 `A` already has a texture; the first is used"]);
}

#[test]
fn a_material_section_lies_over_the_base() {
    let model = read("m a.obj\nu A 1\ncull off\nt T a.png\nmaterial Red Paint\nu A 2 true\nt T b.png").0.unwrap();
    let (name, section) = &model.materials[0];
    let merged = section.over(&model.base);
    assert_eq!(name.name, "Red Paint");
    assert_eq!(merged.cull, Some(Cull::Off));
    assert_eq!(merged.uniforms.last().unwrap().value, UniformValue::Numbers(vec![2.0, 1.0]));
    assert_eq!(merged.textures.iter().map(|texture| &texture.images[0].name[..]).collect::<Vec<_>>(), ["b.png"]);
}

#[test]
fn every_bad_line_is_reported_with_its_cause() {
    let messages = read("m a.obj\nu A 0,5\nblnd add\nt A \u{201c}a.png\u{201d}\ncull up\ns \"open").1;
    assert_eq!(
        messages,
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
