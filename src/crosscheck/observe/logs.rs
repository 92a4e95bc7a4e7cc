//! The logs of NVHPC's `NV_ACC_NOTIFY` and Cray's `CRAY_ACC_DEBUG=2`, among any other output.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use acclint_trace::Place;
use rustc_hash::FxHashMap;

use super::{Activity, Direction, Observed, Operand, Run, SCALAR_BYTES, Traffic};

/// Longer lines are read in pieces.
const MAX_LINE_BYTES: u64 = 1 << 16;

/// A file and a line.
type Source = (String, u64);

struct Log<'a> {
    observed: &'a mut Observed,
    activities: FxHashMap<(Source, Option<(String, Direction)>), usize>,
    /// Where the Cray transfer began that is open after each prefix, such as a launcher's rank label.
    transfers: FxHashMap<String, Source>,
    vendor: Option<&'static str>,
    has_transfers: bool,
}

pub fn read(path: &Path, observed: &mut Observed) -> io::Result<()> {
    let (activities, transfers) = Default::default();
    let mut log = Log { observed, activities, transfers, vendor: None, has_transfers: false };
    let mut input = BufReader::new(File::open(path)?);
    let mut bytes = Vec::new();
    while input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? > 0 {
        let line = String::from_utf8_lossy(&bytes);
        log.nvhpc(&line).or_else(|| log.cray(&line));
        bytes.clear();
    }
    let Some(vendor) = log.vendor.filter(|_| log.has_transfers) else {
        return Err(io::Error::other(match log.vendor {
            Some(_) => "the log lists no transfer of a variable; set NV_ACC_NOTIFY=3, or CRAY_ACC_DEBUG=2",
            None => "neither an acclint trace nor a log of NV_ACC_NOTIFY=3 or CRAY_ACC_DEBUG=2",
        }));
    };
    log.observed.runs.push(Run { path: path.to_owned(), device: vendor.to_owned(), ..Run::default() });
    Ok(())
}

fn leading_number(text: &str) -> Option<u64> {
    text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

/// The text between `start` and the next `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

impl Log<'_> {
    fn nvhpc(&mut self, line: &str) -> Option<()> {
        let openings = [
            ("upload CUDA data ", Some(Direction::ToDevice)),
            ("download CUDA data ", Some(Direction::ToHost)),
            ("launch CUDA kernel ", None),
        ];
        let (fields, direction) = openings.iter().find_map(|(text, way)| Some((line.split_once(text)?.1, *way)))?;
        let number = |key| leading_number(fields.split_once(key)?.1);
        self.vendor = Some("nvhpc");
        // A call of the runtime API has no place.
        let file = between(fields, "file=", " function=").unwrap_or_default();
        let source = (file.to_owned(), number(" line=").unwrap_or(0));
        match direction {
            Some(direction) => {
                let variable = between(fields, " variable=", " bytes=").unwrap_or_default();
                self.transfer(source, variable, direction, number(" bytes=")?);
            }
            None => drop(self.activity(source, None)),
        }
        Some(())
    }

    fn cray(&mut self, line: &str) -> Option<()> {
        let (prefix, text) = line.split_once("ACC: ")?;
        let text = text.trim();
        // Output of the program with no newline can stand before a line too.
        let is_label = prefix.trim_end().ends_with([':', ']']) && prefix.contains(|c: char| c.is_ascii_digit());
        let prefix = if is_label { prefix } else { "" };
        if ["Start transfer ", "Execute kernel ", "Transfer "].iter().any(|opening| text.starts_with(opening)) {
            let (file, line) = text.split_once(" from ")?.1.rsplit_once(':')?;
            let source = (file.to_owned(), leading_number(line)?);
            self.vendor = Some("cray");
            self.activity(source.clone(), None);
            self.transfers.insert(prefix.to_owned(), source);
        } else if text.starts_with("End transfer") {
            self.transfers.remove(prefix);
        } else {
            let (actions, operand) = text.split_once(" '")?;
            let (variable, size) = operand.rsplit_once('\'')?;
            let bytes = leading_number(size.rsplit_once('(')?.1)?;
            let source = self.transfers.get(prefix).or(self.transfers.get(""))?.clone();
            let variable =
                if actions.contains("dope vector") || size.contains("dope vector") { "descriptor" } else { variable };
            for (action, direction) in ["copy to acc", "copy to host"].into_iter().zip(Direction::BOTH) {
                if actions.contains(action) {
                    self.transfer(source.clone(), variable, direction, bytes);
                }
            }
        }
        Some(())
    }

    fn activity(&mut self, source: Source, variable: Option<(String, Direction)>) -> &mut Activity {
        let Observed { activities, runs, .. } = self.observed;
        let index = self.activities.entry((source, variable)).or_insert_with_key(|((file, line), variable)| {
            let operand = variable.iter().map(|(name, _)| Operand { name: Some(name.clone()), ..Operand::default() });
            let place = Place { file: file.clone(), line: *line, ..Place::default() };
            activities.push(Activity {
                place,
                run: runs.len(),
                entered: 1,
                operands: operand.collect(),
                ..Activity::default()
            });
            activities.len() - 1
        });
        &mut activities[*index]
    }

    fn transfer(&mut self, source: Source, variable: &str, direction: Direction, bytes: u64) {
        self.has_transfers = true;
        let (way, traffic) = (direction as usize, Traffic::one(bytes, 0));
        let is_named = variable.starts_with(|character: char| character.is_alphabetic() || "_*(".contains(character));
        let is_descriptor = variable == "descriptor" || variable.contains("$sd");
        if is_descriptor || variable.starts_with('.') || !is_named && bytes <= SCALAR_BYTES {
            self.activity(source, None).bookkeeping[way].add(traffic);
        } else if !is_named {
            self.activity(source, None).stray[way].add(traffic);
        } else if bytes > 0 {
            let operand = &mut self.activity(source, Some((without_subscripts(variable), direction))).operands[0];
            operand.traffic[way].add(traffic);
            operand.bytes = operand.traffic[way].largest;
        }
    }
}

/// `self%data(:)` is `self%data`.
fn without_subscripts(variable: &str) -> String {
    let mut depth = 0_usize;
    let outside = |&character: &char| {
        depth += usize::from(matches!(character, '(' | '['));
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(matches!(character, ')' | ']')));
        is_outside
    };
    variable.chars().filter(outside).collect()
}
