//! Keeps, from one `check` to the next, what the analysis knows of a project and what it found in its last few states.

mod shelf;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::SystemTime;

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Baseline;
use crate::project::{Project, Settings};
use crate::source::{FileId, ReadError, Stamp};
use shelf::Shelf;

const KNOWLEDGE: &str = "runs";
const FINDINGS: &str = "findings";
const MAX_STATES: usize = 4;

/// A file as it was when the knowledge was gathered.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Version {
    stamp: Option<Stamp>,
    /// Any later change gives it another stamp.
    is_settled: bool,
    /// A hash of its text, or of its stamp if it was not read.
    identity: u64,
}

#[derive(Serialize, Deserialize)]
struct Snapshot {
    /// The paths that includes led to outside the project's sources, in the order of their numbers.
    others: Vec<PathBuf>,
    versions: Vec<Version>,
}

pub struct Cache {
    shelf: Shelf,
    /// Before any source was read.
    opened: SystemTime,
    /// By the files' numbers. None for one that is new or has changed, until [`Self::look_at_files`].
    versions: Vec<Option<Version>>,
}

impl Cache {
    /// None if there is no safe place for it. No source may have been read yet.
    pub fn open(project: &Project) -> Option<Self> {
        Some(Self { shelf: Shelf::new(&project.root, key(project)?)?, opened: SystemTime::now(), versions: Vec::new() })
    }

    pub fn is_asked_for(&self) -> bool {
        self.shelf.is_asked_for
    }

    /// The stored knowledge, and the files that may have changed since.
    pub fn load<T: DeserializeOwned + Send>(&mut self, project: &Project) -> Option<(T, Vec<FileId>)> {
        let (knowledge, versions) = self.shelf.read(KNOWLEDGE, |body| {
            let (snapshot, body) = postcard::take_from_bytes::<Snapshot>(body).ok()?;
            let (knowledge, versions) = rayon::join(|| postcard::from_bytes(body).ok(), || snapshot.unchanged(project));
            knowledge.zip(versions)
        })?;
        self.versions = versions;
        let changed = project.files.ids().zip(&self.versions).filter(|(_, version)| version.is_none());
        Some((knowledge, changed.map(|(file, _)| file).collect()))
    }

    /// Takes note of the files as the analysis has just seen them.
    pub fn look_at_files(&mut self, project: &Project) {
        let files = &project.files;
        let look = |file: FileId| {
            let (stamp, text) = (Stamp::of(files.path(file)), files.text_if_read(file));
            // The system may not refuse it next time.
            let is_refused = matches!(text, Some(Err(ReadError::Io(_))));
            let is_settled = stamp.is_none_or(|it| it.is_settled_at(self.opened) && !is_refused);
            let identity = match text {
                Some(Ok(text)) => self.identity(text.as_str()),
                _ => hash(&(stamp, (!is_settled).then_some(self.opened))),
            };
            Version { stamp, is_settled, identity }
        };
        let known: Vec<_> =
            files.ids().map(|file| (file, self.versions.get(file.0 as usize).copied().flatten())).collect();
        self.versions = known.into_par_iter().map(|(file, known)| known.or_else(|| Some(look(file)))).collect();
    }

    /// The key keeps those who write the sources from choosing two texts with one hash.
    fn identity(&self, text: &str) -> u64 {
        hash(&(self.shelf.key, text))
    }

    pub fn store(&self, project: &Project, knowledge: &impl Serialize) {
        let others = project.files.ids().skip(project.sources.len()).map(|file| project.files.path(file).to_owned());
        let snapshot =
            Snapshot { others: others.collect(), versions: self.versions.iter().flatten().copied().collect() };
        postcard::to_allocvec(&(snapshot, knowledge)).ok().and_then(|body| self.shelf.write(KNOWLEDGE, &body));
    }

    /// Stands for all that the findings depend on, with `texts` in place of those on disk. None if unknown files count.
    pub fn state(&self, project: &Project, baseline: Option<&Baseline>, texts: &[(FileId, String)]) -> Option<u64> {
        let mut identities: Vec<u64> = self.versions.iter().flatten().map(|version| version.identity).collect();
        for (file, text) in texts {
            *identities.get_mut(file.0 as usize)? = self.identity(text);
        }
        let others: Vec<_> =
            project.files.ids().skip(project.sources.len()).map(|file| project.files.path(file)).collect();
        let is_complete = project.files.ids().count() == identities.len();
        is_complete.then(|| hash(&(identities, others, format!("{:?}", project.settings), baseline)))
    }

    fn states(&self) -> Vec<(u64, Baseline)> {
        self.shelf.read(FINDINGS, |body| postcard::from_bytes(body).ok()).unwrap_or_default()
    }

    pub fn findings(&self, state: u64) -> Option<Baseline> {
        self.states().into_iter().find(|(known, _)| *known == state).map(|(_, findings)| findings)
    }

    pub fn store_findings(&self, state: u64, findings: impl FnOnce() -> Baseline) {
        let mut states = self.states();
        if states.iter().all(|(known, _)| *known != state) {
            states.insert(0, (state, findings()));
            states.truncate(MAX_STATES);
            postcard::to_allocvec(&states).ok().and_then(|body| self.shelf.write(FINDINGS, &body));
        }
    }
}

impl Snapshot {
    /// Gives the files their old numbers, and returns the version of each that is surely as it was.
    /// None if one has come or gone, which changes what includes lead to.
    fn unchanged(&self, project: &Project) -> Option<Vec<Option<Version>>> {
        let files = &project.files;
        let ids: Vec<FileId> =
            project.sources.iter().copied().chain(self.others.iter().map(|path| files.add(path))).collect();
        if ids.len() != self.versions.len() || !ids.iter().copied().eq(files.ids()) {
            return None;
        }
        let compare = |(&file, old): (&FileId, &Version)| {
            let now = Stamp::of(files.path(file));
            (now.is_some() == old.stamp.is_some()).then(|| (now == old.stamp && old.is_settled).then_some(*old))
        };
        ids.par_iter().zip(&self.versions).map(compare).collect()
    }
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Stands for this build of acclint, the list of sources, and the settings that are not just about what to report.
fn key(project: &Project) -> Option<u64> {
    let (select, extend_select, ignore, notes, baseline) = Default::default();
    let settings = Settings { select, extend_select, ignore, notes, baseline, ..project.settings.clone() };
    let source = |&file: &FileId| (project.files.path(file).as_os_str(), project.build_options(file));
    let sources: Vec<_> = project.sources.iter().map(source).collect();
    Some(hash(&(Stamp::of(&std::env::current_exe().ok()?)?, format!("{settings:?}"), sources)))
}
