//! Rewrites what the grammars trip on or misread. No byte moves, so a node's range still finds the
//! real spelling in the original text.

use std::ops::Range;

use super::tokens::{Tokens, is_annotation, is_specifier, is_statement_keyword, is_type_keyword, looks_like_macro};

pub fn is_complex_keyword(word: &str) -> bool {
    matches!(word, "_Complex" | "__complex__" | "complex")
}

pub fn is_typeof(word: &str) -> bool {
    matches!(word, "typeof" | "__typeof" | "__typeof__" | "__auto_type" | "_Atomic")
}

pub struct Tidy<'a> {
    tokens: &'a Tokens<'a>,
    pub text: Vec<u8>,
}

impl<'a> Tidy<'a> {
    pub fn new(source: &str, tokens: &'a Tokens<'a>, cpp: bool) -> Self {
        let mut tidy = Self { tokens, text: source.as_bytes().to_vec() };
        let mut index = 0;
        while index < tokens.len() {
            index = tidy.extension(index).unwrap_or_else(|| {
                tidy.ambiguity(index, cpp);
                index
            }) + 1;
        }
        tidy
    }

    fn fill(&mut self, bytes: Range<usize>, byte: u8) {
        self.text[bytes].fill(byte);
    }

    /// Returns `last`.
    fn blank(&mut self, first: usize, last: usize) -> usize {
        self.fill(self.tokens.bytes(first, last), b' ');
        last
    }

    /// The last token of a word and the list after it, if it has one.
    fn list_end(&self, word: usize) -> usize {
        if self.tokens.text(word + 1) == "(" { self.tokens.group_end(word + 1) } else { word }
    }

    /// Removes an extension that starts at `index`, and returns its last token.
    fn extension(&mut self, index: usize) -> Option<usize> {
        let tokens = self.tokens;
        let (word, next) = (tokens.text(index), tokens.text(index + 1));
        let is_real = |word| matches!(word, "float" | "double" | "long");
        let last = match word {
            _ if tokens.is_hash_line(index) => index,
            "restrict" | "__restrict" | "__restrict__" | "__extension__" | "__inline" | "__inline__" | "_Noreturn" => {
                index
            }
            "__global__" | "__device__" | "__host__" | "__shared__" | "__constant__" | "__managed__" => index,
            "__forceinline__" | "__forceinline" | "__noinline__" | "__thread" | "_Thread_local" | "__volatile__" => {
                index
            }
            "__real__" | "__imag__" | "__real" | "__imag" | "__cdecl" | "__stdcall" => index,
            "friend" if tokens.is_word(index + 1) && tokens.text(index + 2) != ";" && tokens.text(index + 3) != ";" => {
                index
            }
            "_Complex" | "__complex__" => index,
            "complex"
                if is_real(next)
                    || (is_real(tokens.before(index)) && (tokens.is_word(index + 1) || "*)".contains(next))) =>
            {
                index
            }
            "extern" if next.starts_with('"') => return Some(self.blank(index + 1, index + 1)),
            "[" if next == "[" && tokens.group_end(index + 1) + 1 == tokens.group_end(index) => tokens.group_end(index),
            "<<" if next == "<" && tokens.before(index) != "operator" => {
                tokens.outer(index).take(128).find(|&at| tokens.text(at) == ">>" && tokens.text(at + 1) == ">")? + 1
            }
            _ if is_annotation(word) => {
                self.list_end(index + usize::from(matches!(next, "volatile" | "__volatile__" | "goto")))
            }
            _ if is_typeof(word) && (next == "(" || word == "__auto_type") => {
                let last = self.list_end(index);
                self.fill(tokens.bytes(index, last), b'T');
                self.fill(tokens.end(last) - 1..tokens.end(last), b' ');
                return Some(last);
            }
            "_Atomic" => index,
            _ => return None,
        };
        Some(self.blank(index, last))
    }

