//! Where a file's comments and continuations lie, for those who read comments or write lines.

use std::ops::Range;
use std::path::Path;

use super::fortran::{SENTINEL_LENGTH, STANDARD_WIDTH, form};
use super::{BuildOptions, Language, SourceForm, is_word_byte, without_comments};

const FREE_COLUMNS: usize = 132;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    C,
    Free,
    Fixed { columns: usize },
}

impl Layout {
    pub fn of(path: &Path, text: &str, options: &BuildOptions) -> Self {
        if Language::of(path).unwrap_or_else(|| Language::guess(text)) != Language::Fortran {
            return Layout::C;
        }
        match options.source_form.unwrap_or_else(|| form::detect(path, text)) {
            SourceForm::Free => Layout::Free,
            SourceForm::Fixed => Layout::Fixed { columns: options.line_length.unwrap_or(STANDARD_WIDTH) },
        }
    }

    /// The last column that every compiler reads.
    pub fn columns(self) -> Option<usize> {
        match self {
            Layout::C => None,
            Layout::Free => Some(FREE_COLUMNS),
            Layout::Fixed { columns } => Some(columns),
        }
    }

    /// Where the sentinel starts, if the physical line is a Fortran directive or continues one.
    pub fn sentinel(self, line: &str) -> Option<usize> {
        let start = line.len() - line.trim_start_matches([' ', '\t']).len();
        let word = line.get(start..start + SENTINEL_LENGTH)?.as_bytes();
        let opens = match self {
            Layout::C => false,
            Layout::Free => word[0] == b'!',
            Layout::Fixed { .. } => start == 0 && b"!cC*".contains(&word[0]),
        };
        (opens && word[1..].eq_ignore_ascii_case(b"$acc")).then_some(start)
    }

    /// Where a fixed-form line's card number, or its `&` for free-form readers, starts.
    pub fn margin(self, line: &str) -> Option<usize> {
        let Layout::Fixed { columns } = self else { return None };
        let margin = line.get(columns..)?.trim_end();
        let is_number = margin.len() <= 8
            && margin.contains(|c: char| c.is_ascii_digit())
            && margin.chars().all(|c| c.is_ascii_alphanumeric() || " ._-".contains(c));
        (is_number || margin == "&").then_some(columns)
    }

    /// The part of a physical Fortran line that holds code, without its comment and final `&`, and whether it has that `&`.
    pub fn code(self, line: &str) -> (Range<usize>, bool) {
        let line = &line[..self.margin(line).unwrap_or(line.len())];
        let start = match (self.sentinel(line), self) {
            (Some(sentinel), _) => sentinel + SENTINEL_LENGTH,
            (None, Layout::Fixed { .. }) if line.starts_with(['c', 'C', '*', 'd', 'D']) => return (0..0, false),
            (None, Layout::Fixed { .. }) if line.starts_with("     !") => 6,
            (None, _) => 0,
        };
        let mut quote = None;
        let comment = line.bytes().enumerate().skip(start).find(|&(_, byte)| {
            match (quote, byte) {
                (None, b'\'' | b'"') => quote = Some(byte),
                (Some(open), _) if open == byte => quote = None,
                _ => {}
            }
            quote.is_none() && byte == b'!'
        });
        let code = line[..comment.map_or(line.len(), |(at, _)| at)].trim_end();
        let continued = code.strip_suffix('&').filter(|_| self == Layout::Free);
        let code = continued.unwrap_or(code).trim_end();
        (code.len() - code.trim_start().len()..code.len(), continued.is_some())
    }
}

/// A file's text with blanks for its comments, continuation marks and continued line ends.
///
/// Offsets are those of the file, and each of its lines is a whole directive or Fortran statement.
pub struct Code {
    pub layout: Layout,
    bytes: Vec<u8>,
}

