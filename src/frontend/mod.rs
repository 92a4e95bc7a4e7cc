//! Lowers source files to the IR.

pub mod jumps;

use std::sync::Arc;

use crate::ir::{Name, Unit};
use crate::source::{BuildOptions, Configuration, FileId, Files, Language};

/// What a quick scan of a file's raw text finds.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// Fortran modules and submodules, each with a submodule's ancestor module.
    pub modules: Vec<(Name, Option<Name>)>,
    /// Procedures with a body that other files can call without a `use`.
    pub procedures: Vec<Name>,
    pub has_main: bool,
}

/// Scans raw text without preprocessing it. It may list too much, never too little.
pub fn survey(_text: &str, _language: Language) -> Survey {
    Survey::default()
}

/// Lowers files, and shares the pieces that several units or configurations have in common.
#[derive(Default)]
pub struct Frontend {}

impl Frontend {
    pub fn new(_files: &Files, _project_files: &[FileId]) -> Self {
        Self {}
    }

    /// The files that may hold a directive, a near miss of one or a runtime call, each with the
    /// language to read it in. A header is listed only if none of the others includes it.
    pub fn openacc_files(&self, _files: &Files) -> Vec<(FileId, Language)> {
        Vec::new()
    }

    /// The one configuration, for the whole project, that reaches the most directives.
    pub fn primary_configuration(&self, _files: &Files) -> Configuration {
        Configuration::default()
    }

    /// The further configurations that reach the remaining arms around the directives of `file`.
    pub fn other_configurations(
        &self,
        _files: &Files,
        _file: FileId,
        _language: Language,
        _options: &BuildOptions,
        _primary: &Configuration,
    ) -> Vec<Configuration> {
        Vec::new()
    }

    pub fn unit(
        &self,
        _files: &Files,
        file: FileId,
        language: Language,
        _options: &BuildOptions,
        _configuration: &Configuration,
    ) -> Arc<Unit> {
        Arc::new(Unit {
            file,
            language,
            modules: Vec::new(),
            procedures: Vec::new(),
            includes: Vec::new(),
            flaws: Vec::new(),
        })
    }
}