    fn ambiguity(&mut self, index: usize, cpp: bool) {
        let tokens = self.tokens;
        match tokens.text(index) {
            // The argument after the first is a type.
            "va_arg" | "__builtin_va_arg" if tokens.text(index + 1) == "(" => {
                let close = tokens.group_end(index + 1);
                if let Some(comma) =
                    tokens.outer(index + 2).take_while(|&at| at < close).find(|&at| tokens.text(at) == ",")
                {
                    self.blank(comma, close - 1);
                }
            }
            // A macro's `(n) - 1` is no cast.
            "(" if tokens.is_name(index + 1)
                && tokens.text(index + 2) == ")"
                && matches!(tokens.text(index + 3), "-" | "+" | "*" | "&")
                && !tokens.text(index + 1).ends_with("_t")
                && (!tokens.is_word(index.wrapping_sub(1)) || tokens.before(index) == "return")
                && !matches!(tokens.before(index), ")" | "]" | ">" | ">>") =>
            {
                self.blank(index, index);
                self.blank(index + 2, index + 2);
            }
            // `i < 0 || j > (n)` calls no template.
            "<" if cpp && self.is_comparison(index) => self.fill(tokens.bytes(index, index), b'>'),
            // The grammar has no pointers in `new T *[n]`.
            "new" if cpp => {
                let mut at = index + 1;
                while tokens.is_word(at) || matches!(tokens.text(at), "::" | "<") {
                    at = if tokens.text(at) == "<" { tokens.angle_end(at).unwrap_or(at) } else { at } + 1;
                    if tokens.text(at) == "new" {
                        return;
                    }
                }
                while tokens.text(at) == "*" {
                    at = self.blank(at, at) + 1;
                }
            }
            // A case range, which reads as the unknown value `1 | 5`.
            "..." if tokens.text(index.wrapping_sub(2)) == "case" => {
                self.text[tokens.bytes(index, index)].copy_from_slice(b" | ")
            }
            _ => {}
        }
    }

    fn is_comparison(&self, angle: usize) -> bool {
        let tokens = self.tokens;
        let is_plain = |at: &usize| !matches!(tokens.text(*at), "<" | ">" | ">>" | "::" | "," | ";" | ")" | "{" | "=");
        let left = tokens.before(angle);
        !matches!(left, "operator" | "template")
            && !left.contains("enable_if")
            && tokens.outer(angle + 1).take(32).take_while(is_plain).any(|at| {
                matches!(tokens.text(at), "&&" | "||") && !matches!(tokens.text(at + 1), ">" | ">>" | "," | "...")
            })
    }

    /// Guesses at the macros of missing headers, for text that does not parse as it is. Returns
    /// whether anything changed.
    pub fn remove_unknown_macros(&mut self) -> bool {
        let tokens = self.tokens;
        let before = self.text.clone();
        let mut indentation = 0;
        let mut index = 0;
        while index < tokens.len() {
            indentation = tokens.indentation(index).unwrap_or(indentation);
            if tokens.is_name(index) && before[tokens.start(index)] != b' ' {
                index = self.unknown_macro(index, indentation);
            }
            index += 1;
        }
        self.text != before
    }

    /// Returns the last token dealt with.
    fn unknown_macro(&mut self, index: usize, indentation: usize) -> usize {
        let tokens = self.tokens;
        let last = self.list_end(index);
        let (previous, next) = (tokens.before(index), tokens.text(last + 1));
        let is_blanked = |at: usize| at < tokens.len() && self.text[tokens.start(at)] == b' ';
        let starts_statement = matches!(previous, "" | ";" | "{" | "}" | ":") || is_blanked(index - 1);
        let ends_line = tokens.indentation(last + 1).is_some_and(|below| below <= indentation);
        let in_specifiers = starts_statement || is_specifier(previous) || matches!(previous, "(" | "," | ">");
        let follows_type =
            is_type_keyword(previous) || matches!(previous, "*" | "&") || tokens.is_name(index.wrapping_sub(1));
        let precedes_type = is_type_keyword(next)
            || (is_specifier(next) && next != "const")
            || (tokens.is_word(last + 1)
                && (tokens.is_word(last + 2) || matches!(tokens.text(last + 2), "*" | "&" | "<" | "::")));
        let is_macro = looks_like_macro(tokens.text(index));
        if starts_statement
            && ends_line
            && next != "{"
            && (is_statement_keyword(next) || (last > index && !precedes_type) || next == "}")
        {
            // A statement that brings its own semicolon.
            if tokens.is_word(last + 1) || next == "}" || tokens.is_hash_line(last + 1) {
                self.text[tokens.end(last)] = b';';
            }
            return index;
        }
        let is_decoration = (in_specifiers && precedes_type && (is_macro || is_type_keyword(next)))
            || (is_macro
                && follows_type
                && last == index
                && (tokens.is_name(last + 1) || (next == "*" && previous != "*")))
            || (is_macro
                && matches!(previous, ")" | "]")
                && matches!(next, "{" | ";")
                && self.follows_declarator(index));
        if is_decoration { self.blank(index, last) } else { index }
    }

    /// Whether `index` comes before any statement, so that a bracket before it ends a declarator.
    fn follows_declarator(&self, index: usize) -> bool {
        self.tokens.outer(0).take(64).any(|at| at == index)
    }
}
