//! The units read so far, and the text index of who defines what.

use std::sync::{Arc, OnceLock, RwLock};

use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Entity, Home, Routine};
use crate::frontend::{Frontend, Survey, survey};
use crate::ir::{Module, Name, Unit};
use crate::project::Project;
use crate::source::{Configuration, FileId, Language};

#[derive(Clone, Copy)]
enum Kind {
    Variable,
    Record,
    Alias,
    Procedure,
}

/// A unit with its names indexed.
pub struct Loaded {
    pub unit: Arc<Unit>,
    procedures: FxHashMap<Name, SmallVec<[u32; 2]>>,
    /// C: the piece, the kind and the place in that piece of each file-scope name.
    declarations: OnceLock<FxHashMap<Name, (u32, Kind, u32)>>,
}

impl Loaded {
    fn new(unit: Arc<Unit>) -> Self {
        let mut procedures = FxHashMap::<_, SmallVec<_>>::default();
        for (index, procedure) in unit.procedures.iter().enumerate() {
            procedures.entry(procedure.name).or_default().push(index as u32);
        }
        Self { unit, procedures, declarations: OnceLock::new() }
    }

    pub fn all_routines(&self) -> impl Iterator<Item = Routine<'_>> {
        self.unit.procedures.iter().map(|procedure| Routine { unit: self, procedure })
    }

    pub fn routines(&self, name: Name) -> impl Iterator<Item = Routine<'_>> {
        let indices = self.procedures.get(&name).into_iter().flatten();
        indices.map(|&index| Routine { unit: self, procedure: &self.unit.procedures[index as usize] })
    }

    pub fn module(&self, name: Name) -> Option<&Module> {
        self.unit.modules.iter().find(|module| module.name == name).map(|module| &**module)
    }

    pub fn is_incomplete(&self) -> bool {
        self.unit.modules.iter().any(|module| module.body.scope.incomplete)
    }

    pub fn file_scope(&self, name: Name) -> Option<Entity<'_>> {
        let &(piece, kind, index) = self.declarations.get_or_init(|| self.index_declarations()).get(&name)?;
        let (scope, home) = (&self.unit.modules[piece as usize].body.scope, Home::File(self));
        Some(match kind {
            Kind::Variable => Entity::Variable(&scope.variables[index as usize], home),
            Kind::Record => Entity::Record(&scope.records[index as usize], home),
            Kind::Alias => Entity::Alias(&scope.aliases[index as usize].1, home),
            Kind::Procedure => Entity::Declared,
        })
    }

    /// A record outranks the rest: a variable that shares its name is found by [`Loaded::variable`].
    fn index_declarations(&self) -> FxHashMap<Name, (u32, Kind, u32)> {
        let mut names = FxHashMap::default();
        for kind in [Kind::Procedure, Kind::Alias, Kind::Variable, Kind::Record] {
            for (piece, module) in self.unit.modules.iter().enumerate() {
                let scope = &module.body.scope;
                let listed: Vec<Name> = match kind {
                    Kind::Variable => scope.variables.iter().map(|it| it.name).collect(),
                    Kind::Record => scope.records.iter().map(|it| it.name).collect(),
                    Kind::Alias => scope.aliases.iter().map(|it| it.0).collect(),
                    Kind::Procedure => scope.procedures.clone(),
                };
                names.extend(listed.into_iter().zip(0..).map(|(name, index)| (name, (piece as u32, kind, index))));
            }
        }
        names
    }

    /// C's `struct grid grid;`.
    pub fn variable(&self, name: Name) -> Option<Entity<'_>> {
        let mut variables = self.unit.modules.iter().rev().flat_map(|module| &module.body.scope.variables);
        variables.find(|it| it.name == name).map(|it| Entity::Variable(it, Home::File(self)))
    }
}

/// Who defines what, among the Fortran files or among the C and C++ files.
#[derive(Default, PartialEq)]
struct Index {
    modules: FxHashMap<Name, Vec<FileId>>,
    submodules: FxHashMap<Name, Vec<FileId>>,
    procedures: FxHashMap<Name, Vec<FileId>>,
    /// Sorted.
    mains: Vec<FileId>,
    bytes: usize,
}

pub struct Catalog {
    pub frontend: Frontend,
    pub primary: Configuration,
    indexes: [OnceLock<Index>; 2],
    slots: RwLock<FxHashMap<(FileId, Language, Configuration), usize>>,
    units: boxcar::Vec<OnceLock<Loaded>>,
}

