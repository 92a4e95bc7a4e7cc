//! The statements that group variables, overlay them or give them values.

use std::sync::Arc;

use super::declaration::{Traits, undeclared, unknown_value};
use super::piece::Piece;
use super::scanner::Scanner;
use super::specification::Declarations;
use super::tree::{Fault, Parse};
use crate::ir::{Expr, ExprKind, Name, NumberClass, Type, Variable};

impl Declarations {
    pub(super) fn common(&mut self, piece: &Piece, text: &mut Scanner) -> Parse<()> {
        let (mut block, traits) = (Name::default(), Traits::default());
        while !text.at_end() {
            if text.eat("/") {
                block = text.name().unwrap_or_default();
                text.eat("/");
            }
            let variable = piece.entity(text, &traits)?;
            let length = self.block_lengths.entry(block).or_default();
            *length += 1;
            let common = Some((block, *length - 1));
            self.add(Variable { common, ..variable });
            text.eat(",");
        }
        Ok(())
    }

    pub(super) fn equivalence(&mut self, piece: &Piece, text: Scanner) -> Parse<()> {
        for mut set in text.split(",") {
            for mut member in set.group().ok_or(Fault::Syntax)?.split(",") {
                let mut variable = mention(piece, &mut member)?;
                variable.attributes.overlaid = true;
                self.add(variable);
            }
        }
        Ok(())
    }

    /// `pointer (address, pointee)`
    pub(super) fn cray_pointers(&mut self, piece: &Piece, text: Scanner) -> Parse<()> {
        let mut traits = Traits::default();
        traits.attributes.overlaid = true;
        text.split(",").try_for_each(|mut pair| self.entities(piece, pair.group().ok_or(Fault::Syntax)?, &traits))
    }

    /// Each variable is saved and has a value, which is known only where a set lists scalars alone.
    pub(super) fn data(&mut self, piece: &Piece, text: Scanner) -> Parse<()> {
        let mut parts = text.split("/");
        while let (Some(mut objects), Some(values)) = (parts.next(), parts.next()) {
            objects.eat(",");
            let mut values = values.split(",").flat_map(|value| {
                let (count, value) =
                    value.split_once("*").map_or((Some(1), value), |(mut count, value)| (count.label(), value));
                std::iter::repeat_n(count.map(|_| value), count.unwrap_or(u32::MAX) as usize)
            });
            let mut in_step = true;
            for mut object in objects.split(",") {
                let is_name = object.only_name().is_some();
                while object.eat("(") {}
                let mut variable = mention(piece, &mut object)?;
                let is_array =
                    self.variable(variable.name).is_some_and(|known| matches!(*known.ty, Type::Array { .. }));
                in_step &= is_name && !is_array;
                let value = values.next().flatten().filter(|_| in_step);
                variable.initializer =
                    Some(value.map_or_else(|| unknown_value(variable.span), |value| piece.initial_value(value)));
                variable.attributes.saved = true;
                self.add(variable);
            }
        }
        Ok(())
    }

    pub(super) fn namelist(&mut self, text: Scanner) -> Parse<()> {
        let mut parts = text.split("/").skip(1);
        while let (Some(group), Some(members)) = (parts.next(), parts.next()) {
            let members = members.split(",").filter_map(Scanner::only_name).collect();
            self.scope.namelists.push((group.only_name().ok_or(Fault::Syntax)?, members));
        }
        Ok(())
    }

    pub(super) fn enumerators(&mut self, piece: &Piece, text: &mut Scanner) -> Parse<()> {
        text.eat("::");
        let mut traits =
            Traits { ty: Arc::new(Type::Number { class: NumberClass::Integer, kind: None }), ..Traits::default() };
        traits.attributes.constant = true;
        for mut entity in text.split(",") {
            let mut variable = piece.entity(&mut entity, &traits)?;
            let span = variable.span;
            let implied =
                self.enumerator.map_or_else(|| unknown_value(span), |value| Expr::new(ExprKind::Int(value), span));
            self.enumerator = match variable.initializer.get_or_insert(implied).kind {
                ExprKind::Int(value) => value.checked_add(1),
                _ => None,
            };
            self.add(variable);
        }
        Ok(())
    }
}

/// The variable whose name comes next, in a statement that does not give its type or bounds.
fn mention(piece: &Piece, text: &mut Scanner) -> Parse<Variable> {
    let name = text.word().ok_or(Fault::Syntax)?;
    Ok(undeclared(name.to_name(), piece.span(name)))
}
