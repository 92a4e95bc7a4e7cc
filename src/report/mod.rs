//! Writes findings and predictions for people and for programs.

mod json;
mod location;
pub mod manual;
pub mod prediction;
mod terminal;
mod text;

use std::io;

pub use codespan_reporting::term::termcolor::WriteColor;
pub use json::write_json;
pub use location::{Location, shown_path};
use serde::Serialize;
pub use terminal::Renderer;
pub use text::{count, inert, write_bold, write_table};

use crate::project::Project;
use crate::rules::{Diagnostic, Severity};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each finding with its source lines
    #[default]
    Full,
    /// One line for each finding
    Concise,
    Json,
}

/// A finding with the project that its spans point into.
pub struct Finding<'a> {
    pub project: &'a Project,
    pub diagnostic: Diagnostic,
}

impl Finding<'_> {
    fn location(&self) -> Location {
        Location::new(&self.project.files, self.diagnostic.span)
    }

    fn witness(&self) -> impl Iterator<Item = (Location, &str)> {
        self.diagnostic.related.iter().map(|(span, text)| (Location::new(&self.project.files, *span), text.as_str()))
    }
}

/// Counts over the paths that the user gave.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub files: usize,
    pub directives: usize,
    pub directives_analyzed: usize,
}

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

pub fn write(out: &mut dyn WriteColor, format: Format, findings: &[Finding], summary: &Summary) -> io::Result<()> {
    match format {
        Format::Full => terminal::write_full(out, findings).and_then(|()| write_summary(out, findings, summary)),
        Format::Concise => terminal::write_concise(out, findings).and_then(|()| write_summary(out, findings, summary)),
        Format::Json => json::write(out, findings, summary),
    }
}

fn write_summary(out: &mut dyn WriteColor, findings: &[Finding], summary: &Summary) -> io::Result<()> {
    let counts = [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(|severity| {
        let number = findings.iter().filter(|finding| finding.diagnostic.severity == severity).count();
        (number > 0).then(|| count(number, severity_name(severity)))
    });
    match counts.reduce(|list, next| format!("{list}, {next}")) {
        Some(list) => write_bold(out, &format!("Found {list}."))?,
        None => write_bold(out, "No findings.")?,
    }
    let (directives, files) = (count(summary.directives, "directive"), count(summary.files, "file"));
    let hint = if summary.directives_analyzed < summary.directives { " (--verbose lists the rest)" } else { "" };
    writeln!(out, " Analyzed {} of {directives} in {files}{hint}.", summary.directives_analyzed)
}
