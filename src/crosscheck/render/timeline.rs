//! The run in Chrome's trace event format, which Perfetto opens.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::place;
use crate::crosscheck::Report;
use crate::crosscheck::observe::{Slice, SliceKind};

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let observed = report.observed();
    let starts = Vec::from_iter(observed.runs.iter().map(|run| run.process.as_ref().map(|process| process.started)));
    let first = starts.iter().flatten().min().copied().unwrap_or(0);
    let origins = Vec::from_iter((0..observed.activities.len()).map(|activity| report.origin(activity)));
    let places = Vec::from_iter(origins.iter().map(place));
    let name = |activity: usize| places.get(activity).map_or("", String::as_str);

    out.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
    let mut separator = "\n";
    let mut written = Ok(());
    let mut emit = |event: Value| {
        if written.is_ok() {
            written = write!(out, "{}{event}", std::mem::replace(&mut separator, ",\n"));
        }
    };
    for (index, run) in observed.runs.iter().enumerate() {
        let Some(process) = &run.process else { continue };
        let rank = process.rank.map(|rank| format!("rank {rank}: ")).unwrap_or_default();
        let name = format!("{rank}{} on {}", process.program, process.device);
        emit(json!({"ph": "M", "name": "process_name", "pid": index + 1, "args": {"name": name}}));
    }
    observed.slices(&mut |Slice { run, thread, start, length, kind }| {
        let (category, name, arguments) = match kind {
            SliceKind::Call(activity) => {
                let directive = origins.get(activity).map_or("", |origin| origin.directive);
                ("directive", format!("{directive} {}", name(activity)), json!({}))
            }
            SliceKind::Copy { subject, direction, bytes } => {
                let symbol = report.symbol(subject).unwrap_or_else(|| "bookkeeping".to_owned());
                (
                    "copy",
                    format!("{symbol} {}", direction.words()),
                    json!({"bytes": bytes, "at": name(subject.activity)}),
                )
            }
            SliceKind::Kernel(activity) => ("kernel", format!("kernel {}", name(activity)), json!({})),
            SliceKind::Wait => ("wait", "wait".to_owned(), json!({})),
        };
        let start = start.saturating_add(starts[run].map_or(0, |started| started - first));
        let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
        emit(json!({
            "ph": "X", "cat": category, "name": name.trim(), "args": arguments,
            "pid": run + 1, "tid": (run as u64 + 1) * 1000 + thread % 1000,
            "ts": microseconds(start), "dur": microseconds(length),
        }));
    })?;
    written.and_then(|()| out.write_all(b"\n]}\n"))
}
