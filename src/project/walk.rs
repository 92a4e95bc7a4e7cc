//! Lists the source files under some folders.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::{Error, Patterns, settings};
use crate::source::Language;

/// Extensions of files that take their includer's language.
const INCLUDED: [&str; 12] = ["h", "inc", "fh", "h90", "fi", "i90", "ipp", "tpp", "txx", "tcc", "inl", "def"];

/// Files with no extension that are never source.
const NOT_SOURCE: [&str; 12] = [
    "authors",
    "changelog",
    "configure",
    "copying",
    "dockerfile",
    "doxyfile",
    "gnumakefile",
    "install",
    "license",
    "makefile",
    "news",
    "readme",
];

/// Whether the name is that of a source file, a header, or an include file with no extension.
pub fn is_source(path: &Path) -> bool {
    let among = |names: &[&str], text: &std::ffi::OsStr| names.iter().any(|name| text.eq_ignore_ascii_case(name));
    match path.extension() {
        Some(_) if Language::of(path).is_some() => true,
        Some(extension) => among(&INCLUDED, extension) && !is_makefile(path),
        None => path.file_name().is_some_and(|name| !among(&NOT_SOURCE, name)),
    }
}

/// Such as `make.inc` and `Makefile.def`.
fn is_makefile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    !name.ends_with(".h") && (name.starts_with("make.") || name.starts_with("makefile"))
}

pub enum Found {
    File(PathBuf),
    /// A folder with settings of its own, which is another project.
    Project(PathBuf),
    Unreadable(PathBuf, Error),
}

/// Everything under `folders` that is not hidden, ignored by git or excluded, in no order.
pub fn walk(folders: &[&Path], excluded: &Patterns) -> Vec<Found> {
    let Some((first, others)) = folders.split_first() else { return Vec::new() };
    let mut builder = WalkBuilder::new(first);
    for folder in others {
        builder.add(folder);
    }
    let (sender, receiver) = mpsc::channel();
    builder.threads(rayon::current_num_threads().min(4)).build_parallel().run(|| {
        Box::new(|entry| {
            let (found, next) = match entry {
                Ok(entry) => visit(entry, folders, excluded),
                Err(error) => (unreadable(error), WalkState::Continue),
            };
            found.into_iter().for_each(|found| drop(sender.send(found)));
            next
        })
    });
    receiver.try_iter().collect()
}

fn visit(entry: DirEntry, folders: &[&Path], excluded: &Patterns) -> (Option<Found>, WalkState) {
    let (Some(kind), 1..) = (entry.file_type(), entry.depth()) else { return (None, WalkState::Continue) };
    let path = entry.into_path();
    if excluded.matches(&path, kind.is_dir()) {
        return (None, WalkState::Skip);
    }
    if kind.is_dir() && path.join(settings::FILE_NAME).is_file() {
        return (Some(Found::Project(path)), WalkState::Skip);
    }
    // A link to a file that the walk reaches anyway would define everything in it twice.
    let leads_outside = |target: PathBuf| target.is_file() && !folders.iter().any(|folder| target.starts_with(folder));
    let wanted = is_source(&path)
        && (kind.is_file() || kind.is_symlink() && dunce::canonicalize(&path).is_ok_and(leads_outside));
    (wanted.then_some(Found::File(path)), WalkState::Continue)
}

fn unreadable(error: ignore::Error) -> Option<Found> {
    match error {
        ignore::Error::WithDepth { err, .. } => unreadable(*err),
        ignore::Error::WithPath { path, err } if err.is_io() => {
            let error = Error::in_file(&path, err);
            Some(Found::Unreadable(path, error))
        }
        _ => None,
    }
}
