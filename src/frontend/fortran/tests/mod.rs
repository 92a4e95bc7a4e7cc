mod declarations;
mod directives;
mod reading;
mod robustness;
mod statements;

use crate::frontend::testing::{flaws, show, unit_of};

/// The statements of a file's first procedure, which must have nothing wrong with it.
fn lowered(name: &str, text: &str) -> String {
    let unit = unit_of(name, text);
    let body = &unit.procedures[0].body;
    assert_eq!((flaws(&unit), body.syntax_error), (Vec::new(), None), "{text}");
    show::block(&body.statements)
}

/// `code` as the inside of a subroutine that can see unknown names.
fn subroutine(code: &str) -> String {
    format!("subroutine s\nuse m\n{code}\nend\n")
}

/// Each case is the inside of a free-form subroutine and its IR.
fn check(cases: &[(&str, &str)]) {
    let shown = cases.iter().map(|(code, expected)| (code, expected, lowered("a.f90", &subroutine(code))));
    let wrong: Vec<_> = shown.filter(|(_, expected, shown)| shown != *expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
