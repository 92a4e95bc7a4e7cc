//! One file for each rule: its manual page, its check and its fix.

mod diagnostic;

pub use diagnostic::{Diagnostic, Edit, Fix, Severity};

use crate::analysis::Analysis;
use crate::project::Project;

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    pub group: &'static str,
    /// The highest severity that it reports by default.
    pub severity: Severity,
    /// One line for the list of rules.
    pub summary: &'static str,
    /// Its manual page, in Markdown with `##` headings.
    pub page: &'static str,
}

/// Every rule, by group.
pub static RULES: &[&Rule] = &[];

/// Every rule's findings, notes included, in no particular order.
pub fn check(_project: &Project, _analysis: &Analysis) -> Vec<Diagnostic> {
    Vec::new()
}
