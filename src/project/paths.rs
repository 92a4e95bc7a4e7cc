//! One spelling for each path.

use std::path::{Component, Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Error;

/// The absolute path with every link among its folders followed. It need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    if let Some(folder) = path.is_dir().then(|| dunce::canonicalize(&path).ok()).flatten() {
        return folder;
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path,
    }
}

/// `path` as seen from `folder`, with `/` between its parts. Both are absolute.
pub fn relative(path: &Path, folder: &Path) -> String {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_string_lossy().into_owned();
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let parts: Vec<_> =
        up.chain(path.components().skip(shared)).map(|part| part.as_os_str().to_string_lossy()).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// Gitignore-style patterns, relative to a project's root.
#[derive(Clone, Debug)]
pub struct Patterns {
    root: PathBuf,
    matcher: Gitignore,
}

impl Patterns {
    pub fn new(root: &Path, patterns: &[String]) -> Result<Self, Error> {
        let invalid = |error: ignore::Error| Error::new(error.to_string());
        let mut builder = GitignoreBuilder::new(".");
        for pattern in patterns {
            let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
            builder.add_line(None, anchored.unwrap_or(pattern)).map_err(invalid)?;
        }
        Ok(Self { root: root.to_owned(), matcher: builder.build().map_err(invalid)? })
    }

    /// Whether `path`, or a folder that holds it, matches.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        !self.matcher.is_empty()
            && path
                .strip_prefix(&self.root)
                .is_ok_and(|path| self.matcher.matched_path_or_any_parents(path, is_folder).is_ignore())
    }
}
