//! Tests of which loops are doubtful, and that each stage's trial is valid GLSL.

use super::loop_at_depth;
use crate::glsl::ShaderStage;
use crate::glsl::tests::{assert_valid, expanded_as};

const DECLARATIONS: &str = "\
#define STEPS 64
#define ZERO min(count, 0)
#define HALF 1 / 2
#define BACK i--
#define RESET(x) x = 0
#define SQUARE(x) (x * x)
uniform int count; uniform float far; const float STEP = 1e-2; int global;
void change(inout int value) { value = 0; global = 0; }
float read(int value) { return 1.; }
";

fn source_with(body: &str) -> String {
    format!("{DECLARATIONS}void main() {{ float t; int n;\n{body}\n}}")
}

fn doubtful_loops(body: &str) -> Vec<String> {
    let stage = expanded_as(ShaderStage::Fragment, &[("a", &source_with(body))]).unwrap();
    stage.doubtful_loops().iter().map(|span| span.source_text().to_owned()).collect()
}

const SURE: [&str; 14] = [
    "for (int i = 0; i < STEPS; i++) t += read(i) + SQUARE(t);",
    "for (int i = ZERO; i < 100 && t < far; i++) { t += 1.; if (t > 2.) break; }",
    "for (float i = 0.; i < 1.; i += .1) {}",
    "for (float i; i++ < 9.;) t += i;",
    "for (float i; ++i < 1e2; t += i);",
    "for (t = 1.; t > 0.; t -= STEP) {}",
    "for (int i = count; i >= 0; --i) {} ",
    "for (int i = 0; (count * 2 > i); n++, i = i + 2) {}",
    "for (int i = 0; float(i) < far; i++) {}",
    "for (uint i = 9u; i > 0u; i--) {}",
    "for (int i = 0; i < 3; i++) for (int j = 0; j < i; j++) if (j > 1) n++; else n--;",
    "for (int i = 0; i < 3; i++) t++; for (int i = 0; i < 3; i++) t++;",
    "do { t++; } while (false); while (false) {}",
    "#define SUM for (int k = 0; k < 3; k++) t++;\nSUM",
];

const DOUBTFUL: [&str; 28] = [
    "for (int i = 0; i < 10; i) {}",
    "for (int i = 0; i < 10; ) {}",
    "for (;;) {}",
    "for (t = 0.; t < 1.; t += 0.) {}",
    "for (t = 0.; t < 1.; t += far) {}",
    "for (int i = 0; i < 10; i += HALF) {}",
    "for (int i = 0; i < 10; i--) {}",
    "for (int i = 0; i != 9; i += 2) {}",
    "for (int i = 0; i < 9 || t < 1.; i++) {}",
    "for (uint i = 9u; i >= 0u; i--) {}",
    "for (uint i = 9u; i > 0u; i -= 2u) {}",
    "for (t = 0.; t < 100.; t += 1e-7) {}",
    "for (int i = 0; i < 2000000; i++) {}",
    "for (int i = 0; i < 9; i++) { i = 0; }",
    "for (int i = 0; i < 9; i++) if (t > 0.) t++; else (i)--;",
    "for (int i = 0; i < n; i++) n++;",
    "for (int i = 0; i < i + 1; i++) {}",
    "for (int i = 0; i < 9; i++) change(i);",
    "for (global = 0; global < 9; global++) change(n);",
    "for (int i = 0; i < 9; i++) BACK;",
    "for (int i = 0; i < 9; i++) RESET(i);",
    "while (t < 1.) t *= 2.;",
    "while (t++ < far);",
    "do t *= 2.; while (t < 1.);",
    "if (t > 0.) while (true) discard; else t++;",
    "#define LOOP for (int k = 0; k < 3; k++)\nLOOP k--;",
    "#define REPEAT(x) for (int k = 0; k < 3; k++) { x; }\nREPEAT(k--)",
    "#define HEAD int k = 0; k < 3; k\nfor (HEAD) {}",
];

#[test]
fn counting_loops_are_sure_to_end_and_others_are_doubtful() {
    for body in SURE {
        assert_eq!(doubtful_loops(body).len(), 0, "{body}");
    }
    for body in DOUBTFUL {
        assert_eq!(doubtful_loops(body).len(), 1, "{body}");
    }
    let crossed = doubtful_loops("for (int i = 0; i < 9; i++)\nfor (int j = 0; j < 9; i++) {}");
    assert_eq!(crossed, ["for (int i = 0; i < 9; i++)", "for (int j = 0; j < 9; i++)"]);
}

#[test]
fn the_trial_of_every_kind_of_loop_and_stage_is_valid() {
    let trial = |extension: &'static str, source: &str| {
        let stage = expanded_as(ShaderStage::of(&format!("a.{extension}")).unwrap(), &[("a", source)]).unwrap();
        (extension, stage.compilable_for_trial(&[], 1000).text)
    };
    let mut stages: Vec<_> = SURE.iter().chain(&DOUBTFUL).map(|body| trial("frag", &source_with(body))).collect();
    stages.extend([
        trial("frag", "#define xy yx\nvoid mainImage(out vec4 c, vec2 p) { while (c.x < 1.) probe(c); }"),
        trial("frag", "#version 420\nlayout(early_fragment_tests) in; void main() { for (;;); }"),
        trial("vert", "out vec2 uv; void main() { for (;;); }"),
        trial("tesc", "layout(vertices = 3) out; void main() { barrier(); for (;;); }"),
        trial("tese", "layout(quads) in; void main() { for (;;); }"),
        trial(
            "geom",
            "layout(points) in; layout(line_strip, max_vertices = 2) out; void main() { for (;;) EmitVertex(); }",
        ),
        trial("comp", "layout(local_size_x = 4) in; void main() { for (;;); }"),
    ]);
    assert!(stages.iter().all(|(_, text)| text.contains("break; else") && !text.contains("early_fragment_tests")));
    assert_valid(&stages);
}

#[test]
fn a_depth_names_a_loop() {
    let depths = [0.0, 1.0, f32::NAN, 1.0 / 4096.0, 3.1 / 4096.0];
    assert_eq!(depths.map(loop_at_depth), [None, None, None, Some(0), Some(2)]);
}
