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
