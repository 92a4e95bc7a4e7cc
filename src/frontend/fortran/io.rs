//! Lowers input and output statements to what they read and write.

use super::body::Lowering;
use super::construct::counted;
use super::kind::Action;
use super::scanner::Scanner;
use super::tree::{Fault, Parse};
use crate::ir::{Expr, ExprKind, Loop, NumberClass, Stmt, StmtKind, Type};

/// A larger namelist group is listed by its name.
const MOST_MEMBERS: usize = 1024;

/// What the brackets after `read`, `write` and the like say.
#[derive(Default)]
struct Control {
    reads: Vec<Expr>,
    writes: Vec<Expr>,
    /// The variables of its namelist.
    items: Vec<Expr>,
    /// The labels of `end=`, `err=` and `eor=`.
    jumps: Vec<u32>,
}

impl Lowering<'_> {
    /// Compilers accept many extensions here, so a statement that does not parse is not an error.
    pub fn input_output(&mut self, action: Action, text: Scanner, out: &mut Vec<Stmt>) -> Parse<()> {
        let control = match self.control_and_items(action, text) {
            Ok(control) => control,
            Err(Fault::Syntax) => {
                out.push(self.opaque(text));
                return Ok(());
            }
            Err(fault) => return Err(fault),
        };
        let Control { reads, writes, items, jumps } = control;
        self.transfer(action == Action::Read, items, reads, writes, out);
        out.extend(jumps.into_iter().map(|number| self.maybe_jump(number)));
        Ok(())
    }

    fn control_and_items(&self, action: Action, mut text: Scanner) -> Parse<Control> {
        let mut control = Control::default();
        match if action == Action::Print { None } else { text.group() } {
            Some(list) => {
                list.split(",")
                    .enumerate()
                    .try_for_each(|(place, part)| self.specifier(action, place, part, &mut control))?;
            }
            None => {
                let format = text.split(",").next().ok_or(Fault::Syntax)?;
                text.skip(format.rest().len());
                self.specifier(action, 1, format, &mut control)?;
            }
        }
        text.eat(",");
        // `inquire` only measures its items.
        if action != Action::Inquire {
            control.items.extend(self.piece.list(text)?.into_iter().map(|item| item.value));
        }
        Ok(control)
    }

    fn specifier(&self, action: Action, place: usize, mut text: Scanner, control: &mut Control) -> Parse<()> {
        let keyword = text.argument_keyword().map_or(if place == 0 { "unit" } else { "fmt" }, |name| name.as_str());
        if matches!(keyword, "end" | "err" | "eor") {
            control.jumps.extend(text.label());
            return Ok(());
        }
        if matches!(text.peek(), b'*' | b'0'..=b'9') {
            return Ok(());
        }
        let value = self.piece.expression(text)?;
        let name = text.only_name();
        let groups = self.declarations.scope.namelists.iter().filter(|(group, _)| Some(*group) == name);
        let members: Vec<_> = groups.flat_map(|(_, members)| members).take(MOST_MEMBERS + 1).collect();
        match keyword {
            _ if members.len() > MOST_MEMBERS => control.items.push(value),
            _ if !members.is_empty() => {
                control.items.extend(members.into_iter().map(|&name| Expr::new(ExprKind::Name(name), value.span)))
            }
            // A group from a module or a host stands for its variables.
            "nml" => control.items.push(value),
            "iostat" | "iomsg" | "size" | "newunit" => control.writes.push(value),
            "unit" if action == Action::Write && self.is_string(text) => control.writes.push(value),
            "unit" | "file" => control.reads.push(value),
            _ if action == Action::Inquire => control.writes.push(value),
            _ => control.reads.push(value),
        }
        Ok(())
    }

    /// Whether `text` is part of a local string, which a `write` fills.
    fn is_string(&self, mut text: Scanner) -> bool {
        text.name().and_then(|name| self.declarations.variable(name)).is_some_and(|variable| {
            let ty = if let Type::Array { element, .. } = &*variable.ty { element } else { &variable.ty };
            matches!(**ty, Type::Number { class: NumberClass::Character, .. })
        })
    }

    /// Moves `items` in order. An implied `do` becomes a loop.
    fn transfer(
        &self,
        is_input: bool,
        items: Vec<Expr>,
        mut reads: Vec<Expr>,
        mut writes: Vec<Expr>,
        out: &mut Vec<Stmt>,
    ) {
        let flush = |reads: &mut Vec<Expr>, writes: &mut Vec<Expr>, out: &mut Vec<Stmt>| {
            if !reads.is_empty() || !writes.is_empty() {
                out.push(self.statement(StmtKind::Io { reads: std::mem::take(reads), writes: std::mem::take(writes) }));
            }
        };
        for item in items {
            if let ExprKind::Other(parts) = &item.kind
                && let [Expr { kind: ExprKind::Assign { target, value, .. }, .. }, inner @ ..] = &parts[..]
                && let ExprKind::Other(bounds) = &value.kind
                && let Ok(kind) = counted(*target.clone(), bounds.iter().cloned().map(Ok))
            {
                flush(&mut reads, &mut writes, out);
                let mut body = Vec::new();
                self.transfer(is_input, inner.to_vec(), Vec::new(), Vec::new(), &mut body);
                out.push(self.statement(StmtKind::Loop(Box::new(Loop { kind, body }))));
            } else {
                if is_input { &mut writes } else { &mut reads }.push(item);
            }
        }
        flush(&mut reads, &mut writes, out);
    }
}
