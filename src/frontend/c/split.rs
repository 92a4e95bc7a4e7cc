//! Cuts a file's tokens into functions and declarations, without parsing them.

use std::ops::Range;

use super::pragma;
use super::tokens::{Tokens, is_annotation, is_class_key, is_statement_keyword, looks_like_macro};
use crate::ir::{Name, Owner};
use crate::source::without_comments;

/// How deep namespaces and classes may nest.
pub const MAX_SCOPE_DEPTH: usize = 64;

pub struct Function {
    /// With a `routine` directive before it.
    pub bytes: Range<usize>,
    pub name: Name,
    pub owner: Owner,
    pub is_local: bool,
}

#[derive(Default)]
pub struct Declaration {
    pub bytes: Range<usize>,
    /// Where each inline method starts, and its body with any member initializers.
    pub bodies: Vec<(usize, Range<usize>)>,
}

#[derive(Default)]
pub struct Parts {
    pub functions: Vec<Function>,
    pub declarations: Vec<Declaration>,
    /// The offset of the first namespace or class that is left out for its depth.
    pub too_deep: Option<usize>,
}

#[derive(Clone, Copy)]
struct Context {
    owner: Owner,
    in_class: bool,
    is_local: bool,
    depth: usize,
}

/// The name before a parameter list.
pub struct Heading {
    pub name: Name,
    qualifier: Option<Name>,
    /// The name's first token.
    first: usize,
    open: usize,
}

struct Splitter<'a> {
    tokens: &'a Tokens<'a>,
    cpp: bool,
    parts: Parts,
    bodies: Vec<(usize, Range<usize>)>,
}

pub fn split(tokens: &Tokens, cpp: bool) -> Parts {
    let mut splitter = Splitter { tokens, cpp, parts: Parts::default(), bodies: Vec::new() };
    splitter.items(0..tokens.len(), Context { owner: Owner::None, in_class: false, is_local: false, depth: 0 });
    splitter.parts
}

