//! Public models with independently measured triangles and bounds, which are kept outside the project.

use std::path::PathBuf;

use crate::*;

/// `EXPECTED.tsv` has a heading, then a row for each model: its path, triangles, and the six numbers of its bounds.
#[test]
#[ignore = "needs HOTSET_CORPUS to name the folder of models"]
fn every_model_has_its_triangles_and_bounds_and_shows() {
    let corpus =
        PathBuf::from(std::env::var_os("HOTSET_CORPUS").expect("HOTSET_CORPUS is set")).canonicalize().unwrap();
    let (table, project) = (std::fs::read_to_string(corpus.join("EXPECTED.tsv")).unwrap(), Project::new(&[]));
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let run = |arguments: &str| {
            let finished =
                Finished::from(project.command().args(arguments.split(' ')).arg(corpus.join(row[0])).output().unwrap());
            assert_eq!(finished.status, 0, "{}: {}", row[0], finished.stderr);
            finished.stdout
        };
        let info: Value = serde_json::from_str(&run("info --json")).unwrap();
        assert_eq!(info["triangles"].to_string(), row[1], "{}", row[0]);
        if let Ok(expected) = row[2..8].iter().map(|number| number.parse()).collect::<Result<Vec<f64>, _>>() {
            let size = (0..3).map(|axis| expected[axis + 3] - expected[axis]).fold(0.0, f64::max);
            let found = |at: usize| info["bounds"][["min", "max"][at / 3]][at % 3].as_f64().unwrap();
            assert!((0..6).all(|at| (found(at) - expected[at]).abs() <= 1e-4 * size), "{}: {}", row[0], info["bounds"]);
        }
        run("render -o out.png --size 96x96 --transparent");
        assert!(project.picture("out.png").pixels().any(|pixel| pixel[3] > 0), "{} shows nothing", row[0]);
    }
}
