//! Checks that hold for every field, so that they cover a new one without being told of it.

use std::path::Path;

use super::*;
use crate::scene::{self, Scene};

/// A record's schema, and the text of a scene that has such a record. `@` stands for the record's fields.
struct Sample {
    schema: &'static Schema,
    text: String,
}

impl Sample {
    /// Parses the scene with one field written into the record.
    fn read(&self, field: &Field, value: &str) -> Result<Scene, String> {
        let text = self.text.replace('@', &format!("{}: {value}", field.name));
        scene::parse(&Path::new("scene.ron").into(), text).map(|file| file.scene).map_err(|error| error.message)
    }
}

/// Returns a sample of each record that a scene can hold, and of each kind of it.
fn samples() -> Vec<Sample> {
    let mut samples = vec![Sample { schema: Scene::schema(), text: "(@)".to_owned() }];
    let mut next = 0;
    while let Some(outer) = samples.get(next) {
        let outer_schema = outer.schema;
        let outer_text = outer.text.clone();
        for field in &outer_schema.fields {
            let Some(record) = field.value_type.record() else { continue };
            let kinds = if record.kinds.is_empty() { std::slice::from_ref(record) } else { &record.kinds };
            for schema in kinds {
                if samples.iter().all(|sample| sample.schema != schema) {
                    let value = within(&field.value_type, &format!("{}(@)", schema.name));
                    samples.push(Sample { schema, text: outer_text.replace('@', &format!("{}: {value}", field.name)) });
                }
            }
        }
        next += 1;
    }
    samples
}

/// Puts the lists and maps of a type around one innermost value.
fn within(value_type: &ValueType, innermost: &str) -> String {
    match value_type {
        ValueType::List(element) => format!("[{}]", within(element, innermost)),
        ValueType::Map(element) => format!("{{\"a\": {}}}", within(element, innermost)),
        _ => innermost.to_owned(),
    }
}

#[test]
fn the_manual_has_a_table_of_each_record() {
    let mut records = vec![Scene::schema()];
    for sample in samples() {
        records.extend(sample.schema.fields.iter().filter_map(|field| field.value_type.record()));
    }
    for schema in records {
        let rows: Vec<_> = schema.fields.iter().map(manual_row).collect();
        hotset_testing::assert_manual_table(schema.name, ["Field", "Takes", "Meaning"], &rows);
    }
}

fn manual_row(field: &Field) -> [String; 3] {
    let mut meaning = field.help.clone();
    if !field.kinds.is_empty() {
        meaning += &format!(" Only a {} has this field.", value::alternatives(field.kinds));
    }
    if let Some(default) = field.default_in_words() {
        meaning += &format!(" The default is {default}.");
    } else if field.is_required {
        meaning += " This field must be given.";
    }
    [format!("`{}`", field.name), field.type_in_words(), meaning]
}

#[test]
fn every_word_that_a_field_offers_is_read() {
    for sample in samples() {
        for field in &sample.schema.fields {
            for word in field.value_type.words() {
                let forms = [word.to_owned(), format!("[{word}()]"), format!("({word}, {word})")];
                let is_read = forms.iter().any(|form| sample.read(field, form).is_ok());
                assert!(is_read, "`{}` of {} refuses `{word}`", field.name, sample.schema.name);
            }
        }
    }
}

#[test]
fn writing_a_fields_default_changes_nothing() {
    for sample in samples() {
        // A field with its default in words has a Rust value that a scene cannot or need not write.
        for field in sample.schema.fields.iter().filter(|field| field.default_in_words.is_none() && !field.is_required)
        {
            let Some(default) = &field.default else { continue };
            let without = scene::parse(&Path::new("scene.ron").into(), sample.text.replace('@', "")).unwrap().scene;
            assert_eq!(sample.read(field, default), Ok(without), "`{}` of {}", field.name, sample.schema.name);
        }
    }
}

#[test]
fn no_field_takes_a_number_that_is_not_finite() {
    for sample in samples() {
        for field in &sample.schema.fields {
            for value in ["NaN", "(1, inf, 1)"] {
                assert!(
                    sample.read(field, &within(&field.value_type, value)).is_err(),
                    "`{}` of {} takes {value}; give it a `#[read_with(..)]` such as `values::finite`",
                    field.name,
                    sample.schema.name
                );
            }
        }
    }
}

#[test]
fn every_declaration_is_complete() {
    for sample in samples() {
        assert!(sample.schema.fields.len() <= reader::MAX_FIELDS);
        for field in &sample.schema.fields {
            let title = format!("`{}` of {}", field.name, sample.schema.name);
            assert!(field.help.ends_with('.'), "the doc comment of {title} should be whole sentences");
            assert!(control_fits(field), "the control of {title} does not fit its type");
            let takes_strings = sample.read(field, &within(&field.value_type, "\"a.png\"")).is_ok();
            assert!(
                !takes_strings
                    || !holds_text(&field.value_type)
                    || field.string_kind().is_some()
                    || field.name == "name",
                "{title} needs `names(..)`, or else export and renaming will miss a file that it names"
            );
        }
    }
}

fn holds_text(value_type: &ValueType) -> bool {
    match value_type {
        ValueType::List(element) | ValueType::Map(element) => holds_text(element),
        other => matches!(other, ValueType::Text),
    }
}

fn control_fits(field: &Field) -> bool {
    match field.control {
        Control::Automatic | Control::Hidden => true,
        Control::Slider(..) | Control::Amount | Control::PerLength | Control::OptionalLength(_) => {
            matches!(field.value_type, ValueType::Number)
        }
        Control::Colour | Control::Angles | Control::Scale => matches!(field.value_type, ValueType::Vector),
        Control::Position => matches!(field.value_type, ValueType::Vector | ValueType::Number),
        Control::OptionalRecord => matches!(field.value_type, ValueType::Record(_)),
    }
}

#[test]
fn a_field_that_is_repeated_missing_or_of_another_kind_is_named() {
    for (text, message) in [
        ("(sun: (shadows: true, shadows: true))", "`shadows` is given twice"),
        ("(buffers: {\"a\": ()})", "`bytes` is missing"),
        ("(lights: [Point(angle: 30)])", "unknown field `angle`"),
        ("(lights: [Spott()])", "did you mean `Spot`"),
    ] {
        let error = scene::parse(&Path::new("scene.ron").into(), text.to_owned()).unwrap_err();
        assert!(error.message.contains(message), "{text}: {}", error.message);
    }
}
