//! Lowers source files to the IR.

mod c;
mod cache;
mod fortran;
pub mod jumps;
mod search;
#[cfg(test)]
mod testing;

use std::sync::{Arc, OnceLock};

use crate::ir::{Name, Unit};
use crate::source::{BuildOptions, Configuration, FileId, Files, Includes, Language, Preprocessor};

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
pub fn survey(text: &str, language: Language) -> Survey {
    match language {
        Language::C | Language::Cpp => c::survey(text),
        Language::Fortran => fortran::survey(text),
    }
}

/// Lowers files, and shares the pieces that several units or configurations have in common.
#[derive(Default)]
pub struct Frontend {
    project_files: Vec<FileId>,
    includes: Includes,
    openacc_files: OnceLock<Vec<(FileId, Language)>>,
    c: c::Pieces,
    fortran: fortran::Pieces,
}

impl Frontend {
    pub fn new(files: &Files, project_files: &[FileId]) -> Self {
        Self { project_files: project_files.to_vec(), includes: Includes::new(files, project_files), ..Self::default() }
    }

    /// Drops what was read from `file`, after its text has changed.
    pub fn invalidate(&mut self, file: FileId) {
        self.includes.invalidate(file);
        self.openacc_files.take();
        self.c.invalidate(file);
        self.fortran.sweep();
    }

    /// The files that may hold a directive, a near miss of one or a runtime call, each with the
    /// language to read it in. A header is listed only if none of the others includes it.
    pub fn openacc_files(&self, files: &Files) -> Vec<(FileId, Language)> {
        if let Some(known) = self.openacc_files.get() {
            return known.clone();
        }
        // Not `get_or_init`: a thread that waits for the search may be handed a job that asks again.
        let found = search::openacc_files(files, &self.includes, &self.project_files);
        self.openacc_files.get_or_init(|| found).clone()
    }

    /// The one configuration, for the whole project, that reaches the most directives.
    pub fn primary_configuration(&self, files: &Files) -> Configuration {
        let (options, configuration) = Default::default();
        self.preprocessor(files, &options, &configuration).best_configuration(&self.openacc_files(files))
    }

    /// The further configurations that reach the remaining arms around the directives of `file`.
    pub fn other_configurations(
        &self,
        files: &Files,
        file: FileId,
        language: Language,
        options: &BuildOptions,
        primary: &Configuration,
    ) -> Vec<Configuration> {
        self.preprocessor(files, options, primary).other_configurations(file, language)
    }

    pub fn unit(
        &self,
        files: &Files,
        file: FileId,
        language: Language,
        options: &BuildOptions,
        configuration: &Configuration,
    ) -> Arc<Unit> {
        let preprocessor = self.preprocessor(files, options, configuration);
        Arc::new(match language {
            Language::C | Language::Cpp => self.c.unit(preprocessor.file(file, language), file, language),
            Language::Fortran => self.fortran.unit(&preprocessor, &self.project_files, file),
        })
    }

    fn preprocessor<'a>(
        &'a self,
        files: &'a Files,
        options: &'a BuildOptions,
        configuration: &'a Configuration,
    ) -> Preprocessor<'a> {
        static NOTHING_CHOSEN: Configuration = Configuration { defines: Vec::new() };
        let configuration = if options.complete { &NOTHING_CHOSEN } else { configuration };
        Preprocessor { files, includes: &self.includes, options, configuration }
    }
}
