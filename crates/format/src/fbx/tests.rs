use glam::Vec4;

use super::*;
use crate::mesh::Property;
use crate::mesh::material::{Alpha, ImageSource};
use crate::mesh::parameters::{Parameter, Role};

const ARM: &str = include_str!("../../../../fuzz/seeds/fbx/arm.fbx");

fn read(text: &str) -> (Mesh, Vec<String>) {
    let mut report = Report::for_test("arm.fbx");
    let mesh = parse(text.as_bytes(), &mut report).unwrap();
    (mesh, report.diagnostics.into_iter().map(|said| said.message).collect())
}

fn node<'a>(mesh: &'a Mesh, name: &str) -> &'a Node {
    mesh.nodes.iter().find(|node| node.name == name).unwrap()
}

#[test]
fn instances_share_a_geometry_and_each_has_its_own_material() {
    let (mesh, said) = read(ARM);
    let [door, copy] = ["door", "copy"].map(|name| &node(&mesh, name).primitives[0]);
    assert!(said.is_empty() && Arc::ptr_eq(&door.geometry, &copy.geometry), "{said:?}");
    assert_eq!((door.geometry.positions.len(), door.geometry.colours[0]), (4, Vec4::new(1.0, 0.0, 0.0, 1.0)));

    let [paint, tint] = [door, copy].map(|part| &mesh.materials[part.material]);
    assert!(
        matches!(&paint.map(Role::BaseColour).unwrap().image, ImageSource::File(file) if file.name == "maps\\paint.png")
    );
    assert!(paint.colourless && paint.alpha == Alpha::Opaque);
    assert_eq!((tint[Parameter::BaseColour], tint[Parameter::Roughness].x), (Vec4::new(0.0, 0.5, 0.0, 0.75), 1.0));
}

#[test]
fn a_take_starts_at_zero_and_moves_bones_and_blend_shapes() {
    let (mesh, _) = read(ARM);
    let ([clip], arm) = (&mesh.clips[..], node(&mesh, "arm")) else { panic!("{:?}", mesh.clips) };
    assert_eq!((&clip.name[..], clip.duration, &arm.morph_names[..]), ("reach", 2.0, &["taller".to_owned()][..]));
    let weights = clip.channels.iter().find(|channel| channel.property == Property::Weights).unwrap();
    assert_eq!((&weights.times[..], &weights.values[..]), (&[0.0, 2.0][..], &[0.0, 1.0][..]));
    assert_eq!(mesh.nodes[mesh.skins[arm.skin.unwrap()].joints[0].0].name, "bone");
    assert_eq!(read(&ARM.replace("a: 0,100\n", "a: 0,0\n")).0.clips, [], "a lone take that stands still is no clip");
}

#[test]
fn what_is_not_read_is_named_and_what_is_hidden_is_listed() {
    let hidden = "P: \"Visibility\", \"Visibility\", \"\", \"A\",0\nP: \"GeometricTranslation\"";
    let (mesh, said) = read(
        &ARM.replace("30, \"DiffuseColor\"", "30, \"AmbientColor\"").replace("P: \"GeometricTranslation\"", hidden),
    );
    assert_eq!(said, ["the texture for `AmbientColor` is not supported, and is ignored"]);
    assert!(node(&mesh, "copy").primitives.is_empty() && mesh.skipped.iter().any(|what| what == "hidden node `copy`"));
}

#[test]
fn a_file_that_is_cut_anywhere_never_shows_half_a_mesh() {
    let objects = ARM.find("Objects:").unwrap();
    for length in (objects + 20..ARM.len() - 3).step_by(7) {
        let mut report = Report::for_test("arm.fbx");
        let outcome = parse(&ARM.as_bytes()[..length], &mut report);
        // Without its connections, nothing is in the scene.
        let shows_nothing = |mesh: Mesh| mesh.nodes.iter().all(|node| node.primitives.is_empty());
        assert!(outcome.ok().is_none_or(shows_nothing), "cut after {:?}", &ARM[length - 20..length]);
    }
}

#[test]
fn a_text_that_would_read_as_empty_is_refused_with_its_cause() {
    let cause = |text: String| super::parse(text.as_bytes(), &mut Report::for_test("a.fbx")).unwrap_err().message;
    assert!(cause(ARM.replace('\n', "\r")).contains("CR alone"));
    assert!(cause(ARM.replacen('\n', "\0\n", 1)).contains("NUL"));
    assert!(cause(ARM[..ARM.len() / 2].to_owned()).contains("cut short"));
    assert_eq!(read(&format!("{ARM}\0")).0.nodes.len(), read(ARM).0.nodes.len());
}
