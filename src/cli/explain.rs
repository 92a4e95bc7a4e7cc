//! `acclint explain`

use serde_json::json;

use super::{OutputOptions, Status, TableFormat};
use crate::check::{find_rule, group_name};
use crate::project::Error;
use crate::report::{manual, severity_name, write_json};
use crate::rules::{RULES, Rule};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The rule to explain. With none, all are listed
    rule: Option<String>,
    /// How to write the page or the list
    #[arg(long, value_name = "FORMAT", default_value = "full", help_heading = "Output")]
    output_format: TableFormat,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let rule = arguments.rule.as_deref().map(find_rule).transpose()?;
    let describe = |rule: &Rule| {
        let (group, severity) = (group_name(rule), severity_name(rule.severity));
        json!({"name": rule.name, "group": group, "severity": severity, "summary": rule.summary, "page": rule.page})
    };
    arguments.output.write(|out| match (arguments.output_format, rule) {
        (TableFormat::Full, Some(rule)) => out.write_all(manual::page(rule).as_bytes()),
        (TableFormat::Full, None) => manual::write_list(out),
        (TableFormat::Json, Some(rule)) => write_json(out, &describe(rule)),
        (TableFormat::Json, None) => write_json(out, &RULES.iter().copied().map(describe).collect::<Vec<_>>()),
    })?;
    Ok(Status::Clean)
}
