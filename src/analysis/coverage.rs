//! Accounts for every directive: analyzed, or why not.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::roots::Reading;
use crate::ir::{Directive, Flaw, FlawKind, StmtKind, walk_statements};
use crate::source::Span;

/// How much of the project's OpenACC was understood.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub analyzed: Vec<Span>,
    /// Each directive that was not analyzed, with the reason.
    pub skipped: Vec<(Span, String)>,
    /// Each file or procedure that passed a limit, with a message that names the limit.
    pub limits: Vec<(Span, String)>,
}

/// What the text itself holds.
#[derive(Default)]
pub struct Inventory {
    pub coverage: Coverage,
    pub directives: Vec<Arc<Directive>>,
    pub flaws: Vec<Flaw>,
}

/// `exhausted` lists the procedures whose own run stopped at the limit on effort.
pub fn take_stock(readings: &[Reading], exhausted: &FxHashSet<Span>) -> Inventory {
    let mut stock = Inventory::default();
    let mut obstacles = FxHashMap::<Span, Option<&str>>::default();
    let (mut modules, mut procedures) = (FxHashSet::default(), FxHashSet::default());
    let mut account = |spans: &[Span], obstacle| {
        for span in spans {
            let known = obstacles.entry(*span).or_insert(obstacle);
            *known = known.and(obstacle);
        }
    };
    for unit in readings.iter().map(|reading| &reading.unit.unit) {
        stock.flaws.extend_from_slice(&unit.flaws);
        for module in unit.modules.iter().filter(|it| !it.directives.is_empty() && modules.insert(Arc::as_ptr(it))) {
            account(&module.directives, None);
            stock.flaws.extend_from_slice(&module.body.flaws);
            stock.directives.extend_from_slice(&module.body.scope.directives);
        }
        for procedure in
            unit.procedures.iter().filter(|it| !it.directives.is_empty() && procedures.insert(Arc::as_ptr(it)))
        {
            let body = &*procedure.body;
            let obstacle = match body.syntax_error {
                _ if body.flaws.iter().any(|flaw| flaw.kind == FlawKind::Limit) => Some("its procedure passes a limit"),
                Some(_) => Some("its procedure has a syntax error"),
                None => {
                    exhausted.contains(&procedure.span).then_some("its procedure passes the limit on analysis effort")
                }
            };
            account(&procedure.directives, obstacle);
            stock.flaws.extend_from_slice(&body.flaws);
            stock.directives.extend_from_slice(&body.scope.directives);
            walk_statements(&body.statements, &mut |statement| {
                if let StmtKind::Directive(directive) | StmtKind::Construct { directive, .. } = &statement.kind {
                    stock.directives.push(directive.clone());
                }
            });
        }
    }
    let malformed: FxHashSet<Span> = stock.directives.iter().filter(|it| it.malformed).map(|it| it.span).collect();
    for (span, obstacle) in obstacles {
        match obstacle.or(malformed.contains(&span).then_some("it is malformed")) {
            Some(reason) => stock.coverage.skipped.push((span, reason.to_owned())),
            None => stock.coverage.analyzed.push(span),
        }
    }
    let limits = stock.flaws.extract_if(.., |flaw| flaw.kind == FlawKind::Limit).map(|flaw| (flaw.span, flaw.message));
    stock.coverage.limits = limits.collect();
    stock
        .coverage
        .limits
        .extend(exhausted.iter().map(|&span| (span, "this procedure passes the limit on analysis effort".to_owned())));
    stock.coverage.limits.sort();
    stock.coverage.limits.dedup();
    stock
}
