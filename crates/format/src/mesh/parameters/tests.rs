//! Tests that the tables agree with their enums and with the manual.

use super::*;

#[test]
fn rows_are_in_the_order_of_their_enums_and_found_by_their_names() {
    assert!(PARAMETERS.iter().enumerate().all(|(index, row)| row.parameter as usize == index));
    for (index, row) in MAPS.iter().enumerate() {
        assert_eq!(row.role as usize, index);
        assert!(row.factor == Factor::Unused || Role::suggested_by(row.name)[0] == row.role, "{}", row.name);
    }
}

#[test]
fn the_manual_has_this_table() {
    let mut table = "| Uniform | Takes | Default | Texture |\n|---|---|---|---|\n".to_owned();
    for row in PARAMETERS {
        let takes = row.takes();
        let default = row.written_default();
        let describe = |map: &maps::MapRow| match map.factor {
            Factor::Multiplies(_, channel) if channel.len() == 1 => format!("`{}` ({channel})", map.name),
            _ => format!("`{}`", map.name),
        };
        let maps: Vec<String> =
            MAPS.iter().filter(|map| map.parameter() == Some(row.parameter)).map(describe).collect();
        table += &format!("| `{}` | {takes} | {default} | {} |\n", row.name, maps.join(", "));
    }
    assert!(include_str!("../../../../../docs/material.md").contains(&table), "docs/material.md should have:\n{table}");
}
