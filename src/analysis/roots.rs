//! Chooses the units to read and the procedures to start runs in.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::link::{Catalog, Loaded, Routine};
use super::machine::Start;
use crate::ir::word;
use crate::project::Project;
use crate::source::{Configuration, FileId, Language};

/// In a project with more source than this in a language, only a few programs are run from their start.
const SMALL_PROJECT_BYTES: usize = 8 << 20;
const FEW_PROGRAMS: usize = 2;

const DATA_ROUTINES: &[&str] = &[
    "acc_copyin",
    "acc_pcopyin",
    "acc_create",
    "acc_copyout",
    "acc_delete",
    "acc_update_device",
    "acc_update_self",
    "acc_malloc",
    "acc_free",
    "acc_copyin_async",
    "acc_update_device_async",
    "acc_update_self_async",
];

/// A file with OpenACC in it, under one configuration.
pub struct Reading<'p> {
    pub unit: &'p Loaded,
    /// None for the primary one.
    pub configuration: Option<Configuration>,
}

pub struct Root<'p> {
    pub routine: Routine<'p>,
    pub start: Start,
    pub configuration: Option<Configuration>,
}

pub fn read<'p>(project: &Project, catalog: &'p Catalog) -> Vec<Reading<'p>> {
    let files = catalog.frontend.openacc_files(&project.files);
    for language in [Language::C, Language::Fortran] {
        if files.iter().any(|(_, own)| (*own == Language::Fortran) == (language == Language::Fortran)) {
            catalog.prepare(project, language);
        }
    }
    let readings = |&(file, language): &(FileId, Language)| {
        let others = catalog.frontend.other_configurations(
            &project.files,
            file,
            language,
            &project.build_options(file),
            &catalog.primary,
        );
        [None].into_iter().chain(others.into_iter().map(Some)).map(move |configuration| Reading {
            unit: catalog.load(project, file, language, configuration.as_ref().unwrap_or(&catalog.primary)),
            configuration,
        })
    };
    files.par_iter().flat_map_iter(readings).collect()
}

fn uses_openacc(routine: Routine) -> bool {
    let procedure = routine.procedure;
    !procedure.directives.is_empty()
        || DATA_ROUTINES.iter().any(|name| procedure.words.binary_search(&word(name)).is_ok())
}

/// Each procedure that uses OpenACC, and each program that may reach one.
pub fn choose<'p>(project: &Project, catalog: &'p Catalog, readings: &[Reading<'p>]) -> Vec<Root<'p>> {
    let candidates = |reading: &Reading<'p>| {
        let routines = reading.unit.all_routines().filter(|&it| it.procedure.is_main || uses_openacc(it));
        routines.map(|routine| (routine, reading.configuration.clone())).collect::<Vec<_>>()
    };
    let (mut roots, mut seen) = (Vec::new(), FxHashSet::default());
    for (routine, configuration) in readings.par_iter().flat_map_iter(candidates).collect::<Vec<_>>() {
        let is_main = routine.procedure.is_main;
        if is_main || seen.insert(std::ptr::from_ref(routine.procedure)) {
            roots.push(Root { routine, start: if is_main { Start::Program } else { Start::Procedure }, configuration });
        }
    }
    let known: FxHashSet<FileId> = readings.iter().map(|it| it.unit.unit.file).collect();
    for language in [Language::C, Language::Fortran] {
        let family: Vec<_> = readings
            .iter()
            .filter(|it| (it.unit.unit.language == Language::Fortran) == (language == Language::Fortran))
            .collect();
        if family.is_empty() {
            continue;
        }
        let mains = catalog.mains(project, language);
        if catalog.bytes(project, language) > SMALL_PROJECT_BYTES && mains.len() > FEW_PROGRAMS {
            let is_ours =
                |root: &Root| (root.routine.unit.unit.language == Language::Fortran) == (language == Language::Fortran);
            roots
                .iter_mut()
                .filter(|root| {
                    is_ours(root)
                        && root.routine.unit.unit.includes.len() + root.routine.body().scope.imports.len() > 0
                        && language == Language::Fortran
                })
                .for_each(|root| root.start = Start::Procedure);
            continue;
        }
        let mut configurations: Vec<_> = family.iter().map(|it| it.configuration.clone()).collect();
        configurations.sort();
        configurations.dedup();
        configurations.truncate(if mains.len() > FEW_PROGRAMS || configurations.len() > 3 { 1 } else { 3 });
        let mut mains: Vec<_> = mains.iter().filter(|file| !known.contains(file)).collect();
        mains.sort_by_key(|&&file| project.files.path(file));
        let programs = |&&file: &&FileId| {
            let language = Language::of(project.files.path(file)).unwrap_or(language);
            configurations.iter().flat_map(move |configuration| {
                let unit = catalog.load(project, file, language, configuration.as_ref().unwrap_or(&catalog.primary));
                let mains = unit.all_routines().filter(|it| it.procedure.is_main);
                mains.map(|routine| Root { routine, start: Start::Program, configuration: configuration.clone() })
            })
        };
        roots.par_extend(mains.par_iter().flat_map_iter(programs));
    }
    roots
}
