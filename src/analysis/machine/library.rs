//! The table of library routines, `library.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Machine;
use super::call::Call;
use super::value::Term;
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
}
