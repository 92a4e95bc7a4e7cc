//! Tokens with their brackets paired, for the steps that come before parsing.

use std::ops::Range;

use crate::source::{Lexeme, Lexer, TokenKind, line_end};

pub struct Tokens<'a> {
    source: &'a str,
    /// A `#` line is one token.
    list: Vec<Lexeme<'a>>,
    /// For an opening bracket, the last token of its group. For any other token, itself.
    group_ends: Vec<u32>,
    /// How deep brackets nest.
    pub depth: usize,
}

pub fn is_type_keyword(word: &str) -> bool {
    matches!(
        word,
        "void"
            | "char"
            | "short"
            | "int"
            | "long"
            | "float"
            | "double"
            | "signed"
            | "unsigned"
            | "bool"
            | "_Bool"
            | "auto"
    )
}

/// A keyword other than a type that can start a declaration.
pub fn is_specifier(word: &str) -> bool {
    is_class_key(word)
        || matches!(word, "static" | "extern" | "inline" | "const" | "constexpr" | "volatile" | "register" | "virtual")
        || matches!(word, "typedef" | "enum" | "template" | "typename" | "using" | "explicit" | "mutable")
}

pub fn is_class_key(word: &str) -> bool {
    matches!(word, "struct" | "class" | "union")
}

pub fn is_statement_keyword(word: &str) -> bool {
    matches!(word, "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "return" | "goto" | "catch" | "throw")
}

/// A keyword whose brackets say nothing about data.
pub fn is_annotation(word: &str) -> bool {
    matches!(word, "__attribute__" | "__attribute" | "__declspec" | "alignas" | "_Alignas" | "__align__")
        || matches!(word, "__launch_bounds__" | "asm" | "__asm" | "__asm__" | "_Static_assert" | "static_assert")
}

/// Spelled as macros are by custom.
pub fn looks_like_macro(word: &str) -> bool {
    word.starts_with("__") || (word.len() > 2 && !word.bytes().any(|byte| byte.is_ascii_lowercase()))
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut list = Vec::with_capacity(source.len() / 4);
        let mut lexer = Lexer::new(source, 0..source.len());
        while let Some(mut token) = lexer.next() {
            if token.text == "#" {
                lexer.skip_line();
                token.text = source[token.start..lexer.offset()].trim_end();
            }
            if token.kind != TokenKind::Newline {
                list.push(token);
            }
        }
        let mut tokens = Self { source, list, group_ends: Vec::new(), depth: 0 };
        if !tokens.pair(None) {
            tokens.pair(Some(&tokens.indentations()));
        }
        tokens
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Empty past either end, so an index may wrap below zero.
    pub fn text(&self, index: usize) -> &'a str {
        self.list.get(index).map_or("", |token| token.text)
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.text(index.wrapping_sub(1))
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.list.get(index).is_some_and(|token| token.kind == TokenKind::Word)
    }

    /// A word that is none of the keywords of declarations and statements.
    pub fn is_name(&self, index: usize) -> bool {
        let word = self.text(index);
        self.is_word(index) && !is_type_keyword(word) && !is_specifier(word) && !is_statement_keyword(word)
    }

    pub fn is_hash_line(&self, index: usize) -> bool {
        self.text(index).starts_with('#')
    }

    pub fn start(&self, index: usize) -> usize {
        self.list.get(index).map_or(self.source.len(), |token| token.start)
    }

    pub fn end(&self, index: usize) -> usize {
        self.list.get(index).map_or(self.source.len(), Lexeme::end)
    }

    /// The bytes from token `first` to token `last`, both included.
    pub fn bytes(&self, first: usize, last: usize) -> Range<usize> {
        self.start(first)..self.end(last)
    }

    /// The rest of the line from token `index`.
    pub fn rest_of_line(&self, index: usize) -> &'a str {
        let start = self.start(index);
        self.source[start..line_end(self.source, start)].trim_end()
    }

    pub fn group_end(&self, index: usize) -> usize {
        self.group_ends.get(index).map_or(index, |&end| end as usize)
    }

    /// The tokens from `first` on that are not inside a group that opens there or later.
    pub fn outer(&self, first: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(first), |&index| Some(self.group_end(index) + 1))
            .take_while(|&index| index < self.len())
    }

    /// The `>` that closes the `<` at `open`, if one is near.
    pub fn angle_end(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        let mut nearby = self.outer(open).take(256).take_while(|&index| !matches!(self.text(index), ";" | "{" | ")"));
        nearby.find(|&index| {
            depth += match self.text(index) {
                "<" => 1,
                ">" => -1,
                ">>" => -2,
                _ => 0,
            };
            depth <= 0
        })
    }

    /// The width of the blanks before token `index`, if it starts a line.
    pub fn indentation(&self, index: usize) -> Option<usize> {
        let gap = &self.source[if index == 0 { 0 } else { self.end(index - 1) }..self.start(index)];
        let blanks = gap.rsplit_once('\n').map(|(_, blanks)| blanks).or((index == 0).then_some(gap))?;
        Some(blanks.len() + 7 * blanks.matches('\t').count())
    }

    /// For each token, that of its line.
    fn indentations(&self) -> Vec<usize> {
        let of_line = |line: &mut usize, index| {
            *line = self.indentation(index).unwrap_or(*line);
            Some(*line)
        };
        (0..self.len()).scan(0, of_line).collect()
    }

    /// Returns whether the braces balance. If they do not, a second call with `indentations` lets
    /// the layout say which one is missing or extra, so that the damage stays in one function.
    fn pair(&mut self, indentations: Option<&[usize]>) -> bool {
        self.group_ends = (0..self.len() as u32).collect();
        let (mut braces, mut brackets): (Vec<usize>, Vec<usize>) = Default::default();
        let mut balanced = true;
        let mut statement_end = 0;
        for index in 0..self.len() {
            let text = self.text(index);
            let layout = indentations.filter(|_| matches!(text, "{" | "}"));
            let follows_parameters = |open: usize| self.list.get(open.wrapping_sub(1)).is_some_and(|it| it.text == ")");
            if let Some(indentations) = layout {
                let here = indentations[index];
                let closes_line = text == "}" && self.indentation(index).is_some();
                let starts_function = text == "{" && here == 0 && follows_parameters(index);
                while let Some(&open) = braces.last()
                    && ((closes_line && indentations[open] > here) || (starts_function && follows_parameters(open)))
                {
                    self.group_ends[open] = statement_end.max(open) as u32;
                    braces.pop();
                }
                if closes_line && braces.last().is_some_and(|&open| indentations[open] == 0 && here > 0) {
                    continue;
                }
            }
            match text {
                "{" => braces.push(index),
                "(" | "[" => brackets.push(index),
                ")" | "]" => {
                    if let Some(open) = brackets.pop_if(|open| braces.last() < Some(open)) {
                        self.group_ends[open] = index as u32;
                    }
                }
                "}" => {
                    while brackets.pop_if(|open| braces.last() < Some(open)).is_some() {}
                    match braces.pop() {
                        Some(open) => self.group_ends[open] = index as u32,
                        None => balanced = false,
                    }
                }
                _ => {}
            }
            if matches!(text, ";" | "}") {
                statement_end = index;
            }
            self.depth = self.depth.max(braces.len() + brackets.len());
        }
        for &open in &braces {
            self.group_ends[open] = self.len() as u32 - 1;
        }
        balanced && braces.is_empty()
    }
}
