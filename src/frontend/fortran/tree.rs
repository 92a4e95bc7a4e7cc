//! Parses assignments, calls and lists of expressions with tree-sitter, one statement at a time,
//! so that a syntax error stays in its statement.

use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

use super::expr::Walker;
use super::piece::Piece;
use super::scanner::Scanner;
use crate::directive::fortran_literal;
use crate::ir::{Argument, Expr, ExprKind, NumberClass};
use crate::source::fortran::is_name_byte;

pub const MAX_STATEMENT_BYTES: usize = 256 << 10;

/// Why a statement did not lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Syntax,
    TooDeep,
    TooLong,
}

pub type Parse<T> = Result<T, Fault>;

/// The text that tree-sitter is given: a main program of one statement.
#[derive(Default)]
pub struct Fragment {
    pub text: String,
    /// The offset in the piece of each byte.
    pub origins: Vec<u32>,
}

pub fn language() -> Language {
    tree_sitter_fortran::LANGUAGE.into()
}

thread_local! {
    static PARSER: RefCell<(Parser, Fragment)> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&language()).expect("the grammar fits this version of tree-sitter");
        (parser, Fragment::default())
    });
}

impl Piece {
    pub fn expression(&self, text: Scanner) -> Parse<Expr> {
        if let Some(expr) = self.token(text) {
            return Ok(expr);
        }
        match <[Argument; 1]>::try_from(self.list(text)?) {
            Ok([Argument { keyword: None, value }]) => Ok(value),
            _ => Err(Fault::Syntax),
        }
    }

    /// Expressions, sections and keyword arguments, with commas between them.
    pub fn list(&self, text: Scanner) -> Parse<Vec<Argument>> {
        let tokens = text.split(",").map(|mut part| {
            let keyword = part.argument_keyword();
            Some(Argument { keyword, value: self.token(part)? })
        });
        if let Some(arguments) = tokens.collect() {
            return Ok(arguments);
        }
        match self.parse("_(", text, ")", |walker| walker.expression())?.kind {
            ExprKind::Apply(callee, arguments) if matches!(callee.kind, ExprKind::Name(_)) => Ok(arguments),
            _ => Err(Fault::Syntax),
        }
    }

    /// The two sides of `a = b` or `a => b`.
    pub fn assignment(&self, text: Scanner) -> Parse<(Expr, Expr)> {
        if let Some((target, mut value)) = text.split_once("=")
            && let Some(target) = self.token(target)
        {
            value.eat(">");
            if let Some(value) = self.token(value) {
                return Ok((target, value));
            }
        }
        self.parse("_", text, "", |walker| walker.sides())
    }

    /// A lone name, whole number, string or `:`, which is not worth a tree.
    fn token(&self, mut text: Scanner) -> Option<Expr> {
        let whole = text;
        let kind = match text.rest() {
            b":" => ExprKind::Range { lower: None, upper: None, stride: None },
            b"'0'" | b"\"0\"" => ExprKind::Literal(NumberClass::Character, None),
            [b'0'..=b'9', ..] => fortran_literal(&text.digits().filter(|_| text.at_end())?.to_name()),
            _ => ExprKind::Name(text.only_name()?),
        };
        Some(Expr::new(kind, self.span(whole)))
    }

    /// Parses `text` between `before` and `after`. The leading `_` keeps a first name such as
    /// `class` or `use` from being taken for a keyword.
    fn parse<T>(&self, before: &str, text: Scanner, after: &str, walk: fn(&mut Walker) -> Parse<T>) -> Parse<T> {
        if text.rest().len() > MAX_STATEMENT_BYTES {
            return Err(Fault::TooLong);
        }
        if !text.rest().is_ascii() {
            return Err(Fault::Syntax);
        }
        PARSER.with_borrow_mut(|(parser, fragment)| {
            fragment.fill(before, text, after);
            let tree = fragment.parse(parser).ok_or(Fault::Syntax)?;
            walk(&mut Walker::at_statement(&tree, fragment, &self.text)?)
        })
    }
}

impl Fragment {
    fn fill(&mut self, before: &str, text: Scanner, after: &str) {
        let range = text.range();
        self.text.clear();
        self.origins.clear();
        self.pad(before, range.start);
        let mut last = b' ';
        for (at, pair) in (range.start as u32..).zip(text.rest().iter().zip(text.rest().iter().skip(1).chain(b" "))) {
            let (&byte, &next) = pair;
            let separates = !text.fixed && is_name_byte(last) && is_name_byte(next);
            if !byte.is_ascii_whitespace() || separates {
                last = byte.to_ascii_lowercase();
                self.text.push(last.into());
                self.origins.push(at);
            }
        }
        self.pad(after, range.end.saturating_sub(1));
        self.pad("\nend", range.end.saturating_sub(1));
    }

    fn pad(&mut self, text: &str, origin: usize) {
        self.text.push_str(text);
        self.origins.resize(self.text.len(), origin as u32);
    }

    /// Gives up at the first error, because recovery is slow and its result is of no use.
    fn parse(&self, parser: &mut Parser) -> Option<Tree> {
        let mut progress =
            |state: &ParseState| if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let options = ParseOptions::new().progress_callback(&mut progress);
        let bytes = self.text.as_bytes();
        let tree = parser.parse_with_options(&mut |at, _| bytes.get(at..).unwrap_or_default(), None, Some(options));
        if tree.is_none() {
            parser.reset();
        }
        tree.filter(|tree| !tree.root_node().has_error())
    }
}
