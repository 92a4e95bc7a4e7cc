//! Writes a cross-check for people and for programs.

pub mod html;
pub mod json;
pub mod text;
pub mod timeline;

use super::compare::{Origin, Report, Row, Wasted};
use super::observe::{Direction, Waste, describe_outcome};
use crate::report::{count, shown_path};

const ROW_HEADINGS: [&str; 8] = ["directive", "", "variable", "direction", "predicted", "observed", "count", "verdict"];
const WASTE_HEADINGS: [&str; 6] = ["directive", "variable", "bytes", "count", "time", "why"];

/// A path that is not absolute comes from a log, and is not relative to the working folder.
fn file(origin: &Origin) -> String {
    if origin.path.is_absolute() { shown_path(&origin.path) } else { origin.path.display().to_string() }
}

fn place(origin: &Origin) -> String {
    if origin.line == 0 { file(origin) } else { format!("{}:{}", file(origin), origin.line) }
}

fn is_implicit(row: &Row) -> bool {
    row.entry.as_ref().is_some_and(|entry| entry.implicit)
}

/// The row's cells under [`ROW_HEADINGS`].
fn row_cells(row: &Row) -> [String; 8] {
    let symbol = row.symbol.as_deref().unwrap_or("-");
    let predicted = match (row.predicted_bytes, &row.entry) {
        (Some(bytes), _) => bytes.to_string(),
        (None, Some(entry)) if row.verdict != super::compare::Verdict::Bookkeeping => format!("{} each", entry.bytes),
        _ => "-".to_owned(),
    };
    let transfers = match row.predicted_count {
        Some(predicted) if predicted != row.observed.count => format!("{} of {predicted}", row.observed.count),
        _ => row.observed.count.to_string(),
    };
    [
        place(&row.origin),
        row.origin.directive.to_owned(),
        if is_implicit(row) { format!("{symbol} (implicit)") } else { symbol.to_owned() },
        row.direction.words().to_owned(),
        predicted,
        row.observed.bytes.to_string(),
        transfers,
        row.verdict.name().to_owned(),
    ]
}

/// The cells under [`WASTE_HEADINGS`].
fn waste_cells(Wasted { origin, symbol, kind, traffic }: &Wasted) -> [String; 6] {
    let why = match kind {
        Waste::Repeated => "the same bytes were sent again",
        Waste::RoundTrip => "round trip: the bytes came back unchanged",
        Waste::Remapped => "mapped again and again, as in a loop",
    };
    let time = format!("{:.3} ms", traffic.nanoseconds as f64 / 1e6);
    [place(origin), symbol.clone(), traffic.bytes.to_string(), traffic.count.to_string(), time, why.to_owned()]
}

fn bytes(report: &Report, counts: impl Fn(&Row) -> bool) -> u64 {
    report.rows.iter().filter(|row| counts(row)).map(|row| row.observed.bytes).fold(0, u64::saturating_add)
}

/// The result in a few words, and the totals.
fn summary(report: &Report) -> (String, String) {
    let mut result = match report.mismatches() {
        0 => "No mismatches.".to_owned(),
        1 => "Found 1 mismatch.".to_owned(),
        number => format!("Found {number} mismatches."),
    };
    let observed = report.observed();
    match observed.failure() {
        Some(outcome) => result += &format!(" The program {}.", describe_outcome(outcome)),
        None if !observed.incidents.is_empty() => result += " The program misused the device.",
        None => {}
    }
    let [up, down] = Direction::BOTH.map(|direction| bytes(report, |row| row.direction == direction));
    let unverified = report.rows.iter().filter(|row| row.verdict == super::compare::Verdict::Unverified).count();
    let runs = if observed.runs.len() == 1 { String::new() } else { format!(", {} processes", observed.runs.len()) };
    let rows = count(report.rows.len(), "row");
    let device = observed.device();
    (
        result,
        format!(
            "Device {device}{runs}: {up} bytes to the device, {down} to the host; {unverified} of {rows} unverified."
        ),
    )
}