/// The names of what may be function definitions in text that was not preprocessed.
pub fn defined_names(text: &str) -> Vec<Name> {
    let text = without_comments(text);
    let tokens = Tokens::new(text.as_str());
    let opens_definition = |&open: &usize| {
        let after = tokens.group_end(open) + 1;
        tokens.text(open) == "("
            && (matches!(tokens.text(after), "{" | ":" | "->" | "&")
                || tokens.is_word(after)
                || tokens.is_hash_line(after))
    };
    let mut names: Vec<Name> =
        (0..tokens.len()).filter(opens_definition).filter_map(|open| Some(heading(&tokens, open)?.name)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// The name that token `last` ends, before any template arguments.
fn name_before_arguments(tokens: &Tokens, last: usize) -> Option<usize> {
    let name = match tokens.text(last) {
        ">" | ">>" => {
            let opens = |&open: &usize| tokens.text(open) == "<" && tokens.angle_end(open) == Some(last);
            (last.saturating_sub(48)..last).find(opens)?.checked_sub(1)?
        }
        _ => last,
    };
    tokens.is_name(name).then_some(name)
}

/// What the `(` at `open` would declare, if it opened a parameter list.
fn heading(tokens: &Tokens, open: usize) -> Option<Heading> {
    let last = open.checked_sub(1)?;
    let mut nearby = (open.saturating_sub(5)..open).rev().take_while(|&at| !matches!(tokens.text(at), ";" | "{" | "}"));
    let operator = nearby.find(|&at| tokens.text(at) == "operator").filter(|&at| at < last);
    let operator = operator.filter(|&at| (at + 2..open).all(|between| tokens.text(between) != "("));
    let (name, first) = match operator {
        Some(first) => (Name::from(&(first..open).map(|at| tokens.text(at)).collect::<String>()), first),
        None => {
            let first = name_before_arguments(tokens, last)?;
            match tokens.text(first) {
                "operator" | "decltype" | "noexcept" | "requires" | "sizeof" | "typeof" | "__typeof__" => return None,
                word if is_annotation(word) => return None,
                _ if tokens.before(first) == "~" => (Name::from("~"), first - 1),
                word => (Name::from(word), first),
            }
        }
    };
    let qualifier = first.checked_sub(2).filter(|_| tokens.before(first) == "::");
    let qualifier = qualifier.and_then(|last| name_before_arguments(tokens, last)).map(|at| tokens.text(at).into());
    Some(Heading { name, qualifier, first, open })
}

impl Splitter<'_> {
    fn items(&mut self, range: Range<usize>, context: Context) {
        let tokens = self.tokens;
        let mut index = range.start;
        while index < range.end {
            let first = index;
            while tokens.is_hash_line(index) && (index > first || pragma::is_unnamed_routine(tokens.text(index))) {
                index += 1;
            }
            index = match tokens.text(index) {
                _ if index >= range.end => self.declaration(first, range.end - 1, context),
                line if line.starts_with('#') && pragma::directive_text(line).is_none() => index + 1,
                line if line.starts_with('#') => self.declaration(index, index, context),
                ";" | "}" if index == first => index + 1,
                "public" | "private" | "protected" if context.in_class && tokens.text(index + 1) == ":" => index + 2,
                _ => self.item(first, index..range.end, context),
            };
        }
    }

    /// Returns the index after it.
    fn declaration(&mut self, first: usize, last: usize, context: Context) -> usize {
        if !context.in_class {
            let (bytes, mut bodies) = (self.tokens.bytes(first, last), std::mem::take(&mut self.bodies));
            // A class that lacks its `;` may have become part of the function after it.
            bodies.retain(|(start, body)| bytes.start <= *start && body.end <= bytes.end);
            self.parts.declarations.push(Declaration { bytes, bodies });
        }
        last + 1
    }

    /// Reads the item at the start of `range`, whose directive starts at `first`. Returns the index after it.
    fn item(&mut self, first: usize, range: Range<usize>, context: Context) -> usize {
        let tokens = self.tokens;
        let mut function: Option<Heading> = None;
        let (mut class_key, mut initializers) = (None, None);
        let (mut has_value, mut is_static) = (false, false);
        let mut old_style_body = None;
        let mut index = range.start;
        while index < range.end {
            match tokens.text(index) {
                "namespace" | "extern" if let Some(after) = self.scope(index, context) => {
                    if first < range.start {
                        self.declaration(first, range.start - 1, context);
                    }
                    return after;
                }
                ";" if old_style_body.is_none() => break,
                "template" if tokens.text(index + 1) == "<" => index = tokens.angle_end(index + 1).unwrap_or(index),
                // An explicit instantiation declares nothing new.
                "template" if !matches!(tokens.before(index), "::" | "." | "->") => {
                    return self.statement_end(index, range.end) + 1;
                }
                "operator" if self.cpp => index += 1 + usize::from(tokens.text(index + 1) == "("),
                "=" if self.cpp
                    && !context.in_class
                    && !has_value
                    && tokens.text(index + 1) == "["
                    && tokens.is_name(index.wrapping_sub(1)) =>
                {
                    return self.lambda(first, index, range.end, context);
                }
                "=" => has_value = true,
                "static" => is_static = true,
                "enum" => index += usize::from(is_class_key(tokens.text(index + 1))),
                word if is_class_key(word) && class_key.is_none() => class_key = Some(index),
                word if is_statement_keyword(word) && word != "throw" => has_value = true,
                ":" if function.is_some() => initializers = initializers.or(Some(index)),
                "<" if !has_value => index = tokens.angle_end(index).unwrap_or(index),
                "(" if !has_value && initializers.is_none() && old_style_body.is_none() => {
                    function = self.better_heading(function, index);
                    old_style_body = function.as_ref().and_then(|_| self.old_style_body(index));
                }
                "{" if has_value => {}
                "{" if initializers.is_some() && (tokens.is_word(index - 1) || tokens.before(index) == ">") => {}
                "{" => match (function.take(), class_key) {
                    (Some(heading), key)
                        if key.is_none_or(|key| key + 1 < heading.first || old_style_body.is_some()) =>
                    {
                        let is_local = context.is_local || (is_static && !context.in_class);
                        return self.function(
                            first,
                            initializers.unwrap_or(index),
                            index,
                            heading,
                            Context { is_local, ..context },
                        );
                    }
                    (_, Some(key)) if self.cpp => self.class(key, index, context),
                    _ => {}
                },
                _ => {}
            }
            index = tokens.group_end(index) + 1;
        }
        self.declaration(first, index.min(range.end - 1), context)
    }

    /// The next `;`, or the last token before `end`.
    fn statement_end(&self, from: usize, end: usize) -> usize {
        self.tokens.outer(from).take_while(|&at| at < end).find(|&at| self.tokens.text(at) == ";").unwrap_or(end - 1)
    }

    /// `auto name = [](…) {…};` outside any function serves as one.
    fn lambda(&mut self, first: usize, equals: usize, end: usize, context: Context) -> usize {
        let last = self.statement_end(equals, end);
        if self.tokens.before(last) != "}" {
            return self.declaration(first, last, context);
        }
        let (bytes, name) = (self.tokens.bytes(first, last), self.tokens.before(equals).into());
        self.parts.functions.push(Function { bytes, name, owner: context.owner, is_local: context.is_local });
        last + 1
    }

    /// A macro's use may stand before or after the function's own name.
    fn better_heading(&self, known: Option<Heading>, open: usize) -> Option<Heading> {
        let tokens = self.tokens;
        // As in `void (*f(int))(int)`, and in `void (f)(int)`.
        let inner = || {
            (open + 1..tokens.group_end(open))
                .take(4)
                .filter(|&at| tokens.text(at) == "(")
                .find_map(|at| heading(tokens, at))
        };
        let bracketed = || (tokens.group_end(open) == open + 2).then(|| heading(tokens, open + 2)).flatten();
        let own = heading(tokens, open).filter(|_| tokens.text(open + 1) != "*");
        match (known, own) {
            (Some(known), Some(own))
                if looks_like_macro(&own.name) && known.open < own.first && !looks_like_macro(&known.name) =>
            {
                Some(known)
            }
            (known, own) => own.or(known).or_else(inner).or_else(bracketed),
        }
    }

    /// The `{` after parameter declarations in the style of K&R, if the list at `open` has any.
    fn old_style_body(&self, open: usize) -> Option<usize> {
        let tokens = self.tokens;
        let close = tokens.group_end(open);
        let is_plain = || {
            (open + 1..close).all(|at| if (at - open) % 2 == 1 { tokens.is_name(at) } else { tokens.text(at) == "," })
        };
        if self.cpp
            || close <= open + 1
            || !tokens.is_word(close + 1)
            || is_annotation(tokens.text(close + 1))
            || !is_plain()
        {
            return None;
        }
        let brace = tokens.outer(close + 1).take(256).find(|&at| matches!(tokens.text(at), "{" | "="))?;
        (tokens.text(brace) == "{" && tokens.before(brace) == ";").then_some(brace)
    }

    fn function(&mut self, first: usize, body: usize, brace: usize, heading: Heading, context: Context) -> usize {
        let tokens = self.tokens;
        let mut last = tokens.group_end(brace);
        while tokens.text(last + 1) == "catch" {
            last = tokens.group_end(tokens.group_end(last + 2) + 1).min(tokens.len() - 1);
        }
        if context.in_class {
            self.bodies.push((tokens.start(first), tokens.bytes(body, last)));
        }
        let is_friend = (first..heading.first).any(|at| tokens.text(at) == "friend");
        let owner = heading.qualifier.map_or(if is_friend { Owner::None } else { context.owner }, Owner::Class);
        let bytes = tokens.bytes(first, last);

        self.parts.functions.push(Function { bytes, name: heading.name, owner, is_local: context.is_local });
        last + 1
    }

    fn class(&mut self, key: usize, brace: usize, context: Context) {
        let tokens = self.tokens;
        let head = tokens.outer(key + 1).take_while(|&at| at < brace && !matches!(tokens.text(at), ":" | "<"));
        let name = head.filter(|&at| tokens.is_word(at) && tokens.text(at) != "final").last();
        let owner = Owner::Class(name.map_or("", |at| tokens.text(at)).into());
        self.inside(brace, Context { owner, in_class: true, ..context });
    }

    /// Reads a namespace or an `extern "C"` block, and returns the index after it.
    fn scope(&mut self, keyword: usize, mut context: Context) -> Option<usize> {
        let tokens = self.tokens;
        let brace = if tokens.text(keyword) == "extern" {
            (tokens.text(keyword + 1).starts_with('"') && tokens.text(keyword + 2) == "{").then_some(keyword + 2)?
        } else {
            let mut head = tokens.outer(keyword + 1).take(32);
            let brace =
                head.find(|&at| matches!(tokens.text(at), "{" | ";" | "=")).filter(|&at| tokens.text(at) == "{")?;
            match brace - keyword {
                1 => context.is_local = true,
                _ => context.owner = Owner::Class(tokens.before(brace).into()),
            }
            self.cpp.then_some(brace)?
        };
        self.inside(brace, context);
        Some(tokens.group_end(brace) + 1)
    }

    fn inside(&mut self, brace: usize, context: Context) {
        let last = self.tokens.group_end(brace);
        if context.depth < MAX_SCOPE_DEPTH {
            let end = last + usize::from(self.tokens.text(last) != "}");
            self.items(brace + 1..end, Context { depth: context.depth + 1, ..context });
        } else {
            self.parts.too_deep.get_or_insert(self.tokens.start(brace));
        }
    }
}
