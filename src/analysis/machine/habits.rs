//! What a procedure's own directives show of data whose history is out of sight.

use super::Machine;
use super::memory::Storage;
use crate::analysis::device::ObjectId;
use crate::analysis::hazard::{HazardKind, Release};
use crate::analysis::symbolic::Test;
use crate::ir::{Body, ClauseKind, Directive, DirectiveKind, Expr, StmtKind, walk_statements};
use crate::source::Span;

/// This many directives with one `if` make a habit.
const LEAST_GUARDED: usize = 2;

fn directives(body: &Body) -> Vec<&Directive> {
    let mut directives = Vec::new();
    walk_statements(&body.statements, &mut |statement| {
        if let StmtKind::Directive(directive) | StmtKind::Construct { directive, .. } = &statement.kind {
            directives.push(&**directive);
        }
    });
    directives
}

/// The one directive of a procedure that needs data on the device and lacks the `if` of all the others, with one of those.
pub fn lone_unguarded(body: &Body) -> Option<(&Directive, &Expr)> {
    use DirectiveKind::*;
    let mut moving = directives(body);
    moving.retain(|it| it.kind.is_compute() || matches!(it.kind, Data | EnterData | ExitData | Update | HostData));
    let (guarded, unguarded): (Vec<&Directive>, Vec<_>) = moving.into_iter().partition(|it| it.has(ClauseKind::If));
    let flags = guarded.iter().map(|it| it.clause(ClauseKind::If)?.arguments.first()).collect::<Option<Vec<_>>>()?;
    let flag =
        *flags.first().filter(|first| first.name().is_some() && flags.iter().all(|it| it.name() == first.name()))?;
    let [lone] = unguarded[..] else { return None };
    let needs_data = (lone.kind == Update && !lone.has(ClauseKind::IfPresent)) || lone.has(ClauseKind::Present);
    (needs_data && flags.len() >= LEAST_GUARDED).then_some((lone, flag))
}

impl<'p> Machine<'p> {
    pub(super) fn check_guard(&mut self, directive: &'p Directive) {
        let Some((_, flag)) = self.unguarded.filter(|(lone, _)| std::ptr::eq(*lone, directive)) else { return };
        let test = self.quietly(|machine| machine.test(flag));
        let needed = directive
            .operands()
            .find(|(clause, _)| directive.kind == DirectiveKind::Update || clause.kind == ClauseKind::Present);
        if let (Test::When(_), Some((_, operand))) = (self.decide(test), needed) {
            let text = self.linker.project.files.snippet(flag.span).to_owned();
            let kind = HazardKind::Unguarded { flag: text, directive: directive.span, example: flag.span };
            let mut hazard = self.hazard(kind, operand.symbol, directive.span, None);
            hazard.certain = false;
            self.report(hazard);
        }
    }

    /// A procedure that maps what it allocates, and never unmaps it, frees on its next call what is still mapped.
    pub(super) fn check_own_mapping(&mut self, id: ObjectId, how: Release, span: Span, operand: &'p Expr) {
        let (object, frame) = (self.object(id), self.frame());
        let is_inherited =
            object.storage == Storage::Foreign && !object.untracked && !object.declared && !object.escaped;
        let Some(routine) = frame.routine.filter(|_| frame.is_root && is_inherited && !self.quiet) else { return };
        let (symbol, directives) = (self.symbol_of(operand), directives(routine.body()));
        let naming = |kind| {
            directives.iter().filter(|it| it.kind == kind).find_map(|directive| {
                let (clause, operand) = directive.operands().find(|(_, it)| it.symbol.eq_ignore_ascii_case(&symbol))?;
                Some((directive, clause, operand))
            })
        };
        let (Some((directive, clause, listed)), None) =
            (naming(DirectiveKind::EnterData), naming(DirectiveKind::ExitData))
        else {
            return;
        };
        if self.device(id).released.is_some() {
            return;
        }
        let kind = HazardKind::Freed { mapped: self.origin(directive, clause, listed).into(), how };
        let mut hazard = self.hazard(kind, symbol, span, None);
        (hazard.certain, hazard.section) = (false, Some(symbol.to_string()).filter(|_| self.in_fortran()));
        self.report(hazard);
    }
}
