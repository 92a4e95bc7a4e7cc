//! The expressions of `#if`, kept as trees so that other choices of macros can be tried.

use super::expand::{Expander, Failure};
use super::macros::{Macros, Standing, Token};
use crate::source::{TokenKind, integer_value};

/// The most tokens in a condition, which also bounds its depth.
const MAX_TOKENS: usize = 1024;

/// Binary operators, from the loosest to the tightest.
const OPERATORS: [&[&str]; 10] = [
    &["||", "or"],
    &["&&", "and"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!=", "/="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub number: i64,
    /// No other choice of the open macros gives another number.
    pub settled: bool,
}

#[derive(Debug)]
pub enum Condition {
    Constant(Value),
    /// The value of an open macro: one that the text and the options say nothing about.
    Open(&'static str),
    Defined(&'static str),
    Unary(&'static str, Box<Condition>),
    Binary(&'static str, Box<[Condition; 2]>),
    Choice(Box<[Condition; 3]>),
}

const UNKNOWN: Condition = Condition::Constant(Value { number: 0, settled: false });

fn constant(number: i64) -> Condition {
    Condition::Constant(Value { number, settled: true })
}

impl Condition {
    /// A condition that does not parse is false and unsettled. The error names a limit.
    pub fn parse(tokens: &[Token], macros: &Macros, fortran: bool, spent: &mut usize) -> Result<Condition, String> {
        let mut tokens = tokens.to_vec();
        for index in 1..tokens.len() {
            let after = |back: usize| index.checked_sub(back).map(|before| tokens[before].text);
            tokens[index].painted = after(1) == Some("defined") || (after(1), after(2)) == (Some("("), Some("defined"));
        }
        let doubtful = |token: &Token| macros.entry(token.text).is_some_and(|it| it.standing == Standing::Doubtful);
        let expanded = match Expander::new(macros, fortran, spent).line(&tokens) {
            Ok(expanded) if expanded.len() <= MAX_TOKENS => expanded,
            Ok(_) => return Err(format!("the condition passes the limit of {MAX_TOKENS} tokens")),
            Err(Failure::Limit(message)) => return Err(message),
            Err(Failure::Unclosed) => return Ok(UNKNOWN),
        };
        let condition = Parser { tokens: &expanded, macros }.choice().unwrap_or(UNKNOWN);
        let rests_on_doubt = tokens.iter().any(|token| !token.painted && doubtful(token));
        Ok(if rests_on_doubt { Condition::Binary("+", Box::new([condition, UNKNOWN])) } else { condition })
    }

    pub fn defined(name: &'static str, macros: &Macros) -> Condition {
        match macros.entry(name).filter(|entry| entry.standing != Standing::Chosen) {
            Some(entry) => Condition::Constant(Value {
                number: entry.definition.is_some().into(),
                settled: entry.standing == Standing::Settled,
            }),
            None => Condition::Defined(name),
        }
    }

    /// `chosen` gives the value of each open macro that is defined. Only those count as settled.
    pub fn evaluate(&self, chosen: &dyn Fn(&str) -> Option<i64>) -> Value {
        match self {
            Self::Constant(value) => *value,
            Self::Open(name) => Value { number: chosen(name).unwrap_or(0), settled: chosen(name).is_some() },
            Self::Defined(name) => Value { number: chosen(name).is_some().into(), settled: chosen(name).is_some() },
            Self::Unary(operator, operand) => {
                let Value { number, settled } = operand.evaluate(chosen);
                let number = match *operator {
                    "-" => number.wrapping_neg(),
                    "~" => !number,
                    "+" => number,
                    _ => (number == 0).into(),
                };
                Value { number, settled }
            }
            Self::Binary(operator, operands) => binary(operator, operands.each_ref().map(|it| it.evaluate(chosen))),
            Self::Choice(parts) => {
                let test = parts[0].evaluate(chosen);
                let value = parts[if test.number != 0 { 1 } else { 2 }].evaluate(chosen);
                Value { settled: test.settled && value.settled, ..value }
            }
        }
    }

    /// Calls `visit` on each constant and open macro.
    pub fn leaves(&self, visit: &mut dyn FnMut(&Condition)) {
        match self {
            Self::Unary(_, operand) => operand.leaves(visit),
            Self::Binary(_, operands) => operands.iter().for_each(|operand| operand.leaves(visit)),
            Self::Choice(parts) => parts.iter().for_each(|part| part.leaves(visit)),
            _ => visit(self),
        }
    }

    pub fn open_macros(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        self.leaves(&mut |leaf| {
            if let Self::Open(name) | Self::Defined(name) = leaf {
                names.push(*name);
            }
        });
        names
    }
}

fn binary(operator: &str, operands: [Value; 2]) -> Value {
    let [left, right] = operands.map(|operand| operand.number);
    let decided_by = |truth: bool| operands.iter().any(|operand| operand.settled && (operand.number != 0) == truth);
    let mut settled = operands.iter().all(|operand| operand.settled);
    let number = match operator {
        "||" | "or" => {
            settled |= decided_by(true);
            (left != 0 || right != 0).into()
        }
        "&&" | "and" => {
            settled |= decided_by(false);
            (left != 0 && right != 0).into()
        }
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => (left == right).into(),
        "!=" | "/=" => (left != right).into(),
        "<" => (left < right).into(),
        ">" => (left > right).into(),
        "<=" => (left <= right).into(),
        ">=" => (left >= right).into(),
        "<<" => left.wrapping_shl(right as u32),
        ">>" => left.wrapping_shr(right as u32),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right).unwrap_or(0),
        _ => left.checked_rem(right).unwrap_or(0),
    };
    Value { number, settled }
}

struct Parser<'a> {
    tokens: &'a [Token],
    macros: &'a Macros,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<Token> {
        self.tokens.split_off_first().copied()
    }

    fn eat(&mut self, text: &str) -> bool {
        self.tokens.first().is_some_and(|token| token.text == text) && self.next().is_some()
    }

    fn choice(&mut self) -> Option<Condition> {
        let test = self.binary(0)?;
        if !self.eat("?") {
            return Some(test);
        }
        let then = self.choice()?;
        self.eat(":").then_some(())?;
        Some(Condition::Choice(Box::new([test, then, self.choice()?])))
    }

    fn binary(&mut self, loosest: usize) -> Option<Condition> {
        let mut left = self.unary()?;
        while let Some(token) = self.tokens.first()
            && let Some(level) = OPERATORS.iter().position(|level| level.contains(&token.text))
            && level >= loosest
        {
            self.next();
            left = Condition::Binary(token.text, Box::new([left, self.binary(level + 1)?]));
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Condition> {
        let token = self.next()?;
        Some(match token.text {
            "!" | "not" | "-" | "+" | "~" => Condition::Unary(token.text, Box::new(self.unary()?)),
            "(" => self.choice().filter(|_| self.eat(")"))?,
            "defined" => {
                let bracketed = self.eat("(");
                let name = self.next().filter(|_| !bracketed || self.eat(")"))?;
                Condition::defined(name.text, self.macros)
            }
            "true" => constant(1),
            "false" => constant(0),
            _ if token.kind != TokenKind::Word => integer_value(token.text).map_or(UNKNOWN, constant),
            // `__has_include(…)`, or a function-like macro of a missing header.
            _ if self.eat("(") => {
                let mut depth = 1;
                while depth > 0 {
                    let text = self.next()?.text;
                    depth += i32::from(text == "(") - i32::from(text == ")");
                }
                UNKNOWN
            }
            name => match Condition::defined(name, self.macros) {
                Condition::Constant(value) => Condition::Constant(Value { number: 0, ..value }),
                _ => Condition::Open(name),
            },
        })
    }
}
