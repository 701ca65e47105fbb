//! Public models with independently measured triangles and bounds, which are kept outside the project.

use std::path::PathBuf;

use crate::*;

/// `EXPECTED.tsv` has a heading, then a row for each model: its path, triangles, and the six numbers of its bounds.
#[test]
#[ignore = "needs HOTSET_CORPUS to name the folder of models"]
fn every_model_has_its_triangles_and_bounds_and_shows() {
    let corpus =
        PathBuf::from(std::env::var_os("HOTSET_CORPUS").expect("HOTSET_CORPUS is set")).canonicalize().unwrap();
    let table = std::fs::read_to_string(corpus.join("EXPECTED.tsv")).unwrap();
    let project = Project::new(&[]);
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let [name, triangles, bounds @ ..] = &row[..] else { panic!("the row {row:?} is too short") };
        let run = |arguments: &str| {
            let output = project.command().args(arguments.split(' ')).arg(corpus.join(name)).output().unwrap();
            let finished = Finished::from(output);
            assert_eq!(finished.status, 0, "{name}: {}", finished.stderr);
            finished.stdout
        };
        let info: Value = serde_json::from_str(&run("info --json")).unwrap();
        assert_eq!(info["triangles"].to_string(), *triangles, "{name}");
        // Some rows give no bounds.
        if let Ok(expected) = bounds[..6].iter().map(|number| number.parse()).collect::<Result<Vec<f64>, _>>() {
            assert_bounds(name, &info["bounds"], &expected);
        }
        run("render -o out.png --size 96x96 --transparent");
        assert!(project.picture("out.png").pixels().any(|pixel| pixel[3] > 0), "{name} shows nothing");
    }
}

/// `expected` has the minimum's X, Y and Z, and then the maximum's.
fn assert_bounds(name: &str, found: &Value, expected: &[f64]) {
    let (min, max) = expected.split_at(3);
    let longest_side = (0..3).map(|axis| max[axis] - min[axis]).fold(0.0, f64::max);
    for (corner, expected) in [("min", min), ("max", max)] {
        for (axis, expected) in expected.iter().enumerate() {
            let error = (found[corner][axis].as_f64().unwrap() - expected).abs();
            assert!(error <= 1e-4 * longest_side, "{name}: {found}");
        }
    }
}
