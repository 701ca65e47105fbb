use super::*;
use crate::format::diagnostic::Report;

/// Expands the first of some named files as a fragment shader.
fn expanded(files: &[(&str, &str)]) -> Result<Expanded, Diagnostic> {
    let scan = |(name, text): &(&str, &str)| Source::scan(text, &Report::for_test(name)).map(Arc::new);
    expand(Stage::Fragment, scan(&files[0])?, &[("GIVEN".into(), "1".into())], &mut |reference| {
        files.iter().find(|(name, _)| *name == reference.name).map_or(Err(reference.place.error("missing")), scan)
    })
}

fn text(files: &[(&str, &str)]) -> String {
    expanded(files).unwrap().compilable(&[]).text
}

fn describe(diagnostic: &Diagnostic) -> String {
    let place = &diagnostic.place;
    format!("{}:{}:{} {}", place.file.display(), place.line.unwrap(), place.column.unwrap(), diagnostic.message)
}

fn complaint(files: &[(&str, &str)]) -> String {
    describe(&expanded(files).unwrap_err())
}

#[test]
fn comments_hide_includes_and_may_precede_the_version() {
    let text =
        text(&[("a", "// \u{201c}\u{e4}\u{201d}\n/* #include \"x\"\n*/ #version 410 core\n// #include \"y\"\nint a;")]);
    assert!(text.starts_with("#version 410\n") && text.ends_with("int a;\n") && text.is_ascii(), "{text}");
}

#[test]
fn guarded_files_are_entered_once_even_in_a_cycle() {
    let files = [
        ("a", "#include \"b\"\n#include \"c\"\n#include \"b\""),
        ("b", "#pragma once\n#include \"c\"\nint b;"),
        ("c", "#if !defined(C)\n#define C\n#include \"b\"\nint c;\n#endif"),
    ];
    assert_eq!([text(&files).matches("int b;").count(), text(&files).matches("int c;").count()], [1, 1]);
}

#[test]
fn a_file_first_included_in_an_undecided_branch_is_offered_again_but_only_once() {
    let main = "#if __VERSION__ > 400\n#include \"b\"\n#endif\n#include \"b\"\n#include \"b\"";
    assert_eq!(text(&[("a", main), ("b", "#pragma once\nint b;")]).matches("int b;").count(), 2);
}

#[test]
fn a_failed_include_matters_only_where_it_is_compiled() {
    assert!(
        !text(&[("a", "#ifndef GIVEN\n#include \"gone\"\n#elif 0 || defined(X)\n#include \"a\"\n#endif")])
            .contains("#error")
    );
    assert!(text(&[("a", "#if LEVEL > 1\n#include \"gone\"\n#endif")]).contains("#error"));
    assert_eq!(complaint(&[("a", "#ifdef GIVEN\n  #include \"gone\"\n#endif")]), "a:2:12 missing");
    assert!(complaint(&[("a", "#include \"b\""), ("b", "#include \"a\"")]).contains("includes itself"));
}

#[test]
fn runaway_includes_name_their_limit() {
    let chain = |copies: usize, levels: usize| {
        let file = |level: usize| {
            (level.to_string(), format!("#include \"{}\"\n", level + 1).repeat(if level < levels { copies } else { 0 }))
        };
        let files: Vec<_> = (0..=levels).map(file).collect();
        expanded(&files.iter().map(|(name, text)| (&name[..], &text[..])).collect::<Vec<_>>())
            .map_err(|error| error.message)
            .err()
    };
    assert_eq!(chain(1, 32), None);
    assert!(chain(1, 33).unwrap().contains("32 levels"));
    assert!(chain(2, 30).unwrap().contains("4 MiB"));
}

#[test]
fn curly_quotes_and_open_comments_are_named() {
    assert!(complaint(&[("a", "#include \u{201c}b\u{201d}")]).starts_with("a:1:10 curly quotes"));
    assert_eq!(complaint(&[("a", "int a;\n  /* open")]), "a:2:3 this comment is never closed");
}

#[test]
fn trailing_comments_shape_widgets() {
    let stage = expanded(&[(
        "a",
        "uniform float Haze = 0.3; // range 0 1.5\nuniform vec3 A, B; // color\nuniform int C; // ranged",
    )])
    .unwrap();
    assert_eq!(
        ["Haze", "B", "C"].map(|name| stage.hint(name)),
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
    let compiled = stage.compilable(&[]);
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
