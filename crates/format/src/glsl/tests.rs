//! Tests of includes, declarations, dialects and logs. They need no driver.

use super::*;
use crate::diagnostic::Report;

/// Expands the first of some files, each a name with a text, as a fragment shader. The macro `GIVEN` is defined.
fn expanded(files: &[(&str, &str)]) -> Result<Expanded, Diagnostic> {
    expanded_as(ShaderStage::Fragment, files)
}

pub(super) fn expanded_as(stage: ShaderStage, files: &[(&str, &str)]) -> Result<Expanded, Diagnostic> {
    let scan = |(name, text): &(&str, &str)| ShaderFile::scan(text, &Report::for_test(name)).map(Arc::new);
    expand(stage, scan(&files[0])?, &[("GIVEN".into(), "1".into())], &mut |reference| {
        let file = files.iter().find(|(name, _)| *name == reference.name);
        scan(file.ok_or_else(|| reference.span.error("missing"))?)
    })
}

fn compiled_text(files: &[(&str, &str)]) -> String {
    expanded(files).unwrap().compilable(&[], &[]).text
}

/// Asserts that Khronos's reference compiler accepts each text. The other half of a pair is a file extension.
#[expect(clippy::disallowed_methods, reason = "the validator reads files")]
pub(super) fn assert_valid(stages: &[(&str, String)]) {
    let folder = tempfile::tempdir().unwrap();
    let mut validator = std::process::Command::new("glslangValidator");
    for (index, (extension, text)) in stages.iter().enumerate() {
        let path = folder.path().join(format!("{index}.{extension}"));
        std::fs::write(&path, text).unwrap();
        validator.arg(path);
    }
    let output = validator.output().expect("glslangValidator is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

fn describe(diagnostic: &Diagnostic) -> String {
    let span = &diagnostic.span;
    format!("{}:{}:{} {}", span.file.display(), span.line().unwrap(), span.column().unwrap(), diagnostic.message)
}

fn expansion_error(files: &[(&str, &str)]) -> String {
    describe(&expanded(files).unwrap_err())
}

#[test]
fn comments_hide_includes_and_may_precede_the_version() {
    let text = compiled_text(&[(
        "a",
        "// \u{201c}\u{e4}\u{201d}\n/* #include \"x\"\n*/ #version 410 core\n// #include \"y\"\nuniform int a;",
    )]);
    assert!(text.starts_with("#version 410\n") && text.ends_with("int a;\n") && text.is_ascii(), "{text}");
}

#[test]
fn guarded_files_are_entered_once_even_in_a_cycle() {
    let files = [
        ("a", "#include \"b\"\n#include \"c\"\n#include \"b\""),
        ("b", "#pragma once\n#include \"c\"\nuniform int b;"),
        ("c", "#if !defined(C)\n#define C\n#include \"b\"\nuniform int c;\n#endif"),
    ];
    assert_eq!(compiled_text(&files).matches("int b;").count(), 1);
    assert_eq!(compiled_text(&files).matches("int c;").count(), 1);
}

#[test]
fn a_file_first_included_in_an_undecided_branch_is_offered_again_but_only_once() {
    let main = "#if __VERSION__ > 400\n#include \"b\"\n#endif\n#include \"b\"\n#include \"b\"";
    assert_eq!(compiled_text(&[("a", main), ("b", "#pragma once\nuniform int b;")]).matches("int b;").count(), 2);
}

#[test]
fn a_failed_include_matters_only_where_it_is_compiled() {
    let never_compiled = "#ifndef GIVEN\n#include \"gone\"\n#elif 0 || defined(X)\n#include \"a\"\n#endif";
    assert!(!compiled_text(&[("a", never_compiled)]).contains("#error"));
    assert!(compiled_text(&[("a", "#if LEVEL > 1\n#include \"gone\"\n#endif")]).contains("#error"));
    assert_eq!(expansion_error(&[("a", "#ifdef GIVEN\n  #include \"gone\"\n#endif")]), "a:2:12 missing");
    assert!(expansion_error(&[("a", "#include \"b\""), ("b", "#include \"a\"")]).contains("includes itself"));
}

#[test]
fn runaway_includes_name_their_limit() {
    // Each file includes the next one `copies` times, and the last is empty.
    let error_for_chain = |copies: usize, levels: usize| {
        let mut files = Vec::new();
        for level in 0..levels {
            files.push((level.to_string(), format!("#include \"{}\"\n", level + 1).repeat(copies)));
        }
        files.push((levels.to_string(), String::new()));
        let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
        expanded(&files).err().map(|error| error.message)
    };
    assert_eq!(error_for_chain(1, 32), None);
    assert!(error_for_chain(1, 33).unwrap().contains("32 levels"));
    assert!(error_for_chain(2, 30).unwrap().contains("4 MiB"));
}

#[test]
fn curly_quotes_and_open_comments_are_named() {
    assert!(expansion_error(&[("a", "#include \u{201c}b\u{201d}")]).starts_with("a:1:10 curly quotes"));
    assert_eq!(expansion_error(&[("a", "int a;\n  /* open")]), "a:2:3 this comment is never closed");
}

#[test]
fn trailing_comments_shape_widgets() {
    let stage = expanded(&[(
        "a",
        "uniform float Haze = 0.3; // range 0 1.5\nuniform vec3 A, B; // color\nuniform int C; // ranged",
    )])
    .unwrap();
    assert_eq!(
        ["Haze", "B", "C"].map(|name| stage.symbols.uniform(name).unwrap().hint.clone()),
        [Some(Hint::Range(0.0, 1.5)), Some(Hint::Colour), None]
    );
}

#[test]
fn every_drivers_log_maps_back_through_includes() {
    let stage = expanded(&[
        ("a", "#version 330\n\n#include \"b\"\nvoid main() {}"),
        ("b", "// b\n\nfloat f() {\n    return oops;\n}"),
    ])
    .unwrap();
    let compiled = stage.compilable(&[], &[]);
    let line = compiled.text.lines().position(|line| line.contains("oops")).unwrap() + 1;
    for log in [
        "0:@(9): error: `oops' undeclared\n0:@(2): error: `return' with wrong type error",
        "0(@) : error C1008: undefined variable \"oops\"",
        "Fragment shader failed to compile with the following errors:\nERROR: 0:@: error(#143) Undeclared identifier: 'oops'\n\
         ERROR: error(#273) 1 compilation errors.  No code generated",
        "ERROR: 0:@: 'oops' : undeclared identifier",
        "ERROR: 0:@: Use of undeclared identifier 'oops'",
    ] {
        let found = log::read(&log.replace('@', &line.to_string()), true, &stage, &compiled);
        assert!(matches!(&found[..], [only] if describe(only).starts_with("b:4:12 ")), "{log}: {found:?}");
    }
    let unknown = log::read("kaputt\nat the top", true, &stage, &compiled);
    assert_eq!(describe(&unknown[0]), "a:1:1 the shader does not compile:\nkaputt\nat the top");
}

fn shader(vertex: &str, fragment: &str) -> Shader {
    let vertex = Arc::new(expanded_as(ShaderStage::Vertex, &[("v", vertex)]).unwrap());
    Shader::new([vertex, Arc::new(expanded(&[("f", fragment)]).unwrap())])
}

#[test]
fn nvidias_link_log_has_lines_for_each_stage() {
    let shader =
        shader("\n\nvoid main() {}", "// f\nin vec2 a;\nvoid main() {\n    a = vec2(1);\n gl_FragColor = a.xyxy;}");
    let compiled: Vec<_> = shader.stages().map(|stage| stage.compilable(&[], &[])).collect();
    let line = compiled[1].text.lines().position(|line| line.contains("vec2(1)")).unwrap() + 1;
    let log = format!(
        "Vertex info\n-----------\n0(1) : warning C7050: might be used\n(0) : error C5145: must write to gl_Position\n\n\
         Fragment info\n-------------\n0({line}) : error C7565: assignment to varying 'a'\n"
    );
    let found: Vec<_> = log::read_link(&log, &shader, &compiled).iter().map(describe).collect();
    assert_eq!(found, ["v:1:1 must write to gl_Position", "f:4:5 assignment to varying 'a'"]);
    let plain = log::read_link("error: `a' has no matching output", &shader, &compiled);
    assert!(describe(&plain[0]).starts_with("f:2:9 the shaders do not link"));
}

#[test]
fn declarations_do_not_depend_on_the_layout_of_lines() {
    let source = "layout ( location = 2 ) flat in ivec2 a ; uniform samplerCube b , c [ 2 ] ; \
        uniform float d = max ( 1.0 , 2.0 ) , e ; precision highp float ; struct F { vec3 g ; } ; \
        uniform H { mat4 i ; } j ; out float [ 2 ] k ; \
        float l ( in vec2 m , float [ 2 ] n ) { for ( int o = 0 , p ; ; ) return d ; else e = 1. ; }";
    let expected = "Input ivec2 a @2, Uniform samplerCube b, Uniform samplerCube c[], Uniform float d =, \
        Uniform float e, Type  F, Field vec3 g, Type  H, Uniform mat4 i, Uniform H j, Output float k[], \
        Function float l, Variable vec2 m, Variable float n[], Variable int o =, Variable int p";
    for space in [" ", "\n", " /* uniform int x; */\r\n\t"] {
        let stage = expanded(&[("a", &source.replace(' ', space))]).unwrap();
        let rows = stage.symbols.declarations.iter().map(|found| {
            assert_eq!(stage.span(&found.token_range).source_text(), found.name);
            let location = found.location.map_or(String::new(), |location| format!(" @{location}"));
            let array = if found.is_array { "[]" } else { "" };
            let value = if found.initialiser.is_some() { " =" } else { "" };
            format!("{:?} {} {}{array}{value}{location}", found.kind, found.type_name, found.name)
        });
        assert_eq!(rows.collect::<Vec<_>>().join(", "), expected);
    }
}

#[test]
fn declarations_are_found_through_macros_of_one_word_and_keep_their_initialisers() {
    let source = "#define U uniform\n#define CUBE samplerCube\nU CUBE sky; uniform vec2 v = vec2(1, 2);";
    let stage = expanded(&[("a", source)]).unwrap();
    assert_eq!(stage.symbols.uniform("sky").unwrap().type_name, "samplerCube");
    assert_eq!(
        stage.span(stage.symbols.uniform("v").unwrap().initialiser.as_ref().unwrap()).source_text(),
        "vec2(1, 2)"
    );
}

#[test]
fn inputs_without_a_location_come_in_the_order_of_declaration() {
    let order = |declarations: &str| {
        let stage = expanded_as(ShaderStage::Vertex, &[("a", &format!("{declarations} void main() {{ a; b; c; }}"))]);
        stage.unwrap().inputs_by_location().iter().map(|input| &input.name[..]).collect::<String>()
    };
    assert_eq!(order("attribute vec3 c, unread, a; in vec2 b;"), "cab");
    assert_eq!(order("layout(location = 1) in vec3 a; in vec3 c; in vec3 b;"), "cab");
    assert_eq!(order("layout(location = 7) in vec3 a; layout(location = 0) in vec3 b; in vec3 c;"), "bca");
}

#[test]
fn an_output_that_nothing_writes_is_named_and_zeroed() {
    let with_body = |body: &str| {
        let vertex = format!("out vec2 uv;\nvoid main() {{ gl_Position = vec4(0); {body} }}");
        shader(&vertex, "in vec2 uv; void main() { gl_FragColor = uv.xyxy; }")
    };
    for body in ["", "vec2 uv = vec2(1);", "other.uv = 1;", "if (uv.x == 1.0) {}"] {
        let warnings: Vec<_> = with_body(body).warnings().iter().map(describe).collect();
        assert_eq!(warnings, ["v:1:10 `uv` is never written, but the next stage reads it"], "{body}");
        assert!(with_body(body).first_stage().compilable(&[], &[]).text.contains("uv = vec2(0);"));
    }
    for body in ["uv = vec2(1);", "uv[0]\n+= 1.0;", "uv.x++;", "fill(1, uv);", "\n#define SET uv = vec2(1);\nSET"] {
        assert_eq!(with_body(body).warnings(), [], "{body}");
    }
}

#[test]
fn a_shadertoy_keeps_its_own_noise_functions_and_gets_hw_performance() {
    let toy =
        "float noise2(vec2 p) { return p.x; }\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(noise2(p), noise1(p)); }";
    let plain = compiled_text(&[("a", toy)]);
    assert_eq!(plain.matches("hotset_noise2(").count(), 2);
    assert_eq!(plain.matches("hotset_noise1").count(), 0);
    let asks = compiled_text(&[("a", &format!("#ifdef HW_PERFORMANCE\nuniform int kept;\n#endif\n{toy}"))]);
    assert!(asks.contains("#define HW_PERFORMANCE 1") && asks.contains("int kept;"));
    assert!(!compiled_text(&[("a", &format!("#define HW_PERFORMANCE 0\n{toy}"))]).contains("HW_PERFORMANCE 1"));
}

#[test]
fn an_idle_probe_is_a_call_without_its_argument_and_keeps_the_lines() {
    let stage = expanded(&[("a", "void main() {\nprobe(costly(\n1));\nprobe(2);\n}")]).unwrap();
    let text = stage.compilable(&[], &[1]).text;
    assert!(text.contains("\nhotset_idle_probe(\n);\nhotset_probe(1, 2);\n"), "{text}");
}

#[test]
fn outputs_without_a_location_take_the_lowest_that_are_free() {
    let source = "#define TWO 2\nout vec4 a; layout(location = 2) out vec4 b; out vec4 c[TWO], d; out vec4[2] e;";
    let stage = expanded(&[("a", source)]).unwrap();
    let expected = [(0, "a"), (3, "c"), (1, "d"), (5, "e")].map(|(location, name)| (location, name.to_owned()));
    assert_eq!(stage.unlocated_outputs(), expected);
    assert_eq!(stage.outputs_by_location().map(|(location, _)| location).collect::<Vec<_>>(), [0, 2, 3, 1, 5]);
}

#[test]
fn a_column_is_mapped_back_past_inserted_text() {
    let stage = expanded(&[("a", "void main() { vec3 a, b;  a = b + ; }")]).unwrap();
    let compiled = stage.compilable(&[], &[]);
    let column = compiled.text.lines().last().unwrap().replace("  ", " ").rfind(';').unwrap() + 1;
    let log = format!("0:{}({column}): error: syntax error", compiled.text.lines().count());
    assert_eq!(describe(&log::read(&log, true, &stage, &compiled)[0]), "a:1:35 syntax error");
}
