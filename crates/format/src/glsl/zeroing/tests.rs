//! Tests of which variables are zeroed, and that the result is valid GLSL 3.30.

use crate::glsl::ShaderStage;
use crate::glsl::tests::{assert_valid, expanded_as};

fn translated(source: &str) -> String {
    expanded_as(ShaderStage::Fragment, &[("a", source)]).unwrap().compilable(&[], &[]).text
}

#[test]
fn variables_without_an_initialiser_start_at_zero() {
    let cases = [
        ("float a, b = 1., c;", "float a = float(0), b = 1., c = float(0);"),
        ("void f() { for (float i; i < 1.; i++) { highp mat2x3 m; } }", "i = float(0); i < 1."),
        ("void f() { if (true) {} else { bvec2 b; } }", "b = bvec2(0);"),
        ("void f(int k) { switch (k) { case 0: uint u; } }", "u = uint(0);"),
        ("#define V vec3\nV v;", "v = vec3(0);"),
        ("#if __VERSION__ > 1\n#define V vec3\n#else\n#define V vec2\n#endif\nV v;", "v = V(0);"),
        ("#define L for (float i; i++ < 9.;)\nvoid f() { L { int k; } }", "(float i = float(0); i++"),
        ("#define N 1 + 1\nint a[N * 2];", "int[3](int(0), int(0), int(0));"),
        ("const int N = 2; float[N] a;", "a = float[2](float(0), float(0));"),
        ("void f() { float a[1 << 2]; }", "< a.length(); hotset_index0++) { a[hotset_index0] = float(0); }"),
        ("vec2 a[1000];", "void main() { for (int hotset_index0 = 0;"),
        ("struct A { int i[1]; }; struct B { A a; vec2 v; } b;", "b = B(A(int[1](int(0))), vec2(0));"),
        ("struct A { int i;\n#if __VERSION__ < 1\nint j;\n#endif\n}; void f() { A a; }", "A a; a.i = int(0); }"),
        ("struct A { int i; }; void f() { A A; }", "A A; A.i = int(0);"),
        ("void f(vec2 a, out vec2 b, inout vec2 c) {}", "{ b = vec2(0);}"),
        ("void f(out float smooth) {}", "{ hotset_smooth = float(0);}"),
        ("layout(location = 0) out vec4 colour;", "void main() { colour = vec4(0);"),
        ("#if __VERSION__ > 1\nout vec4 a;\n#else\nout vec4 b;\n#endif", "(int hotset_unused) { b = vec4(0); }"),
        ("void f() { gl_FragColor.r = 1.; }", "void main() { hotset_FragColor = vec4(0);"),
        ("#if __VERSION__ > 1\nvoid f() {\n#else\nvoid f(int k) {\n#endif\n}\nint a[999];", "main() { for"),
    ];
    let mut stages = Vec::new();
    for (source, expected) in cases {
        let text = translated(&format!("{source}\nvoid main() {{}}"));
        assert!(text.contains(expected), "{source}\n{text}");
        stages.push(("frag", text));
    }
    let declared_late = translated("void main() {}\nfloat late[999];");
    assert!(declared_late.contains("late[hotset_index0] = float(0);"), "{declared_late}");
    stages.push(("frag", declared_late));
    assert_valid(&stages);
}

#[test]
fn other_declarations_are_left_alone() {
    for source in [
        "uniform float a, b; in vec2 c; const int d = 1; shared float e; precision highp float;",
        "uniform Block { float a; float b; } block; struct S { float a; float b; }; uniform S s;",
        "uniform struct S { float a; } s;",
        "float f(float a, float b); float g(in float a) { return a; }",
        "#define U uniform\nU float a;",
        "#define U uniform float\nU a;",
        "#define U(n) layout(location = n) in\nU(0) float a;",
        "#define BLOCK(n) uniform n\nBLOCK(B) { float a; float b; };",
        "#define BLOCK uniform B {\nBLOCK float a; float b; };",
        "#define FIELDS float a; float b;\nstruct S { FIELDS };",
        "#define STRUCT(fields) struct S { fields };\nSTRUCT(float a; float b;)",
        "#define A a = 1.\nfloat A;",
        "#if __VERSION__ > 1\nuniform\n#endif\nfloat a;",
        "float a\n#if __VERSION__ > 1\n;\n#else\n= 1.;\n#endif",
        "float a[];",
    ] {
        assert!(translated(source).ends_with(&format!("{source}\n")), "{}", translated(source));
    }
}

#[test]
fn nested_structs_cannot_make_the_text_explode() {
    let mut source = "struct S0 { float a[100]; };".to_owned();
    for level in 1..40 {
        source += &format!("struct S{level} {{ S{} a[100], b, c, d; }}; S{level} s{level};", level - 1);
    }
    assert!(translated(&(source + "void main() {}")).len() < 4 << 20);
}
