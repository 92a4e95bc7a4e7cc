//! How many findings each rule has.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;

use serde::Serialize;

use super::{Finding, WriteColor, write_json, write_table};

#[derive(Default, Serialize)]
struct Count {
    rule: &'static str,
    count: usize,
    fixable: usize,
}

/// The most frequent first.
fn counts(findings: &[Finding]) -> Vec<Count> {
    let mut counts = BTreeMap::new();
    for Finding { diagnostic, .. } in findings {
        let rule = diagnostic.rule.name;
        let entry = counts.entry(rule).or_insert(Count { rule, ..Count::default() });
        entry.count += 1;
        entry.fixable += usize::from(diagnostic.fix.is_some());
    }
    let mut counts: Vec<Count> = counts.into_values().collect();
    counts.sort_by_key(|entry| Reverse(entry.count));
    counts
}

pub fn write_document(out: &mut dyn WriteColor, findings: &[Finding]) -> io::Result<()> {
    write_json(out, &counts(findings))
}

pub fn write_rows(out: &mut dyn WriteColor, findings: &[Finding]) -> io::Result<()> {
    let rows = counts(findings).into_iter().map(|Count { rule, count, fixable }| {
        [
            format!("{count:5}"),
            rule.to_owned(),
            if fixable > 0 { format!("{fixable} with a fix") } else { String::new() },
        ]
    });
    write_table(out, "", &rows.collect::<Vec<_>>())
}
