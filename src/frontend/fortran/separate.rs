//! Gives a submodule's `module procedure` the heading and declarations of its interface body.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::cut::Part;
use super::kind::UnitKind;
use super::piece::Piece;
use super::survey;
use crate::ir::Name;
use crate::source::{FileId, Files, Language};

/// The interface bodies of a file that are marked `module`.
pub type Interfaces = FxHashMap<Name, Piece>;

/// The files that define each module, found when a `module procedure` first needs one.
#[derive(Default)]
pub struct ModuleFiles(OnceLock<FxHashMap<Name, Vec<FileId>>>);

impl ModuleFiles {
    /// The definition of `module` that is nearest to `user`.
    pub fn find(&self, files: &Files, project_files: &[FileId], module: Name, user: FileId) -> Option<FileId> {
        let index = self.0.get_or_init(|| {
            let mut index: FxHashMap<Name, Vec<FileId>> = FxHashMap::default();
            for &file in project_files.iter().filter(|&&file| Language::of(files.path(file)) == Some(Language::Fortran))
            {
                let modules = survey(files.text(file).map_or("", |text| text.as_str())).modules;
                modules.into_iter().for_each(|(name, _)| index.entry(name).or_default().push(file));
            }
            index
        });
        let shared = |file| files.path(file).iter().zip(files.path(user)).take_while(|(a, b)| a == b).count();
        index.get(&module)?.iter().copied().max_by_key(|&file| shared(file))
    }
}

impl Part {
    /// Makes it an ordinary procedure, if it is a `module procedure` and `interfaces` has its body.
    pub fn complete(&mut self, interfaces: &Interfaces) {
        let Some(interface) = interfaces.get(&self.name).filter(|_| self.kind == UnitKind::Separate) else { return };
        let mut piece = Piece { includes: self.piece.includes.clone(), ..Piece::new(self.piece.fixed) };
        piece.append(interface);
        piece.append(&self.piece);
        (self.kind, self.piece) = (UnitKind::Procedure, Arc::new(piece));
    }
}
