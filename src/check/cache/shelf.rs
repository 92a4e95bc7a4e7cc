//! The files of the cache.
//!
//! Each holds a key, a checksum and a body. One that is missing, damaged or made for another key is
//! passed over, and so is any failure to write one.

use std::hash::BuildHasher;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rustc_hash::FxBuildHasher;

use super::hash;
use crate::project::resolve;
use crate::source::Stamp;

const FOLDER_VARIABLE: &str = "ACCLINT_CACHE_DIR";
const EXTENSION: &str = "acclint-cache";
/// Those that were written longest ago make room.
const MAX_FILES: usize = 64;

/// One project's place in the cache.
pub struct Shelf {
    folder: PathBuf,
    project: u64,
    pub key: u64,
    /// The user has named the folder.
    pub is_asked_for: bool,
}

impl Shelf {
    /// None if there is no safe place for it.
    pub fn new(root: &Path, key: u64) -> Option<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let named = variable(FOLDER_VARIABLE);
        let usual = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let folder = resolve(&named.clone().or_else(|| Some(usual()?.join("acclint")))?);
        // Whoever can add a file to the repository must not be able to add one to the cache.
        let repository = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(root);
        (!folder.starts_with(repository)).then(|| Self {
            folder,
            project: hash(&root),
            key,
            is_asked_for: named.is_some(),
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{:016x}-{name}.{EXTENSION}", self.project))
    }

    pub fn read<T>(&self, name: &str, decode: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let path = self.path(name);
        let bytes = Stamp::of(&path).and_then(|_| fs::read(&path).ok())?;
        let (key, checksum, body): (u64, u64, &[u8]) = postcard::from_bytes(&bytes).ok()?;
        (key == self.key && checksum == FxBuildHasher.hash_one(body)).then(|| decode(body))?
    }

    /// Replaces the file in one step, so that another process reads all of the old one or all of the new.
    pub fn write(&self, name: &str, body: &[u8]) -> Option<()> {
        let path = self.path(name);
        if !path.exists() {
            fs::create_dir_all(&self.folder).ok()?;
            self.make_room();
        }
        let header = postcard::to_allocvec(&(self.key, FxBuildHasher.hash_one(body), body.len())).ok()?;
        let suffix = format!(".{EXTENSION}");
        let mut file = tempfile::Builder::new().prefix("new").suffix(&suffix).tempfile_in(&self.folder).ok()?;
        file.write_all(&header).and_then(|()| file.write_all(body)).ok()?;
        file.persist(path).ok().map(drop)
    }

    fn make_room(&self) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let ours = entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == EXTENSION));
        let mut aged: Vec<_> =
            ours.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
        aged.sort();
        for (_, path) in aged.iter().rev().skip(MAX_FILES - 1) {
            // Another process may have removed it first.
            let _ = fs::remove_file(path);
        }
    }
}
