//! Joins lines that end in a backslash, and removes C comments.

use std::ops::Range;

use memchr::memmem;

use crate::source::{Lexer, MappedText, is_word_byte, line_end};

/// A range of the text and what takes its place.
type Edit = (Range<usize>, &'static str);

pub fn strip(text: MappedText, fortran: bool) -> MappedText {
    let splices = splices(text.as_str(), fortran);
    let text = apply(text, splices);
    let comments = if fortran { fortran_comments(text.as_str()) } else { c_comments(text.as_str()) };
    apply(text, comments)
}

fn apply(text: MappedText, edits: Vec<Edit>) -> MappedText {
    if edits.is_empty() {
        return text;
    }
    let mut result = MappedText::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in edits {
        result.append(&text, copied..range.start);
        result.push_at(replacement, text.span(range.clone()));
        copied = range.end;
    }
    result.append(&text, copied..text.len());
    result
}

/// In Fortran only a `#` line continues with a backslash.
fn splices(text: &str, fortran: bool) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        let rest = text[at + 1..].trim_start_matches([' ', '\t', '\r']);
        if !rest.starts_with('\n') {
            continue;
        }
        let line = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let continued = edits.last().is_some_and(|(last, _)| last.end == line);
        if !fortran || continued || text[line..].trim_start().starts_with('#') {
            edits.push((at..text.len() - rest.len() + 1, ""));
        }
    }
    edits
}

/// A raw string, which may hold line breaks, becomes an empty string.
fn c_comments(text: &str) -> Vec<Edit> {
    let bytes = text.as_bytes();
    let end_of =
        |closer: &str, from: usize| text[from..].find(closer).map_or(text.len(), |at| from + at + closer.len());
    let mut edits = Vec::new();
    let mut at = 0;
    while let Some(skipped) = memchr::memchr3(b'/', b'"', b'\'', &bytes[at..]) {
        let start = at + skipped;
        let word = start - bytes[at..start].iter().rev().take_while(|&&byte| is_word_byte(byte)).count();
        let (range, replacement) = match (&text[word..start], &bytes[start..]) {
            (_, [b'/', b'/', ..]) => (start..line_end(text, start), " "),
            (_, [b'/', b'*', ..]) => (start..end_of("*/", start + 2), " "),
            ("R" | "LR" | "uR" | "UR" | "u8R", [b'"', rest @ ..])
                if let Some(length) = rest.iter().take(17).position(|&byte| byte == b'(') =>
            {
                let closer = format!("){}\"", &text[start + 1..start + 1 + length]);
                (word..end_of(&closer, start + 1 + length), "\"\"")
            }
            (prefix, _) => {
                let from = if prefix.starts_with(|first: char| first.is_ascii_digit()) { word } else { start };
                at = Lexer::new(text, from..text.len()).next().map_or(text.len(), |token| token.end());
                continue;
            }
        };
        at = range.end;
        edits.push((range, replacement));
    }
    edits
}

/// `/*` is also valid Fortran, so it opens a comment only on a `#` line, at the start of a line,
/// or in code that closes it on the same line.
fn fortran_comments(text: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut closers = memmem::find_iter(text.as_bytes(), "*/").peekable();
    let (mut line, mut done) = (0..0, 0);
    for start in memmem::find_iter(text.as_bytes(), "/*") {
        if start < done {
            continue;
        }
        if start >= line.end {
            line = text[..start].rfind('\n').map_or(0, |newline| newline + 1)..line_end(text, start);
        }
        while closers.next_if(|&closer| closer < start + 2).is_some() {}
        let Some(end) = closers.peek().map(|closer| closer + 2) else { break };
        let on_hash_line = text[line.clone()].trim_start().starts_with('#');
        let before = &text[line.start.max(done)..start];
        let opens_line = before.trim().is_empty() && before.len() != 5;
        if on_hash_line || opens_line || (end <= line.end && !before.contains(['!', '\'', '"'])) {
            // The traditional way to paste two tokens is an empty comment.
            edits.push((start..end, if on_hash_line && end == start + 4 { "##" } else { "" }));
            done = end;
        } else {
            done = line.end;
        }
    }
    edits
}
