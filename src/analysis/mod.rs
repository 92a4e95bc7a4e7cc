//! An abstract run of the OpenACC runtime over the IR.

mod combine;
mod coverage;
mod device;
pub mod hazard;
mod link;
mod machine;
mod outcome;
pub mod prediction;
mod roots;
mod store;
mod symbolic;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::combine::Runs;
pub use self::coverage::Coverage;
use self::hazard::Hazard;
use self::link::{Catalog, Linker};
use self::outcome::Outcome;
use self::prediction::Prediction;
use self::roots::{Reading, Root};
use crate::ir::{Directive, DirectiveKind, Flaw, Name};
use crate::project::Project;

/// Everything known about a project.
#[derive(Default)]
pub struct Analysis {
    pub coverage: Coverage,
    pub prediction: Prediction,
    /// Every directive that parsed. One in a shared header or conditional may stand several times.
    pub directives: Vec<Arc<Directive>>,
    pub flaws: Vec<Flaw>,
    pub hazards: Vec<Hazard>,
}

pub fn analyze(project: &Project) -> Analysis {
    let catalog = Catalog::new(project);
    let readings = roots::read(project, &catalog);
    let roots = roots::choose(project, &catalog, &readings);
    let declared = declared_names(&readings);
    let run = |root: &Root| {
        if root.routine.body().syntax_error.is_some() {
            return Outcome::default();
        }
        let linker =
            Linker::new(project, &catalog, root.configuration.as_ref().unwrap_or(&catalog.primary), root.routine.unit);
        machine::run(linker, &declared, root.routine, root.start)
    };
    let outcomes: Vec<Outcome> = roots.par_iter().with_max_len(1).map(run).collect();
    let exhausted = roots
        .iter()
        .zip(&outcomes)
        .filter(|(_, outcome)| outcome.exhausted)
        .map(|(root, _)| root.routine.procedure.span);
    let stock = coverage::take_stock(&readings, &exhausted.collect());
    let runs = Runs::new(roots.iter().zip(&outcomes).collect());
    Analysis {
        coverage: stock.coverage,
        prediction: runs.prediction(&project.files),
        directives: stock.directives,
        flaws: stock.flaws,
        hazards: runs.hazards(),
    }
}

/// The globals and `COMMON` blocks that some `declare` of the project names.
fn declared_names(readings: &[Reading]) -> FxHashSet<Name> {
    let names = |reading: &Reading| {
        let unit = &reading.unit.unit;
        let modules = unit.modules.iter().filter(|it| !it.directives.is_empty()).map(|it| &it.body.scope);
        let procedures = unit.procedures.iter().filter(|it| !it.directives.is_empty()).map(|it| &it.body.scope);
        let directives = modules
            .chain(procedures)
            .flat_map(|scope| &scope.directives)
            .filter(|it| it.kind == DirectiveKind::Declare);
        let lasting =
            directives.flat_map(|it| it.operands()).filter(|(clause, _)| clause.kind != crate::ir::ClauseKind::Present);
        lasting.filter_map(|(_, operand)| operand.expr.root().name()).collect::<Vec<_>>()
    };
    readings.par_iter().flat_map_iter(names).collect()
}
