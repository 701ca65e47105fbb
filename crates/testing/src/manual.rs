//! Keeps the manual's tables equal to the tables in the code that they are made from.
//!
//! Such a table follows a line `<!-- generated: NAME -->` on some page in `docs/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// If this environment variable is set, a table that differs is rewritten instead of failing its test.
const UPDATE_VARIABLE: &str = "HOTSET_UPDATE_MANUAL";

/// Tests run side by side, and several of them may rewrite one page.
static PAGES: Mutex<()> = Mutex::new(());

/// Fails unless the manual's table of this name has exactly these headings and rows.
#[track_caller]
pub fn assert_manual_table<const COLUMNS: usize>(name: &str, headings: [&str; COLUMNS], rows: &[[String; COLUMNS]]) {
    let mut table = table_line(&headings) + &"|---".repeat(COLUMNS) + "|\n";
    for row in rows {
        table += &table_line(&row.each_ref().map(String::as_str));
    }

    let _lock = PAGES.lock().unwrap_or_else(PoisonError::into_inner);
    let marker = format!("<!-- generated: {name} -->\n");
    let Some((path, page)) = page_with(&marker) else {
        panic!("The manual has no table of {name}. Add this to the page in docs/ where it belongs:\n\n{marker}{table}");
    };
    let (before, after_marker) = page.split_once(&marker).expect("the page has the marker");
    let table_lines = after_marker.split_inclusive('\n').take_while(|line| line.starts_with('|'));
    let (written, after) = after_marker.split_at(table_lines.map(str::len).sum());
    if written == table {
        return;
    }
    assert!(
        std::env::var_os(UPDATE_VARIABLE).is_some(),
        "The table of {name} in {} is out of date. `{UPDATE_VARIABLE}=1 cargo test --lib manual` rewrites it as:\n\n{table}",
        path.display()
    );
    fs::write(&path, [before, &marker, &table, after].concat()).expect("the page can be written");
}

fn table_line(cells: &[&str]) -> String {
    let escaped: Vec<String> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
    format!("| {} |\n", escaped.join(" | "))
}

/// Returns the path and the text of the page that contains a marker.
fn page_with(marker: &str) -> Option<(PathBuf, String)> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs");
    for entry in fs::read_dir(docs).expect("the manual is in docs/") {
        let path = entry.expect("docs/ can be listed").path();
        if path.extension().is_some_and(|extension| extension == "md") {
            let page = fs::read_to_string(&path).expect("a page is text").replace("\r\n", "\n");
            if page.contains(marker) {
                return Some((path, page));
            }
        }
    }
    None
}
