//! However a file is saved, and wherever, it gives the clean file's findings.

use crate::examples;
use crate::scratch::{Run, Scratch};

/// The examples in `folder`, each after a line of comment that holds `cafe`.
fn project(folder: &str, save: impl Fn(&str, String) -> Vec<u8>) -> Scratch {
    let project = Scratch::new(&[]);
    for (name, text) in examples() {
        let is_fortran = name.to_lowercase().contains(".f") || name.ends_with(".inc");
        let comment = if is_fortran { "! cafe" } else { "// cafe" };
        project.write(&format!("{folder}/{name}"), save(&name, format!("{comment}\n{text}")));
    }
    project
}

fn clean(_: &str, text: String) -> Vec<u8> {
    text.into_bytes()
}

fn with_tabs(name: &str, text: String) -> Vec<u8> {
    let is_fixed_form = name.ends_with(".f") || name.ends_with(".inc");
    text.replace(if is_fixed_form { "\n      " } else { "  " }, if is_fixed_form { "\n\t" } else { "\t" }).into_bytes()
}

#[test]
fn the_way_files_are_saved_changes_no_finding() {
    type Save = fn(&str, String) -> Vec<u8>;
    let ways: [(&str, Save); 7] = [
        ("crlf", |_, text| text.replace('\n', "\r\n").into_bytes()),
        ("bom", |_, text| format!("\u{feff}{text}").into_bytes()),
        ("tabs", with_tabs),
        ("latin-1", |_, text| text.replace("cafe", "café").chars().map(|character| character as u8).collect()),
        ("trailing-blanks", |_, text| text.replace('\n', " \t \n").into_bytes()),
        ("no-final-newline", |_, text| text.trim_end().into()),
        ("a path, with 'blanks' & àccents [1] $x", clean),
    ];
    let expected = project("clean", clean).findings("");
    assert!(expected.len() > 40);
    for (way, save) in ways {
        let found = project(way, save).findings("");
        assert_eq!(Vec::from_iter(found.iter().map(|finding| finding.replacen(way, "clean", 1))), expected, "{way}");
    }
}

#[test]
fn programs_of_many_files_give_the_same_output_for_any_number_of_threads() {
    let output =
        |threads| Run::of(project("all", clean).command("check --notes").env("RAYON_NUM_THREADS", threads)).out;
    let expected = output("1");
    assert!(expected.contains("stale-host-read") && output("3") == expected && output("16") == expected);
}
