//! The run in Chrome's trace event format, which Perfetto opens.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde_json::json;

use super::place;
use crate::crosscheck::Report;
use crate::crosscheck::observe::{Slice, SliceKind};

/// The descriptions start again when there are this many, so that memory stays bounded.
const MAX_DESCRIPTIONS: usize = 1 << 16;

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let observed = report.observed();
    let starts = Vec::from_iter(observed.runs.iter().map(|run| run.process.as_ref().map(|process| process.started)));
    let first = starts.iter().flatten().min().copied().unwrap_or(0);

    out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
    for (index, run) in observed.runs.iter().enumerate() {
        let name = run.process.as_ref().map_or(run.device.clone(), |process| {
            let rank = process.rank.map(|rank| format!("rank {rank}: ")).unwrap_or_default();
            format!("{rank}{} on {}", process.program, process.device)
        });
        let event = json!({"ph": "M", "name": "process_name", "pid": index + 1, "args": {"name": name}});
        write!(out, "{}\n{event}", if index == 0 { "" } else { "," })?;
    }
    let mut descriptions = FxHashMap::default();
    let mut write_slice = |Slice { run, thread, start, length, kind }| {
        if descriptions.len() >= MAX_DESCRIPTIONS {
            descriptions.clear();
        }
        let description =
            descriptions.entry((run, thread, kind)).or_insert_with(|| describe(report, run, thread, kind));
        out.write_all(description.as_bytes())?;
        write_microseconds(out, start.saturating_add(starts[run].map_or(0, |started| started - first)))?;
        out.write_all(br#","dur":"#)?;
        write_microseconds(out, length)?;
        out.write_all(b"}")
    };
    let mut written = Ok(());
    observed.slices(&mut |slice| {
        if written.is_ok() {
            written = write_slice(slice);
        }
    })?;
    written.and_then(|()| out.write_all(b"\n]}\n"))
}

fn write_microseconds(out: &mut impl Write, nanoseconds: u64) -> io::Result<()> {
    Ok(serde_json::to_writer(out, &(nanoseconds as f64 / 1e3))?)
}

/// The text of a slice's event up to its start time. A long run repeats it millions of times.
fn describe(report: &Report, run: usize, thread: u64, kind: SliceKind) -> String {
    // A trace that is still being written has more callers than when it was first read.
    let origin = |activity| (activity < report.observed().activities.len()).then(|| report.origin(activity));
    let at = |activity| origin(activity).as_ref().map(place).unwrap_or_default();
    let (category, name, arguments) = match kind {
        SliceKind::Call(activity) => {
            let directive = origin(activity).map_or("", |origin| origin.directive);
            ("directive", format!("{directive} {}", at(activity)), json!({}))
        }
        SliceKind::Copy { subject, direction, bytes } => {
            let symbol = report.symbol(subject).unwrap_or_else(|| "bookkeeping".to_owned());
            ("copy", format!("{symbol} {}", direction.words()), json!({"bytes": bytes, "at": at(subject.activity)}))
        }
        SliceKind::Kernel(activity) => ("kernel", format!("kernel {}", at(activity)), json!({})),
        SliceKind::Wait => ("wait", "wait".to_owned(), json!({})),
    };
    let (name, process) = (json!(name.trim()), run as u64 + 1);
    let thread = process * 1000 + thread % 1000;
    format!(
        ",\n{{\"ph\":\"X\",\"cat\":\"{category}\",\"name\":{name},\"args\":{arguments},\
         \"pid\":{process},\"tid\":{thread},\"ts\":"
    )
}
