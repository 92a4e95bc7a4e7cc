//! Free source form.

use std::ops::Range;

use super::comment::{self, Comment};
use super::joiner::Joiner;
use super::{Code, LineKind, SENTINEL_LENGTH};
use crate::source::Preprocessed;

struct Reader<'a> {
    joiner: Joiner<'a>,
    /// The `&` that keeps a directive open.
    ampersand: Option<usize>,
}

pub fn read(source: &Preprocessed) -> Code {
    let mut reader = Reader { joiner: Joiner::new(source, false), ampersand: None };
    for line in reader.joiner.physical_lines() {
        reader.line(line);
    }
    reader.abandon_directive();
    reader.joiner.finish()
}

impl Reader<'_> {
    fn line(&mut self, line: Range<usize>) {
        let start = self.joiner.skip_blanks(line.clone());
        let text = &self.joiner.bytes[start..line.end];
        match text {
            [b'!', ..] => match comment::classify(text) {
                Comment::Plain => {}
                Comment::Directive => self.directive(start..line.end),
                Comment::Conditional { length, doubtful } => self.code(start + length..line.end, doubtful),
                Comment::Other(kind) => self.joiner.note(kind, start..line.end),
            },
            [b'$' | b'*', ..] | [b'c' | b'C', b'$', ..] if let Some(kind) = comment::misspelled_sentinel(text) => {
                self.joiner.note(kind, start..line.end);
            }
            _ => self.code(line, false),
        }
    }

    fn directive(&mut self, line: Range<usize>) {
        let mut start = line.start + SENTINEL_LENGTH;
        if self.ampersand.is_none() {
            self.joiner.open_directive(line.start);
        }
        let first = self.joiner.skip_blanks(start..line.end);
        if self.joiner.bytes[first..line.end].starts_with(b"&") {
            start = first + 1;
            // A lone `&` that stands apart from the sentinel is the one that continues.
            let is_apart = first > line.start + SENTINEL_LENGTH;
            if is_apart && self.ampersand.is_some() && self.joiner.directive_extent(start..line.end).0 == start {
                return;
            }
        }
        let (end, ampersand) = self.joiner.directive_extent(start..line.end);
        self.joiner.append(start..end);
        self.ampersand = ampersand;
        if ampersand.is_none() {
            self.joiner.close();
        }
    }

    fn abandon_directive(&mut self) {
        if let Some(at) = self.ampersand.take() {
            self.joiner.note(LineKind::Unfinished, at..at + 1);
            self.joiner.close();
        }
    }

    fn code(&mut self, line: Range<usize>, doubtful: bool) {
        self.abandon_directive();
        let first = self.joiner.skip_blanks(line.clone());
        let start = if self.joiner.open_kind().is_none() {
            if self.joiner.include(first..line.end) {
                return;
            }
            self.joiner.open_statement(first..line.end, doubtful)
        } else if self.joiner.bytes[first..line.end].starts_with(b"&") {
            first + 1
        } else {
            if first == line.start && !self.joiner.in_string() {
                self.joiner.append_blank();
            }
            line.start.max(first.saturating_sub(1))
        };
        if !self.joiner.code(start..line.end) {
            self.joiner.close();
        }
    }
}
