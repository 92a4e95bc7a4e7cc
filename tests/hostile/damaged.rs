//! Sources that are cut or scrambled give a result.

use crate::scratch::{Scratch, WRONG};
use crate::{capped, examples, scattered};

/// Also has a sound file, whose finding must survive.
fn assert_gives_a_result(files: impl Iterator<Item = (String, Vec<u8>)>) {
    let project = Scratch::new(&[("sound.c", WRONG)]);
    files.enumerate().for_each(|(index, (name, bytes))| project.write(&format!("{index}/{name}"), bytes));
    assert!(capped(&project, "check --notes --output-format concise").out.contains("sound.c:5:"));
}

#[test]
fn a_source_cut_at_any_byte_gives_a_result() {
    let examples = examples();
    for name in ["/main.c", "/main.cpp", "/main.f90", "/main.f"] {
        let (name, text) = examples.iter().find(|(path, _)| path.ends_with(name)).unwrap();
        let text = text.replace("acc parallel", "acc parallel if(é)");
        assert_gives_a_result((0..text.len()).map(|cut| (name.clone(), text.as_bytes()[..cut].to_vec())));
    }
}

/// Puts one of the parts in the place of another.
fn with_one_replaced(mut parts: Vec<&str>, seed: usize) -> String {
    let [at, with] = [2 * seed, 2 * seed + 1].map(|seed| scattered(seed, parts.len()));
    parts[at] = parts[with];
    parts.concat()
}

/// Many of these still parse, so they reach the analysis.
#[test]
fn sources_with_a_wrong_line_and_a_wrong_word_give_a_result() {
    assert_gives_a_result(examples().into_iter().cycle().take(1200).enumerate().map(|(seed, (name, text))| {
        let text = with_one_replaced(text.split_inclusive('\n').collect(), 2 * seed);
        let words = text.as_bytes().chunk_by(|x, y| x.is_ascii_punctuation() == y.is_ascii_punctuation());
        (name, with_one_replaced(words.map(|word| str::from_utf8(word).unwrap()).collect(), 2 * seed + 1).into())
    }));
}

#[test]
fn a_class_without_its_semicolon_gives_a_result() {
    let text = "struct a { void f() {} }\nint main() {\n#pragma acc wait\n}\nint b;\n";
    assert_gives_a_result([("a.cpp".to_owned(), text.into())].into_iter());
}
