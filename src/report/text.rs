//! Keeps the user's text from acting on a terminal or a CI log.

use std::borrow::Cow;
use std::io;

use codespan_reporting::term::termcolor::{ColorSpec, WriteColor};

fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Source text with `?` for each byte of anything that a terminal or CI runner would obey. Offsets stay valid.
pub fn inert_source(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        match character {
            '\n' | '\t' => inert.push(character),
            '\r' if text[at + 1..].starts_with('\n') => inert.push(character),
            '\x0c' => inert.push(' '),
            // GitHub's and Azure's runners obey `##[…]` and `##vso[…]` anywhere in a line.
            '[' if inert.ends_with("##") || inert.ends_with("##vso") => inert.push('?'),
            _ if is_active(character) => inert.extend(std::iter::repeat_n('?', character.len_utf8())),
            _ => inert.push(character),
        }
    }
    inert
}

/// The text as one inert line, which may stand at the start of a line of output.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_command = text.trim_start().starts_with("::");
    if !is_command && !text.contains(is_active) && !text.contains("##") {
        return Cow::Borrowed(text);
    }
    let line = inert_source(&text.replace("\r\n", " ").replace(['\n', '\t'], " "));
    Cow::Owned(if is_command { line.replacen("::", "?:", 1) } else { line })
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn write_styled(out: &mut dyn WriteColor, style: &ColorSpec, text: &str) -> io::Result<()> {
    out.set_color(style)?;
    out.write_all(text.as_bytes())?;
    out.reset()
}

pub fn write_bold(out: &mut dyn WriteColor, text: &str) -> io::Result<()> {
    write_styled(out, ColorSpec::new().set_bold(true), text)
}

/// Writes rows as aligned columns, each row after `indent`.
pub fn write_table<const N: usize>(out: &mut dyn WriteColor, indent: &str, rows: &[[String; N]]) -> io::Result<()> {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count().min(60)).max().unwrap_or(0));
    for row in rows {
        let cells: Vec<String> =
            row.iter().zip(widths).map(|(cell, width)| format!("{:width$}", inert(cell))).collect();
        writeln!(out, "{indent}{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
