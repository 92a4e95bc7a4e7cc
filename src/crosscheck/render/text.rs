//! The report for a terminal.

use std::io;

use super::{ROW_HEADINGS, WASTE_HEADINGS, place, row_cells, summary, waste_cells};
use crate::crosscheck::Report;
use crate::crosscheck::compare::Verdict;
use crate::report::{Renderer, WriteColor, count, inert, write_bold, write_table};
use crate::rules::Diagnostic;

/// Longer lists are cut. JSON and HTML have them whole.
const MAX_LISTED: usize = 10;

pub fn write(out: &mut dyn WriteColor, report: &Report, verbose: bool) -> io::Result<()> {
    let limit = if verbose { usize::MAX } else { MAX_LISTED };
    let (rows, bookkeeping): (Vec<_>, Vec<_>) =
        report.rows.iter().partition(|row| verbose || row.verdict != Verdict::Bookkeeping);
    table(out, "Transfers, in bytes", ROW_HEADINGS, rows.into_iter().map(row_cells).collect(), usize::MAX)?;
    if !bookkeeping.is_empty() {
        let bytes = super::bytes(report, |row| row.verdict == Verdict::Bookkeeping);
        writeln!(out, "Bookkeeping moved {} more; --verbose lists it.\n", count(bytes as usize, "byte"))?;
    }
    table(out, "Observed waste", WASTE_HEADINGS, report.waste.iter().map(waste_cells).collect(), limit)?;
    let idle = report.never_ran.iter().map(|origin| [place(origin), origin.directive.to_owned()]);
    table(out, never_ran_title(report), ["directive", ""], idle.collect(), limit)?;
    if !report.findings.is_empty() {
        write_bold(out, "Static findings on directives that ran\n\n")?;
    }
    write_diagnostics(out, report, &report.findings)?;
    if !report.findings.is_empty() && !report.diagnostics.is_empty() {
        write_bold(out, "From this run\n\n")?;
    }
    write_diagnostics(out, report, &report.diagnostics)?;
    for note in &report.notes {
        writeln!(out, "note: {}", inert(note))?;
    }
    let (result, totals) = summary(report);
    write_bold(out, &result)?;
    writeln!(out, " {}", inert(&totals))
}

/// A log does not show a directive that moves nothing.
pub(super) fn never_ran_title(report: &Report) -> &'static str {
    if report.observed().runs.iter().any(|run| run.process.is_some()) { "Never ran" } else { "Not in the log" }
}

pub(super) fn write_diagnostics(
    out: &mut dyn WriteColor,
    report: &Report,
    diagnostics: &[Diagnostic],
) -> io::Result<()> {
    let mut renderer = Renderer::default();
    diagnostics.iter().try_for_each(|diagnostic| renderer.write(out, &report.project().files, diagnostic))
}

fn table<const N: usize>(
    out: &mut dyn WriteColor,
    title: &str,
    headings: [&str; N],
    mut rows: Vec<[String; N]>,
    limit: usize,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let left_out = rows.len().saturating_sub(limit);
    rows.truncate(limit);
    rows.insert(0, headings.map(String::from));
    write_bold(out, title)?;
    writeln!(out)?;
    write_table(out, "  ", &rows)?;
    if left_out > 0 {
        writeln!(out, "  and {left_out} more; --verbose lists them")?;
    }
    writeln!(out)
}
