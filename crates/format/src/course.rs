//! The `.scene` file of the THM "Computergrafik" course, translated into a scene of ours.

use std::fmt::Write;

use glam::Vec3;

use crate::diagnostic::{Diagnostic, Reference, Report, Span};
use crate::references::{FileReference, FileRole};
use crate::scene::{self, SceneFile, literal};
use crate::statements::{self, Statement};

/// The course's word for a placement.
struct Entity {
    name: Reference,
    model: Option<Reference>,
    position: Vec3,
    rotation: Vec3,
    scale: f32,
    follows_camera: bool,
    tests_depth: bool,
}

pub fn parse(source: &str, report: &mut Report) -> Result<SceneFile, Diagnostic> {
    let mut entities = Vec::new();
    let mut is_2023_edition = false;
    statements::each(source, report, |statement, report| {
        // Only the edition of 2023 has `f`, and its sun stands elsewhere.
        is_2023_edition |= statement.words[0] == "f";
        apply_statement(&mut entities, statement, report)
    });
    let spans: Vec<Span> =
        entities.iter().map(|entity| entity.model.as_ref().unwrap_or(&entity.name).span.clone()).collect();
    scene::translated(&report.file, to_ron(&entities, is_2023_edition), spans)
}

pub fn references(source: &str) -> Vec<FileReference> {
    statements::references(source, |keyword, position, _| {
        ((keyword, position) == ("m", 1)).then_some(FileRole::Placeable)
    })
}

fn apply_statement(entities: &mut Vec<Entity>, statement: &Statement, report: &mut Report) -> Result<(), Diagnostic> {
    let words = &statement.words;
    let three_numbers = || {
        statement.expect(3..=3, &format!("{} X Y Z", words[0]))?;
        Ok(Vec3::new(statement.number(1)? as f32, statement.number(2)? as f32, statement.number(3)? as f32))
    };
    match (words[0], entities.last_mut()) {
        ("e", _) => entities.push(Entity {
            name: Reference { name: words[1..].join(" "), span: statement.span(0) },
            model: None,
            position: Vec3::ZERO,
            rotation: Vec3::ZERO,
            scale: 1.0,
            follows_camera: false,
            tests_depth: true,
        }),
        ("m" | "p" | "r" | "s" | "f", None) => {
            return Err(statement.span(0).error("start a placement with `e NAME` first"));
        }
        ("m", Some(entity)) => {
            statement.expect(1..=2, "m MODEL [fixed]")?;
            entity.model = Some(statement.reference(1));
            match words.get(2) {
                Some(&"fixed") => {
                    entity.follows_camera = true;
                    entity.tests_depth = false;
                }
                Some(_) => report.push(statement.span(2).warning("only `fixed` can follow the model")),
                None => {}
            }
        }
        ("p", Some(entity)) => entity.position = three_numbers()?,
        ("r", Some(entity)) => entity.rotation = three_numbers()?,
        ("s", Some(entity)) => {
            statement.expect(1..=1, "s SCALE")?;
            entity.scale = statement.number(1)? as f32;
        }
        ("f", Some(entity)) => {
            for (index, &flag) in words.iter().enumerate().skip(1) {
                match flag {
                    "fixed" => entity.follows_camera = true,
                    "nodepth" => entity.tests_depth = false,
                    _ => report.push(statement.span(index).warning("the flags are `fixed` and `nodepth`")),
                }
            }
        }
        ("l", _) => {
            report.push(statement.span(0).warning("scripts are C++ code and do not run; the placement stands still"))
        }
        _ => report.push(statement.unknown(&["e", "m", "p", "r", "s", "f"])),
    }
    Ok(())
}

fn to_ron(entities: &[Entity], is_2023_edition: bool) -> String {
    let mut ron = String::from("Scene(\n    camera: (position: (0, 0, 2), look_at: (0, 0, 0), mode: Walk),\n");
    if is_2023_edition {
        ron += "    sun: (direction: (-1, 1, 1)),\n";
    }
    ron += "    ordered: true,\n    models: [\n";
    for entity in entities {
        let mut fields = vec![format!("name: {}", literal::string(&entity.name.name))];
        if let Some(model) = &entity.model {
            fields.push(format!("model: {}", literal::string(&model.name)));
        }
        fields.push(format!("position: {}", literal::numbers(&entity.position.to_array())));
        fields.push(format!("rotation: {}", literal::numbers(&entity.rotation.to_array())));
        fields.push(format!("scale: {}", literal::numbers(&[entity.scale])));
        if entity.follows_camera {
            fields.push("fixed: true".into());
        }
        // In a scene, `fixed` turns the depth test off. So `depth` is written only where it differs from that.
        if entity.tests_depth == entity.follows_camera {
            fields.push(format!("depth: {}", entity.tests_depth));
        }
        let _ = writeln!(ron, "        ({}),", fields.join(", "));
    }
    ron + "    ],\n)\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Mode, Step};

    #[test]
    fn entities_become_placements_in_order() {
        let mut report = Report::for_test("main.scene");
        let file = parse("e sky\nm sky.model fixed\n\ne a\np 1 2 3\nl Spin\ns 2\nm a.model\ne a", &mut report).unwrap();
        let [sky, first, second] = &file.scene.models[..] else { panic!("expected three placements") };
        assert!(sky.fixed && sky.depth.is_none());
        assert_eq!((first.position, first.scale), (Vec3::new(1.0, 2.0, 3.0), Vec3::splat(2.0)));
        assert_eq!((second.name.as_deref(), &second.model), (Some("a"), &None));
        assert_eq!(file.scene.camera.mode, Mode::Walk);
        assert_eq!(file.scene.sun.direction, Vec3::new(1.0, 1.0, 2.0));
        assert_eq!(file.span(&[Step::Field("models"), Step::Index(1)]).line(), Some(8));
        assert_eq!(
            report
                .diagnostics
                .iter()
                .map(|diagnostic| (diagnostic.is_error(), diagnostic.span.line()))
                .collect::<Vec<_>>(),
            [(false, Some(6))]
        );
    }

    #[test]
    fn the_2023_edition_has_separate_flags_and_its_own_sun() {
        let file = parse("e a\nf fixed\ne b\nf nodepth\ne c\nf fixed\nf nodepth", &mut Report::for_test("a")).unwrap();
        let flags: Vec<_> = file.scene.models.iter().map(|placement| (placement.fixed, placement.depth)).collect();
        assert_eq!(flags, [(true, Some(true)), (false, Some(false)), (true, None)]);
        assert_eq!(file.scene.sun.direction, Vec3::new(-1.0, 1.0, 1.0));
    }
}
