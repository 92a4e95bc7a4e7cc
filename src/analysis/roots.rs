//! Chooses the units to read and the procedures to start runs in.

use rustc_hash::FxHashSet;

use super::link::{Catalog, Overview, family};
use super::machine::Start;
use super::readings::{Candidate, Readings, Source};
use crate::ir::Name;
use crate::project::Project;
use crate::source::{Configuration, FileId, Language, Span};

/// In a project with more source than this in a language, only a few programs are run from their start.
const SMALL_PROJECT_BYTES: usize = 8 << 20;
const FEW_PROGRAMS: usize = 2;

pub struct Root {
    pub source: Source,
    /// Its place among the unit's procedures.
    pub index: usize,
    pub start: Start,
    pub span: Span,
    pub name: Name,
}

#[derive(Default)]
pub struct Plan {
    /// Each file with OpenACC in it, under each of its configurations.
    pub sources: Vec<Source>,
    /// Each procedure that uses OpenACC, and each program that may reach one.
    pub roots: Vec<Root>,
}

impl Root {
    fn new(source: &Source, candidate: &Candidate, start: Start) -> Self {
        Self { source: source.clone(), index: candidate.index, start, span: candidate.span, name: candidate.name }
    }
}

impl Plan {
    pub fn new(project: &Project, catalog: &Catalog, readings: &mut Readings) -> Self {
        let overview = &catalog.overview;
        let configured = |&(file, language): &(FileId, Language)| {
            let others = overview.other_configurations(file).iter().cloned().map(Some);
            [None].into_iter().chain(others).map(move |configuration| Source { file, language, configuration })
        };
        let sources: Vec<Source> = overview.openacc_files().iter().flat_map(configured).collect();
        let [native, fortran] = [Language::C, Language::Fortran].map(|it| programs(project, overview, &sources, it));
        let is_large = fortran.is_none();
        let programs: Vec<Source> = native.into_iter().chain(fortran).flatten().collect();
        readings.keep(project, catalog, &sources.iter().chain(&programs).collect::<Vec<_>>());

        let (mut roots, mut seen) = (Vec::new(), FxHashSet::default());
        for source in &sources {
            let is_followed = |main: &Candidate| main.stands_alone || !is_large || source.language != Language::Fortran;
            for candidate in readings.of(source).candidates.iter().filter(|it| it.is_main || seen.insert(it.digest)) {
                let start = if candidate.is_main && is_followed(candidate) { Start::Program } else { Start::Procedure };
                roots.push(Root::new(source, candidate, start));
            }
        }
        for source in &programs {
            let mains = readings.of(source).candidates.iter().filter(|it| it.is_main);
            roots.extend(mains.map(|main| Root::new(source, main, Start::Program)));
        }
        Self { sources, roots }
    }
}

/// The main programs of a family of languages outside the OpenACC files, or `None` if they are too much to run.
fn programs(project: &Project, overview: &Overview, sources: &[Source], language: Language) -> Option<Vec<Source>> {
    let own = || sources.iter().filter(|source| family(source.language) == family(language));
    let (mut mains, mut bytes) = (Vec::new(), 0);
    for (file, (size, survey)) in overview.surveys(project, language) {
        mains.extend(survey.has_main.then_some(file));
        bytes += size;
    }
    if bytes > SMALL_PROJECT_BYTES && mains.len() > FEW_PROGRAMS {
        return None;
    }
    let mut configurations: Vec<&Option<Configuration>> = own().map(|source| &source.configuration).collect();
    configurations.sort();
    configurations.dedup();
    configurations.truncate(if mains.len() > FEW_PROGRAMS || configurations.len() > 3 { 1 } else { 3 });
    let known: FxHashSet<FileId> = own().map(|source| source.file).collect();
    let configured = |file| {
        let language = Language::of(project.files.path(file)).unwrap_or(language);
        configurations.iter().map(move |&configuration| Source { file, language, configuration: configuration.clone() })
    };
    Some(mains.into_iter().filter(|file| !known.contains(file)).flat_map(configured).collect())
}