fn family(language: Language) -> usize {
    usize::from(language == Language::Fortran)
}

impl Catalog {
    pub fn new(project: &Project) -> Self {
        let frontend = Frontend::new(&project.files, &project.sources);
        let primary = frontend.primary_configuration(&project.files);
        Self { frontend, primary, indexes: Default::default(), slots: RwLock::default(), units: boxcar::Vec::new() }
    }

    /// Builds the index of a language in parallel. It must run before any parallel lookup in it.
    pub fn prepare(&self, project: &Project, language: Language) {
        self.index(project, language);
    }

    fn index(&self, project: &Project, language: Language) -> &Index {
        self.indexes[family(language)].get_or_init(|| {
            let read = |&file: &FileId| -> Option<(FileId, usize, Survey)> {
                let own = Language::of(project.files.path(file)).filter(|&own| family(own) == family(language))?;
                let text = project.files.text(file).ok()?.as_str();
                Some((file, text.len(), survey(text, own)))
            };
            let mut index = Index::default();
            for (file, bytes, survey) in project.sources.par_iter().filter_map(read).collect::<Vec<_>>() {
                let add = |table: &mut FxHashMap<Name, Vec<FileId>>, name| {
                    let files = table.entry(name).or_default();
                    files.extend((files.last() != Some(&file)).then_some(file));
                };
                for (name, ancestor) in survey.modules {
                    add(&mut index.modules, name);
                    ancestor.into_iter().for_each(|ancestor| add(&mut index.submodules, ancestor));
                }
                survey.procedures.into_iter().for_each(|name| add(&mut index.procedures, name));
                index.mains.extend(survey.has_main.then_some(file));
                index.bytes += bytes;
            }
            index.mains.sort_unstable();
            index
        })
    }

    pub fn definers(&self, project: &Project, language: Language, name: Name) -> &[FileId] {
        self.index(project, language).procedures.get(&name).map_or(&[], Vec::as_slice)
    }

    pub fn module_files(&self, project: &Project, name: Name) -> &[FileId] {
        self.index(project, Language::Fortran).modules.get(&name).map_or(&[], Vec::as_slice)
    }

    pub fn submodules(&self, project: &Project, name: Name) -> &[FileId] {
        self.index(project, Language::Fortran).submodules.get(&name).map_or(&[], Vec::as_slice)
    }

    pub fn mains(&self, project: &Project, language: Language) -> &[FileId] {
        &self.index(project, language).mains
    }

    /// The size of all the source in the language.
    pub fn bytes(&self, project: &Project, language: Language) -> usize {
        self.index(project, language).bytes
    }

    pub fn has_main(&self, project: &Project, file: FileId) -> bool {
        Language::of(project.files.path(file))
            .is_some_and(|language| self.mains(project, language).binary_search(&file).is_ok())
    }

    pub fn load(&self, project: &Project, file: FileId, language: Language, configuration: &Configuration) -> &Loaded {
        if *configuration != self.primary {
            let usual = self.load(project, file, language, &self.primary);
            if !self.can_differ(project, &usual.unit, configuration) {
                return usual;
            }
        }
        let key = (file, language, configuration.clone());
        let known = self.slots.read().expect("no holder of the lock panics").get(&key).copied();
        let slot = known.unwrap_or_else(|| {
            let mut slots = self.slots.write().expect("no holder of the lock panics");
            *slots.entry(key).or_insert_with(|| self.units.push(OnceLock::new()))
        });
        self.units[slot].get_or_init(|| {
            Loaded::new(self.frontend.unit(&project.files, file, language, &project.build_options(file), configuration))
        })
    }

    /// Whether the unit's text names a macro on which `configuration` departs from the primary one.
    fn can_differ(&self, project: &Project, unit: &Unit, configuration: &Configuration) -> bool {
        let (ours, usual) = (&configuration.defines, &self.primary.defines);
        let mut changed = ours.iter().chain(usual).filter(|define| ours.contains(define) != usual.contains(define));
        changed.any(|(name, _)| {
            let mut texts = unit.includes.iter().chain([&unit.file]).filter_map(|&file| project.files.text(file).ok());
            texts.any(|text| memmem::find(text.as_str().as_bytes(), name.as_bytes()).is_some())
        })
    }
}
