//! Keeps changed Fortran lines within their column limit.

use super::Change;
use super::document::Document;
use crate::source::fortran::SENTINEL_LENGTH;
use crate::source::layout::Layout;

impl Document<'_> {
    /// The sorted, disjoint `changes`, with continuation lines where they make a line too long.
    pub fn fit(&self, changes: Vec<Change>) -> Option<Vec<Change>> {
        let Some(columns) = self.layout().columns() else { return Some(changes) };
        let on_one_line = |a: &Change, b: &Change| self.line(a.range.end).end >= b.range.start;
        changes
            .chunk_by(on_one_line)
            .map(|group| self.fit_lines(group, columns))
            .collect::<Option<Vec<_>>>()
            .map(|groups| groups.concat())
    }

    fn fit_lines(&self, changes: &[Change], columns: usize) -> Option<Vec<Change>> {
        let (first, last) = (changes.first()?, changes.last()?);
        let (start, last_line) = (self.line(first.range.start).start, self.line(last.range.end));
        let margin = self.layout().margin(&self.text[last_line.clone()]).map(|at| last_line.start + at);
        let end = margin.filter(|&margin| margin >= last.range.end).unwrap_or(last_line.end);
        let plain = super::spliced(&self.text[start..last_line.end], start, changes);
        let (body, margin) = plain.split_at(plain.len() - (last_line.end - end));
        let newline = self.newline(start);
        let mut lines = Vec::new();
        for line in body.split('\n').map(|line| line.trim_end_matches('\r')) {
            match self.text[start..last_line.end].lines().any(|old| old == line) {
                true => lines.push(line.to_owned()),
                false => lines.extend(wrap(self.layout(), line, columns)?),
            }
        }
        if !margin.is_empty() {
            let line = lines.last_mut()?;
            *line = format!("{:columns$}{margin}", line.trim_end());
        }
        let fitted = lines.join(newline);
        if fitted == plain {
            return Some(changes.to_vec());
        }
        // What stays the same is left out of the change, and so keeps its bytes.
        let old = &self.text[start..last_line.end];
        let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
            pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
        };
        let head = shared(&mut old.chars().zip(fitted.chars()));
        let tail = shared(&mut old[head..].chars().rev().zip(fitted[head..].chars().rev()));
        Some(vec![self.change(start + head..last_line.end - tail, &fitted[head..fitted.len() - tail])])
    }
}

/// The line as lines whose code ends by `columns`. Only a directive can be broken.
fn wrap(layout: Layout, line: &str, columns: usize) -> Option<Vec<String>> {
    let mark = if layout == Layout::Free { " &" } else { "" };
    // With no limit in the way, text that has been pushed past it does not pass for a card number.
    let unlimited = if layout == Layout::Free { layout } else { Layout::Fixed { columns: usize::MAX } };
    let (mut lines, mut rest) = (Vec::new(), line.to_owned());
    loop {
        let (code, continued) = unlimited.code(&rest);
        let end = if continued { code.end + rest[code.end..].find('&')? + 1 } else { code.end };
        if end <= columns {
            lines.push(rest);
            return Some(lines);
        }
        let sentinel = &rest[..layout.sentinel(&rest)? + SENTINEL_LENGTH];
        let at = break_point(rest.get(..(columns - mark.len()).min(code.end - 1))?, sentinel.len() + 3)?;
        lines.push(format!("{}{mark}", rest[..at].trim_end()));
        rest = format!("{sentinel}& {}", rest[at..].trim_start());
    }
}

/// Where to break `head`, after `from`: between clauses if possible, else between operands, else at an operator.
fn break_point(head: &str, from: usize) -> Option<usize> {
    let mut depth = 0;
    let candidates = head.bytes().enumerate().filter_map(|(at, byte)| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        let rank = match byte {
            b' ' if depth == 0 && at > head.len() / 2 => 3,
            b',' if depth <= 1 => 2,
            b' ' | b',' | b'(' | b'%' | b'+' | b'-' => 1,
            _ => return None,
        };
        (at >= from && !head[from.min(at)..at].trim().is_empty()).then_some((rank, at + 1))
    });
    candidates.max().map(|(_, at)| at)
}
