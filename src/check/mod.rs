//! Runs the analysis and the rules, and decides which findings the user sees.

pub mod allow;
mod baseline;
mod selection;
pub mod unused_allow;

use std::path::{Path, PathBuf};

pub use baseline::{Baseline, Fingerprint};
pub use selection::{find_rule, group_name};

use crate::analysis::{self, Analysis};
use crate::project::{Error, Project};
use crate::rules::{self, Diagnostic};
use crate::source::{FileId, Files, Span};
use selection::Selection;

/// An open project. The command line, the hook and the server all analyze through this.
pub struct Checker {
    project: Project,
    selection: Selection,
    baseline: Option<Baseline>,
}

impl Checker {
    pub fn new(project: Project) -> Result<Self, Error> {
        Ok(Self { selection: Selection::new(&project)?, project, baseline: None })
    }

    /// The baseline that the settings name, or else the one in the project's root, which need not exist.
    pub fn baseline_path(&self) -> PathBuf {
        self.project.settings.baseline.clone().unwrap_or_else(|| self.project.root.join(baseline::FILE_NAME))
    }

    /// From now on, leaves out the findings that the baseline knows.
    pub fn use_baseline(&mut self) -> Result<(), Error> {
        let path = self.baseline_path();
        if self.project.settings.baseline.is_some() || path.exists() {
            self.baseline = Some(Baseline::read(&path)?);
        }
        Ok(())
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Replaces a file's text, or with `None` reads it from disk again.
    pub fn set_text(&mut self, file: FileId, text: Option<String>) {
        self.project.files.set_text(file, text);
    }

    /// Gives a file the text that it once had, and brings it back into the project if it has been deleted.
    pub fn restore(&mut self, file: FileId, text: String) {
        let Project { files, sources, .. } = &self.project;
        if let Err(index) = sources.binary_search_by_key(&files.path(file), |&source| files.path(source))
            && !files.path(file).exists()
            && !self.project.is_excluded(file)
        {
            self.project.sources.insert(index, file);
        }
        self.set_text(file, Some(text));
    }

    pub fn analyze(&mut self) -> Analysis {
        analysis::analyze(&self.project)
    }

    /// The whole project's findings under its settings, sorted by place.
    pub fn findings(&self, analysis: &Analysis) -> Vec<Diagnostic> {
        let files = &self.project.files;
        let mut findings = rules::check(&self.project, analysis);
        allow::apply(&self.project, &self.selection, &analysis.coverage, &mut findings);
        let mut findings: Vec<Diagnostic> = findings
            .into_iter()
            .filter(|finding| !self.project.is_excluded(finding.span.file))
            .filter_map(|finding| {
                let path = files.path(finding.span.file);
                self.selection.apply(finding, path)
            })
            .collect();
        findings.sort_by(|a, b| {
            let witness = |finding: &Diagnostic| -> Vec<_> {
                finding.related.iter().map(|(span, text)| (place(files, *span), text.clone())).collect()
            };
            (place(files, a.span), a.rule.name, &a.message)
                .cmp(&(place(files, b.span), b.rule.name, &b.message))
                .then_with(|| (witness(a), &a.notes).cmp(&(witness(b), &b.notes)))
        });
        match &self.baseline {
            Some(baseline) => baseline.subtract(&self.project, findings),
            None => findings,
        }
    }

    /// Whether any label of the finding lies in the paths that the user gave.
    pub fn is_asked_for(&self, finding: &Diagnostic) -> bool {
        let related = finding.related.iter().map(|(span, _)| span);
        std::iter::once(&finding.span).chain(related).any(|span| self.project.is_target(span.file))
    }
}

/// A key that orders spans the same way in every run.
pub fn place(files: &Files, span: Span) -> (&Path, u32, u32) {
    (files.path(span.file), span.start, span.end)
}
