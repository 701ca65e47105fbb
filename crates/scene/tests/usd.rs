//! USD files, from their text to the posed model that a scene shows.

use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};

use hotset_format::diagnostic::Report;
use hotset_format::mesh::material::{Alpha, Packing};
use hotset_format::mesh::parameters::{Parameter, Role};
use hotset_format::mesh::{Bounds, Mesh};
use hotset_format::usd::compose::{Reply, compose};
use hotset_format::usd::*;
use hotset_scene::animation;
use hotset_scene::model::{Model, Shading};

const TRIANGLE: &str = "point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]\nint[] faceVertexCounts = [3]\nint[] faceVertexIndices = [0, 1, 2]";

fn layer(settings: &str, prims: &str) -> String {
    format!("#usda 1.0\n(\nmetersPerUnit = 1\n{settings}\n)\n{prims}\n")
}

/// The first file is opened. Also gives what is said, and fails with it.
fn open(files: &[(&str, String)]) -> Result<(Mesh, Vec<String>), String> {
    let package = |name: &str| {
        let (name, text) = files.iter().find(|(other, _)| *other == name)?;
        Some(Arc::new(Package::read(text.clone().into(), &Report::new(Path::new(name))).unwrap()))
    };
    let (mut answers, mut report) = (Vec::new(), Report::new(Path::new(files[0].0)));
    loop {
        let packages = Packages::new(package(files[0].0).unwrap(), answers.clone());
        match compose(&packages.request()) {
            Reply::Lacks(links) => answers.extend(links.into_iter().map(|link| (link.clone(), package(&link.name)))),
            Reply::Composed(stage) => {
                let mesh = convert(&stage, &packages, &mut report).map_err(|error| error.message)?;
                return Ok((mesh, report.diagnostics.into_iter().map(|said| said.message).collect()));
            }
            Reply::Failed(fault) => {
                let error = packages.explain(fault);
                return Err(format!("{}:{:?} {}", error.span.file.display(), error.span.line(), error.message));
            }
        }
    }
}

#[track_caller]
fn mesh(settings: &str, prims: &str) -> Mesh {
    let (mesh, said) = open(&[("a.usda", layer(settings, prims))]).unwrap();
    assert_eq!(said, [""; 0]);
    mesh
}

/// The triangles and the box of what is drawn so far into the clip.
#[track_caller]
fn assert_shows(mesh: &Mesh, time: f64, triangles: usize, [min, max]: [[f32; 3]; 2]) {
    let model = Model::plain(Report::new(Path::new("")).file, Arc::new(mesh.clone()), Shading::BuiltIn);
    let posed = model.pose(model.clip(None), time, &[]);
    let points = model.parts.iter().flat_map(|part| {
        let matrix = posed.matrix(part);
        animation::deform(mesh, part, &posed).positions.into_iter().map(move |point| matrix.transform_point3(point))
    });
    let found = Bounds::around(points);
    assert!(found.min.abs_diff_eq(min.into(), 1e-3) && found.max.abs_diff_eq(max.into(), 1e-3), "{found:?}");
    assert_eq!(model.triangles(), triangles);
}

fn moved(to: &str) -> String {
    format!("double3 xformOp:translate = ({to})\nuniform token[] xformOpOrder = [\"xformOp:translate\"]")
}

#[test]
fn centimetres_are_the_default_and_z_can_be_up() {
    let text = format!("#usda 1.0\r\n(\r\nupAxis = \"Z\"\r\n)\r\ndef Mesh \"a\" {{\r\n{TRIANGLE}\r\n}}\r\n");
    assert_shows(
        &open(&[("a.usda", format!("\u{feff}{text}"))]).unwrap().0,
        0.0,
        1,
        [[0.0, 0.0, -0.01], [0.01, 0.0, 0.0]],
    );
}

#[test]
fn spaces_at_the_ends_of_lines_change_nothing() {
    let text = layer("", &format!("def Mesh \"a\" {{\n{TRIANGLE}\n}}")).replace('\n', " \t\r\n");
    assert_shows(&open(&[("a.usda", text)]).unwrap().0, 0.0, 1, [[0.0; 3], [1.0, 1.0, 0.0]]);
}

