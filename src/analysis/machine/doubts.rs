//! Reasons to doubt that a hazard belongs to the program as it is really built and run.

use rustc_hash::FxHashSet;

use super::Machine;
use crate::analysis::hazard::{Doubt, Event, Hazard, HazardKind};
use crate::analysis::outcome::Sighting;
use crate::source::Span;

const LEAST_UNMAPPED: usize = 8;

impl Machine<'_> {
    /// No program with separate memories has run if that many of its procedures follow pointers to unmapped data.
    pub(super) fn suspect_managed_memory(&mut self) {
        let hazards = self.outcome.sightings.iter().map(|it| &it.hazard);
        let shallow = hazards.filter(|it| matches!(it.kind, HazardKind::ShallowCopy { .. }));
        let procedures: FxHashSet<_> = shallow.map(|it| it.at.trail.as_ref().map(|call| call.callee)).collect();
        if procedures.len() < LEAST_UNMAPPED {
            return;
        }
        for Sighting { hazard, .. } in &mut self.outcome.sightings {
            let is_waste = matches!(hazard.kind, HazardKind::TransferInLoop { .. } | HazardKind::ImplicitCopy { .. });
            if is_waste || hazard.kind.depends_on_flow() {
                hazard.doubt = Some(Doubt::Managed);
            }
        }
    }

    /// Without a macro such as `__CUDA` or `USE_GPU`, the directives that remain are not compiled either.
    pub(super) fn suspect_cpu_build(&mut self) {
        let is_switch = |name: &str| {
            let mut words = name.split('_').filter(|word| !["", "USE", "WITH", "HAVE", "ENABLE"].contains(word));
            matches!((words.next(), words.next()), (Some("CUDA" | "GPU" | "ACC" | "OPENACC" | "ACCGPU"), None))
        };
        if self.linker.macros_turned_off().any(is_switch) {
            for Sighting { hazard, .. } in &mut self.outcome.sightings {
                if hazard.kind.depends_on_flow()
                    || matches!(hazard.kind, HazardKind::WrongAddressSpace { .. } | HazardKind::TransferInLoop { .. })
                {
                    hazard.doubt = Some(Doubt::CpuBuild);
                }
            }
        }
    }

    /// A cause under a setting in another procedure may be a variant that unseen code refuses.
    pub(super) fn doubt_distant_branch(&self, hazard: &mut Hazard, cause: &Event) {
        let is_near = |branch: &Span| {
            self.frames.iter().filter_map(|it| it.routine).any(|it| it.procedure.span.contains(*branch))
        };
        let is_elsewhere = !cause.is_in_call(&hazard.at.trail);
        // Device code is what the program was ported for, so it is not in doubt.
        if self.globals.disturbed && is_elsewhere && !matches!(hazard.kind, HazardKind::StaleHost { .. }) {
            hazard.doubt = hazard.branch.filter(|branch| !is_near(branch)).map(|_| Doubt::Setting);
        }
    }
}
