//! Tests of the FBX reader, on variations of one small text file.

use std::sync::Arc;

use glam::Vec4;

use super::parse;
use crate::diagnostic::Report;
use crate::mesh::material::{Alpha, ImageSource};
use crate::mesh::parameters::{Parameter, Role};
use crate::mesh::{Mesh, Node, Property};

/// A skinned arm with a blend shape and a take, and a door of which there are two instances.
const ARM: &str = include_str!("../../../../fuzz/seeds/fbx/arm.fbx");

/// Returns the mesh and the messages of its warnings.
fn read(text: &str) -> (Mesh, Vec<String>) {
    let mut report = Report::for_test("arm.fbx");
    let mesh = parse(text.as_bytes(), &mut report).unwrap();
    (mesh, report.diagnostics.into_iter().map(|warning| warning.message).collect())
}

fn node<'a>(mesh: &'a Mesh, name: &str) -> &'a Node {
    mesh.nodes.iter().find(|node| node.name == name).unwrap()
}

#[test]
fn instances_share_a_geometry_and_each_has_its_own_material() {
    let (mesh, warnings) = read(ARM);
    assert!(warnings.is_empty(), "{warnings:?}");

    let door = &node(&mesh, "door").primitives[0];
    let copy = &node(&mesh, "copy").primitives[0];
    assert!(Arc::ptr_eq(&door.geometry, &copy.geometry));
    assert_eq!(door.geometry.positions.len(), 4);
    assert_eq!(door.geometry.colours[0], Vec4::new(1.0, 0.0, 0.0, 1.0));

    let textured = &mesh.materials[door.material];
    let image = &textured.map(Role::BaseColour).unwrap().image;
    assert!(matches!(image, ImageSource::File(file) if file.name == "maps\\paint.png"));
    assert!(textured.colourless);
    assert_eq!(textured.alpha, Alpha::Opaque);

    let tinted = &mesh.materials[copy.material];
    assert_eq!(tinted[Parameter::BaseColour], Vec4::new(0.0, 0.5, 0.0, 0.75));
    assert_eq!(tinted[Parameter::Roughness].x, 1.0);
}

#[test]
fn a_take_starts_at_zero_and_moves_bones_and_blend_shapes() {
    let (mesh, _) = read(ARM);
    let [clip] = &mesh.clips[..] else { panic!("expected one clip: {:?}", mesh.clips) };
    assert_eq!(clip.name, "reach");
    assert_eq!(clip.duration, 2.0);

    let weights = clip.channels.iter().find(|channel| channel.property == Property::Weights).unwrap();
    assert_eq!(weights.times, [0.0, 2.0]);
    assert_eq!(weights.values, [0.0, 1.0]);

    let arm = node(&mesh, "arm");
    assert_eq!(arm.morph_names, ["taller"]);
    let (first_joint, _) = mesh.skins[arm.skin.unwrap()].joints[0];
    assert_eq!(mesh.nodes[first_joint].name, "bone");
}

#[test]
fn a_single_take_in_which_nothing_moves_is_not_a_clip() {
    let (mesh, _) = read(&ARM.replace("a: 0,100\n", "a: 0,0\n"));
    assert_eq!(mesh.clips, []);
}

#[test]
fn an_unsupported_texture_gives_a_warning_and_a_hidden_node_is_listed() {
    let hidden = "P: \"Visibility\", \"Visibility\", \"\", \"A\",0\nP: \"GeometricTranslation\"";
    let text =
        ARM.replace("30, \"DiffuseColor\"", "30, \"AmbientColor\"").replace("P: \"GeometricTranslation\"", hidden);
    let (mesh, warnings) = read(&text);
    assert_eq!(warnings, ["the texture for `AmbientColor` is not supported, and is ignored"]);
    assert!(node(&mesh, "copy").primitives.is_empty());
    assert!(mesh.skipped.iter().any(|item| item == "hidden node `copy`"));
}

#[test]
fn a_file_that_is_cut_anywhere_never_shows_half_a_mesh() {
    let objects = ARM.find("Objects:").unwrap();
    for length in (objects + 20..ARM.len() - 3).step_by(7) {
        // A file that is cut between two sections still parses, but it lacks the connections that place its meshes.
        if let Ok(mesh) = parse(&ARM.as_bytes()[..length], &mut Report::for_test("arm.fbx")) {
            let is_empty = mesh.nodes.iter().all(|node| node.primitives.is_empty());
            assert!(is_empty, "cut after {:?}", &ARM[length - 20..length]);
        }
    }
}

#[test]
fn a_text_that_would_read_as_empty_is_refused_with_its_cause() {
    let error = |text: &str| parse(text.as_bytes(), &mut Report::for_test("a.fbx")).unwrap_err().message;
    assert!(error(&ARM.replace('\n', "\r")).contains("CR alone"));
    assert!(error(&ARM.replacen('\n', "\0\n", 1)).contains("NUL"));
    assert!(error(&ARM[..ARM.len() / 2]).contains("cut short"));
}

#[test]
fn nul_bytes_that_pad_the_end_of_a_text_are_ignored() {
    let (padded, _) = read(&format!("{ARM}\0"));
    let (plain, _) = read(ARM);
    assert_eq!(padded.nodes.len(), plain.nodes.len());
}
