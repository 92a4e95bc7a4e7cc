//! Accounts for every directive: analyzed, or why not.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::readings::{Readings, Source};
use crate::ir::{Directive, Flaw, FlawKind};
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
pub fn take_stock(readings: &Readings, sources: &[Source], exhausted: &FxHashSet<Span>) -> Inventory {
    let mut stock = Inventory::default();
    let mut obstacles = FxHashMap::<Span, Option<&str>>::default();
    stock.flaws.extend(sources.iter().flat_map(|source| &readings.of(source).flaws).cloned());
    for holding in readings.holdings(sources) {
        let obstacle = holding.procedure.and_then(|span| match holding.has_syntax_error {
            _ if holding.flaws.iter().any(|flaw| flaw.kind == FlawKind::Limit) => Some("its procedure passes a limit"),
            true => Some("its procedure has a syntax error"),
            false => exhausted.contains(&span).then_some("its procedure passes the limit on analysis effort"),
        });
        for span in &holding.spans {
            let known = obstacles.entry(*span).or_insert(obstacle);
            *known = known.and(obstacle);
        }
        stock.flaws.extend_from_slice(&holding.flaws);
        stock.directives.extend_from_slice(&holding.directives);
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