#[test]
fn the_last_operation_comes_first_and_the_first_axis_too() {
    let operations = "double3 xformOp:translate:pivot = (1, 0, 0)\nfloat3 xformOp:rotateXYZ = (90, 90, 0)
        uniform token[] xformOpOrder = [\"xformOp:translate:pivot\", \"xformOp:rotateXYZ\", \"!invert!xformOp:translate:pivot\"]";
    // The corner (0, 1, 0) is (-1, 1, 0) from the pivot, then (-1, 0, 1), and then (1, 0, 1).
    assert_shows(
        &mesh("", &format!("def Mesh \"a\" {{\n{TRIANGLE}\n{operations}\n}}")),
        0.0,
        1,
        [[1.0, 0.0, 0.0], [2.0, 0.0, 1.0]],
    );
}

#[test]
fn only_the_files_of_chosen_variants_are_asked_for_and_instances_share_their_geometry() {
    let variants = "def Xform \"part\" (variants = {string size = \"small\"}\nprepend variantSets = \"size\") {
        variantSet \"size\" = {
            \"small\" (payload = @small.usda@) {}
            \"large\" (payload = @broken.usda@) {}
        }\n}";
    let copy = |name: &str, to: &str| {
        format!("def \"{name}\" (instanceable = true\nreferences = @part.usda@) {{\n{}\n}}\n", moved(to))
    };
    let hidden =
        format!("def Mesh \"guide\" {{\n{TRIANGLE}\nuniform token purpose = \"guide\"\n{}\n}}", moved("9, 9, 9"));
    let (mesh, said) = open(&[
        ("a.usda", layer("", &(copy("one", "0, 0, 0") + &copy("two", "0, 0, 2") + &hidden))),
        ("part.usda", layer("defaultPrim = \"part\"", variants)),
        (
            "small.usda",
            layer("defaultPrim = \"top\"", &format!("def \"top\" {{\ndef Mesh \"a\" {{\n{TRIANGLE}\n}}\n}}")),
        ),
        ("broken.usda", "#usda 1.0\ndef {".to_owned()),
    ])
    .unwrap();
    assert_shows(&mesh, 0.0, 2, [[0.0; 3], [1.0, 1.0, 2.0]]);
    let geometries =
        Vec::from_iter(mesh.nodes.iter().flat_map(|node| &node.primitives).map(|own| Arc::as_ptr(&own.geometry)));
    assert_eq!((geometries[0], said.len()), (geometries[1], 0));
}

#[test]
fn a_typo_in_a_referenced_layer_is_an_error_there() {
    let files = [
        ("a.usda", layer("subLayers = [@b.usda@]", "")),
        ("b.usda", "#usda 1.0\n\ndef Cube \"a\" {\n  double size = (\n}".to_owned()),
    ];
    let error = open(&files).unwrap_err();
    assert!(error.starts_with("b.usda:Some(4) not valid USD"), "{error}");
}

#[test]
fn an_instancer_turns_its_prototypes_after_their_own_transforms() {
    let prims = format!(
        "def PointInstancer \"a\" {{
            rel prototypes = [</a/kinds/b>]
            int[] protoIndices = [0, 0, 0]
            point3f[] positions = [(0, 0, 0), (0, 0, 5), (9, 9, 9)]
            quath[] orientations = [(1, 0, 0, 0), (0, 0, 0, 1), (1, 0, 0, 0)]
            int64[] invisibleIds = [2]
            over \"kinds\" {{\ndef Mesh \"b\" {{\n{TRIANGLE}\n{}\n}}\n}}
        }}",
        moved("1, 0, 0")
    );
    assert_shows(&mesh("", &prims), 0.0, 2, [[-2.0, -1.0, 0.0], [2.0, 1.0, 5.0]]);
}

#[test]
fn subsets_have_their_materials_with_textures_by_channel() {
    let prims = r#"def Mesh "a" {
            point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
            int[] faceVertexCounts = [3, 3]
            int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
            texCoord2f[] primvars:map = [(0, 0), (1, 1)] (interpolation = "faceVarying")
            int[] primvars:map:indices = [0, 0, 0, 1, 0, 1]
            color3f[] primvars:displayColor = [(0, 1, 0)]
            def GeomSubset "top" {
                int[] indices = [1]
                rel material:binding = </paint>
            }
        }
        def Material "paint" {
            float inputs:gloss = 0.25
            token outputs:surface.connect = </paint/surface.outputs:surface>
            def Shader "surface" {
                uniform token info:id = "UsdPreviewSurface"
                float inputs:roughness.connect = </paint.inputs:gloss>
                float inputs:opacity.connect = </paint/image.outputs:g>
                float inputs:opacityThreshold = 0.3
            }
            def Shader "image" {
                uniform token info:id = "UsdUVTexture"
                asset inputs:file = @a.png@
                float2 inputs:st.connect = </paint/turn.outputs:result>
            }
            def Shader "turn" {
                uniform token info:id = "UsdTransform2d"
                float inputs:rotation = 90
                float2 inputs:scale = (2, 3)
                float2 inputs:translation = (5, 7)
                float2 inputs:in.connect = </paint/reader.outputs:result>
            }
            def Shader "reader" {
                uniform token info:id = "UsdPrimvarReader_float2"
                string inputs:varname = "map"
            }
        }"#;
    let mesh = mesh("", prims);
    let [painted, plain] = &mesh.nodes[1].primitives[..] else {
        panic!("there is a part for the subset, and one for the rest")
    };
    assert_eq!((&plain.geometry.colours[0], painted.geometry.colours.len()), (&Vec4::new(0.0, 1.0, 0.0, 1.0), 0));
    assert_eq!(painted.geometry.uvs[0], [Vec2::ONE, Vec2::ZERO, Vec2::ONE]);
    let material = &mesh.materials[painted.material];
    let map = material.map(Role::Opacity).unwrap();
    assert_eq!(
        (material[Parameter::Roughness].x, material.alpha, map.packing),
        (0.25, Alpha::Mask, Packing::Channel(1))
    );
    assert!(map.transform.matrix().transform_point2(Vec2::ONE).abs_diff_eq(Vec2::new(2.0, 9.0), 1e-5));
}

