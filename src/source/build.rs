//! What a build tells the reader about a file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SourceForm {
    Fixed,
    Free,
}

/// The compiler options that change how a file reads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BuildOptions {
    /// `-D`: a macro's name, with its parameter list if it has one, and its replacement.
    pub defines: Vec<(String, String)>,
    /// `-U`: macros known to be undefined.
    pub undefines: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    /// A real compile command gave these options, so a macro they do not define is undefined.
    pub complete: bool,
    pub source_form: Option<SourceForm>,
    /// The last column of fixed-form Fortran.
    pub line_length: Option<usize>,
}

/// One choice for the macros that nothing settles. Those it does not list are undefined.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Configuration {
    /// Names and values, sorted by name.
    pub defines: Vec<(String, i64)>,
}

impl Configuration {
    pub fn value(&self, name: &str) -> Option<i64> {
        let index = self.defines.binary_search_by(|(defined, _)| defined.as_str().cmp(name)).ok()?;
        Some(self.defines[index].1)
    }
}
