//! Generated files are current.

use std::path::Path;

use crate::scratch::Scratch;

#[test]
fn the_rules_page_and_the_schema_are_current() {
    for (file, path) in [("rules", "docs/rules.md"), ("schema", "docs/acclint.schema.json")] {
        let saved = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
        let is_current = saved.replace("\r\n", "\n") == Scratch::new(&[]).run(&format!("generate {file}")).out;
        assert!(is_current, "run `cargo run -- generate {file} > {path}`");
    }
}

#[test]
fn the_settings_page_has_every_setting() {
    let schema = Scratch::new(&[]).run("generate schema").json();
    for name in schema["properties"].as_object().unwrap().keys() {
        assert!(include_str!("../../docs/settings.md").contains(&format!("| `{name}` |")), "{name}");
    }
}

#[test]
fn the_example_on_the_settings_page_is_valid() {
    let (_, rest) = include_str!("../../docs/settings.md").split_once("```toml").unwrap();
    let run = Scratch::new(&[("acclint.toml", rest.split_once("```").unwrap().0), ("a.c", "")]).check("");
    assert_eq!((run.code, run.err.as_str()), (0, ""));
}
