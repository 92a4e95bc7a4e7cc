//! The rules' manual pages.

use std::io;

use codespan_reporting::term::termcolor::WriteColor;

use super::{severity_name, write_table};
use crate::check::group_name;
use crate::rules::{RULES, Rule};

/// The rule's page as Markdown, with its name as the only `#` heading.
pub fn page(rule: &Rule) -> String {
    let (severity, group) = (severity_name(rule.severity), group_name(rule));
    format!("# {}\n\nSeverity: {severity}. Group: `{group}`.\n\n{}\n", rule.name, rule.page.trim())
}

fn list() -> Vec<[String; 4]> {
    let rows = RULES
        .iter()
        .map(|rule| [rule.name.into(), group_name(rule), severity_name(rule.severity).into(), rule.summary.into()]);
    std::iter::once(["Rule", "Group", "Severity", "What it finds"].map(String::from)).chain(rows).collect()
}

pub fn write_list(out: &mut dyn WriteColor) -> io::Result<()> {
    write_table(out, "", &list())
}

/// The text of `docs/rules.md`.
pub fn book() -> String {
    let mut book = "# Rules\n\n\
        An *error* is wrong whenever its path runs. A *warning* is very likely wrong, or clearly wasteful. A *note* is\n\
        advice, shown with `--notes`. `acclint explain RULE` prints a rule's page, and [settings](settings.md) turn rules on\n\
        and off.\n\n\
        <!-- Generated from src/rules by `cargo run -- generate rules > docs/rules.md`. -->\n\n"
        .to_owned();
    for (index, [name, group, severity, summary]) in list().into_iter().enumerate() {
        book += &match index {
            0 => format!("| {name} | {group} | {severity} | {summary} |\n|---|---|---|---|\n"),
            _ => format!("| [`{name}`](#{name}) | {group} | {severity} | {} |\n", summary.replace('|', "\\|")),
        };
    }
    for rule in RULES {
        book += &format!("\n#{}", page(rule).replace("\n## ", "\n### "));
    }
    book
}