impl Code {
    pub fn new(layout: Layout, text: &str) -> Self {
        Self { layout, bytes: if layout == Layout::C { blank_c(text) } else { blank_fortran(layout, text) } }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The logical line around `offset`, without its line end.
    pub fn line(&self, offset: usize) -> Range<usize> {
        let (before, after) = self.bytes.split_at(offset.min(self.bytes.len()));
        let end = memchr::memchr(b'\n', after).map_or(self.bytes.len(), |at| before.len() + at);
        memchr::memrchr(b'\n', before).map_or(0, |at| at + 1)..end
    }

    /// The first code at or after `offset`.
    pub fn next(&self, offset: usize) -> Option<(usize, u8)> {
        let distance = self.bytes.get(offset..)?.iter().position(|byte| !byte.is_ascii_whitespace())?;
        Some((offset + distance, self.bytes[offset + distance]))
    }

    /// The last code before `offset`.
    pub fn previous(&self, offset: usize) -> Option<(usize, u8)> {
        let at = self.bytes.get(..offset)?.iter().rposition(|byte| !byte.is_ascii_whitespace())?;
        Some((at, self.bytes[at]))
    }

    /// The identifiers and numbers in `range`, in lower case.
    pub fn words(&self, range: Range<usize>) -> impl Iterator<Item = String> {
        let words = self.bytes[range].split(|&byte| !is_word_byte(byte) || byte == b'$');
        words.filter(|word| !word.is_empty()).map(|word| String::from_utf8_lossy(word).to_ascii_lowercase())
    }

    /// Whether the logical line around `offset` is for the preprocessor.
    pub fn is_preprocessor(&self, offset: usize) -> bool {
        self.bytes[self.line(offset)].trim_ascii_start().starts_with(b"#")
    }
}

fn blank_c(text: &str) -> Vec<u8> {
    let (mut blanked, stripped) = (vec![b' '; text.len()], without_comments(text));
    for (at, &byte) in stripped.as_bytes().iter().enumerate().filter(|(_, byte)| !b" \t\r".contains(byte)) {
        blanked[stripped.span(at..at + 1).start as usize] = byte;
    }
    blanked
}

fn blank_fortran(layout: Layout, text: &str) -> Vec<u8> {
    let mut blanked: Vec<u8> = text.bytes().map(|byte| if byte == b'\n' { byte } else { b' ' }).collect();
    let (mut offset, mut previous_end, mut asked) = (0, 0, false);
    for line in text.split_inclusive('\n') {
        let (mut code, continued) = layout.code(line);
        if line.trim_start().starts_with('#') && !line.starts_with("     #") {
            code = 0..line.trim_end().len();
        } else if !code.is_empty() {
            let after_sentinel = layout.sentinel(line).map(|start| start + SENTINEL_LENGTH);
            let mark = match layout {
                Layout::Fixed { .. } => fixed_mark(line, after_sentinel.is_some()),
                _ => asked.then(|| {
                    let rest = line[after_sentinel.unwrap_or(0)..].trim_start();
                    line.len() - rest.strip_prefix('&').unwrap_or(rest).len()
                }),
            };
            if let Some(start) = mark {
                code.start = start.min(code.end);
                blanked[previous_end..offset].iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
            }
            (previous_end, asked) = (offset + code.end, continued);
        }
        blanked[offset..][code.clone()].copy_from_slice(&line.as_bytes()[code]);
        offset += line.len();
    }
    blanked
}

/// Where the code starts, if the fixed-form line is a continuation.
fn fixed_mark(line: &str, is_directive: bool) -> Option<usize> {
    match line.as_bytes() {
        [b'\t', b'1'..=b'9', ..] => Some(2),
        [_, _, _, _, _, mark, ..] if is_directive || line.starts_with("     ") => {
            (*mark != b'0' && !mark.is_ascii_whitespace()).then_some(6)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(layout: Layout, text: &str) -> Vec<String> {
        let code = String::from_utf8(Code::new(layout, text).bytes).unwrap();
        assert_eq!(code.len(), text.len());
        code.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    }

    #[test]
    fn joins_c_lines() {
        let text = "#pragma acc data \\\r\n copy(a) // é \\\n more\nputs(\"// \\\" /*\"); /* x\ny */ z;\n";
        assert_eq!(lines(Layout::C, text), ["#pragma acc data copy(a)", r#"puts("// \" /*"); z;"#]);
    }

    #[test]
    fn joins_free_form_lines() {
        let text = "  !$acc data & ! why\n! aside\n  !$ACC& copy(a)\nprint *, '!' , &\n  & x ! y\n";
        assert_eq!(lines(Layout::Free, text), ["!$acc data copy(a)", "print *, '!' , x"]);
    }

    #[test]
    fn joins_fixed_form_lines() {
        let text = format!("{:72}SUB00010\nC aside\nC$ACC&copy(a)\n      x = 1 +\n     !2\n", "C$ACC data");
        assert_eq!(lines(Layout::Fixed { columns: 72 }, &text), ["C$ACC data copy(a)", "x = 1 + 2"]);
    }
}
