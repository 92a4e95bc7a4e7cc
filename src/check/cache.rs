//! Keeps what the analysis knows of a project from one `check` to the next.
//!
//! A file of the cache holds a key, a checksum and the knowledge. One that is missing, damaged or
//! made for another key is passed over, and so is any failure to write one.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::project::{Project, Settings, resolve};
use crate::source::{FileId, Files, Stamp};

const FOLDER_VARIABLE: &str = "ACCLINT_CACHE_DIR";
const EXTENSION: &str = "acclint-cache";
/// The projects that were stored longest ago make room.
const MAX_PROJECTS: usize = 32;

/// The files as they were when the knowledge was gathered.
#[derive(Serialize, Deserialize)]
struct Snapshot {
    /// The paths that includes led to outside the project's sources, in the order of their numbers.
    others: Vec<PathBuf>,
    /// For each file, its stamp and whether that vouches for the text that was read.
    stamps: Vec<(Option<Stamp>, bool)>,
}

pub struct Cache {
    path: PathBuf,
    key: u64,
    /// Before any source was read.
    opened: SystemTime,
    /// The user has named the folder.
    pub is_asked_for: bool,
}

impl Cache {
    /// None if there is no safe place for it. No source may have been read yet.
    pub fn open(project: &Project) -> Option<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let named = variable(FOLDER_VARIABLE);
        let usual = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let folder = resolve(&named.clone().or_else(|| Some(usual()?.join("acclint")))?);
        // Whoever can add a file to the repository must not be able to add one to the cache.
        let repository = project.root.ancestors().find(|folder| folder.join(".git").exists());
        if folder.starts_with(repository.unwrap_or(&project.root)) {
            return None;
        }
        let path = folder.join(format!("{:016x}.{EXTENSION}", hash(&project.root)));
        Some(Self { path, key: key(project)?, opened: SystemTime::now(), is_asked_for: named.is_some() })
    }

    /// The stored knowledge, and the files that may have changed since.
    pub fn load<T: DeserializeOwned + Send>(&self, project: &Project) -> Option<(T, Vec<FileId>)> {
        let bytes = Stamp::of(&self.path).and_then(|_| fs::read(&self.path).ok())?;
        let (key, checksum, body): (u64, u64, &[u8]) = postcard::from_bytes(&bytes).ok()?;
        if key != self.key || checksum != FxBuildHasher.hash_one(body) {
            return None;
        }
        let (snapshot, body) = postcard::take_from_bytes::<Snapshot>(body).ok()?;
        let (knowledge, changed) = rayon::join(|| postcard::from_bytes(body).ok(), || snapshot.changes(project));
        knowledge.zip(changed)
    }

    pub fn store(&self, project: &Project, knowledge: &(impl Serialize + Sync)) {
        let files = &project.files;
        let look = |&file: &FileId| {
            let stamp = Stamp::of(files.path(file));
            (stamp, stamp.is_some_and(|it| it.is_settled_at(self.opened)) && !files.was_refused(file))
        };
        let snapshot = || {
            let ids: Vec<FileId> = files.ids().collect();
            let others = ids[project.sources.len()..].iter().map(|&file| files.path(file).to_owned()).collect();
            postcard::to_allocvec(&Snapshot { others, stamps: ids.par_iter().map(look).collect() })
        };
        if let (Ok(knowledge), Ok(snapshot)) = rayon::join(|| postcard::to_allocvec(knowledge), snapshot) {
            self.write(&[snapshot, knowledge].concat());
        }
    }

    /// Replaces the file in one step, so that another process reads all of the old one or all of the new.
    fn write(&self, body: &[u8]) -> Option<()> {
        let folder = self.path.parent()?;
        if !self.path.exists() {
            fs::create_dir_all(folder).ok()?;
            make_room(folder);
        }
        let header = postcard::to_allocvec(&(self.key, FxBuildHasher.hash_one(body), body.len())).ok()?;
        let mut file =
            tempfile::Builder::new().prefix("new").suffix(&format!(".{EXTENSION}")).tempfile_in(folder).ok()?;
        file.write_all(&header).and_then(|()| file.write_all(body)).ok()?;
        file.persist(&self.path).ok().map(drop)
    }
}

impl Snapshot {
    /// Gives the files their old numbers. None if one has come or gone, which changes what includes lead to.
    fn changes(&self, project: &Project) -> Option<Vec<FileId>> {
        let files: &Files = &project.files;
        let numbered = project.sources.iter().copied().chain(self.others.iter().map(|path| files.add(path)));
        let ids: Vec<FileId> = numbered.collect();
        if !ids.iter().copied().eq(files.ids()) {
            return None;
        }
        let compare =
            |(&file, &(old, vouches)): (&FileId, &(Option<Stamp>, bool))| match (old, Stamp::of(files.path(file))) {
                (None, None) => Some(None),
                (Some(old), Some(now)) => Some((old != now || !vouches).then_some(file)),
                _ => None,
            };
        let changes: Option<Vec<_>> = ids.par_iter().zip(&self.stamps).map(compare).collect();
        Some(changes?.into_iter().flatten().collect())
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
    Some(hash(&(Stamp::of(&env::current_exe().ok()?)?, format!("{settings:?}"), sources)))
}

fn make_room(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let ours = entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == EXTENSION));
    let mut aged: Vec<_> =
        ours.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
    aged.sort();
    for (_, path) in aged.iter().rev().skip(MAX_PROJECTS - 1) {
        // Another process may have removed it first.
        let _ = fs::remove_file(path);
    }
}
