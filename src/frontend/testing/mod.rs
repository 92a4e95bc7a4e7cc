//! What the tests of both frontends share.

pub mod show;

use std::sync::Arc;

use super::Frontend;
use crate::ir::{Flaw, Unit};
use crate::source::{FileId, Files, Language};

pub struct Project {
    pub files: Files,
    pub ids: Vec<FileId>,
    pub frontend: Frontend,
}

impl Project {
    pub fn new(sources: &[(&str, &str)]) -> Self {
        let (files, ids) = Files::in_memory(sources);
        Self { frontend: Frontend::new(&files, &ids), files, ids }
    }

    pub fn unit(&self, index: usize) -> Arc<Unit> {
        let language = Language::of(self.files.path(self.ids[index])).unwrap();
        self.frontend.unit(&self.files, self.ids[index], language, &Default::default(), &Default::default())
    }
}

pub fn unit_of(name: &str, text: &str) -> Arc<Unit> {
    Project::new(&[(name, text)]).unit(0)
}

/// Lowers all of the unit.
pub fn flaws(unit: &Unit) -> Vec<Flaw> {
    let in_modules = unit.modules.iter().flat_map(|module| &module.body.flaws);
    let in_procedures = unit.procedures.iter().flat_map(|procedure| &procedure.body.flaws);
    unit.flaws.iter().chain(in_modules).chain(in_procedures).cloned().collect()
}

/// The text before and after each byte.
pub fn halves(text: &str) -> impl Iterator<Item = String> {
    let halves = (0..text.len()).flat_map(|cut| <[&[u8]; 2]>::from(text.as_bytes().split_at(cut)));
    halves.map(|half| String::from_utf8_lossy(half).into_owned())
}