#[test]
fn a_binding_that_is_stronger_than_descendants_wins() {
    let material = |name: &str| {
        format!(
            "def Material \"{name}\" {{\ntoken outputs:surface.connect = </{name}/s.outputs:surface>
            def Shader \"s\" {{\nuniform token info:id = \"UsdPreviewSurface\"\n}}\n}}\n"
        )
    };
    let prims = "def \"a\" {\nrel material:binding = </outer> (bindMaterialAs = \"strongerThanDescendants\")
        def Cube \"b\" {\nrel material:binding = </inner>\n}\n}\n";
    assert_eq!(mesh("", &(material("outer") + &material("inner") + prims)).materials[0].name, "outer");
}

#[test]
fn a_whole_turn_between_two_samples_is_made() {
    let turn =
        "float xformOp:rotateZ.timeSamples = {10: 0, 50: 360}\nuniform token[] xformOpOrder = [\"xformOp:rotateZ\"]";
    let mesh = mesh(
        "startTimeCode = 10\nendTimeCode = 50\ntimeCodesPerSecond = 10",
        &format!("def Mesh \"a\" {{\n{TRIANGLE}\n{turn}\n}}"),
    );
    assert_eq!(mesh.clips[0].duration, 4.0);
    assert_shows(&mesh, 2.0, 1, [[-1.0, -1.0, 0.0], [0.0; 3]]);
}

#[test]
fn a_skeleton_that_comes_later_moves_a_mesh_with_its_own_order_of_joints_and_a_blend_shape() {
    let at = |y: u32| format!("((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, {y}, 0, 1))");
    let prims = format!(
        r#"def SkelRoot "r" {{
            rel skel:skeleton = </r/bones>
            def Mesh "a" {{
                {TRIANGLE}
                uniform token[] skel:joints = ["hip/head", "hip"]
                int[] primvars:skel:jointIndices = [1, 1, 0] (interpolation = "vertex")
                float[] primvars:skel:jointWeights = [1, 1, 1] (interpolation = "vertex")
                uniform token[] skel:blendShapes = ["wide"]
                rel skel:blendShapeTargets = </r/wide>
            }}
            def BlendShape "wide" {{
                uniform vector3f[] offsets = [(4, 0, 0)]
                uniform int[] pointIndices = [1]
            }}
            def Skeleton "bones" {{
                uniform token[] joints = ["hip", "hip/head"]
                uniform matrix4d[] bindTransforms = [{0}, {1}]
                uniform matrix4d[] restTransforms = [{0}, {1}]
                rel skel:animationSource = </r/nod>
            }}
            def SkelAnimation "nod" {{
                uniform token[] joints = ["hip/head"]
                float3[] translations.timeSamples = {{0: [(0, 1, 0)], 48: [(0, 3, 0)]}}
                uniform token[] blendShapes = ["wide"]
                float[] blendShapeWeights.timeSamples = {{0: [0], 48: [1]}}
            }}
        }}"#,
        at(0),
        at(1)
    );
    assert_shows(&mesh("", &prims), 1.0, 1, [[0.0; 3], [3.0, 2.0, 0.0]]);
}

#[test]
fn shapes_lie_along_their_axes() {
    let capsule = mesh("", "def Capsule \"a\" {\nuniform token axis = \"X\"\n}");
    let bounds = capsule.nodes[1].primitives[0].geometry.bounds;
    assert!(bounds.max.abs_diff_eq(Vec3::new(1.0, 0.5, 0.5), 1e-3) && bounds.min.abs_diff_eq(-bounds.max, 1e-3));
    assert_shows(&mesh("", "def Plane \"a\" {\ndouble width = 4\n}"), 0.0, 2, [[-2.0, -1.0, 0.0], [2.0, 1.0, 0.0]]);
}

#[test]
fn what_is_not_understood_is_named_and_the_rest_shows() {
    let broken = TRIANGLE.replace("1, 2]", "1, 7]");
    let prims = format!(
        "def Volume \"fog\" {{\n}}\ndef Mesh \"a\" {{\n{broken}\n}}\ndef Cube \"b\" {{\ndouble size.timeSamples = {{0: 2, 1: 4}}\n}}"
    );
    let (mesh, said) = open(&[("a.usda", layer("", &prims))]).unwrap();
    assert_shows(&mesh, 0.0, 12, [[-1.0; 3], [1.0; 3]]);
    let ignored = |what| format!("the {what} is not supported, and is ignored");
    assert_eq!(
        said,
        [
            ignored("prim type `Volume`"),
            ignored("animation of `size`"),
            "`/a` is left out: index 7 is out of range for 3 points".to_owned()
        ]
    );
}
