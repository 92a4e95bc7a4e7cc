//! `acclint check`

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::options::report_unreadable;
use super::{Console, OutputOptions, ProjectOptions, Status};
use crate::analysis::Coverage;
use crate::check::place;
use crate::project::{Error, Project, Settings};
use crate::report::{self, Finding, Format, Location, Summary};
use crate::rules::Severity;
use crate::source::Span;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Files or folders to report on. The whole project is read as context
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Report only these rules or groups
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    select: Option<Vec<String>>,
    /// Report these rules or groups too
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    extend_select: Vec<String>,
    /// Do not report these rules or groups
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Report notes too
    #[arg(long)]
    notes: bool,
    /// Exit with 0 even if there are findings
    #[arg(short, long)]
    exit_zero: bool,
    /// Say why any directive was not analyzed
    #[arg(short, long)]
    verbose: bool,
    /// How to write the findings
    #[arg(long, value_name = "FORMAT", default_value = "full", help_heading = "Output")]
    output_format: Format,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    project: ProjectOptions,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Status, Error> {
    let overrides = Settings {
        select: arguments.select.clone(),
        extend_select: arguments.extend_select.clone(),
        ignore: arguments.ignore.clone(),
        notes: arguments.notes,
        ..Settings::default()
    };
    // The process ends with this command, and freeing a large project would only delay that.
    let checkers = arguments.project.open(&arguments.paths, overrides, console).leak();
    if checkers.is_empty() {
        return Ok(Status::Clean);
    }
    let (mut findings, mut summary) = (Vec::new(), Summary::default());
    for checker in checkers {
        let analysis = Box::leak(Box::new(checker.analyze()));
        let (checker, project) = (&*checker, checker.project());
        report_unreadable(project, console);
        account_for(project, &analysis.coverage, &mut summary, arguments.verbose, console);
        let asked_for = checker.findings(analysis).into_iter().filter(|finding| checker.is_asked_for(finding));
        findings.extend(asked_for.map(|diagnostic| Finding { project, diagnostic }));
    }
    findings.sort_by_key(|finding| finding.project.files.path(finding.diagnostic.span.file));
    arguments.output.write(|out| report::write(out, arguments.output_format, &findings, &summary))?;
    let failing = findings.iter().any(|finding| finding.diagnostic.severity > Severity::Note);
    Ok(if failing && !arguments.exit_zero { Status::Findings } else { Status::Clean })
}

/// Adds the project's counts to the summary, and says what was not analyzed.
fn account_for(project: &Project, coverage: &Coverage, summary: &mut Summary, verbose: bool, console: &Console) {
    let files = &project.files;
    let asked_for = |reasons: &[(Span, String)]| {
        let mut reasons: Vec<_> = reasons.iter().filter(|(span, _)| project.is_target(span.file)).cloned().collect();
        reasons.sort_by(|a, b| (place(files, a.0), &a.1).cmp(&(place(files, b.0), &b.1)));
        reasons
    };
    let skipped = asked_for(&coverage.skipped);
    let analyzed: Vec<&Span> = coverage.analyzed.iter().filter(|span| project.is_target(span.file)).collect();
    let named_as_source = project.sources.iter().filter(|&&file| files.path(file).extension().is_some());
    let mut read: FxHashSet<_> = named_as_source.copied().filter(|&file| project.is_target(file)).collect();
    read.extend(analyzed.iter().map(|span| span.file));
    summary.files += read.len();
    summary.directives += analyzed.len() + skipped.len();
    summary.directives_analyzed += analyzed.len();
    for (span, limit) in asked_for(&coverage.limits).iter().filter(|(span, _)| files.text(span.file).is_ok()) {
        console.warning(format_args!("{}: {limit}", Location::new(files, *span)));
    }
    for (span, reason) in skipped.iter().filter(|_| verbose) {
        console.say(format_args!("{}: not analyzed: {reason}", Location::new(files, *span)));
    }
}
