//! The Fortran frontend.
//!
//! A quick scan of each statement's first words cuts a file into modules and procedures. Each is
//! lowered only when it is needed: blocks, lists and plain references by the same scan, and every
//! other expression by tree-sitter.

mod action;
mod body;
mod construct;
mod cut;
mod declaration;
mod expr;
mod include;
mod io;
mod kind;
mod near_miss;
mod piece;
mod record;
mod regions;
mod scanner;
mod specification;
mod storage;
mod survey;
#[cfg(test)]
mod tests;
mod tree;

use std::sync::Arc;

use cut::{Cutter, Part};
use include::Includer;
use kind::{Heading, Kind, UnitKind};
use piece::Piece;
use specification::Declarations;
pub use survey::survey;

use super::cache::Cache;
use crate::ir::{Lazy, Module, Owner, Procedure, Unit};
use crate::source::fortran::{self, Layout};
use crate::source::{FileId, Language, Preprocessor};

/// Each `entry` lowers its whole procedure again, so calls to further ones are left unknown.
const MAX_ENTRIES: usize = 64;

/// The pieces cut so far, by their text and its origin.
#[derive(Default)]
pub struct Pieces {
    modules: Cache<Part, Module>,
    procedures: Cache<Part, Procedure>,
    includes: Cache<Piece, Lazy<Declarations>>,
}

impl Pieces {
    pub fn unit(&self, preprocessor: &Preprocessor, file: FileId) -> Unit {
        let (code, layout) = fortran::read(preprocessor, file);
        let mut cutter = Cutter::new(layout != Layout::Free);
        let mut includer = Includer::new(preprocessor, self, layout);
        includer.record(&code);
        cutter.feed(&code, &mut includer);
        cutter.finish();

        let Includer { mut includes, mut flaws, .. } = includer;
        includes.sort_by_key(|&file| preprocessor.files.path(file));
        includes.dedup();
        flaws.extend(cutter.flaws);
        flaws.extend(near_miss::c_pragmas(preprocessor.files.text(file).map_or("", |text| text.as_str()), file));
        let mut seen = rustc_hash::FxHashSet::default();
        flaws.retain(|flaw| seen.insert(flaw.span));

        let mut parts: Vec<Part> = cutter.procedures.into_iter().flatten().collect();
        parts.extend(parts.iter().flat_map(entries).collect::<Vec<_>>());
        let procedures = parts.into_iter().map(|part| self.procedures.get(part, procedure)).collect();
        let modules = cutter.modules.into_iter().map(|part| self.modules.get(part, module)).collect();
        Unit { file, language: Language::Fortran, modules, procedures, includes, flaws }
    }

    /// A piece holds all of its text, so none is ever stale, but those of old edits pile up.
    pub fn sweep(&mut self) {
        self.modules.sweep(|_| false);
        self.procedures.sweep(|_| false);
        self.includes.sweep(|_| false);
    }

    fn declarations(&self, piece: Piece) -> Arc<Lazy<Declarations>> {
        self.includes.get(piece, |piece| lazy(piece, Declarations::of))
    }
}

fn lazy<K: Send + Sync + 'static, T: 'static>(key: &Arc<K>, compute: fn(&K) -> T) -> Lazy<T> {
    let key = Arc::clone(key);
    Lazy::new(Box::new(move || compute(&key)))
}

fn module(part: &Arc<Part>) -> Module {
    Module {
        name: part.name,
        parent: if let Owner::Module(parent) = part.owner { Some(parent) } else { None },
        span: part.span,
        directives: part.piece.directives(),
        body: lazy(part, body::module),
    }
}

fn procedure(part: &Arc<Part>) -> Procedure {
    let is_main = part.kind == UnitKind::Program && !part.is_fragment();
    Procedure {
        name: if is_main && part.name.is_empty() { "main program".into() } else { part.name },
        owner: part.owner,
        is_main,
        is_local: false,
        span: part.span,
        directives: part.piece.directives(),
        words: lazy(&part.piece, Piece::words),
        body: lazy(part, body::procedure),
    }
}

/// One more procedure for each `entry` statement.
fn entries(part: &Part) -> impl Iterator<Item = Part> {
    let statements = part.piece.items.iter().enumerate().filter(|(_, item)| item.kind == Kind::Entry);
    statements.take(MAX_ENTRIES).filter_map(|(index, item)| {
        let name = Heading::parse(part.piece.whole(item))?.name.to_name();
        Some(Part { name, piece: Arc::clone(&part.piece), entry: Some(index), ..*part })
    })
}
