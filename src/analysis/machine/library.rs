//! The table of library routines, `library.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Machine;
use super::access::Access;
use super::call::Call;
use super::memory::Storage;
use super::runtime::Status;
use super::value::{Place, Term};
use crate::analysis::device::{Region, Side, Work};
use crate::analysis::hazard::HazardKind;
use crate::analysis::symbolic::Poly;
use crate::ir::{Expr, ExprKind};
pub use crate::project::ArgumentUse as Use;

#[derive(Clone, Copy)]
pub struct Effect {
    pub uses: Use,
    pub bytes_from: Option<usize>,
    /// A pointer is only printed, unless it leads to a string.
    pub is_printed: bool,
}

impl Default for Effect {
    fn default() -> Self {
        Self { uses: Use::Ignored, bytes_from: None, is_printed: false }
    }
}

/// The effects of each routine, for C and for Fortran. A routine that does not return has none.
static TABLES: LazyLock<[FxHashMap<String, Vec<Effect>>; 2]> = LazyLock::new(|| {
    let mut tables: [FxHashMap<_, _>; 2] = Default::default();
    let mut section = "";
    for line in include_str!("library.txt").lines().filter(|line| !line.starts_with('#')) {
        let Some((names, effects)) = line.split_once(':') else {
            section = line;
            continue;
        };
        let effects: Vec<_> = effects.split_whitespace().filter_map(effect).collect();
        for pattern in names.split_whitespace() {
            let letters = if pattern.contains('?') { &["s", "d", "c", "z"][..] } else { &[""] };
            for name in letters.iter().map(|letter| pattern.replace('?', letter)) {
                if section != "[c]" {
                    tables[1].insert(name.to_ascii_lowercase(), effects.clone());
                }
                if section != "[fortran]" {
                    tables[0].insert(name, effects.clone());
                }
            }
        }
    }
    tables
});

fn effect(word: &str) -> Option<Effect> {
    let (letter, digit) = word.split_at(1);
    let uses = match letter {
        "r" | "p" => Use::Read,
        "w" => Use::Write,
        "m" => Use::ReadWrite,
        "-" => Use::Ignored,
        _ => return None,
    };
    Some(Effect {
        uses,
        bytes_from: digit.parse::<usize>().ok().map(|position| position - 1),
        is_printed: letter == "p",
    })
}

pub fn from_settings(uses: &[Use]) -> Vec<Effect> {
    uses.iter().map(|&uses| Effect { uses, ..Effect::default() }).chain([Effect::default()]).collect()
}

impl<'p> Machine<'p> {
    pub(super) fn call_library(&mut self, name: &str, call: &Call<'p, '_>) -> Option<Term<'p>> {
        if let Some(result) = self.call_standard(name, call) {
            return Some(result);
        }
        let mut effects = TABLES[usize::from(self.in_fortran())].get(name)?.clone();
        let is_in_place = call
            .actuals
            .first()
            .and_then(|it| it.expr.name())
            .is_some_and(|it| it.eq_ignore_ascii_case("mpi_in_place"));
        if is_in_place && let Some(result) = effects.iter_mut().find(|effect| effect.uses == Use::Write) {
            result.uses = Use::ReadWrite;
        }
        self.state.dead |= effects.is_empty() && !self.side_unknown;
        Some(self.call_described(call, &effects))
    }

    /// A routine of the table that is given a device address works on the device's copy.
    pub(super) fn access_by_library(&mut self, place: &Place<'p>, access: Access, call: &Call<'p, '_>, expr: &'p Expr) {
        let id = place.object;
        self.last_blind_spot = self.tick();
        if self.quiet || self.side_unknown || self.object(id).untracked || self.object(id).storage == Storage::Device {
            return self.device_mut(id).forget_values();
        }
        let region = self.region(place);
        // BLAS may have been given the queue's stream. MPI knows of none.
        if call.name().get(..4).is_some_and(|it| it.eq_ignore_ascii_case("mpi_")) && place.offset == Poly::ZERO {
            self.check_queues(id, &region, &[Work::Write], None, "given to MPI", (self.symbol_of(expr), expr.span));
        }
        self.touch(Side::Device, place, &region, access, expr);
    }

    /// Reports a mapped array that reaches cuBLAS or cuFFT by its host address.
    pub(super) fn check_gpu_library(&mut self, call: &Call<'p, '_>) {
        let name = call.name().to_ascii_lowercase();
        let computes = name.strip_prefix("cublas").is_some_and(|rest| {
            rest.starts_with(['s', 'd', 'c', 'z'])
                && !["set", "create", "destroy"].iter().any(|it| rest.starts_with(it))
        });
        if !(computes || name.starts_with("cufftexec")) || self.side_unknown || self.kernel.is_some() {
            return;
        }
        for actual in call.actuals {
            let is_array = |place: &Place| !place.on_device && place.ty.rank() > 0;
            let is_scalar =
                self.in_fortran() && matches!(self.open(actual.slot.clone()).0, Term::Place(it) if it.ty.rank() == 0);
            let Some(place) = self.buffer(actual, Poly::UNKNOWN, Access::Write).filter(is_array) else { continue };
            let is_offset = matches!(actual.expr.kind, ExprKind::AddressOf(_));
            if !is_scalar && !is_offset && matches!(self.lookup(place.object, &Region::ALL), Status::Present(_)) {
                let kind = HazardKind::WrongAddressSpace { wants_device: true };
                self.report_at(kind, self.symbol_of(actual.expr), actual.expr.span, place.object);
            }
        }
    }
}
