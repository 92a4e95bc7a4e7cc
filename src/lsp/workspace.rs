//! An open project, kept in step with the editor and the disk.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gen_lsp_types::Uri;
use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::check::Checker;
use crate::project::{Error, Options, Project, find_root};
use crate::rules::Diagnostic;
use crate::source::FileId;

/// A file that is open in the editor.
pub struct Document {
    /// As the editor spells it.
    pub uri: Uri,
    pub version: i32,
    pub text: String,
    pub home: Home,
}

impl Document {
    /// The text as the analysis sees it, without a BOM.
    pub fn source(&self) -> &str {
        self.text.strip_prefix('\u{feff}').unwrap_or(&self.text)
    }
}

pub type Documents = BTreeMap<PathBuf, Document>;

/// Which project a file belongs to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Root(PathBuf),
    /// With no root above them, the open files of one folder are a project.
    Folder(PathBuf),
}

impl Home {
    pub fn of(path: &Path) -> Self {
        find_root(path).map_or_else(|| Home::Folder(path.with_file_name("")), |root| Home::Root(root.to_owned()))
    }
}

/// Enough to notice that a file on disk has changed.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok()
}

fn stamps(paths: impl IntoIterator<Item = PathBuf>) -> Vec<(Stamp, PathBuf)> {
    paths.into_iter().map(|path| (stamp(&path), path)).collect()
}

fn configuration(checker: &Checker) -> Vec<(Stamp, PathBuf)> {
    stamps(checker.project().configuration_files().into_iter().chain([checker.baseline_path()]))
}

pub struct Results {
    pub analysis: Analysis,
    pub findings: Vec<Diagnostic>,
}

pub struct Workspace {
    checker: Checker,
    configuration: Vec<(Stamp, PathBuf)>,
    sources: FxHashMap<FileId, Stamp>,
    /// None after a change, until the next analysis.
    results: Option<Results>,
}

impl Workspace {
    pub fn open(home: &Home, documents: &Documents) -> Result<Self, Error> {
        let root = if let Home::Root(root) = home { Some(root.clone()) } else { None };
        let own = documents.iter().filter(|(_, document)| document.home == *home).map(|(path, _)| path.clone());
        let options = Options { force_exclude: true, ..Options::default() };
        let mut checker = Checker::new(Project::open(root.clone(), own.chain(root).collect(), &options)?)?;
        checker.use_baseline()?;
        let Project { files, sources, .. } = checker.project();
        let sources = sources.iter().map(|&file| (file, stamp(files.path(file)))).collect();
        let mut workspace = Self { configuration: configuration(&checker), checker, sources, results: None };
        for (path, document) in documents {
            workspace.checker.project().files.add(path);
            workspace.set_text(path, Some(document.source()));
        }
        Ok(workspace)
    }

    pub fn project(&self) -> &Project {
        self.checker.project()
    }

    pub fn results(&self) -> Option<&Results> {
        self.results.as_ref()
    }

    pub fn has_source(&self, path: &Path) -> bool {
        self.project().files.find(path).is_some_and(|file| self.sources.contains_key(&file))
    }

    /// Gives a file the editor's text, or with `None` that on disk.
    pub fn set_text(&mut self, path: &Path, text: Option<&str>) {
        let files = &self.project().files;
        let Some(file) = files.find(path) else { return };
        if text.is_none() || files.text(file).ok().map(|old| old.as_str()) != text {
            self.checker.set_text(file, text.map(str::to_owned));
            self.results = None;
        }
    }

    pub fn has_old_settings(&self) -> bool {
        self.configuration != configuration(&self.checker)
    }

    /// Reads again what has changed on disk, for editors that do not watch files.
    pub fn catch_up(&mut self, documents: &Documents) {
        let files = &self.checker.project().files;
        let changed = self.sources.iter_mut().filter_map(|(&file, known)| {
            let (path, now) = (files.path(file), stamp(files.path(file)));
            (std::mem::replace(known, now) != now && !documents.contains_key(path)).then(|| path.to_owned())
        });
        changed.collect::<Vec<_>>().iter().for_each(|path| self.set_text(path, None));
    }

    /// Analyzes if anything has changed. After an error the workspace must be opened again.
    pub fn analyze(&mut self) -> Result<(), Error> {
        if self.results.is_none() {
            let results = catch_unwind(AssertUnwindSafe(|| {
                let analysis = self.checker.analyze();
                Results { findings: self.checker.findings(&analysis), analysis }
            }));
            self.results = Some(results.map_err(|_| Error::new("the analysis failed; this is a bug in acclint"))?);
        }
        Ok(())
    }
}
