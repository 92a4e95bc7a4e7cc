//! Finds the modules and external procedures of a file in its raw text.

use super::heading::Heading;
use super::kind::{Kind, Specification, UnitKind};
use super::scanner::Scanner;
use crate::frontend::Survey;

/// How many lines a heading may take before its name.
const HEADING_LINES: usize = 4;

/// Looks only at the lines that can start or end a unit. Every arm of a conditional is read.
pub fn survey(text: &str) -> Survey {
    let mut scan = Scan::default();
    let bytes = text.as_bytes();
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]) {
        scan.line(bytes, std::mem::replace(&mut start, end + 1), end);
    }
    scan.survey
}

#[derive(Default)]
struct Scan {
    survey: Survey,
    in_module: bool,
    /// The open unit that is not a module, and the procedure that it contains.
    units: usize,
    /// The innermost unit has had its `contains`.
    contains: bool,
    interfaces: usize,
    in_type: bool,
    /// The open unit started without a heading, so it is a main program if it ever ends.
    unnamed: bool,
}

impl Scan {
    fn line(&mut self, bytes: &[u8], start: usize, end: usize) {
        let line = &bytes[start..end];
        let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'0'..=b'9')).count();
        let code = &line[indent..];
        let Some(&first) = code.first().filter(|first| first.is_ascii_alphabetic()) else { return };
        let is_outside = self.units == 0 && !self.in_module;
        let starts = |word: &str| code.len() >= word.len() && code[..word.len()].eq_ignore_ascii_case(word.as_bytes());
        let matters = match first | 0x20 {
            b'c' if indent == 0 && !["contains", "character", "complex", "call "].into_iter().any(starts) => false,
            _ if is_outside => true,
            b'e' => {
                starts("end")
                    && !matches!(code[3..].trim_ascii_start(), [b'i' | b'I', b'f' | b'F', ..] | [b'd' | b'D', ..])
                    || starts("entry")
            }
            b'c' => starts("contains"),
            b'i' => starts("interface"),
            b'a' => starts("abstract"),
            b's' => starts("subroutine") || starts("submodule"),
            b'f' => starts("function"),
            b'm' => starts("module"),
            b'p' => starts("program"),
            b't' => starts("type") && !self.in_module,
            _ => false,
        };
        if matters || self.contains && !self.in_module && self.units == 1 {
            let text = statement(&bytes[start + indent..]);
            text.split(|&byte| byte == b';').for_each(|text| self.statement(Scanner::new(text, 0..text.len(), false)));
        }
    }

    fn statement(&mut self, whole: Scanner) {
        let mut rest = whole;
        let kind = rest.kind();
        if kind.only_declares() && !self.in_module && self.units == 0 && self.interfaces == 0 {
            self.heading(kind, whole);
            if !self.unnamed {
                return;
            }
        }
        match kind {
            Kind::Specification(Specification::Interface) => self.interfaces += 1,
            Kind::Specification(Specification::EndInterface) => self.interfaces = self.interfaces.saturating_sub(1),
            Kind::Specification(Specification::Type) => self.in_type = true,
            Kind::Specification(Specification::EndType) => self.in_type = false,
            Kind::Unit(UnitKind::Module | UnitKind::Submodule) if Heading::parse(whole).is_none() => {
                let ancestor = rest.group().and_then(|mut parents| parents.name());
                self.survey.modules.extend(rest.name().map(|name| (name, ancestor)));
                *self = Self { survey: std::mem::take(&mut self.survey), in_module: true, ..Self::default() };
            }
            Kind::Unit(UnitKind::Program) => {
                self.survey.has_main = true;
                *self = Self { survey: std::mem::take(&mut self.survey), units: 1, ..Self::default() };
            }
            _ if self.interfaces > 0 => {}
            Kind::End => self.end(whole, rest),
            _ if self.in_module => {}
            Kind::Contains => self.contains |= !self.in_type,
            Kind::Unit(UnitKind::BlockData) => self.units = 1,
            _ => self.heading(kind, whole),
        }
    }

    fn end(&mut self, mut whole: Scanner, rest: Scanner) {
        if !self.in_module {
            self.units = self.units.saturating_sub(1);
            self.survey.has_main |= self.unnamed && self.units == 0;
            self.unnamed &= self.units > 0;
            self.contains &= self.units > 0;
        } else if whole.keyword("end module") || whole.keyword("end submodule") {
            self.in_module = false;
        } else if rest.at_end() && whole.to_name() == "end" {
            // A bare `end` may close the module, so what follows may be external.
            self.in_module = false;
        }
    }

    fn heading(&mut self, kind: Kind, whole: Scanner) {
        let heading = Heading::parse_loosely(whole).filter(|_| !matches!(kind, Kind::Action(_)));
        match heading {
            Some(_) if self.contains => self.units = 2,
            Some(heading) => {
                self.survey.procedures.push(heading.name.to_name());
                (self.units, self.unnamed) = (1, false);
            }
            // A main program needs no `program` statement.
            None if self.units == 0 && !matches!(kind, Kind::Macro | Kind::Unknown) && !whole.at_end() => {
                (self.units, self.unnamed) = (1, true);
            }
            None => {}
        }
    }
}

/// The start of the statement that `text` starts with, joined and without comments.
fn statement(text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::new();
    let mut lines = text.split(|&byte| byte == b'\n').take(HEADING_LINES).peekable();
    let mut is_first = true;
    while let Some(line) = lines.next() {
        let is_marked = |line: &[u8]| matches!(line, [b' ', b' ', b' ', b' ', b' ', mark, ..] if !mark.is_ascii_alphabetic() && !b" !0".contains(mark));
        let line = if !std::mem::take(&mut is_first) && is_marked(line) { &line[6..] } else { line };
        let code = line[..memchr::memchr(b'!', line).unwrap_or(line.len())].trim_ascii();
        let code = code.strip_prefix(b"&").unwrap_or(code);
        joined.extend(code.strip_suffix(b"&").unwrap_or(code));
        joined.push(b' ');
        if !code.ends_with(b"&") && !lines.peek().is_some_and(|next| is_marked(next)) {
            break;
        }
    }
    // A card's sequence number would hide a bare `end`.
    if joined.len() > 66 && joined[..4].eq_ignore_ascii_case(b"end ") && joined[4..60].trim_ascii().is_empty() {
        joined.truncate(3);
    }
    joined
}
