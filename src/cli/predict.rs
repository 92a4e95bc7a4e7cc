//! `acclint predict`

use std::path::PathBuf;

use super::options::{activity, report_unreadable};
use super::{Console, OutputOptions, ProjectOptions, Status, TableFormat};
use crate::project::{Error, Settings};
use crate::report::prediction;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Files or folders to report on. The whole project is read as context
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to write the prediction
    #[arg(long, value_name = "FORMAT", default_value = "full", help_heading = "Output")]
    output_format: TableFormat,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    project: ProjectOptions,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<Status, Error> {
    let checkers = arguments.project.open(&arguments.paths, Settings::default(), console).leak();
    if checkers.is_empty() {
        return Ok(Status::Failed);
    }
    let mut sites = Vec::new();
    for checker in checkers {
        let analysis = Box::leak(Box::new(console.while_showing(activity(checker), || checker.analyze())));
        let project = checker.project();
        report_unreadable(project, console);
        let asked_for = analysis.prediction.sites.iter().filter(|site| project.is_target(site.span.file));
        sites.extend(asked_for.map(|site| (&project.files, site)));
    }
    arguments.output.write(|out| match arguments.output_format {
        TableFormat::Full => prediction::write_tables(out, &sites),
        TableFormat::Json => prediction::write_document(out, &sites),
    })?;
    Ok(Status::Clean)
}
