//! The present table for one object, for each way that the branches so far may have gone.

use std::sync::Arc;

use super::{Fit, Geometry, Region};
use crate::analysis::hazard::Origin;
use crate::analysis::symbolic::{Atoms, Guard, Path, Time, Verdict};

const MAX_ALTERNATIVES: usize = 4;
const MAX_MAPPINGS: usize = 16;

/// Which reference counter a clause moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    Structured,
    Dynamic,
    /// `declare` and `acc_map_data`, which no data clause undoes.
    Pinned,
}

#[derive(Clone, Debug)]
pub struct Mapping {
    pub region: Region,
    pub counts: [u32; 3],
    pub origin: Arc<Origin>,
    pub time: Time,
    /// The data was surely absent before, so this is all that is mapped of it.
    pub fresh: bool,
}

impl Mapping {
    pub fn count(&self, hold: Hold) -> u32 {
        self.counts[hold as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub mappings: Vec<Mapping>,
    /// Code out of sight may hold further mappings and references.
    pub open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(usize),
    Partly { index: usize, surely: bool },
    Absent,
    Unknown,
}

impl Table {
    pub const UNKNOWN: Table = Table { mappings: Vec::new(), open: true };

    pub fn lookup(&self, region: &Region, geometry: Geometry) -> Lookup {
        let mut result = if self.open { Lookup::Unknown } else { Lookup::Absent };
        for (index, mapping) in self.mappings.iter().enumerate() {
            match geometry.fit(region, &mapping.region) {
                Fit::Inside => return Lookup::Found(index),
                Fit::Straddles { surely } => result = Lookup::Partly { index, surely },
                Fit::Outside => {}
            }
        }
        result
    }

    pub fn add(&mut self, mapping: Mapping) {
        if self.mappings.len() >= MAX_MAPPINGS {
            *self = Table::UNKNOWN;
        }
        self.mappings.push(mapping);
    }

    pub fn count(&self, hold: Hold) -> u32 {
        self.mappings.iter().map(|mapping| mapping.count(hold)).sum()
    }

    fn same(&self, other: &Table) -> bool {
        self.open == other.open
            && self.mappings.len() == other.mappings.len()
            && self.mappings.iter().zip(&other.mappings).all(|(a, b)| a.counts == b.counts && a.region == b.region)
    }
}

#[derive(Clone, Debug)]
struct Alternative {
    guard: Guard,
    /// The guard is enough for this table, not just necessary.
    exact: bool,
    table: Table,
}

#[derive(Clone, Debug)]
pub struct Presence(Vec<Alternative>);

impl Presence {
    pub fn new(open: bool) -> Self {
        Self(vec![Alternative { guard: Guard::default(), exact: true, table: Table { mappings: Vec::new(), open } }])
    }

    /// The tables that the path leaves possible, each with how firmly it may be reported.
    pub fn possible<'a>(
        &'a self,
        path: &'a Path,
        atoms: &'a Atoms,
    ) -> impl Iterator<Item = (&'a Table, &'a Guard, Verdict)> {
        self.0.iter().filter_map(|it| match it.guard.verdict(path, atoms) {
            Verdict::Impossible => None,
            verdict => Some((&it.table, &it.guard, if it.exact { verdict } else { Verdict::Doubtful })),
        })
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.0.iter().map(|it| &it.table)
    }

    pub fn tables_mut(&mut self) -> impl Iterator<Item = &mut Table> {
        self.0.iter_mut().map(|it| &mut it.table)
    }

    /// Drops the tables that the path rules out.
    pub fn narrow(&mut self, path: &Path, atoms: &Atoms) {
        self.0.retain(|it| it.guard.verdict(path, atoms) != Verdict::Impossible);
        match &mut self.0[..] {
            [] => *self = Self::new(true),
            [only] => (only.guard, only.exact) = (Guard::default(), true),
            _ => {}
        }
    }

    /// Each table is what its own branch made, not what another branch failed to change.
    pub fn take_as_new(&mut self) {
        self.0.iter_mut().for_each(|it| it.guard.undone_elsewhere = false);
    }

    pub fn is_mapped(&self) -> bool {
        self.tables().any(|table| !table.mappings.is_empty())
    }

    pub fn is_absent(&self) -> bool {
        self.tables().all(|table| table.mappings.is_empty() && !table.open)
    }

    pub fn join(&self, other: &Self, guards: &[Guard; 2]) -> Self {
        let alike = |(a, b): (&Alternative, &Alternative)| a.guard == b.guard && a.table.same(&b.table);
        if self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(alike) {
            return self.clone();
        }
        let mut joined: Vec<Alternative> = Vec::new();
        for (presence, branch) in [self, other].into_iter().zip(guards) {
            for it in presence.0.iter().filter(|it| !it.guard.contradicts(branch)) {
                let (mut guard, exact) =
                    it.guard.and(branch).map_or((it.guard.clone(), false), |both| (both, it.exact));
                guard.undone_elsewhere = true;
                match joined.iter_mut().find(|known| known.table.same(&it.table)) {
                    Some(known) => {
                        let (either, tight) = known.guard.or(&guard);
                        (known.guard, known.exact) = (either, known.exact && exact && tight);
                    }
                    None => joined.push(Alternative { guard, exact, table: it.table.clone() }),
                }
            }
        }
        match &mut joined[..] {
            [only] => (only.guard, only.exact) = (Guard::default(), true),
            all if all.is_empty() || all.len() > MAX_ALTERNATIVES => return Self::new(true),
            _ => {}
        }
        Self(joined)
    }
}
