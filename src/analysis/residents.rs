//! The globals that the project as a whole keeps on the device.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::ir::{Body, ClauseKind, DirectiveKind, Name, Scope, StmtKind, walk_statements};

/// Every run depends on this, so it holds names only.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Residents {
    /// The globals and `COMMON` blocks that some `declare` names, and the modules that hold those.
    pub declared: FxHashSet<Name>,
    /// The module arrays that some procedure allocates, maps and leaves mapped.
    pub entered: FxHashSet<Name>,
}

impl Residents {
    pub fn of_scope(scope: &Scope, module: Option<Name>) -> Self {
        let declares = scope.directives.iter().filter(|it| it.kind == DirectiveKind::Declare);
        let lasting = declares.flat_map(|it| it.operands()).filter(|(clause, _)| clause.kind != ClauseKind::Present);
        let mut declared: FxHashSet<_> = lasting.filter_map(|(_, operand)| operand.expr.root().name()).collect();
        declared.extend(module.filter(|_| !declared.is_empty()));
        Self { declared, entered: FxHashSet::default() }
    }

    pub fn of_procedure(body: &Body) -> Self {
        let (mut residents, mut allocated) = (Self::of_scope(&body.scope, None), FxHashSet::default());
        walk_statements(&body.statements, &mut |statement| match &statement.kind {
            StmtKind::Allocate { target, .. } => allocated.extend(target.name()),
            StmtKind::Directive(directive) => {
                for name in directive.operands().filter_map(|(_, operand)| operand.expr.name()) {
                    match directive.kind {
                        DirectiveKind::EnterData if allocated.contains(&name) => _ = residents.entered.insert(name),
                        DirectiveKind::ExitData => _ = residents.entered.remove(&name),
                        _ => {}
                    }
                }
            }
            _ => {}
        });
        residents
            .entered
            .retain(|&name| !body.parameters.iter().chain(&body.scope.variables).any(|it| it.name == name));
        residents
    }
}

impl<'a> FromIterator<&'a Self> for Residents {
    fn from_iter<I: IntoIterator<Item = &'a Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.declared.extend(&part.declared);
            all.entered.extend(&part.entered);
            all
        })
    }
}
